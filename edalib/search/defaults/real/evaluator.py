"""What stands between Relay's searches and the objective."""

from functools import partial

import numpy as np

from edalib.population import Array, Points, Population, Rng
from edalib.search.base import Asking
from edalib.search.defaults.real.groups import embedded, with_points
from edalib.search.draws import derived
from edalib.search.padding import padded
from edalib.spaces import Real
from edalib.task import Task

MAX_CREDIT = 6
MAX_TRIES = 4  # further ones, for one point


class Evaluator:
    """Answers a search's requests, in full batches and with failed points tried again.

    One NaN spoils a whole gradient or line search. So its point is tried again at the neighbouring
    floating-point numbers, which mends a failure that is erratic, but not one of a whole region.

    Attributes
    ----------
    count
        The evaluations so far.
    credit
        It rises with each round of tries that mends a failure, and falls with each that does not.
        At 0 no more are made.
    """

    def __init__(self, task: Task, rng: Rng, credit: int = MAX_CREDIT) -> None:
        self._task = task
        self._rng = rng
        self.credit = credit
        self.count = 0

    def __call__(self, points: Points) -> Asking[Population]:
        told = yield from self._in_full_batch(points)
        if self.credit and np.isnan(told.values).any():
            told = yield from self._retried(told)
        return told

    def within(self, variables: Array, context: Array, points: Points) -> Asking[Population]:
        """Answer a request for these `variables` only. The others are those of `context`."""
        embed = partial(embedded, variables=variables, context=context)
        told = yield from self(derived(self._task, embed(points), points, embed))
        return with_points(told, told.points.take(variables, 1))

    def _retried(self, told: Population) -> Asking[Population]:
        space = self._task.space.expect(Real, self)
        for _ in range(MAX_TRIES):
            failed = np.flatnonzero(np.isnan(told.values[:, 0]) & told.extras.get("finished", True))
            if not (len(failed) and self.credit):
                break
            neighbours = np.nextafter(told.points[failed], space.low + space.width / 2)
            again = yield from self._in_full_batch(neighbours)
            mended = not np.isnan(again.values).all()
            self.credit = min(self.credit + 1, MAX_CREDIT) if mended else self.credit - 1
            told = told.replacing(failed, again.carrying(**told[failed].extras))
        return told

    def _in_full_batch(self, points: Points) -> Asking[Population]:
        task = self._task
        count = len(points)
        if task.asynchronous or not 0 < count < task.batch:
            self.count += count
            return (yield points)
        self.count += task.batch
        told = yield padded(points, task.batch, lambda size: task.space.sample(size, self._rng))
        return told[:count]
