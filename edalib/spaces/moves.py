"""Moves to a neighbouring solution: swap, reversal, insertion and exchange, and change of code.

A move of a permutation is (kind, i, k, j), with i < k ≤ j:

=========  =================================================================
swap       exchanges the items at positions i and j
reversal   reverses the segment from i to j
exchange   puts the segment from k to j before the segment from i to k - 1
insertion  an exchange in which one of the two segments is a single item
=========  =================================================================

Call these kernels from Python, never from a kernel in another file: numba's cache would not notice
an edit here, and would keep the old code. A kernel that makes moves in its own loop belongs here.
"""

import numpy as np

from edalib.population import Array, Points
from edalib.support.kernels import jit

KINDS = "swap", "reversal", "insertion", "exchange"
SWAP, REVERSAL, INSERTION, EXCHANGE = range(len(KINDS))


@jit
def moved(x: Array, moves: Array) -> Points:
    """The neighbours of the permutation `x`, shape (n,), by each row (kind, i, k, j) of `moves`."""
    neighbours = np.empty((len(moves), len(x)), x.dtype)
    for row in range(len(moves)):
        for place in range(len(x)):
            neighbours[row, place] = x[place]
        _move(neighbours[row], moves[row, 0], moves[row, 1], moves[row, 2], moves[row, 3])
    return neighbours


@jit
def move_rows(points: Points, rows: Array, kinds: Array, sources: Array, targets: Array) -> None:
    """Make swaps, reversals and insertions in place, one after another.

    `points` has shape (size, n), and the other arrays have one entry per move. A source may lie on
    either side of its target. An insertion takes the item at the source to the target.
    """
    for move in range(len(rows)):
        source = sources[move]
        target = targets[move]
        k = source + 1 if source < target else source
        if source != target:
            _move(points[rows[move]], kinds[move], min(source, target), k, max(source, target))


@jit
def with_random_swap(points: Points, draws: Array) -> Points:
    """Each of the (size, n) permutations after one swap, from uniform (2, size) `draws`."""
    neighbours = points.copy()
    n = points.shape[1]
    for row in range(len(points)):
        i = int(draws[0, row] * n)
        _swap(neighbours[row], i, _other(i, n, draws[1, row]))
    return neighbours


@jit
def with_random_change(points: Points, cardinalities: Array, draws: Array) -> Points:
    """Each of the (size, n) points with one code changed, from uniform (2, size) `draws`."""
    neighbours = points.copy()
    for row in range(len(points)):
        i = int(draws[0, row] * len(cardinalities))
        neighbours[row, i] = _other(points[row, i], cardinalities[i], draws[1, row])
    return neighbours


@jit
def change_codes(points: Points, cells: Array, cardinalities: Array, draws: Array) -> None:
    """Give other codes, in place, to these cells of the (size, n) `points`.

    `cells` holds flat indices, and `draws` one uniform number for each.
    """
    for cell, draw in zip(cells, draws):
        row, i = divmod(cell, len(cardinalities))
        points[row, i] = _other(points[row, i], cardinalities[i], draw)


@jit
def two_opt(distances: Array, tours: Points) -> int:
    """Reverse segments of the (size, n) `tours`, in place, until no reversal shortens them.

    `distances` is symmetric, of shape (n, n). Returns the number of reversals examined.
    """
    n = len(distances)
    examined = 0
    for tour in tours:
        shortened = True
        while shortened:
            shortened = False
            for i in range(n - 2):
                for j in range(i + 2, n):
                    after = tour[j + 1 if j + 1 < n else 0]
                    added = distances[tour[i], tour[j]] + distances[tour[i + 1], after]
                    removed = distances[tour[i], tour[i + 1]] + distances[tour[j], after]
                    if added < removed:
                        _reverse(tour, i + 1, j)
                        shortened = True
            examined += (n - 1) * (n - 2) // 2
    return examined


@jit
def _move(x: Array, kind: int, i: int, k: int, j: int) -> None:
    if kind == SWAP:
        _swap(x, i, j)
    elif kind == REVERSAL:
        _reverse(x, i, j)
    else:  # three reversals exchange two adjacent segments
        _reverse(x, i, k - 1)
        _reverse(x, k, j)
        _reverse(x, i, j)


@jit(inline="always")
def _swap(x: Array, i: int, j: int) -> None:
    x[i], x[j] = x[j], x[i]


@jit(inline="always")
def _reverse(x: Array, i: int, j: int) -> None:
    for offset in range((j - i + 1) // 2):
        _swap(x, i + offset, j - offset)


@jit
def _other(code: int, cardinality: int, draw: float) -> int:
    """A uniform choice among the other codes, or `code` itself if it is the only one."""
    shift = 1 + int(draw * (cardinality - 1))
    return (np.int64(code) + shift) % cardinality  # type: ignore[return-value]
