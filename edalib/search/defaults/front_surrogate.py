"""A surrogate of several objectives, which picks the candidates that would add most to a front."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import scipy

from edalib.population import Array, Points, Population
from edalib.spaces import Binary, Categorical, Integer, Mixed, Real, Space
from edalib.support.kernels import jit

LINEAR_WEIGHT = 1e3  # in the kernel; so large that the linear trend is hardly penalised
RIDGE = 1e-8  # keeps the system regular when points coincide
FAR = 1e6  # in extents of the population; values beyond it count alike
FAILED = 2.0  # what stands for a missing value, in extents of the population
MAX_COORDINATES = 1000


@dataclass(frozen=True, eq=False)
class Scale:
    """The map that takes a population's best value of each objective to 0, and its worst to 1."""

    halved_low: Array  # differences of halves cannot overflow
    halved_extent: Array

    @classmethod
    def of(cls, population: Population) -> Self:
        """The scale of the finite values, of the feasible individuals if there are several."""
        feasible = population.values[population.violations == 0]
        halves = (feasible if len(feasible) > 1 else population.values) / 2
        finite = np.isfinite(halves)
        low = halves.min(axis=0, initial=np.inf, where=finite)
        high = halves.max(axis=0, initial=-np.inf, where=finite)
        low[~finite.any(axis=0)] = 0
        return cls(low, np.where(high > low, high - low, 1))

    def __call__(self, values: Array) -> Array:
        with np.errstate(over="ignore"):
            scaled = (values / 2 - self.halved_low) / self.halved_extent
        return np.where(np.isfinite(values), scaled.clip(-FAR, FAR), FAILED)


def has_coordinates(space: Space) -> bool:
    """Whether `coordinates` takes this space: one of numbers and labels, and not too many."""
    if isinstance(space, Mixed):
        return all(map(has_coordinates, space.parts.values()))
    if isinstance(space, Real | Integer | Binary):
        return space.n <= MAX_COORDINATES
    return isinstance(space, Categorical) and space.cardinalities.sum() <= MAX_COORDINATES


def coordinates(space: Space, points: Points) -> Array:
    """Each number as a fraction of its range, and an indicator for each label."""
    if isinstance(space, Mixed):
        parts = space.split(points)
        return np.hstack([coordinates(space.parts[name], own) for name, own in parts.items()])
    if isinstance(space, Real):
        return (points - space.low) / np.where(space.high > space.low, space.high - space.low, 1)
    if isinstance(space, Integer):
        low, high = space.real_bounds()
        return (space.as_reals(points) - low) / (high - low)
    if isinstance(space, Categorical):
        counts = space.cardinalities
        return 0.5 * (points.repeat(counts, axis=1) == np.hstack([*map(np.arange, counts)]))
    return points.astype(float)


def interpolated(known: Array, targets: Array, wanted: Array) -> Array:
    """Cubic radial basis functions with a linear trend, through the `targets` at the `known` rows.

    The kernel r³ has no length scale, so nothing is tuned, and a fit is one linear system.
    """
    both = np.vstack([known, wanted]) - known.mean(axis=0)
    size = len(known)
    both /= np.sqrt(np.square(both[:size]).sum() / size) or 1
    kernel = both @ both[:size].T
    _products_to_kernel(kernel, np.square(both).sum(axis=1))
    kernel.ravel()[: size * size : size + 1] += RIDGE
    _, _, weights, singular = scipy.linalg.lapack.dgesv(kernel[:size], targets)
    return kernel[size:] @ (0 * targets if singular else weights)


def most_promising(
    space: Space, candidates: Points, size: int, known: Population, front: Array, scale: Scale
) -> Points:
    """One of each of `size` equal pools of candidates: that with the greatest predicted margin.

    The margins are over the values in `front`, and over the candidates that are already chosen.
    A candidate that is predicted to break a constraint comes after the others, and a repeat last.
    """
    rows = coordinates(space, np.vstack([known.points, candidates]))
    # Rows that differ almost surely differ in this projection, which is quicker to sort.
    _, firsts = np.unique((rows * np.cos(np.arange(rows.shape[1]))).sum(1), return_index=True)
    is_first = np.zeros(len(rows), bool)
    is_first[firsts] = True
    distinct = np.flatnonzero(is_first[: len(known)])
    targets = _targets(known[distinct], scale)
    predicted = interpolated(rows[distinct], targets, rows[len(known) :]).clip(-FAR, FAR)

    objectives = front.shape[1]
    values = np.ascontiguousarray(predicted[:, :objectives])
    violations = predicted[:, objectives:].clip(0).sum(axis=1)
    gains = np.where(violations > 0, -3 * FAR - violations, margins(values, scale(front)))
    gains[~is_first[len(known) :]] = -np.inf
    return candidates[_best_of_each_pool(values, gains, size)]


def margins(values: Array, front: Array) -> Array:
    """By how much each row could worsen in all objectives before a row of `front` dominates it.

    That is the additive epsilon indicator, min over the front of max over objectives of
    front - value. It is negative for a dominated row.
    """
    return _margins(values.astype(np.float32), np.ascontiguousarray(front.T, np.float32))


def _targets(known: Population, scale: Scale) -> Array:
    """Scaled objectives and then constraints, with the outliers that would rule a fit damped."""
    values = scale(known.values)
    values = np.minimum(values, 1) + np.log(np.maximum(values, 1))
    if known.constraints is None:
        return values
    distances = np.nan_to_num(known.constraints).clip(-1e100, 1e100)
    typical = np.median(abs(distances), axis=0) + 1e-100
    return np.hstack([values, np.arcsinh(distances / typical)])


@jit(fastmath=True)
def _products_to_kernel(table: Array, squares: Array) -> None:
    """Turn the inner products x·y of points with the first of them into r³ + c (1 + x·y)."""
    for i in range(table.shape[0]):
        row = table[i]
        own = squares[i]
        for j in range(len(row)):
            square = abs(own + squares[j] - 2 * row[j])
            row[j] = square * np.sqrt(square) + LINEAR_WEIGHT * (1 + row[j])


@jit(fastmath=True)
def _margins(values: Array, columns: Array) -> Array:
    """`margins` of (count, objectives) `values` over the front's (objectives, size) `columns`."""
    result = np.empty(len(values))
    leads = np.empty(columns.shape[1], np.float32)
    for i in range(len(values)):
        leads[:] = -2 * FAR
        for k in range(len(columns)):
            value = values[i, k]
            column = columns[k]
            for j in range(len(leads)):
                lead = column[j] - value
                leads[j] = lead if lead > leads[j] else leads[j]
        least = np.float32(2 * FAR)
        for j in range(len(leads)):
            least = leads[j] if leads[j] < least else least
        result[i] = least
    return result


@jit
def _best_of_each_pool(values: Array, gains: Array, pools: int) -> Array:
    """The row of greatest gain in each pool. A chosen row limits the later `gains`, in place."""
    size = len(values) // pools
    chosen = np.empty(pools, np.int64)
    for pool in range(pools):
        end = (pool + 1) * size
        best = end - size + gains[end - size : end].argmax()
        chosen[pool] = best
        if gains[best] > 0:
            for i in range(end, len(values)):
                lead = -np.inf
                for k in range(values.shape[1]):
                    lead = max(lead, values[best, k] - values[i, k])
                gains[i] = min(gains[i], lead)
    return chosen
