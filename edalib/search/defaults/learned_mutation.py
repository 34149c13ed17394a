"""Heavy-tailed mutation that learns how much it harms the best solution to change each variable.

A variable whose harm is 0 is *neutral*. Changing many of those at once crosses a plateau. A jump
out of a local optimum most likely consists of variables that do little harm each.
"""

from math import isfinite

import numpy as np

from edalib.population import Array, Points
from edalib.population.ordering import Cost
from edalib.search.base import Asking
from edalib.search.mixing.trials import Trials
from edalib.support.kernels import jit

REQUEST = 12  # mutants at a time, unless the batch is larger
EXPONENT = 1.5  # of the power law for the size of a jump, as in the fast GA of Doerr et al. (2017)
MAX_CHANGES = 64  # of neutral variables in one mutant, and of the others
DRIFT = 0.75  # the probability that a mutant changes neutral variables, if there are any
DRIFT_ALONE = 0.35  # that it changes nothing else
GUIDED = 0.7  # that a jump prefers the least harmful variables, and is not uniform
DECISIONS = 4  # the random numbers of a mutant that come before those of its changes


def mutate_best(harms: Array, count: int, trials: Trials) -> Asking[Array]:
    """Try about `count` mutants of the best solution, which they replace if they are no worse.

    `harms` has shape (n,), and is returned as it is after them.
    """
    space = trials.space
    harms = harms.copy()
    shuffled = trials.rng.permutation(space.n)  # to break ties between harms
    most = min(space.n, MAX_CHANGES)
    jump_sizes = np.cumsum(np.arange(1, max(most // 2, 1) + 1) ** -EXPONENT)
    size = max(REQUEST, 2 * trials.batch)  # some of them are cached
    for _ in range(0, count, size):
        parent = trials.best
        draws = trials.rng.random((size, DECISIONS + most))
        rows = _mutants(parent.x, space.cardinalities, harms, shuffled, jump_sizes, draws)
        costs = yield from trials.costs(rows)
        _blame(harms, parent.x, rows, np.array([_effect(parent.cost, cost) for cost in costs]))
    return harms


def _effect(old: Cost, new: Cost) -> float:
    """The size of the change in value, or -1 if it is of a kind that values do not measure."""
    if old == new:
        return 0.0
    change = abs(new[1] - old[1])
    return change if old[0] == new[0] and isfinite(change) else -1.0


@jit
def _mutants(
    x: Array, cardinalities: Array, harms: Array, shuffled: Array, jump_sizes: Array, draws: Array
) -> Points:
    """One mutant of `x` for each row of uniform `draws`. `jump_sizes` are cumulative weights."""
    n = len(x)
    order = shuffled[np.argsort(harms[shuffled], kind="mergesort")]
    neutral = int((harms == 0).sum())
    most = draws.shape[1] - DECISIONS
    rows = np.empty((len(draws), n), x.dtype)

    def change(row: int, rank: float) -> None:  # the fraction of the rank chooses the new code
        i = order[int(rank)]
        shift = 1 + int(rank % 1 * (cardinalities[i] - 1))
        rows[row, i] = (np.int64(x[i]) + shift) % cardinalities[i]

    for row in range(len(draws)):
        for i in range(n):
            rows[row, i] = x[i]
        drift = draws[row, 0] if neutral else 1.0
        if drift < DRIFT:
            for c in range(min(int((neutral + 1) ** draws[row, 1]), most)):  # log-uniform
                change(row, neutral * draws[row, DECISIONS + c])
        if drift >= DRIFT_ALONE:
            guided = draws[row, 2] < GUIDED and neutral < n
            for c in range(1 + np.searchsorted(jump_sizes, draws[row, 3] * jump_sizes[-1])):
                draw = draws[row, -1 - c]
                # A log-uniform rank takes the r-th least harmful in proportion to about 1 / r.
                rank = neutral + (n - neutral + 1) ** draw - 1 if guided else n * draw
                change(row, min(rank, n - 1e-6))
    return rows


@jit
def _blame(harms: Array, x: Array, rows: Points, effects: Array) -> None:
    """Update `harms` in place, so that none exceeds a mutant's effect, and their sum reaches it."""
    changed = np.empty(len(x), np.int64)
    for row in range(len(rows)):
        effect = effects[row] if effects[row] >= 0 else harms.max() or 1.0
        count = 0
        unexplained = effect
        for i in range(len(x)):
            if rows[row, i] != x[i]:
                harms[i] = min(harms[i], effect)
                unexplained -= harms[i]
                changed[count] = i
                count += 1
        for i in changed[:count]:
            harms[i] += max(unexplained, 0.0) / count
