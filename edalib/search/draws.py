"""Requests whose stragglers an asynchronous run does not wait for.

A model's samples are independent draws. So a request for k of them may be answered by the next k
that finish, of which some were drawn a generation or two before. A search says so by `as_draws`,
and must then use the points that it is sent back. A search that needs particular points can ask
for more than it needs, by `first_to_finish`.
"""

from collections.abc import Callable, Generator
from dataclasses import replace
from typing import TypeAlias

import numpy as np

from edalib.population import Array, Points, Population, Rng
from edalib.task import Task

Sampler: TypeAlias = Callable[[int, Rng], Points]


class Draws(np.ndarray):
    """A request that need not be answered in full. A slice or a copy of it is an ordinary request.

    Attributes
    ----------
    sample
        Draws more points like these, for workers that would else be idle.
    first
        Whether a run begins with them. Samples of an earlier run are then of no use.
    needed
        Without `sample`: how many of these very points must finish. The answer's extra column
        "finished" says which did.
    """

    sample: Sampler | None = None
    first = False
    needed = 0


def as_draws(task: Task, points: Points, sample: Sampler, first: bool = False) -> Points:
    """Mark a request as samples of a distribution, for which an asynchronous run does not wait.

    Parameters
    ----------
    task
        The search's task. Unless it is asynchronous, the points are returned as they are.
    points
        The request. The population that answers it has as many points, but may have others.
    sample
        A function of (size, rng) that draws more such points.
    first
        Whether this is the first population of a run.

    Returns
    -------
    numpy.ndarray
        What to yield.
    """
    if not task.asynchronous:
        return points
    draws = np.asarray(points).view(Draws)
    draws.sample = sample
    draws.first = first
    return draws


def first_to_finish(
    task: Task, points: Points, needed: int
) -> Generator[Points, Population, tuple[Array, Population]]:
    """The rows and the evaluations of at least `needed` of the points: of all, if the run waits."""
    told = yield _needing(points, needed) if task.asynchronous else points
    if "finished" not in told.extras:
        return np.arange(len(told)), told
    rows = np.flatnonzero(told.extras["finished"])
    return rows, replace(told, extras={})[rows]


def uniform_draws(task: Task, size: int, rng: Rng) -> Points:
    """The request for a run's first population, of uniform random points."""
    return as_draws(task, task.space.sample(size, rng), task.space.sample, first=True)


def derived(
    task: Task, points: Points, request: Points, convert: Callable[[Points], Points] = np.asarray
) -> Points:
    """The `points` that a wrapper has made of a request by `convert`: draws, if those were."""
    if not isinstance(request, Draws):
        return points
    if request.sample is None:
        return _needing(points, request.needed) if len(points) == len(request) else points
    sample = request.sample
    return as_draws(task, points, lambda size, rng: convert(sample(size, rng)), request.first)


def _needing(points: Points, needed: int) -> Draws:
    request = points.view(Draws)
    request.needed = min(needed, len(points))
    return request
