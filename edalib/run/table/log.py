"""A run's evaluations in memory, up to a limit."""

from collections.abc import Callable, Iterable, Mapping
from copy import copy
from dataclasses import dataclass
from functools import cached_property
from sys import getsizeof
from typing import TYPE_CHECKING, Any, NamedTuple, Self, TypeAlias

import numpy as np

from edalib.population import Array, Population
from edalib.problems import Problem
from edalib.run.table.columns import Layout

if TYPE_CHECKING:
    import pandas as pd

MAX_BYTES = 50_000_000
BYTES_PER_BATCH = 123  # three bytes objects, and their places in the list


class Note(NamedTuple):
    """What is known of an evaluation besides its numbers: its other outputs, or why it failed."""

    outputs: Mapping[Any, Any] | None
    error: str | None


Notes: TypeAlias = dict[int, Note]


def notes_on(places: Iterable[int], outputs: Mapping[int, Any], errors: Mapping[int, str]) -> Notes:
    """The notes of evaluations that are numbered from 0, under their `places` instead."""
    noted = outputs.keys() | errors.keys()
    pairs = enumerate(places) if noted else ()
    return {int(place): Note(outputs.get(i), errors.get(i)) for i, place in pairs if i in noted}


class EvaluationLog:
    """Every evaluation that counts in `nfev`, until they take more than `MAX_BYTES`."""

    def __init__(self, problem: Problem) -> None:
        self.space = problem.space
        self.sign = problem.sign
        self.objective_names = problem.objective_names
        self.layout = Layout.of(problem)
        self.room = MAX_BYTES
        self.watcher: Callable[[Population], None] | None = None  # it sees every batch
        self.count = 0
        self.chunks: list[bytes] = []  # each batch's points, costs and violations in turn
        self.notes: Notes = {}

    def add(self, told: Population, notes: Notes | None = None) -> None:
        """Append a batch, with any notes by their place in it."""
        if self.watcher:
            self.watcher(told)
        if self.room < 0:
            return
        points = told.points.astype(self.space.dtype, copy=False).tobytes()
        costs = told.values.tobytes()
        violations = told.violations.tobytes()
        self.chunks += points, costs, violations
        self.room -= len(points) + len(costs) + len(violations) + BYTES_PER_BATCH
        for place, note in notes.items() if notes else ():
            self.notes[self.count + place] = note
            outputs = note.outputs or {}
            self.room -= sum(map(getsizeof, [note, outputs, note.error, *outputs.values()]))
        self.count += len(told.violations)
        if self.room < 0:
            self.chunks = []
            self.notes = {}

    def emptied(self) -> Self:
        """A log like this one, without evaluations."""
        log = copy(self)
        vars(log).update(room=MAX_BYTES, count=0, chunks=[], notes={})
        return log


@dataclass(frozen=True)
class Snapshot:
    """The evaluations at one moment: the first `count` of the log, and any of an open batch."""

    log: EvaluationLog
    count: int
    latest: Population | None = None
    notes: Notes | None = None  # on the latest

    @cached_property
    def population(self) -> Population:
        """The stored rows, with their costs and violations."""
        log = self.log
        if log.room < 0:
            raise ValueError(
                f"the evaluations took over {MAX_BYTES // 10**6} MB, so they were not kept: run "
                "with journal='run.db', and get the table from edalib.read_journal('run.db')"
            )
        points, costs, violations = (b"".join(log.chunks[k::3]) for k in range(3))
        logged = Population(
            np.frombuffer(points, log.space.dtype).reshape(-1, log.space.n),
            np.frombuffer(costs).reshape(-1, len(log.layout.objectives)),
            np.frombuffer(violations),
        )[: self.count]
        return logged + self.latest if self.latest else logged

    def table(self, rows: Any = slice(None), costs: Array | None = None) -> "pd.DataFrame":
        """The table of these rows, with other `costs` than their own if those are given."""
        log = self.log
        numbers = np.arange(len(self.population))[rows]
        chosen = self.population[numbers]
        notes = {number: note for number, note in log.notes.items() if number < self.count}
        notes |= {self.count + place: note for place, note in (self.notes or {}).items()}
        nothing = Note(None, None)
        outputs, errors = (), None
        if notes and len(numbers):
            outputs, errors = zip(*(notes.get(number, nothing) for number in numbers.tolist()))
        xs = log.space.decode(chosen.points)
        values = log.sign * (chosen.values if costs is None else costs)
        return log.layout.table(numbers + 1, xs, values, outputs, chosen.violations, errors)
