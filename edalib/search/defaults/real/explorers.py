"""The forms of CMA-ES that the defaults for real variables use, and where they start."""

from dataclasses import fields, replace

import numpy as np

from edalib.models.gaussian.cma import AdaptedGaussian
from edalib.population import Points, Rng
from edalib.search.base import Asking, Search, State
from edalib.search.draws import first_to_finish
from edalib.search.es.cma import CMA
from edalib.search.wrappers.warm_start import start_from
from edalib.support.checks import MAX_CELLS
from edalib.task import Task

MAX_FULL_COVARIANCE = 100  # with more variables, CMA-ES learns only their variances
MAX_POPULATION_CELLS = MAX_CELLS / 100
CENTRAL = 16  # random points whose mean is a central one


def affordable(model: AdaptedGaussian, n: int) -> AdaptedGaussian:
    """The same model, or a diagonal one if n variables are too many for a full covariance."""
    return AdaptedGaussian(model.step, diagonal=True) if n > MAX_FULL_COVARIANCE else model


def suited(explorer: CMA, n: int, population: int) -> CMA:
    """The explorer with this population. For many variables it is plain and diagonal."""
    if n > MAX_FULL_COVARIANCE:
        return CMA(model=affordable(explorer.model, n), population=population, stop=explorer.stop)
    return replace(explorer, population=population)


def without_surrogate(explorer: CMA) -> CMA:
    """Plain CMA-ES with the same settings. It can go on from the explorer's state."""
    return CMA(**{own.name: getattr(explorer, own.name) for own in fields(CMA)})


def central_points(task: Task, size: int, rng: Rng) -> Points:
    """Means of a few random points, which are nearer to most optima than one random point is."""
    return np.array([task.space.centre(task.space.sample(CENTRAL, rng)) for _ in range(size)])


def start_centrally(search: Search, task: Task, rng: Rng) -> Asking[State]:
    """Start from the task's initial points, or else from a central one."""
    if task.initial:
        return start_from(task.initial, search, task, rng)
    return start_from_best(central_points(task, task.batch, rng), search, task, rng)


def start_from_best(points: Points, search: Search, task: Task, rng: Rng) -> Asking[State]:
    """Evaluate the points, and start from the best. An asynchronous run takes the first back."""
    _, told = yield from first_to_finish(task, points, 1)
    return (yield from start_from(told[told.order()[:1]], search, task, rng))
