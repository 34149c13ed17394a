"""A file of a run's evaluations, from which the run can be replayed."""

import json
import logging
from dataclasses import dataclass
from importlib.metadata import version
from os import PathLike
from pathlib import Path
from sqlite3 import Connection
from time import time
from typing import TYPE_CHECKING, Any

import numpy as np

from edalib.algorithms.registry import lookup
from edalib.population import Array, Points
from edalib.problems import Problem
from edalib.run.database import Database, Format, reading
from edalib.run.evaluation import Outcome
from edalib.run.identity import Identity
from edalib.run.optimizer import Optimizer
from edalib.search.warm import WarmStart

if TYPE_CHECKING:
    import pandas as pd

# `stored` is the space's own row as little-endian doubles; `setting`, `x` and `fun` are JSON.
SCHEMA = """
    CREATE TABLE run (name TEXT PRIMARY KEY, setting TEXT NOT NULL);
    CREATE TABLE evaluations (number INTEGER NOT NULL, stored BLOB NOT NULL, x TEXT NOT NULL,
        fun TEXT NOT NULL, violation REAL NOT NULL, error TEXT, time REAL NOT NULL);
    CREATE INDEX by_number ON evaluations (number)
"""
FORMAT = Format("journal", int.from_bytes(b"edaJ"), 1, SCHEMA)
log = logging.getLogger("edalib")


@dataclass(frozen=True)
class Journal:
    """The option `journal` in full. `edited` accepts an objective or constraints whose name or
    source has changed: it is your word that their values have not."""

    path: str | PathLike[str]
    edited: bool = False


def read_journal(path: str | PathLike[str]) -> "pd.DataFrame":
    """A journal's evaluations in the order of the run, which may still be going on.

    Returns
    -------
    DataFrame
        A table of nfev (the evaluation's number, from 1), x, fun (fun_0, fun_1 and so on with
        several objectives), violation, error (what was raised, if anything) and time (when it
        finished).
    """
    import pandas as pd

    query = "SELECT number + 1, x, fun, violation, error, time FROM evaluations ORDER BY 1, rowid"
    with reading(Path(path).expanduser(), FORMAT) as db:
        rows, m = db.execute(query).fetchall() if db else [], _settings(db).get("objectives", 1)
    table = pd.DataFrame(rows, columns=["nfev", "x", "fun", "violation", "error", "time"])
    values = np.reshape([json.loads(text) for text in table.pop("fun")], (-1, m))
    for i in range(m):
        table.insert(2 + i, "fun" if m == 1 else f"fun_{i}", values[:, i])
    return table.assign(
        x=table["x"].map(json.loads), time=pd.to_datetime(table["time"], unit="s", utc=True)
    )


