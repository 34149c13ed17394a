"""Ask and tell for a laboratory: points when they are wanted, values when they come, for days."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from edalib.population import Array, Points, Population
from edalib.problems.problem import AMENDMENTS, Problem, itself
from edalib.problems.values import aligned, encoded
from edalib.run.asynchronous.optimizer import AsynchronousOptimizer
from edalib.run.asynchronous.recorder import AsynchronousRecorder, Position
from edalib.run.batch import Batch
from edalib.run.evaluation import Outcome
from edalib.run.journal.format import Journal
from edalib.run.journal.recorder import as_json
from edalib.run.journal.settings import describe
from edalib.run.table.log import Notes
from edalib.support.checks import whole


class Laboratory(AsynchronousOptimizer):
    """What `Optimizer` makes if it is asynchronous or has a journal.

    The journal is open only during a call, which first reads what other processes have added.
    """

    def __init__(self, space: Any, algorithm: Any = None, **options: Any) -> None:
        journal = options.pop("journal", None)
        self._journal: Journal | None = None
        self._position = Position()
        self._reported: set[int] = set()
        self._last_asked: list[int] = []  # the tickets that `tell` refers to
        if journal is not None:
            with AsynchronousRecorder(journal) as recorder:
                given = {name: value for name, value in options.items() if value is not None}
                options = recorder.defaults() | given
            journal = journal if isinstance(journal, Journal) else Journal(journal)
            self._journal = replace(journal, path=Path(journal.path).expanduser().absolute())
        super().__init__(space, algorithm, **options)
        if journal is not None:
            amendments = [options.get(name) for name in AMENDMENTS]
            problem = space if isinstance(space, Problem) else Problem(float, space)
            problem = problem.amended(*amendments)
            self._settings = describe(problem, algorithm, self)
            self._problem = replace(problem, function=float, decode=itself)  # so that it pickles
        self.pause_clock()
        with self._up_to_date():
            self.ledger.start_clock()

    @property
    def waiting(self) -> Array:
        return np.flatnonzero([ticket in self.out for ticket in self._last_asked])

    @property
    def outstanding(self) -> Any:
        return self.task.space.decode(self.out.rows(self.out.tickets()))

    def ask(self, n: int | None = None) -> Any:
        return self.task.space.decode(self.ask_rows(n))

    def ask_rows(self, n: int | None = None) -> Points:
        count = None if n is None else whole("n", n, least=0)
        with self._up_to_date() as recorder:
            if self.done:
                raise RuntimeError(
                    f"the run has ended ({self._message}): check `done` before asking"
                )
            if count is None and self.out:
                tickets = self.out.tickets()
            else:
                tickets = self._new_tickets(count)
                if recorder:
                    recorder.record_requests(self.out.rows(tickets), self._position)
        self._last_asked = tickets
        self._pending = self.out.rows(tickets)
        return self._pending

    def tell(
        self,
        values: Any,
        indices: ArrayLike | None = None,
        *,
        violations: Any = None,
    ) -> None:
        waiting = self.waiting
        if not len(waiting):
            raise RuntimeError("no points are waiting for values: call ask() before each tell()")
        batch = Batch(self._pending, self.task.objectives)
        batch.missing = np.isin(np.arange(len(self._pending)), waiting)
        if indices is None and not batch.missing.all():
            raise ValueError("part of this batch has been told: give the rest with their indices")
        rows = waiting if indices is None else batch.rows(indices)
        if indices is not None and np.ndim(indices) == 0:
            values = [values]
            violations = None if violations is None else [violations]
        with self._up_to_date() as recorder:
            self._enter(recorder, self._pending[rows], values, violations, indices)

    def report(self, points: Any, values: Any, *, violations: Any = None) -> None:
        space = self.task.space
        if space.is_point(points):
            points = [points]
            values = [values]
            violations = None if violations is None else [violations]
        try:
            rows = encoded(points, space)
        except (TypeError, ValueError) as error:
            raise ValueError(f"report takes points of the space, then values: {error}") from None
        if isinstance(values, Mapping) and not self.outputs:
            raise TypeError("to report dicts, name their objectives: Optimizer(objectives=...)")
        values = _by_position(aligned(values, points))
        with self._up_to_date() as recorder:
            rows = np.array([self.out.as_asked(row) for row in rows], space.dtype)
            self._enter(recorder, rows.reshape(-1, space.n), values, violations)

    def _new_tickets(self, count: int | None) -> list[int]:
        """Hand out `count` points or, with None, all of the request that comes first."""
        tickets: list[int] = []
        while len(tickets) != count and (ticket := self.hand_out()) is not None:
            tickets.append(ticket)
            if count is None and not self.has_unsent():
                break
        return tickets

    def _enter(
        self,
        recorder: AsynchronousRecorder | None,
        rows: Points,
        values: Any,
        violations: Any,
        indices: Any = None,
    ) -> None:
        notes: Notes = {}
        told = self._evaluated(rows, values, violations, indices, notes)
        outputs = [dict(notes[i].outputs or {}) if i in notes else {} for i in range(len(told))]
        new = self._new_among(told, outputs)
        told = told[np.array(new, int)]
        kept = {place: outputs[i] for place, i in enumerate(new) if outputs[i]}
        outcome = Outcome(told.values * self.ledger.sign, told.violations.tolist(), outputs=kept)
        outcome.constraints = told.constraints
        if recorder and new:
            recorder.record_next(told.points, outcome, self._position)
        self.receive(told.points, outcome)

    def receive(self, points: Points, outcome: Outcome) -> None:
        told = self._evaluated(points, outcome.values, outcome.violations)
        outputs = [outcome.outputs.get(i, {}) for i in range(len(told))]
        self._reported.update(_signatures(told, outputs))
        super().receive(points, outcome)

    def _new_among(self, told: Population, outputs: list[dict[Any, Any]]) -> list[int]:
        """The rows that are not the same report again, as when a notebook's cell is run twice."""
        if self.task.noisy or not self.task.asynchronous:
            return list(range(len(told)))
        firsts: dict[int, int] = {}
        for row, signature in enumerate(_signatures(told, outputs)):
            if self.out.claims_on(told.points[row]) is not None:  # it is awaited
                firsts.setdefault(hash(told.points[row].tobytes()), row)
            elif signature not in self._reported:
                firsts.setdefault(signature, row)
        return list(firsts.values())

    @contextmanager
    def _up_to_date(self) -> Iterator[AsynchronousRecorder | None]:
        """The open journal, if there is one, after all that is new in it has been replayed."""
        if self._journal is None:
            yield None
            return
        with AsynchronousRecorder(self._journal) as recorder:
            recorder.defaults()
            recorder.compare(self._problem, self._settings, self)
            recorder.begin(self, announce=False)
            recorder.catch_up(self, self._position)
            yield recorder


def _by_position(values: Any) -> Any:
    """The values without pandas' index, which `tell` would take for places in a batch."""
    if isinstance(values, dict):
        return {name: _by_position(column) for name, column in values.items()}
    return values.reset_index(drop=True) if hasattr(values, "iloc") else values


def _signatures(told: Population, outputs: list[dict[Any, Any]]) -> list[int]:
    """A hash of each report, to seven digits, since a spreadsheet may change the last ones."""
    signatures = []
    for row, own in zip(np.column_stack([told.points, told.values, told.violations]), outputs):
        entries = [*row.tolist(), *json.loads(as_json(own)).items()]
        signatures.append(hash(str(_rounded(entries))))
    return signatures


def _rounded(thing: Any) -> Any:
    if isinstance(thing, list | tuple):
        return [*map(_rounded, thing)]
    is_fraction = isinstance(thing, float) and not thing.is_integer()
    return f"{thing:.7g}" if is_fraction else thing
