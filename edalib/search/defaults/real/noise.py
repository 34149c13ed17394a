"""The default for noisy real variables: CMA-ES that grows whenever the noise stalls it."""

from dataclasses import dataclass, replace
from math import inf, sqrt
from typing import NamedTuple

import numpy as np

from edalib.population import Array, Points, Population, Rng
from edalib.search.base import Asking, State
from edalib.search.defaults.real.explorers import (
    MAX_POPULATION_CELLS,
    start_centrally,
    suited,
    without_surrogate,
)
from edalib.search.es.cma import CMA, usual_size
from edalib.search.operators.initialization import size_for
from edalib.search.wrappers.base import TakesNoMigrants, inner_of
from edalib.spaces import Real
from edalib.spaces.folding import fold
from edalib.task import Task

POPULATION_FACTOR = 3  # the first population, in multiples of CMA-ES's usual one
SURROGATE_BUDGET = 1000  # evaluations per variable, up to which the surrogate is worth its time
LAST_GENERATIONS = 10  # a larger population must leave room for so many
# Each of the two windows of evaluations that are compared holds at least so many:
WINDOW_PER_VARIABLE = 10
WINDOW_GENERATIONS = 2
SIGNIFICANCE = 2.0  # standard errors by which a window must be better than the one before
REPEATED = 30  # points that are evaluated twice to measure the noise
FEWEST_REPEATED = 5  # a surrogate that needs fewer evaluations than this ranks well enough
GROW_BELOW = 0.45  # the rank correlation between their two values, below which the population grows


class _Memory(NamedTuple):
    size: int
    evaluations: int = 0
    settled: tuple[float, Points | None] = (inf, None)  # the best end of a run: its level and mean
    before: Array = np.empty(0)  # the values of the last whole window
    window: Array = np.empty(0)  # and those since
    drowned: bool = False  # whether the noise was to blame for the last stall


@dataclass(frozen=True, eq=False, kw_only=True)
class GrowingCMA(TakesNoMigrants):
    """CMA-ES for noisy values, whose population grows when the noise stalls it.

    When the values stop falling, some points are evaluated again. If their two rankings disagree,
    the population grows, which averages the noise out. The recommendation is the model's mean. A
    run that converges in spite of the noise is followed by another.

    Parameters
    ----------
    explorer
        The CMA-ES. If its `population` is None, the first is three times the usual one. It
        loses any surrogate if the budget is above 1,000 evaluations per variable.
    growth
        The factor by which the population grows.
    """

    explorer: CMA
    growth: float = 2.0

    def start(self, task: Task, rng: Rng) -> Asking[State]:
        task.need_one_objective(self)
        space = task.space.expect(Real, self)
        size = max(POPULATION_FACTOR * usual_size(space.n), task.batch)
        if self.explorer.population is not None:
            size = size_for(space, self.explorer.population)
        inner = yield from start_centrally(self._sized(task, size), task, rng)
        return _holding(task, inner, _Memory(size, len(inner.population)))

    def step(self, state: State, rng: Rng) -> Asking[State]:
        task = state.task
        memory: _Memory = state.memory
        inner = inner_of(state)
        if inner.stopped and not memory.drowned:
            size = self._grown(task, memory)
            memory = _Memory(size, memory.evaluations, _recommendation(inner, memory))
            inner = yield from self._sized(task, size).start(replace(task, initial=None), rng)
        else:
            inner = yield from self._sized(task, memory.size).step(inner, rng)
        window = np.append(memory.window, inner.population.walled())
        evaluations = memory.evaluations + len(inner.population)
        memory = memory._replace(window=window, evaluations=evaluations)
        if len(window) >= max(WINDOW_PER_VARIABLE * task.space.n, WINDOW_GENERATIONS * memory.size):
            stalled = len(memory.before) and _progress(memory.before, window) < SIGNIFICANCE
            memory = memory._replace(before=window, window=window[:0])
            if stalled:
                inner, memory = yield from self._after_stall(task, inner, memory, rng)
        return _holding(task, inner, memory)

    def _after_stall(
        self, task: Task, inner: State, memory: _Memory, rng: Rng
    ) -> Asking[tuple[State, _Memory]]:
        """Measure the noise, and grow if it is to blame."""
        told = inner.population
        first = told[rng.permutation(len(told))[: max(REPEATED, task.batch)]]
        if len(first) < FEWEST_REPEATED:
            return inner, memory
        second = yield first.points
        drowned = _rank_correlation(first, second) < GROW_BELOW
        memory = memory._replace(evaluations=memory.evaluations + len(first), drowned=drowned)
        if not drowned:
            return inner, memory
        size = self._grown(task, memory)
        inner = replace(inner, memory=inner.memory._replace(size=size))
        return inner, memory._replace(size=size, before=memory.window)

    def _sized(self, task: Task, size: int) -> CMA:
        n = task.space.n
        explorer = suited(self.explorer, n, size)
        return explorer if task.budget <= SURROGATE_BUDGET * n else without_surrogate(explorer)

    def _grown(self, task: Task, memory: _Memory) -> int:
        spent = memory.evaluations
        left = task.budget - spent if spent < task.budget else spent
        most = min(left / LAST_GENERATIONS, MAX_POPULATION_CELLS / task.space.n)
        return max(memory.size, round(min(self.growth * memory.size, most)))


def _holding(task: Task, inner: State, memory: _Memory) -> State:
    _, recommended = _recommendation(inner, memory)
    return State(task, inner.population, inner.model, memory, "", inner, recommended)


def _recommendation(inner: State, memory: _Memory) -> tuple[float, Points | None]:
    """The median value and the mean of this run, unless an earlier run ended at a lower median."""
    values = np.sort(inner.population.walled())
    level = values.item(len(values) // 2)
    if memory.settled[0] < level:
        return memory.settled
    return level, fold(inner.model.mean[None], inner.task.space.expect(Real, GrowingCMA))


def _rank_correlation(first: Population, second: Population) -> float:
    """Spearman's ρ between two evaluations of the same points. Ties count as agreement."""
    shifts = first.order().argsort() - second.order().argsort()
    return 1 - 6 * float(shifts @ shifts) / (len(shifts) ** 3 - len(shifts))


def _progress(before: Array, after: Array) -> float:
    """Mann and Whitney's statistic, in standard errors: by how much the values have fallen."""
    ordered = np.sort(before)
    below = ordered.searchsorted(after, "left") + ordered.searchsorted(after, "right")
    pairs = len(before) * len(after)
    return (pairs - below.sum()) / 2 / sqrt(pairs * (len(before) + len(after) + 1) / 12)
