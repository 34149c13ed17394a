"""The stopping rule `patience`: so many evaluations without improvement."""

from typing import NamedTuple, Self

import numpy as np

from edalib.population import Population
from edalib.population.pareto import undominated

MAX_WAITING = 500  # batches


class Patience(NamedTuple):
    """The last improvement: a better point or, with several objectives, a new one on the front.

    Attributes
    ----------
    limit
        The number of evaluations after it at which the run ends.
    improved_at
        The number of the evaluation that made it.
    front
        The best point or the front, without the points themselves.
    waiting
        Later batches. They are compared with the front only when the limit seems to be reached.
    """

    limit: int
    improved_at: int = 0
    front: Population | None = None
    waiting: tuple[Population, ...] = ()

    def after(self, told: Population, nfev: int) -> Self:
        """The rule after this batch, with which the run has `nfev` evaluations."""
        numbers = np.arange(nfev - len(told) + 1, nfev + 1).clip(0)
        values = np.fmin(told.values, np.inf)  # NaN becomes infinity
        waiting = (*self.waiting, Population(numbers[:, None], values, told.violations))
        if not self.has_run_out(nfev) and len(waiting) < MAX_WAITING:
            return self._replace(waiting=waiting)
        oldest, *newer = (self.front, *waiting) if self.front else waiting
        known = oldest.joined(newer)
        known = known[known.violations == known.violations.min()]
        # Of equal points the first stays, so a tie is no improvement.
        best = known.values.argmin(0) if values.shape[1] == 1 else undominated(known.values)
        front = known[best]
        return type(self)(self.limit, max(self.improved_at, front.points.max()), front)

    def has_run_out(self, nfev: int) -> bool:
        """Whether the run, which has `nfev` evaluations, is to end."""
        return nfev - self.improved_at >= self.limit