class Recorder(Database):
    """A journal in use by a run."""

    def __init__(self, journal: Journal | str | PathLike[str]) -> None:
        if not isinstance(journal, Journal | str | PathLike):
            raise TypeError(f"journal takes a file's name, such as 'run.db', not {journal!r}")
        journal = journal if isinstance(journal, Journal) else Journal(journal)
        super().__init__(journal.path, FORMAT)
        self._edited, self._strayed = journal.edited, False

    def defaults(self) -> dict[str, Any]:
        """The options that the run had, for those that this call leaves open."""
        with self.existing() as db:
            begun = db and db.execute("SELECT 1 FROM evaluations LIMIT 1").fetchone()
            self._earlier = _settings(db) if begun else {}
        return {name: self._earlier[name] for name in ("seed", "batch") if self._earlier}

    def begin(self, problem: Problem, algorithm: Any, optimizer: Optimizer) -> None:
        """Refuse a journal of another run, and otherwise make ready to replay and to write."""
        now = _describe(problem, algorithm, optimizer)
        if self._earlier:
            self._check(self._earlier, now)
        self.open()
        if self._edited or not self._earlier:
            settings = [(name, json.dumps(setting)) for name, setting in now.items()]
            self.write("REPLACE INTO run VALUES (?, ?)", settings)
        counts = "SELECT count(*), coalesce(max(number) + 1, 0) FROM evaluations"
        recorded, self._end = self.read(counts).fetchone()
        self._space, self._objectives = problem.space, problem.objectives
        if recorded:
            log.warning(f"Resuming from {self.path.name}, which holds {recorded:,} evaluations.")
        if recorded and not self._edited and self._earlier["inputs"] != now["inputs"]:
            log.warning(
                "Something that the objective reads (a global, a closure or an attribute) has "
                "changed since. If that changes its values, start another journal."
            )

    def record(self, numbers: Array, points: Points, outcome: Outcome) -> None:
        now, values = time(), np.reshape(outcome.values, (len(points), -1)).tolist()
        violations = [0.0] * len(points) if outcome.violations is None else outcome.violations
        columns = zip(numbers.tolist(), _stored(points), self._space.decode(points), values)
        rows = [
            (number, stored, _json(x), _json(fun), violations[i], outcome.failures.get(i), now)
            for i, (number, stored, x, fun) in enumerate(columns)
        ]
        self.write("INSERT INTO evaluations VALUES (?, ?, ?, ?, ?, ?, ?)", rows)

    def recall(self, points: Points, optimizer: Optimizer) -> tuple[Array, Outcome]:
        """The rows of this batch that are recorded, and their outcome. Other points that were
        recorded in their place are credited to the run."""
        first = optimizer.ledger.nfev
        if first >= self._end:
            return np.empty(0, int), Outcome([])
        asked, found = _stored(points), self._between(first, first + len(points))
        same = {row[0] - first: row for row in found if row[1] == asked[row[0] - first]}
        if others := [row for row in found if row[1] != asked[row[0] - first]]:
            if not self._strayed:
                log.warning(
                    f"From evaluation {others[0][0] + 1:,} this run asks for other points than "
                    "the journal has. Those are kept, and count toward the best."
                )
            self._strayed = True
            self._credit(others, optimizer)
        return np.array(list(same), int), self._outcome(list(same.values()))

    def credit_rest(self, optimizer: Optimizer) -> None:
        """What was recorded beyond the end of this run counts toward the best too."""
        for first in range(optimizer.ledger.nfev, self._end, 10_000):
            if rows := self._between(first, first + 10_000):
                self._credit(rows, optimizer)

    def _between(self, first: int, end: int) -> list[Any]:
        columns = "number, stored, fun, violation, error"
        query = f"SELECT {columns} FROM evaluations WHERE number >= ? AND number < ?"
        return self.read(query, first, end).fetchall()

    def _outcome(self, rows: list[Any]) -> Outcome:
        values = np.reshape([json.loads(row[2]) for row in rows], (-1, self._objectives))
        failures = {i: row[4] for i, row in enumerate(rows) if row[4] is not None}
        return Outcome(values, [row[3] for row in rows], failures)

    def _credit(self, rows: list[Any], optimizer: Optimizer) -> None:
        points = np.array([np.frombuffer(row[1], "<f8") for row in rows], self._space.dtype)
        outcome = self._outcome(rows)
        optimizer.credit(points, outcome.values, outcome.violations)

    def _check(self, earlier: dict[str, Any], now: dict[str, Any]) -> None:
        differs = {name for name in now if now[name] != earlier.get(name)}
        # A name may stand for other parts in a later version, and parts may have a name.
        upgraded = "algorithm" not in differs and (now["named"] or "version" in differs)
        if "parts" not in differs or upgraded:
            differs -= {"algorithm", "parts"}
        start = f"the journal {self.path} is of another run: its"
        for name in "space", "direction", "objectives", "noisy", "batch", "algorithm", "seed":
            if name in differs:
                raise ValueError(
                    f"{start} {name} was {earlier.get(name)}, and now is {now[name]}. "
                    "Restore it, or name another file"
                )
        if differs & {"parts", "initial"}:
            what = "algorithm's settings" if "parts" in differs else "initial points"
            raise ValueError(f"{start} {what} were others. Restore them, or name another file")
        if differs & {"objective", "source", "constraints"} and not self._edited:
            what = "constraints were others" if "constraints" in differs else "objective was edited"
            if "objective" in differs:
                what = f"objective was {earlier['objective']}, and now is {now['objective']}"
            raise ValueError(
                f"{start} {what}. Name another file or, if the values are still the same, "
                f"pass journal=edalib.Journal({self.path.name!r}, edited=True)"
            )


def _describe(problem: Problem, algorithm: Any, optimizer: Optimizer) -> dict[str, Any]:
    """All that must stay the same for the recorded values and their order to hold."""
    identity = Identity()
    search, task, initial = optimizer.search, optimizer.task, None
    if isinstance(search, WarmStart):
        initial, search = search.initial, search.search
    names = {type(None): "the default", str: isinstance(algorithm, str) and lookup(algorithm).name}
    return {
        "version": version("edalib"),
        "objective": problem.name,
        "source": identity(problem.function),
        "constraints": identity(problem.constraints),
        "inputs": Identity(inputs=True)(problem.function, problem.constraints),
        "space": f"{task.space.kind} in {task.space.n} variables ({identity(task.space)})",
        "direction": "maximize" if problem.maximize else "minimize",
        "objectives": task.objectives,
        "noisy": task.noisy,
        "batch": task.batch,
        "algorithm": names.get(type(algorithm), f"a search of type {type(search).__name__}"),
        "named": type(algorithm) in names,
        "parts": identity(search),
        "seed": optimizer.seed,
        "initial": identity(initial),
    }


def _settings(db: Connection | None) -> dict[str, Any]:
    rows = db.execute("SELECT name, setting FROM run") if db else ()
    return {name: json.loads(setting) for name, setting in rows}


def _stored(points: Points) -> list[bytes]:
    return [row.tobytes() for row in points.astype("<f8")]


def _plain(thing: Any) -> Any:
    return thing.tolist() if hasattr(thing, "tolist") else str(thing)


_json = json.JSONEncoder(default=_plain, skipkeys=True).encode
