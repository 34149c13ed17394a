"""A journal in use by a run: checking it, replaying it and adding to it."""

import json
import logging
from collections.abc import Callable, Iterable
from os import PathLike
from sqlite3 import Connection
from time import time
from typing import Any

import numpy as np

from edalib.population import Array, Points, Population
from edalib.population.ordering import best_to_worst
from edalib.problems import Problem
from edalib.run.evaluation import Outcome
from edalib.run.journal.database import Database
from edalib.run.journal.format import FORMAT, OPTIONAL, Journal, outputs_in, settings_in, values_in
from edalib.run.journal.recheck import ROUNDING, find_change
from edalib.run.journal.settings import EDITED, refuse_another_run
from edalib.run.journal.strict_json import strict
from edalib.run.optimizer import Optimizer

COLUMNS = "number, stored, fun, violation, error"
EDITED_TOLERANCE = 1e-6  # relative; an edit may reorder the arithmetic
FIRST_EQUALITY_TOLERANCE = 1e-4  # of the journals that note none
NOISY_WITNESSES = 50
log = logging.getLogger("edalib")


class Recorder(Database):
    """A journal in use by a run. The file is left as it is until `begin`.

    A run is replayed for as long as it asks for the recorded points. If it asks for others, as
    after an upgrade, the search restarts from all that is recorded. The setting "restarted" notes
    the number of the first evaluation after that, so that the next resume can do the same.
    """

    def __init__(self, journal: Journal | str | PathLike[str]) -> None:
        if not isinstance(journal, Journal | str | PathLike):
            raise TypeError(f"journal takes a file's name, such as 'run.db', not {journal!r}")
        journal = journal if isinstance(journal, Journal) else Journal(journal)
        super().__init__(journal.path, FORMAT)
        self._edited = journal.edited

    def defaults(self) -> dict[str, Any]:
        """The options that the run had, for those that this call leaves open."""
        with self.existing() as db:
            begun = db and any(_has_rows(db, table) for table in ("evaluations", "requests"))
            self._earlier = settings_in(db) if begun else {}
        kept = [name for name in ("seed", "batch", "planned") if name in self._earlier]
        return {
            name: np.inf if self._earlier[name] == "inf" else self._earlier[name] for name in kept
        }

    def compare(self, problem: Problem, settings: dict[str, Any], optimizer: Optimizer) -> None:
        """Refuse a journal whose settings are those of another run."""
        self._problem = problem
        wanted = {"outputs": problem.objective_names, "constraints": problem.constrained}
        self._optional = [name for name in OPTIONAL if wanted[name]]
        self._columns = ", ".join([COLUMNS, *self._optional])
        self._now = dict(settings)
        if self._earlier:
            refuse_another_run(
                self.path, self._earlier, self._now, self._edited, optimizer.task.constrained
            )
        tolerances = optimizer.constraints.equality_tolerances()
        before = self._earlier.get("tolerances", [FIRST_EQUALITY_TOLERANCE] * len(tolerances))
        self._now["tolerances"] = tolerances
        self._remeasure = bool(self._earlier) and before != tolerances and not problem.limits

    def check_values(self, optimizer: Optimizer, evaluate: Callable[[Points], Outcome]) -> None:
        """Refuse a journal whose values the objective no longer gives."""
        if not self._earlier:
            return
        noisy = optimizer.task.noisy
        if noisy and self._edited:  # a statistical test must not overrule the caller
            return
        with self.existing() as db:
            assert db
            rows = self._latest(db) if noisy else self._best_worst_and_latest(db)
        points, outcome = self._parsed(rows)
        violations = np.array([row[3] for row in rows])
        if self._remeasure and rows:
            violations = optimizer.constraints.measure(points, failures=[]).violations
        recorded = Population(points, outcome.values, violations)
        tolerance = EDITED_TOLERANCE if self._edited else ROUNDING
        change = find_change(evaluate, recorded, noisy, optimizer.constraints.forbidden, tolerance)
        if change is None:
            return
        advice = "Restore what has changed, or name another file"
        if noisy:
            advice += ". If that is only noise, " + EDITED.format(name=self.path.name)
        elif np.allclose(change.now, change.then, EDITED_TOLERANCE, 0):
            advice = "If that is only rounding, " + EDITED.format(name=self.path.name)
        raise ValueError(
            f"the journal {self.path} is of another run: its objective or constraints have "
            f"changed, or something that they read, for {change}. {advice}"
        )

    def begin(self, optimizer: Optimizer, announce: bool = True) -> None:
        """Make ready to replay and to write."""
        self.open()
        has_column = "SELECT 1 FROM pragma_table_info('evaluations') WHERE name = ?"
        for name in self._optional:
            if not self.read(has_column, name).fetchone():
                self.write(f"ALTER TABLE evaluations ADD COLUMN {name} {OPTIONAL[name]}", [()])
        if self._remeasure:
            self._measure_violations_again(optimizer)
        if self._edited or not self._earlier:
            self._note(**self._now)
        elif self._remeasure:
            self._note(tolerances=self._now["tolerances"])
        counts = "SELECT count(*), coalesce(max(number) + 1, 0) FROM evaluations"
        recorded, self._end = self.read(counts).fetchone()
        self._restarted = self._earlier.get("restarted", 0)
        if recorded and announce:
            log.warning(f"Resuming from {self.path.name}, which holds {recorded:,} evaluations.")

    def before_restart(self) -> tuple[Points, Outcome]:
        """The evaluations from which the search restarts; none if the run can be replayed whole."""
        rows = self._between(0, self._restarted)
        # A crash leaves gaps in the numbers, so these need not be the run's count.
        self._offset = self._restarted - len(rows)
        return self._parsed(rows)

    def record(self, counts: Array, points: Points, outcome: Outcome) -> None:
        """Add the outcome of points before each of which the run has so many evaluations."""
        now = time()
        numbers = (counts + self._offset).tolist()
        values = np.reshape(outcome.values, (len(points), -1)).tolist()
        violations = [0.0] * len(points) if outcome.violations is None else outcome.violations
        columns = zip(numbers, points.astype("<f8"), self._problem.space.decode(points), values)
        rows: list[tuple[Any, ...]] = [
            (
                number,
                row.tobytes(),
                as_json(x),
                as_json(fun),
                violations[i],
                outcome.failures.get(i),
            )
            for i, (number, row, x, fun) in enumerate(columns)
        ]
        if self._problem.objective_names:
            rows = [(*row, as_json(outcome.outputs.get(i, {}))) for i, row in enumerate(rows)]
        if self._problem.constrained:
            known = [()] * len(rows) if outcome.constraints is None else outcome.constraints
            rows = [(*row, _as_bytes(own)) for row, own in zip(rows, known)]
        cells = ", ".join("?" * (len(rows[0]) + 1))
        names = self._columns.replace("stored,", "stored, x,")
        statement = f"INSERT INTO evaluations ({names}, time) VALUES ({cells})"
        self.write(statement, [(*row, now) for row in rows])

    def recall(self, asked: Points, count: int) -> tuple[Array, Points, Outcome] | None:
        """The rows of this batch that are recorded, with their recorded points and outcome.

        The run has `count` evaluations before the batch. If other points are recorded in its
        place, the answer is None, and the search must restart.
        """
        first = count + self._offset
        found = self._between(first, first + len(asked)) if first < self._end else []
        if not found:
            return np.empty(0, int), asked[:0], Outcome([])
        rows = np.array([row[0] - first for row in found])
        points, outcome = self._parsed(found)
        if len(set(rows.tolist())) == len(rows) and alike(points, asked[rows]):
            return rows, points, outcome
        log.warning(
            f"From evaluation {count + 1:,} this run asks for other points than the journal has. "
            "All the recorded ones count, and the search goes on from the best of them."
        )
        self._restarted = self._end
        self._note(restarted=self._end)
        return None

    def credit_rest(self, optimizer: Optimizer) -> None:
        """What was recorded beyond the end of this run counts toward the best too."""
        start = max(optimizer.ledger.nfev + self._offset, self._restarted)
        for first in range(start, self._end, 10_000):
            if rows := self._between(first, first + 10_000):
                points, outcome = self._parsed(rows)
                optimizer.credit(points, outcome.values, outcome.feasibility)

    def _note(self, **settings: Any) -> None:
        rows = [(name, json.dumps(setting)) for name, setting in settings.items()]
        self.write("REPLACE INTO run VALUES (?, ?)", rows)

    def _between(self, first: int, end: int) -> list[Any]:
        query = f"SELECT {self._columns} FROM evaluations WHERE number >= ? AND number < ?"
        return self.read(f"{query} ORDER BY number, rowid", first, end).fetchall()

    def _parsed(self, rows: list[Any]) -> tuple[Points, Outcome]:
        problem = self._problem
        points = self._points_in(row[1] for row in rows)
        values = values_in((row[2] for row in rows), problem.objectives)
        violations = [row[3] for row in rows]
        failures = {i: row[4] for i, row in enumerate(rows) if row[4] is not None}
        optional = dict(zip(self._optional, list(zip(*rows))[5:]))
        outputs = dict(enumerate(map(outputs_in, optional.get("outputs", ()))))
        outcome = Outcome(values, violations, failures, outputs=outputs)
        if "constraints" in optional:  # NULL in the rows of version 0.3.0
            cells = optional["constraints"]
            outcome.constraints = [np.frombuffer(cell or b"", "<f8") for cell in cells]
        return points, outcome

    def _points_in(self, cells: Iterable[bytes]) -> Points:
        space = self._problem.space
        return np.frombuffer(b"".join(cells), "<f8").reshape(-1, space.n).astype(space.dtype)

    def _latest(self, db: Connection) -> list[Any]:
        query = f"SELECT {COLUMNS} FROM evaluations ORDER BY number DESC LIMIT {NOISY_WITNESSES}"
        return db.execute(query).fetchall()[::-1]

    def _best_worst_and_latest(self, db: Connection) -> list[Any]:
        """The best is what the run would report, and the worst shows a change in a penalty."""
        everything = db.execute("SELECT rowid, fun, violation FROM evaluations").fetchall()
        if not everything:
            return []
        ids, texts, violations = zip(*everything)
        costs = values_in(texts, self._problem.objectives) * self._problem.sign
        valued = np.flatnonzero(~np.isnan(costs).any(1))
        if not len(valued):
            return []
        ranked = valued[best_to_worst(np.array(violations)[valued], costs[valued, 0])]
        chosen = dict.fromkeys(ids[i] for i in (ranked[0], ranked[-1], valued[-1]))
        query = f"SELECT {COLUMNS} FROM evaluations WHERE rowid = ?"
        return [db.execute(query, [rowid]).fetchone() for rowid in chosen]

    def _measure_violations_again(self, optimizer: Optimizer) -> None:
        """Bring the recorded violations to the present tolerance of the equalities."""
        rows = self.read(f"SELECT {COLUMNS}, rowid FROM evaluations").fetchall()
        points = self._points_in(row[1] for row in rows)
        changes = []
        for point, row in zip(points, rows):
            violations, constraints = optimizer.constraints.measure(point[None], failures=[])
            changes.append((violations.item(), _as_bytes(constraints), row[-1]))
        self.write("UPDATE evaluations SET violation = ?, constraints = ? WHERE rowid = ?", changes)


def _as_bytes(numbers: Any) -> bytes:
    return np.asarray(numbers, "<f8").tobytes()


def _has_rows(db: Connection, table: str) -> bool:
    exists = db.execute("SELECT 1 FROM sqlite_schema WHERE name = ?", [table]).fetchone()
    return bool(exists and db.execute(f"SELECT 1 FROM {table} LIMIT 1").fetchone())


def alike(recorded: Points, asked: Points) -> bool:
    """Whether the points differ by rounding at most."""
    if np.array_equal(recorded, asked):
        return True
    scale = np.abs(recorded).max(0)
    return recorded.dtype.kind == "f" and bool((np.abs(recorded - asked) <= ROUNDING * scale).all())


def _plain(thing: Any) -> Any:
    return thing.tolist() if hasattr(thing, "tolist") else str(thing)


_encode = json.JSONEncoder(default=_plain, skipkeys=True).encode


def as_json(thing: Any) -> str:
    """A point, values or outputs as the journal holds them."""
    return strict(_encode(thing))
