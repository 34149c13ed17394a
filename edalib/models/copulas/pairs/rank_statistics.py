"""Kendall's tau, the empirical copula and a test of independence, in O(m log m) for m points."""

from functools import cache, lru_cache
from math import sqrt
from typing import NamedTuple

import numpy as np

from edalib.population import Array
from edalib.support.kernels import jit

# The null distribution of the test is simulated.
NULL_DRAWS = 20_000
NULL_VARIABLES = 201  # the fewest that have so many pairs
MAX_NULL_SIZE = 60  # with more points, the null distribution hardly changes
TIE_TOLERANCE = 1e-9  # a statistic that equals the critical value must not exceed it by rounding


class Concordance(NamedTuple):
    """The rank statistics of several pairs of variables.

    Attributes
    ----------
    tau
        Each pair's Kendall's tau, corrected for ties. It is 0 if a variable is constant.
    dependence
        Each pair's Cramér-von Mises distance between the empirical copula and the product of its
        margins (Genest and Rémillard, 2004), over its mean under independence.
    empirical
        The (pairs, m) empirical copula at each point, if it was asked for.
    ranks
        For each variable and point, the number of points that are smaller.
    """

    tau: Array
    dependence: Array
    empirical: Array
    ranks: Array


def concordance(rows: Array, first: Array, second: Array, empirical: bool = False) -> Concordance:
    """The statistics of ``rows[first[k]]`` with ``rows[second[k]]``, for each k."""
    rows = np.ascontiguousarray(rows)
    first = np.ascontiguousarray(first)
    second = np.ascontiguousarray(second)
    # Made here, because each kind of allocation in a kernel adds to the time that it compiles.
    found = Concordance(
        tau=np.zeros(len(first)),
        dependence=np.zeros(len(first)),
        empirical=np.zeros((len(first), rows.shape[1] if empirical else 0)),
        ranks=np.empty(rows.shape, np.int64),
    )
    distances = np.empty(rows.shape)
    counters = np.empty((3, 2 << rows.shape[1].bit_length()), np.int64)
    orders = rows.argsort(axis=1)
    untied = np.empty(len(rows))
    _rank(rows, orders, found.ranks, distances, untied)
    _concordance(first, second, orders, distances, untied, counters, *found)
    return found


@lru_cache(maxsize=2)
def all_pairs(n: int) -> tuple[Array, Array]:
    """The higher and the lower index of each pair of n variables. Callers share the arrays."""
    higher, lower = np.tri(n, k=-1).nonzero()
    return higher.copy(), lower.copy()  # contiguous, as the kernel wants them


def kendall(points: Array) -> Array:
    """Kendall's tau between each pair of variables, corrected for ties.

    Parameters
    ----------
    points
        A (size, n) array, with a column for each variable.

    Returns
    -------
    numpy.ndarray
        The (n, n) matrix of tau. A constant variable has a tau of 0 with every other.

    Examples
    --------
    >>> kendall(np.array([[1.0, 9], [2, 4], [3, 0]]))
    array([[ 1., -1.],
           [-1.,  1.]])
    """
    tau = np.eye(points.shape[1])
    first, second = all_pairs(len(tau))
    tau[first, second] = tau[second, first] = concordance(points.T, first, second).tau
    return tau


def critical_dependence(size: int, level: float) -> float:
    """The `dependence` that a fraction `level` of independent samples of this size exceed."""
    if level == 1:
        return -np.inf
    null = _null_distribution(min(size, MAX_NULL_SIZE))
    return null[int(level * NULL_DRAWS)] * (1 + TIE_TOLERANCE)


@cache
def _null_distribution(size: int) -> Array:
    """Simulated values, largest first. The seed is fixed: this is a table, not part of a run."""
    rows = np.random.default_rng(size).random((NULL_VARIABLES, size))
    first, second = all_pairs(len(rows))  # pairs of these are pairwise independent
    return -np.sort(-concordance(rows, first[:NULL_DRAWS], second[:NULL_DRAWS]).dependence)


@jit
def _rank(rows: Array, orders: Array, ranks: Array, distances: Array, untied: Array) -> None:
    """Fill in each point's number of smaller ones, and the sum of its distances in rank from all.

    `orders` sorts `rows`. All are (n, m), but for the (n,) numbers of pairs that are not tied.
    """
    n, m = rows.shape
    for i in range(n):
        rank = 0
        total = 0
        for k in range(m):
            if k and rows[i, orders[i, k]] != rows[i, orders[i, k - 1]]:
                rank = k
            ranks[i, orders[i, k]] = rank
            total += rank
        below = 0
        for k in range(m):
            rank = ranks[i, orders[i, k]]
            distances[i, orders[i, k]] = (2 * k - m) * rank + total - 2 * below
            below += rank
        untied[i] = total


