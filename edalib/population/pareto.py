"""Pareto dominance, non-dominated sorting and crowding distance.

Costs have shape (size, objectives), and lower is better. Infinities are ordinary values, and a row
with NaN is worst.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from edalib.support.kernels import jit

HUGE = 1e300  # stands in for infinity, so that differences are defined
# Beyond both of these, a k-d tree filters a front faster than moocore does.
FEW_OBJECTIVES = 3
FEW_ROWS = 1000
LEAF_SIZE = 8


def dominates(ours: NDArray[Any], theirs: NDArray[Any]) -> NDArray[Any]:
    """Row by row, whether ours is no worse in every objective and better in at least one."""
    better = (ours <= theirs).all(1) & (ours < theirs).any(1)
    only_theirs_has_nan = np.isnan(theirs).any(1) & ~np.isnan(ours).any(1)
    return better | only_theirs_has_nan


def undominated(costs: NDArray[Any], settled: int = 0) -> NDArray[Any]:
    """The mask of the non-dominated rows, with only one of any equal rows. NaN is not allowed.

    The first `settled` rows are known not to dominate or equal one another.
    """
    import moocore

    costs = costs.clip(-HUGE, HUGE)
    if costs.shape[1] <= FEW_OBJECTIVES or len(costs) <= FEW_ROWS:
        return moocore.is_nondominated(costs)
    rows = np.arange(len(costs))
    kept = np.ones(len(costs), bool)
    kept[settled:] = ~_beaten(costs, rows[settled:], *_tree(costs, rows))
    if settled:
        kept[:settled] = ~_beaten(costs, rows[:settled], *_tree(costs, rows[settled:]))
    return kept


def _tree(costs: NDArray[Any], rows: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
    """A k-d tree of these rows: the rows in each leaf, and each node's least costs.

    Node 1 is the root, and the children of node i are 2i and 2i + 1. Rows repeat to fill the tree.
    """
    levels = (len(rows) // LEAF_SIZE).bit_length()
    leaves = np.resize(rows, (1, (len(rows) // 2**levels + 1) * 2**levels))
    for level in range(levels):
        keys = costs[leaves, level % costs.shape[1]]
        halves = keys.argpartition(keys.shape[1] // 2, axis=1)
        leaves = np.take_along_axis(leaves, halves, axis=1).reshape(2 * len(leaves), -1)
    corners = [costs[leaves.T].min(axis=0)]
    for _ in range(levels):
        corners.append(np.minimum(corners[-1][::2], corners[-1][1::2]))
    return leaves, np.vstack([corners[-1], *reversed(corners)])


@jit
def _beaten(
    costs: NDArray[Any], rows: NDArray[Any], leaves: NDArray[Any], corners: NDArray[Any]
) -> NDArray[Any]:
    """For each of `rows`, whether a row in the `_tree` dominates it, or is an earlier equal."""
    beaten = np.zeros(len(rows), np.bool_)
    for i, row in enumerate(rows):
        node = 1
        while node and not beaten[i]:
            if _nowhere_worse(corners, node, costs, row):
                if node < len(leaves):
                    node *= 2
                    continue
                for other in leaves[node - len(leaves)]:
                    if _nowhere_worse(costs, other, costs, row):
                        beaten[i] |= other < row or not _nowhere_worse(costs, row, costs, other)
            while node % 2:  # go up to the next subtree that has not been searched
                node //= 2
            node += node > 0
    return beaten


@jit(inline="always")
def _nowhere_worse(ours: NDArray[Any], i: int, theirs: NDArray[Any], j: int) -> bool:
    worse = False
    for k in range(ours.shape[1]):
        worse |= ours[i, k] > theirs[j, k]
    return not worse


def standing(costs: NDArray[Any]) -> NDArray[Any]:
    """NSGA-II's crowded comparison (Deb et al., 2002) as one number per row; lower is better.

    It is the number of the row's front, from 0, plus 1 / (2 + crowding distance). A row with NaN
    gets NaN.
    """
    import moocore

    standings = np.full(len(costs), np.nan)
    valid = ~np.isnan(costs).any(1)
    if valid.any():
        finite = costs[valid].clip(-HUGE, HUGE)
        fronts = moocore.pareto_rank(finite)
        standings[valid] = fronts - fronts.min() + 1 / (2 + crowding(finite, fronts))
    return standings


def crowding(costs: NDArray[Any], fronts: NDArray[Any]) -> NDArray[Any]:
    """The crowding distance of each row, given the number of its front.

    That is the gap between the row's two neighbours in its front, as a fraction of the front's
    extent, summed over the objectives. It is infinite at the ends of a front.
    """
    distances = np.zeros(len(costs))
    for objective in costs.T:
        order = np.lexsort((objective, fronts))
        values = objective[order]
        sorted_fronts = fronts[order]
        # For each row, where its front begins and ends in this order.
        first = sorted_fronts.searchsorted(sorted_fronts)
        last = sorted_fronts.searchsorted(sorted_fronts, "right") - 1
        extent = values[last] - values[first]
        gaps = (np.roll(values, -1) - np.roll(values, 1)).clip(0, extent)
        gaps /= np.where(extent > 0, extent, 1)
        gaps[first] = np.inf
        gaps[last] = np.inf
        distances[order] += gaps
    return distances
