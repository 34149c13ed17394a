"""Linear surrogates of what each kind of permutation move does to the value.

The moves (kind, i, k, j) are those of `edalib.spaces.moves`. Each makes and breaks a few features,
which are pairs, and each feature has a weight that is learned:

=========  ==============================
kind       its features
=========  ==============================
swap       an item and its position
reversal   two adjacent items, unordered
insertion  an item and any that follows it
exchange   an item and the next
=========  ==============================

A swap is two insertions, so it teaches their surrogate as well as its own.
"""

import numpy as np

from edalib.population import Array
from edalib.spaces.moves import INSERTION, KINDS, REVERSAL, SWAP
from edalib.support.kernels import jit

MAX_FEATURES = 2**18  # per kind; beyond 512 items, some features have the same weight
DRIFT = 0.05  # the variance that a weight keeps when it has been measured; it starts at 1
SUCCESS_HORIZON = 5  # evaluations per item, over which a kind's gains are forgotten
MIN_ERROR_RATE = 0.02  # the least weight of the newest error in a surrogate's mean squared error
WEIGHT, VARIANCE = range(2)  # the columns of a surrogate
GAINS, TRIES, SQUARED_ERROR = range(3)  # the columns of the statistics
FEATURE, SIGN = range(2)  # the columns of a list of features; the sign is +1 if it is made


def prior_surrogates(n: int) -> Array:
    """The surrogates before any data, of shape (kinds, features, 2): weights and variances."""
    return np.tile([0.0, 1.0], (len(KINDS), min(n * n, MAX_FEATURES), 1))


def prior_statistics() -> Array:
    """The recent results of each kind of move before any data, of shape (kinds, 3)."""
    return np.tile([0.0, 1.0, 0.0], (len(KINDS), 1))


@jit
def screen(
    surrogates: Array, statistics: Array, x: Array, draws: Array, optimism: float, uniform: float
) -> Array:
    """Rows (kind, i, k, j), each the most promising of some random moves of the permutation `x`.

    `draws` are uniform, of shape (rows, 1 + candidates, 3). A move's rating is its predicted rise
    in value, less a bonus for uncertainty. With probability `uniform`, all kinds are as likely.
    """
    moves = np.empty((len(draws), 4), np.int64)
    features = np.empty((2 * len(x) + 6, 2), np.int64)
    for row in range(len(draws)):
        draw = draws[row, 0, 1]
        kind = int(draw * len(KINDS)) if draws[row, 0, 0] < uniform else _kind(statistics, draw)
        bonus = optimism * np.sqrt(statistics[kind, SQUARED_ERROR])
        least = np.inf
        for candidate in range(1, draws.shape[1]):
            i, k, j = _random_move(len(x), kind, draws[row, candidate])
            count = _list_features(features, x, kind, kind, i, k, j)
            rise, variance = _predict(surrogates[kind], features[:count])
            rating = rise - bonus * np.sqrt(variance / count)
            if candidate == 1 or rating < least:
                least = rating
                moves[row] = kind, i, k, j
    return moves


@jit
def learn(surrogates: Array, statistics: Array, x: Array, moves: Array, rises: Array) -> None:
    """Update the surrogates and the statistics, in place, by what these moves of `x` did."""
    features = np.empty((2 * len(x) + 6, 2), np.int64)
    forgetting = 1 - 1 / (SUCCESS_HORIZON * len(x))
    for row in range(len(moves)):
        kind, i, k, j = moves[row]
        rise = rises[row]
        if kind == SWAP:
            count = _list_features(features, x, INSERTION, kind, i, k, j)
            _update(surrogates[INSERTION], features[:count], rise)
        count = _list_features(features, x, kind, kind, i, k, j)
        error = _update(surrogates[kind], features[:count], rise)

        own = statistics[kind]
        weight = max(MIN_ERROR_RATE, 1 / own[TRIES])
        own[SQUARED_ERROR] += (error * error - own[SQUARED_ERROR]) * weight
        own[GAINS] += np.sqrt(max(-rise, 0.0))  # between counting improvements and adding them
        own[TRIES] += 1
        for other in range(len(KINDS)):
            statistics[other, GAINS] *= forgetting
            statistics[other, TRIES] = max(statistics[other, TRIES] * forgetting, 1.0)


