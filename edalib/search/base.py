"""What a search is: a frozen configuration that asks for values by yielding points."""

from __future__ import annotations

from collections.abc import Callable, Generator, Iterable
from dataclasses import dataclass
from typing import Any, Protocol, TypeAlias, TypeVar, runtime_checkable

import numpy as np

from edalib.population import Points, Population, Rng
from edalib.search.draws import Draws
from edalib.task import Task

T = TypeVar("T")
# A generator that yields batches of points, is sent each back evaluated, and at last returns a T.
Asking: TypeAlias = Generator[Points, Population, T]


@dataclass(frozen=True, slots=True, eq=False)
class State:
    """Where a search stands between two steps. It pickles, and is never changed in place.

    Attributes
    ----------
    task
        What the search knows of the problem.
    population
        The current individuals, with their values.
    model
        The fitted model, if the search has one.
    memory
        Whatever else the search carries from one step to the next.
    stopped
        Why the search can go no further; empty while it can.
    inner
        In the state of a `Wrapper`, the state of the search that it holds.
    recommended
        The point that a search for noisy values believes best, as one row, if it names any. It
        need not have been evaluated.
    """

    task: Task
    population: Population
    model: Any = None
    memory: Any = None
    stopped: str = ""
    inner: State | None = None
    recommended: Points | None = None


@runtime_checkable
class Search(Protocol):
    """An algorithm. It never calls the objective, counts evaluations or reads a clock.

    Both methods are generators: they yield points, are sent them back as a `Population`, and
    return the next `State`. To work inside `Restarts` with a growing population, a search is a
    dataclass with a field `population`. `Islands` says how a search takes migrants.
    """

    def start(self, task: Task, rng: Rng) -> Asking[State]:
        """Evaluate the first population, and return the first state."""

    def step(self, state: State, rng: Rng) -> Asking[State]:
        """Run one generation, and return the next state."""


def through(
    asking: Asking[T], answer: Callable[[Points], Asking[Population]], draws: bool = False
) -> Asking[T]:
    """Run `asking`, with each of its requests answered by `answer` in place of the objective.

    Only with `draws` does `answer` learn which requests are `Draws`. It must then allow for getting
    other points back than it passed on.
    """
    told = None
    while True:
        try:
            points = asking.send(told)  # type: ignore[arg-type]
        except StopIteration as end:
            return end.value
        told = yield from answer(points if draws or type(points) is not Draws else points[:])


def together(askers: Iterable[Asking[T]]) -> Asking[list[T]]:
    """Advance many generators side by side, with their requests merged into one batch.

    Parameters
    ----------
    askers
        Generators that yield points and are sent them back evaluated.

    Returns
    -------
    list
        What each of them returned.
    """
    running = dict(enumerate(askers))
    results: list[Any] = [None] * len(running)
    answers: dict[int, Any] = dict.fromkeys(running)
    while True:
        requests = {}
        for i, answer in answers.items():
            try:
                requests[i] = running[i].send(answer)
            except StopIteration as end:
                results[i] = end.value
        if not requests:
            return results
        told = yield np.concatenate(list(requests.values()))
        answers = {}
        start = 0
        for i, points in requests.items():
            rows = slice(start, start + len(points))
            known = None if told.constraints is None else told.constraints[rows]
            answers[i] = Population(
                told.points[rows], told.values[rows], told.violations[rows], {}, known
            )
            start = rows.stop
