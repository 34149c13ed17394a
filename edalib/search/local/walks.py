"""Random search, hill climbing and simulated annealing, with their random neighbours."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from edalib.population import Array, Points, Population, Rng
from edalib.search.base import Asking, State
from edalib.search.operators.initialization import Size, size_for
from edalib.search.wrappers.base import TakesNoMigrants
from edalib.spaces import Discrete, Integer, Permutation, Space, Subset
from edalib.spaces.moves import (
    INSERTION,
    REVERSAL,
    SWAP,
    move_rows,
    with_random_change,
    with_random_swap,
)
from edalib.support.checks import check_fraction, whole
from edalib.task import Task

MIN_SWEEP = 10  # steps
MIN_NEIGHBOURS = 10  # a smaller neighbourhood counts as this many, in the rule for stopping
WALKERS = 32  # random walks side by side, in `ever_farther`
WALK_LENGTH = 6
WIDE_KINDS = np.array([SWAP, INSERTION, REVERSAL])
# Gives one random neighbour of each point, and leaves the points as they are.
Neighbour: TypeAlias = Callable[[Space, Points, Rng], Points]


def one_move(space: Space, points: Points, rng: Rng) -> Points:
    """Change one discrete variable, swap two items of a permutation, or replace one of a subset.

    Parameters
    ----------
    space
        A discrete space, a `Permutation` or a `Subset`.
    points
        One point per row. They are left as they are.
    rng
        The random generator.

    Returns
    -------
    Points
        One random neighbour of each point.
    """
    if isinstance(space, Subset):
        return _with_another_item(space, points, rng)
    draws = rng.random((2, len(points)))
    if isinstance(space, Permutation):
        return with_random_swap(points, draws)
    if not isinstance(space, Discrete):
        space = space.expect(Discrete, Walk())  # type: ignore[type-abstract]
    return with_random_change(points, space.cardinalities, draws)


def wide_move(space: Space, points: Points, rng: Rng) -> Points:
    """Like `one_move`, with moves that suit integers and more kinds of permutation problem.

    An integer changes by a log-uniform amount, so mostly by a little. A permutation gets a swap,
    an insertion or a reversal, with equal probability.
    """
    if isinstance(space, Integer):
        return _with_integer_step(space, points, rng)
    if not isinstance(space, Permutation):
        return one_move(space, points, rng)
    size, n = points.shape
    sources = rng.integers(n, size=size)
    targets = (sources + rng.integers(1, max(n, 2), size)) % n
    kinds = WIDE_KINDS[rng.integers(len(WIDE_KINDS), size=size)]
    neighbours = points.copy()
    move_rows(neighbours, np.arange(size), kinds, sources, targets)
    return neighbours


def ever_farther(space: Space, centres: Points | None, rng: Rng) -> Iterator[Array]:
    """Points without end: first those of short random walks from the centres, then uniform ones."""
    if centres is not None and isinstance(space, Discrete | Permutation | Subset):
        walkers = centres[rng.integers(len(centres), size=WALKERS)]
        for _ in range(WALK_LENGTH):
            walkers = wide_move(space, walkers, rng)
            yield from walkers
    while True:
        yield from space.sample(WALKERS * WALK_LENGTH, rng)


def _with_another_item(space: Subset, points: Points, rng: Rng) -> Points:
    size, k = points.shape
    neighbours = points.copy()
    if k < len(space.items):
        items = rng.integers(len(space.items) - k, size=size)
        for chosen in points.T:  # ascending, so this counts past the items that a row has
            items += items >= chosen
        neighbours[np.arange(size), rng.integers(k, size=size)] = items
    return np.sort(neighbours)


def _with_integer_step(space: Integer, points: Points, rng: Rng) -> Points:
    """A step past one bound comes back in at the other."""
    size, n = points.shape
    rows = np.arange(size)
    columns = rng.integers(n, size=size)
    cardinalities = space.cardinalities[columns]
    steps = (cardinalities ** rng.random(size)).astype(int) * rng.choice([-1, 1], size)
    neighbours = points.copy()
    neighbours[rows, columns] = (points[rows, columns].astype(np.int64) + steps) % cardinalities
    return neighbours


@dataclass(frozen=True)
class RandomSampling(TakesNoMigrants):
    """Random search: independent uniform points.

    Parameters
    ----------
    population
        The number of points per generation.
    """

    population: Size = 100

    def start(self, task: Task, rng: Rng) -> Asking[State]:
        size = size_for(task.space, self.population, least=1)
        told = yield task.space.sample(size, rng)
        return State(task, told)

    def step(self, state: State, rng: Rng) -> Asking[State]:
        return self.start(state.task, rng)


@dataclass(frozen=True, kw_only=True)
class Walk:
    """Hill climbing or simulated annealing, by independent walkers that try one move per step.

    A walker accepts a move that is no worse, and one that is worse by d with probability
    exp(-d / T). A sweep is n steps, and at least ten.

    Parameters
    ----------
    population
        The number of walkers.
    neighbour
        A function of (space, points, rng) that returns one random neighbour of each point.
    temperature
        The initial T. 0 is hill climbing. None takes the mean absolute change of value in a first
        sweep that accepts every move.
    cooling
        The factor by which T falls in each sweep.
    patience
        Stop when no walker's value has changed for this many steps per neighbour that `one_move`
        can reach.

    Examples
    --------
    >>> from edalib import Binary, minimize
    >>> float(minimize(sum, Binary(20), Walk(), seed=1).fun)
    0.0
    """

    population: Size = 1
    neighbour: Neighbour = one_move
    temperature: float | None = 0.0
    cooling: float = 0.98
    patience: int = 10

    def __post_init__(self) -> None:
        check_fraction("cooling", self.cooling)
        whole("patience", self.patience)
        if self.temperature is not None and not 0 <= self.temperature < np.inf:
            raise ValueError(f"temperature must be None, 0 or positive, not {self.temperature!r}")

    def start(self, task: Task, rng: Rng) -> Asking[State]:
        if self.temperature != 0:
            task.need_one_objective(self)
        space = task.space
        points = space.sample(size_for(space, self.population, least=1), rng)
        self.neighbour(space, points, rng)  # a wrong space fails before any evaluation
        walkers = yield points
        temperature = self.temperature
        if temperature is None:
            walkers, temperature = yield from self._measure_temperature(space, walkers, rng)
        return State(task, walkers, memory=(temperature, 0))

    def step(self, state: State, rng: Rng) -> Asking[State]:
        space = state.task.space
        walkers = state.population
        temperature, idle = state.memory
        tried = yield self.neighbour(space, walkers.points, rng)
        worse = walkers.beats(tried)
        better = tried.beats(walkers)
        accepted = ~worse
        if temperature:
            rise = tried.values[:, 0] - walkers.values[:, 0]
            metropolis = rise < temperature * rng.standard_exponential(len(rise))
            accepted |= metropolis & (tried.violations <= walkers.violations)
        rows = accepted.nonzero()[0]
        if len(rows) == len(accepted):
            walkers = tried
        elif len(rows):
            walkers = walkers.replacing(rows, tried[rows])

        temperature = temperature * self.cooling ** (1 / _sweep_length(space))
        value_changed = better | (worse & accepted)
        idle = 0 if np.count_nonzero(value_changed) else idle + 1
        stopped = ""
        # The first test only saves the time that counting the neighbours takes.
        if idle >= self.patience * MIN_NEIGHBOURS and idle >= self.patience * _neighbours(space):
            stopped = "the walk has come to rest"
        return State(state.task, walkers, memory=(temperature, idle), stopped=stopped)

    def _measure_temperature(
        self, space: Space, walkers: Population, rng: Rng
    ) -> Asking[tuple[Population, float]]:
        """The walkers after a sweep that accepts every move, and the mean nonzero change in it."""
        changes = []
        for _ in range(_sweep_length(space)):
            before = walkers
            walkers = yield self.neighbour(space, before.points, rng)
            changes.append(abs(walkers.values - before.values))
        nonzero = np.extract(np.isfinite(changes) & np.greater(changes, 0), changes)
        return walkers, float(nonzero.mean()) if len(nonzero) else 0.0


def _neighbours(space: Space) -> float:
    """The number of points that `one_move` can reach from any one."""
    if isinstance(space, Discrete):
        return space.cardinalities.sum(dtype=float) - space.n
    if isinstance(space, Subset):
        return space.k * (len(space.items) - space.k)
    return space.n * (space.n - 1) / 2


def _sweep_length(space: Space) -> int:
    return max(space.n, MIN_SWEEP)
