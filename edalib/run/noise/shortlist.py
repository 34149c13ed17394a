"""The points that a noisy run might recommend, judged by averages and not by lucky evaluations."""

from dataclasses import dataclass, replace
from itertools import chain, zip_longest
from typing import Self

import numpy as np

from edalib.population import Array, Points, Population
from edalib.search.base import State
from edalib.spaces import Space
from edalib.task import Task

WINDOWS = 20  # a window holds at least so many evaluations, and at least one in so many of all
MAX_WINDOW = 2000
KEPT_CENTRES = 3
KEPT_POINTS = 100
OFTEN = 5


@dataclass(frozen=True, eq=False)
class Shortlist:
    """What the evaluations of a search say about where the best point is.

    They are summed up in windows of consecutive evaluations. The centre of a window averages the
    noise out, and the best windows are remembered, since a search may restart or wander off.

    Attributes
    ----------
    window
        The evaluations since the last window closed, in batches; `size` counts them.
    centres
        The centres of the best windows, best first, each with its window's mean value.
    points, counts
        The evaluated points of best mean value, best first, and how often each was evaluated.
    """

    task: Task
    window: tuple[Population, ...] = ()
    size: int = 0
    centres: Population | None = None
    points: Population | None = None
    counts: Array | None = None

    def with_batch(self, told: Population, evaluations: int) -> Self:
        """The shortlist after one more batch, in a run of so many `evaluations` so far."""
        longer = replace(self, window=(*self.window, told), size=self.size + len(told))
        full = min(max(WINDOWS, evaluations // WINDOWS), MAX_WINDOW)
        return longer._closed() if longer.size >= full else longer

    def leader(self) -> Population | None:
        """The likeliest recommendation, with a rough value, for a run that has not ended."""
        summed = self if self.centres else self._closed()
        if not (summed.centres and summed.points):
            return None
        if self.task.constrained:  # a centre may be infeasible, and has not been evaluated
            return replace(summed.centres[:1], points=summed.points.points[:1])
        return summed.centres[:1]

    def candidates(self, state: State | None) -> Points:
        """Distinct points, likeliest first: centres and evaluated points in turn."""
        closed = self._closed()
        assert closed.centres and closed.points, "nothing has been evaluated"
        centres = list((self.centres or closed.centres).points)
        if state and len(state.population):
            population = state.population
            centres.insert(1, self.task.space.centre(population.points[population.order()]))
        in_turn = chain.from_iterable(zip_longest(centres, closed.points.points))
        rows = np.array([row for row in in_turn if row is not None], self.task.space.dtype)
        _, first = np.unique(rows, axis=0, return_index=True)
        return rows[np.sort(first)]

    def pooled_with(self, fresh: Population) -> Population:
        """The mean values of the freshly evaluated points, with the search's own evaluations.

        Those count only for a point that was evaluated often, where luck has averaged out.
        """
        closed = self._closed()
        assert closed.points and closed.counts is not None
        often = closed.counts >= OFTEN
        weights = np.concatenate([np.ones(len(fresh)), closed.counts[often]])
        means, _ = (fresh + closed.points[often]).pooled(weights)
        distinct, _ = fresh.pooled()
        return means[: len(distinct)]

    def _closed(self) -> Self:
        """The shortlist with the open window summed up."""
        if not self.window:
            return self
        window = self.window[0].joined(self.window[1:])
        centres = _centre(self.task.space, window)
        seen = window
        weights = np.ones(len(window))
        if self.centres and self.points and self.counts is not None:
            centres += self.centres
            seen += self.points
            weights = np.concatenate([weights, self.counts])
        points, counts = seen.pooled(weights)
        best = points.order()[:KEPT_POINTS]
        return replace(
            self,
            window=(),
            size=0,
            centres=centres[centres.order()[:KEPT_CENTRES]],
            points=points[best],
            counts=counts[best],
        )


def _centre(space: Space, window: Population) -> Population:
    """The centre of the window's better half, with the mean of its finite, feasible values.

    A window that lies across a constraint's limit is summed up whole, with its mean constraints.
    """
    ranked = window[window.order()]
    usable = ranked[(ranked.violations == 0) & np.isfinite(ranked.values[:, 0])]
    if not len(usable):
        return ranked[:1]
    valued = ranked[np.flatnonzero(np.isfinite(ranked.outputs()).all(1))]
    if valued.constraints is not None and valued.violations.any():
        # At a noisy limit, the best of the points that seem feasible are those that had luck.
        means = valued.outputs().mean(0, keepdims=True)
        centre = space.centre(valued.points)
        return Population(centre[None], means[:, :1], means[:, 1:].clip(0).sum(1))
    centre = space.centre(usable.points[: (len(usable) + 1) // 2])
    mean = (usable.values / len(usable)).sum(0)  # a sum of the values themselves may overflow
    return Population.of(centre[None], mean)
