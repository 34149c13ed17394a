"""What a search is: a frozen configuration that asks for values by yielding points."""

from collections.abc import Generator, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, Protocol, TypeAlias, TypeVar, runtime_checkable

import numpy as np

from edalib.population import Points, Population, Rng
from edalib.spaces import Space

T = TypeVar("T")
# Yields a batch, is sent it back evaluated, and at last returns a T.
Asking: TypeAlias = Generator[Points, Population, T]


@dataclass(frozen=True, eq=False)
class Task:
    """What a search may know of the problem.

    Attributes
    ----------
    batch
        the fewest points that a default algorithm should ask for at a time
    initial
        the user's points, best first; they answer the start of the first request
    """

    space: Space
    objectives: int = 1
    capabilities: Mapping[str, Any] = field(default_factory=dict)
    constrained: bool = False
    noisy: bool = False
    batch: int = 1
    initial: Population | None = None

    def need(self, capability: str, user: object) -> Any:
        """A capability without which `user` is not itself."""
        if capability not in self.capabilities:
            raise ValueError(
                f"{type(user).__name__} needs the problem's {capability}: "
                f"use Problem(..., capabilities={{{capability!r}: ...}}) or another algorithm"
            )
        return self.capabilities[capability]

    def need_one_objective(self, user: object) -> None:
        """For a `user` that does arithmetic on values, where an order would not be enough."""
        if self.objectives > 1:
            raise ValueError(
                f"{type(user).__name__} takes one objective: name another algorithm, or none"
            )


@dataclass(frozen=True, slots=True, eq=False)
class State:
    """Where a search stands between two steps. It pickles, and is never changed in place.

    `memory` is the search's own, and `stopped` is its reason if it can go no further.
    """

    task: Task
    population: Population
    model: Any = None
    memory: Any = None
    stopped: str = ""


@runtime_checkable
class Search(Protocol):
    """An algorithm. It never calls the objective, counts evaluations or reads a clock."""

    def start(self, task: Task, rng: Rng) -> Asking[State]: ...

    def step(self, state: State, rng: Rng) -> Asking[State]: ...


def together(askers: Iterable[Asking[T]]) -> Asking[list[T]]:
    """Advance many generators side by side, merging their requests into one batch."""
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
        answers, start = {}, 0
        for i, points in requests.items():
            rows = slice(start, start := start + len(points))
            answers[i] = Population(told.points[rows], told.values[rows], told.violations[rows])
