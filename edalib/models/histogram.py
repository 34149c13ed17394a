"""Independent real variables with piecewise constant densities."""

from dataclasses import KW_ONLY, dataclass
from typing import Self

import numpy as np

from edalib.checks import fits, whole
from edalib.models.base import learned, updated
from edalib.population import Array, Points, Population, Rng
from edalib.spaces import Real, Space


@dataclass(frozen=True, eq=False)
class Histogram:
    """One histogram a variable, over the box: bin k of variable i lies between ``edges[i, k]`` and
    ``edges[i, k + 1]``, and `levels` holds the distribution function at the edges.

    Given a number of `bins`, they have equal widths. Otherwise they hold about eight selected
    points each, and narrow as the points gather; the two outermost points have bins of their own,
    which reach the bounds. No sample leaves the box, even with ``bounded=False``.
    """

    bins: int | None = None
    _: KW_ONLY
    edges: Array = learned()
    levels: Array = learned()

    def prior(self, space: Space) -> Self:
        box, bins = space.expect(Real, self), 1 if self.bins is None else whole("bins", self.bins)
        fits("the histograms and their copies", 5 * box.n, bins, "use fewer bins")
        levels = np.tile(np.linspace(0, 1, bins + 1), (box.n, 1))
        return updated(self, edges=box.low[:, None] + box.width[:, None] * levels, levels=levels)

    def fit(self, population: Population, weights: Array, rng: Rng) -> Self:
        points, weights = population.selected(weights)
        low, high = self.edges[:, :1], self.edges[:, -1:]
        columns, zeros = points.T.clip(low, high), np.zeros_like(low)
        if self.bins is not None:
            masses = [np.histogram(x, e, weights=weights)[0] for x, e in zip(columns, self.edges)]
            return updated(self, levels=np.hstack([zeros, np.cumsum(masses, 1) / weights.sum()]))
        # Give each point a bin, and then keep about every eighth edge.
        order, count = columns.argsort(), len(points)
        columns = np.take_along_axis(columns, order, axis=1)
        edges = np.hstack([low, (columns[:, 1:] + columns[:, :-1]) / 2, high])
        levels = np.hstack([zeros, weights[order].cumsum(axis=1) / weights.sum()])
        kept = np.union1d(np.linspace(0, count, count // 8 + 2, dtype=int), [1, count - 1])
        return updated(self, edges=edges[:, kept], levels=levels[:, kept])

    def sample(self, size: int, rng: Rng) -> Points:
        uniforms = rng.random((len(self.edges), size))
        return np.column_stack([*map(np.interp, uniforms, self.levels, self.edges)])