@jit(inline="always")
def _kind(statistics: Array, draw: float) -> int:
    """A kind of move, in proportion to the square of its recent gain per try."""
    mean = statistics[:, GAINS].sum() / statistics[:, TRIES].sum()
    if not mean > 0:
        return int(draw * len(KINDS))
    cumulative = np.empty(len(KINDS))
    total = 0.0
    for kind in range(len(KINDS)):  # each kind is credited with one more try, of the mean gain
        total += ((statistics[kind, GAINS] / mean + 1) / (statistics[kind, TRIES] + 1)) ** 2
        cumulative[kind] = total
    return int(np.searchsorted(cumulative[:-1], draw * total))


@jit(inline="always")
def _random_move(n: int, kind: int, draws: Array) -> tuple[int, int, int]:
    """A uniform move (i, k, j) of this kind, from three uniform numbers."""
    first = int(draws[0] * n)
    second = int(draws[1] * (n - 1))
    second += second >= first
    i = min(first, second)
    j = max(first, second)
    if kind == INSERTION:
        return i, (i + 1 if draws[2] < 0.5 else j), j
    return i, i + 1 + int(draws[2] * (j - i)), j


@jit(inline="always")
def _predict(surrogate: Array, features: Array) -> tuple[float, float]:
    """The mean and the variance of the rise in value."""
    rise = 0.0
    variance = 0.0
    for f in range(len(features)):
        rise += features[f, SIGN] * surrogate[features[f, FEATURE], WEIGHT]
        variance += surrogate[features[f, FEATURE], VARIANCE]
    return rise, variance


@jit
def _update(surrogate: Array, features: Array, rise: float) -> float:
    """A Kalman update with a diagonal covariance, in place. Returns the prediction's error."""
    predicted, variance = _predict(surrogate, features)
    error = rise - predicted
    for f in range(len(features)):
        feature = features[f, FEATURE]
        gain = surrogate[feature, VARIANCE] / variance
        surrogate[feature, WEIGHT] += features[f, SIGN] * gain * error
        surrogate[feature, VARIANCE] = surrogate[feature, VARIANCE] * (1 - gain) + DRIFT
    return error


@jit
def _list_features(features: Array, x: Array, model: int, kind: int, i: int, k: int, j: int) -> int:
    """Write the features of this `model` that a move makes and breaks. Returns their number."""
    n = len(x)

    def put(count: int, a: int, b: int, sign: int) -> int:
        features[count, FEATURE] = (a * n + b) % MAX_FEATURES
        features[count, SIGN] = sign
        return count + 1

    def overtake(count: int, a: int, b: int) -> int:  # b comes to stand before a
        return put(count, min(a, b), max(a, b), 1 if a < b else -1)

    before = x[i - 1]
    first = x[i]
    last = x[j]
    after = x[j + 1 if j + 1 < n else 0]
    count = 0
    if model == SWAP:
        for a, b, sign in (first, j, 1), (last, i, 1), (first, i, -1), (last, j, -1):
            count = put(count, a, b, sign)
    elif model == REVERSAL:
        pairs = (before, last, 1), (first, after, 1), (before, first, -1), (last, after, -1)
        for a, b, sign in pairs:
            count = put(count, min(a, b), max(a, b), sign)
    elif model == INSERTION and kind == SWAP:
        count = overtake(count, first, last)
        for between in range(i + 1, j):
            count = overtake(count, first, x[between])
            count = overtake(count, x[between], last)
    elif model == INSERTION:
        for left in range(i, k):
            for right in range(k, j + 1):
                count = overtake(count, x[left], x[right])
    else:
        for a, b in (before, x[k]), (last, first), (x[k - 1], after):
            count = put(count, a, b, 1)
        for a, b in (before, first), (x[k - 1], x[k]), (last, after):
            count = put(count, a, b, -1)
    return count