@jit(error_model="numpy")
def _concordance(
    first: Array,
    second: Array,
    orders: Array,
    distances: Array,
    untied: Array,
    counters: Array,
    tau: Array,
    dependence: Array,
    empirical: Array,
    ranks: Array,
) -> None:
    """Fill in `Concordance` for the (pairs,) indices, from the results of `_rank`.

    `counters` is working space: three rows, whose length is a power of 2 above 2m. A pair with a
    constant variable keeps its zeros.
    """
    order = counters[0]
    for pair in range(len(first)):
        i = first[pair]
        j = second[pair]
        if untied[i] == 0 or untied[j] == 0:
            continue
        _sort_lexicographically(ranks[i], orders[j], counters[1], order)
        net_concordant, dependence[pair] = _sweep(
            counters, ranks[i], ranks[j], distances[i], distances[j], empirical[pair]
        )
        tau[pair] = net_concordant / sqrt(untied[i] * untied[j])


@jit
def _sort_lexicographically(ranks_x: Array, order_y: Array, placed: Array, order: Array) -> None:
    """Put the m points in `order` of x, and within its ties in order of y, by a counting sort."""
    for x in range(len(ranks_x)):
        placed[x] = 0
    for k in range(len(order_y)):
        x = ranks_x[order_y[k]]
        order[x + placed[x]] = order_y[k]
        placed[x] += 1


@jit(error_model="numpy")
def _sweep(
    counters: Array,
    ranks_x: Array,
    ranks_y: Array,
    distances_x: Array,
    distances_y: Array,
    empirical: Array,
) -> tuple[int, float]:
    """The concordant less the discordant pairs, and the `dependence`, in one pass along x.

    The first row of `counters` is the order of the points. The other arrays are (m,). `empirical`
    is filled in, unless it is empty. The Cramér-von Mises distance is computed as the distance
    covariance of the ranks.
    """
    m = len(ranks_x)
    order = counters[0]
    equal_y = counters[1]  # how often each y rank has been passed
    tree = counters[2]  # of the y ranks that have been passed
    levels = 1
    while m >> levels:
        levels += 1
    for y in range(m):
        equal_y[y] = 0
    for node in range(len(tree)):
        tree[node] = 0
    passed_sum = 0  # of all the y ranks that have been passed
    duplicates = 0  # passed points that equal the present one
    previous_x = previous_y = -1
    net_concordant = 0
    joint = 0.0  # the sum of |x - x'| |y - y'| over all pairs of points
    crossed = 0.0
    total_x = 0.0
    total_y = 0.0
    for passed in range(m):
        point = np.uint64(order[passed])  # unsigned, which spares the test for a negative index
        x = ranks_x[point]
        y = ranks_y[point]
        smaller, smaller_sum = _insert(tree, levels, y)
        duplicates = duplicates + 1 if x == previous_x and y == previous_y else 0
        larger = passed - smaller - equal_y[y]
        tied_in_x = passed - x - duplicates  # these are among the smaller, and do not count
        net_concordant += smaller - tied_in_x - larger
        equal_y[y] += 1
        if len(empirical):
            empirical[point] = (smaller + equal_y[y]) / m
        distance_to_passed = (2 * smaller - passed) * y + passed_sum - 2 * smaller_sum
        joint += 2 * x * (2 * distance_to_passed - distances_y[point])
        crossed += distances_x[point] * distances_y[point]
        total_x += distances_x[point]
        total_y += distances_y[point]
        passed_sum += y
        previous_x = x
        previous_y = y
    covariance = joint - 2 * crossed / m + total_x * total_y / (m * m)
    return net_concordant, covariance * (m - 1) * (m * m) / (total_x * total_y)


@jit(inline="always")
def _insert(tree: Array, levels: int, rank: int) -> tuple[int, int]:
    """Add a rank to a binary tree, and return the count and the sum of the smaller ranks in it.

    Node i has the children 2i and 2i + 1, and holds its leaves' count in its low `levels` bits and
    their sum above those. Unlike a Fenwick tree's, the walk has no branch to mispredict.
    """
    one = np.uint64(1)
    node = np.uint64((1 << levels) + rank)
    entry = (rank << levels) + 1
    smaller = 0
    for _ in range(levels):
        smaller += tree[node ^ one] & -np.int64(node & one)  # the sibling, if it is on the left
        tree[node] += entry
        node >>= one
    return smaller & ((1 << levels) - 1), smaller >> levels
