"""Differential evolution with adapted parameters and a shrinking population, after L-SHADE."""

from dataclasses import dataclass
from math import inf, sqrt
from typing import NamedTuple

import numpy as np

from edalib.population import Array, Points, Population, Rng
from edalib.search.base import Asking, State
from edalib.search.defaults.real.explorers import MAX_POPULATION_CELLS
from edalib.search.draws import first_to_finish, uniform_draws
from edalib.search.tolerances import negligible
from edalib.search.wrappers.base import TakesNoMigrants
from edalib.spaces import Real
from edalib.support.kernels import jit
from edalib.task import Task

LAST_SIZE = 8
ELITE = 0.2  # the fraction of the population toward which mutants move
HISTORY = 5  # generations whose successful parameters are remembered
FIRST_SCALE = 0.4
FIRST_CROSSOVER = 0.8
SPREAD = 0.1  # of the parameters around those that are remembered
VALUE_TOLERANCE = 1e-9  # the relative range of the values at which the population has converged


class _Memory(NamedTuple):
    archive: Points  # parents that were replaced, the newest first
    history: Array  # (HISTORY, 2): mean scale factors and crossover rates, the newest first
    first_size: int
    first_value: float
    evaluations: int


@dataclass(frozen=True, eq=False)
class ShrinkingDE(TakesNoMigrants):
    """One run of differential evolution, whose population shrinks as the task's budget is spent.

    The mutation is current-to-pbest/1 with an archive, and the crossover is binomial. Their
    parameters are drawn around those that succeeded lately (Tanabe and Fukunaga, 2014). The
    population falls linearly from the square root of the budget to 8, and is sorted, best first.
    """

    def start(self, task: Task, rng: Rng) -> Asking[State]:
        task.need_one_objective(self)
        space = task.space.expect(Real, self)
        if task.budget == inf:
            raise ValueError("ShrinkingDE plans by the budget: give max_evaluations")
        size = min(sqrt(task.budget), MAX_POPULATION_CELLS / space.n)
        size = max(round(size), _last_size(task))
        told = yield uniform_draws(task, size, rng)
        population = Population.of(told.points, told.walled())[told.order()]
        history = np.tile([FIRST_SCALE, FIRST_CROSSOVER], (HISTORY, 1))
        memory = _Memory(told.points[:0], history, size, population.values.item(0), size)
        return State(task, population, None, memory)

    def step(self, state: State, rng: Rng) -> Asking[State]:
        task = state.task
        space = task.space.expect(Real, self)
        archive, history, first_size, first_value, evaluations = state.memory
        parents = state.population.points
        size = len(parents)

        parameters = _parameters(history, rng.random((size, 2)), rng.standard_normal(size))
        trials = _trials(parents, archive, parameters, rng.random((size, space.n + 4)))
        if space.bounded:
            trials = _within_bounds(trials, parents, space.low, space.high)
        rows, told = yield from first_to_finish(task, trials, size - task.batch // 2)

        evaluations += size
        left = max(0.0, 1 - evaluations / task.budget)
        size = round(_last_size(task) + (first_size - _last_size(task)) * left)
        old = parents, state.population.values[:, 0]
        points, values, replaced, gains = _selection(*old, rows, told.points, told.walled(), size)
        archive = np.concatenate((replaced, archive))[:size]
        history = _with_successes(history, parameters, gains)

        stopped = ""
        best = values.item(0)
        if not values.item(size // 2) - best > negligible(VALUE_TOLERANCE, best, first_value):
            stopped = "the values have become flat"
        elif not left:
            stopped = "the planned budget is spent"
        memory = _Memory(archive, history, first_size, first_value, evaluations)
        return State(task, Population.of(points, values), None, memory, stopped)


def _last_size(task: Task) -> int:
    return max(LAST_SIZE, task.batch)


@jit
def _parameters(history: Array, uniform: Array, normal: Array) -> Array:
    """A scale factor and a crossover rate for each trial, from (size, 2) and (size,) draws.

    The scale factor is Cauchy, conditioned on being positive, and the rate is normal.
    """
    parameters = np.empty((len(normal), 2))
    for k in range(len(normal)):
        scale, crossover = history[int(uniform[k, 0] * len(history))]
        least_angle = np.arctan(-scale / SPREAD)
        angle = np.pi / 2 - uniform[k, 1] * (np.pi / 2 - least_angle)
        parameters[k, 0] = min(scale + SPREAD * np.tan(angle), 1.0)
        parameters[k, 1] = min(max(crossover + SPREAD * normal[k], 0.0), 1.0)
    return parameters


@jit
def _trials(parents: Points, archive: Points, parameters: Array, uniform: Array) -> Points:
    """x + F (elite - x) + F (a - b), crossed with x. `uniform` has shape (size, n + 4)."""
    size, n = parents.shape
    trials = parents.copy()
    for k in range(size):
        scale, crossover = parameters[k]
        elite = parents[int(uniform[k, n] * max(2, ELITE * size))]
        first = (k + 1 + int(uniform[k, n + 1] * (size - 1))) % size
        pool = size + len(archive)
        second = (first + 1 + int(uniform[k, n + 2] * (pool - 1))) % pool
        a = parents[first]
        b = parents[second] if second < size else archive[second - size]
        always = int(uniform[k, n + 3] * n)
        for i in range(n):
            if uniform[k, i] < crossover or i == always:
                trials[k, i] += scale * (elite[i] - parents[k, i] + a[i] - b[i])
    return trials


@jit
def _within_bounds(trials: Points, parents: Points, low: Array, high: Array) -> Points:
    """A variable that left its bounds goes half way from its parent to the bound, in place."""
    for k in range(len(trials)):
        for i in range(len(low)):
            nearest = min(max(trials[k, i], low[i]), high[i])
            if nearest != trials[k, i]:
                trials[k, i] = nearest / 2 + parents[k, i] / 2
    return trials


@jit
def _selection(
    parents: Points, values: Array, rows: Array, trials: Points, new_values: Array, size: int
) -> tuple[Points, Array, Points, Array]:
    """Each trial replaces the parent in its row unless it is worse, and the best `size` stay.

    Returns their points and values, the parents that were beaten, and the gain in each row.
    """
    points = parents.copy()
    values = values.copy()
    gains = np.zeros(len(parents))
    for k, row in enumerate(rows):
        if new_values[k] <= values[row]:
            if values[row] - new_values[k] < np.inf:
                gains[row] = values[row] - new_values[k]
            points[row] = trials[k]
            values[row] = new_values[k]
    kept = np.argsort(values)[:size]
    return points[kept], values[kept], parents[gains > 0], gains


@jit
def _with_successes(history: Array, parameters: Array, gains: Array) -> Array:
    """The history with the Lehmer means of the parameters, Σ w p² / Σ w p, weighted by gain."""
    if not gains.any():
        return history
    weights = gains / gains.max()
    new = np.empty(history.shape)
    new[1:] = history[:-1]
    for column in range(2):
        weighted = weights * parameters[:, column]
        mean = (weighted * parameters[:, column]).sum() / max(weighted.sum(), 1e-300)
        new[0, column] = (mean + history[-1, column]) / 2
    return new
