"""What a search, its model and its parts may know of the problem."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from math import inf
from typing import Any, TypeVar

from edalib.population import Population
from edalib.spaces import Space

T = TypeVar("T")


class Capability(StrEnum):
    """What a problem may offer besides values: the keys of `Problem.capabilities`.

    Each equals its name as a string, so ``{"repair": f}`` and ``{Capability.REPAIR: f}`` are the
    same.

    Attributes
    ----------
    FACTORISATION
        Sets of interacting variables, in sampling order.
    REPAIR
        A function of (points, rng) that returns as many feasible points.
    IMPROVE
        A local search of (points, rng) that needs no evaluations.
    GUIDED_SEARCH
        Guided local search, a function of (point, penalties, strength, effort).
    PRUNING
        A function that prunes decision trees, given and returned as rows of a `Program` space.
    ENVIRONMENT
        A function of (states, actions) that returns the next states and their observations.
    DISTANCES, MATRICES, ADJACENCY
        The data of a travelling salesman, quadratic assignment or maximum clique problem.
    """

    FACTORISATION = "factorisation"
    REPAIR = "repair"
    IMPROVE = "improve"
    GUIDED_SEARCH = "guided search"
    PRUNING = "pruning"
    ENVIRONMENT = "environment"
    DISTANCES = "distances"
    MATRICES = "matrices"
    ADJACENCY = "adjacency"

    def __repr__(self) -> str:
        return repr(self.value)


@dataclass(frozen=True, eq=False)
class Task:
    """What a search may know of the problem. It does not hold the objective.

    Parameters
    ----------
    space
        The search space, with its bounds in the units of the stored rows.
    objectives
        The number of objectives.
    capabilities
        What the problem offers besides values, by `Capability`.
    constrained
        Whether the problem has constraints.
    noisy
        Whether the same point may give different values.
    batch
        The fewest points that a default algorithm should ask for at a time.
    initial
        The user's starting points, best first. They replace the first points asked for.
    asynchronous
        Whether values arrive one by one, in any order. See `search.as_draws`.
    budget
        The evaluations to plan for: `max_evaluations`, less those that a noisy run keeps back. It
        is infinite if only time limits the run. A run that resumes from a journal keeps its first
        plan, so a search must be able to go on beyond it.
    """

    space: Space
    objectives: int = 1
    capabilities: Mapping[str, Any] = field(default_factory=dict)
    constrained: bool = False
    noisy: bool = False
    batch: int = 1
    initial: Population | None = None
    asynchronous: bool = False
    budget: float = inf

    def need(self, capability: str, user: object) -> Any:
        """The capability, or a ValueError which says that `user` cannot work without it."""
        if capability not in self.capabilities:
            raise ValueError(
                f"{type(user).__name__} needs the problem's {capability}: "
                f"use Problem(..., capabilities={{{capability!r}: ...}}) or another algorithm"
            )
        return self.capabilities[capability]

    def need_one_objective(self, user: object) -> None:
        """Refuse several objectives, for a `user` that computes with values and not only ranks."""
        if self.objectives > 1:
            raise ValueError(
                f"{type(user).__name__} takes one objective: name another algorithm, or none"
            )


def for_task(part: T, task: Task) -> T:
    """A model or a part after it has seen the task, if it has a method ``for_task(task)``."""
    return part.for_task(task) if hasattr(part, "for_task") else part
