"""Good points that lie apart, among a run's evaluations."""

from dataclasses import replace

import numpy as np

from edalib.population import Array, Population
from edalib.spaces import Space

MAX_SUSPECTS = 500  # points that are examined for each optimum that is wanted
NEIGHBOURS = 20  # whose mean stands for the value of a noisy point
SPARES = 4  # noisy points that are judged for each optimum that is wanted


def distinct_optima(evaluated: Population, space: Space, count: int, apart: float) -> list[int]:
    """The rows of up to `count` feasible points with no better one within `apart`, best first.

    It is not enough that a point is far from those listed before it, for that would list the slopes
    of the best basin. This is nearest-better clustering (Preuss, 2010) with a fixed radius.
    """
    valid = np.flatnonzero((evaluated.violations == 0) & ~np.isnan(evaluated.values).any(1))
    ranked = valid[evaluated[valid].order()]
    points = evaluated.points[ranked]
    suspects = np.arange(len(points))  # they are not near any point that has been examined
    found: list[int] = []
    for _ in range(MAX_SUSPECTS * count):
        if len(found) == count or not len(suspects):
            break
        first = suspects[0]
        if not first or space.distances(points[:first], points[first]).min() > apart:
            found.append(ranked[first])
        suspects = suspects[space.distances(points[suspects], points[first]) > apart]
    return found


def noisy_optima(
    evaluated: Population, space: Space, count: int, apart: float, estimate: Array | None
) -> tuple[Array, Array]:
    """The rows of up to `count` distinct optima of noisy evaluations, and estimates of their costs.

    The best evaluation of a region is lucky, so its cost is taken to be the mean of the nearest
    others, and one that has no other within `apart` is left out. If the run has ended with an
    `estimate`, that is of its last point, which comes first.
    """
    costs = evaluated.values.copy()
    if estimate is not None:
        costs[-1] = -np.inf
    suspects = distinct_optima(replace(evaluated, values=costs), space, SPARES * count, apart)
    valid = (evaluated.violations == 0) & ~np.isnan(evaluated.values).any(1)
    rows = []
    for row in suspects:
        distances = space.distances(evaluated.points, evaluated.points[row])
        near = valid & (distances <= apart)
        near[row] = False
        if estimate is not None and row == len(costs) - 1:
            rows.append(row)
        elif near.any():
            radius = np.sort(distances[near])[:NEIGHBOURS].max()
            costs[row] = evaluated.values[near & (distances <= radius)].mean(0)
            rows.append(row)
    chosen = np.array(rows, int)
    chosen = chosen[replace(evaluated, values=costs)[chosen].order()[:count]]
    if estimate is not None:
        costs[-1] = estimate
    return chosen, costs[chosen]
