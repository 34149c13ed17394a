"""Tests for additive separability, and the search of some variables while the others stay put."""

from dataclasses import replace

import numpy as np

from edalib.population import Array, Points, Population, Rng
from edalib.search.base import Asking
from edalib.search.tolerances import rounding
from edalib.spaces import Real
from edalib.task import Task

MAX_INTERACTION = 1e-3  # that may pass for a rounding error, as a fraction of the changes in value


def seems_separable(
    task: Task, known: Population | None, rng: Rng
) -> Asking[tuple[Population, bool]]:
    """The best point tried, and whether the objective seems to be a sum of terms in one variable.

    If it is, f(a) + f(b) = f(c) + f(d) when c and d are a and b with half of their variables
    swapped. The point a is the `known` one, if there is one.
    """
    space = task.space.expect(Real, seems_separable)
    points = space.sample(4, rng)
    if known:
        points[0] = known.points[0]
    free = np.flatnonzero(space.width)
    swapped = rng.permutation(free)[: len(free) // 2]
    if len(swapped):
        points[2:] = points[:2]
        points[2:, swapped] = points[1::-1, swapped]
    if known:
        told = known + (yield points[1:])
    else:
        told = yield points
    best = told[told.order()[:1]]
    if not len(swapped):  # one free variable has nothing to interact with
        return best, True
    a, b, c, d = told.walled()
    return best, bool(_adds_up(a, b, c, d, space.n))


def additive_groups(
    task: Task, base: Population, allowance: float, rng: Rng
) -> Asking[list[Array]]:
    """Groups of variables such that the objective is a sum of one term for each group.

    This is differential grouping (Omidvar et al., 2014). Variables move from the `base` point to a
    random one. A variable joins a group unless its effect and the group's add up. That takes 2n
    evaluations if all variables interact directly, and n² / 2 at most. Once the `allowance` is
    spent, the variables that are left join the current group.
    """
    space = task.space.expect(Real, additive_groups)
    origin = base.points[0]
    other = space.sample(1, rng)[0]

    def moved(group: Array, further: Array) -> Points:
        points = np.tile(origin, (len(further), 1))
        points[:, group] = other[group]
        points[np.arange(len(further)), further] = other[further]
        return points

    rest = np.flatnonzero(space.width)
    alone = np.empty(space.n)
    alone[rest] = (yield moved(rest[:0], rest)).walled()
    spent = len(rest)
    groups: list[Array] = []
    while len(rest):
        group = joining = rest[:1]
        rest = rest[1:]
        while len(joining) and len(rest):
            spent += len(rest)
            if spent > allowance:
                return [*groups, np.sort(np.append(group, rest))]
            if len(group) == 1:
                together = np.append(alone[group], (yield moved(group, rest)).walled())
            else:
                together = (yield moved(group, np.append(group[0], rest))).walled()
            apart = _adds_up(base.walled(), together[1:], together[0], alone[rest], space.n)
            joining = rest[~apart]
            rest = rest[apart]
            group = np.append(group, joining)
        groups.append(np.sort(group))
    return groups


def _adds_up(a: Array, b: Array, c: Array, d: Array, n: int) -> Array:
    """Whether a + b = c + d, up to rounding. Equal or infinite values show nothing, and fail."""
    values = np.array(np.broadcast_arrays(a, b, c, d))
    tolerance = np.minimum(rounding(abs(values).max(0), n), MAX_INTERACTION * np.ptp(values, 0))
    return abs(a + b - c - d) < tolerance


def restricted(task: Task, variables: Array) -> Task:
    """The task with only these variables, and without initial points."""
    space = task.space.expect(Real, restricted)
    own = Real(space.low[variables], space.high[variables], bounded=space.bounded)
    return replace(task, space=own, initial=None)


def embedded(points: Points, variables: Array, context: Array) -> Points:
    """Whole points: copies of `context`, with the rows of `points` in these variables."""
    whole = np.empty((len(points), len(context)))
    whole[:] = context
    whole[:, variables] = points
    return whole


def with_points(population: Population, points: Points) -> Population:
    """The same values at other points."""
    own = population
    return Population(points, own.values, own.violations, own.extras, own.constraints)
