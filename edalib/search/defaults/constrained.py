"""The default under constraints: ignore them while they do not bind, and else model each one."""

from __future__ import annotations  # or a nested function would evaluate its own at each step

from dataclasses import dataclass, replace
from math import inf
from typing import NamedTuple

import numpy as np

from edalib.population import Array, Points, Population, Rng
from edalib.search.base import Asking, Search, State, through
from edalib.search.local.sqp import SQP
from edalib.search.padding import padded
from edalib.search.wrappers.base import TakesNoMigrants
from edalib.search.wrappers.warm_start import start_from
from edalib.spaces import Discrete, Integer, Mixed, Real, Space
from edalib.task import Task

CENTRAL = 0.2  # the middle of the ranges, as a fraction, in which the first point lies
HOP_RATES = 0.03, 0.3  # the least and the greatest probability that a hop changes a variable


class _Memory(NamedTuple):
    runs: dict[str, State]  # the latest state of "relaxed", "explorer" and "descent"
    evaluations: dict[str, int]  # by the same names
    best: Population
    lowest_infeasible: float  # the least value at any infeasible point
    polished: Array | None = None  # the explorer's last point from which a descent started


@dataclass(frozen=True, eq=False, kw_only=True)
class ConstrainedRelay(TakesNoMigrants):
    """A schedule of three searches, of which one ignores the constraints.

    While the lowest value so far is at a feasible point, the constraints do not bind, and `relaxed`
    runs. Otherwise `descent` and `explorer` share the evaluations. The first descent starts from
    the best point. Later ones start from the best of the explorer's population if that is new, and
    else from a random point or, unless the space is real, from a random change of the best.

    Parameters
    ----------
    relaxed
        The search for the problem without its constraints. None leaves it out.
    explorer
        The global search under the constraints.
    descent
        The local search under the constraints. None leaves it out.
    head_start
        The evaluations per variable that the descents get before the explorer begins.
    ratio
        The evaluations that they get after that, for each one of the explorer's.
    """

    relaxed: Search | None
    explorer: Search
    descent: Search | None = None
    head_start: float = 100
    ratio: float = 0.5

    def start(self, task: Task, rng: Rng) -> Asking[State]:
        task.need_one_objective(self)
        space = task.space
        if task.initial:
            yield task.initial.points[:1]
            told = task.initial
        else:
            points = space.sample(task.batch, rng)
            if isinstance(space, Real):
                points[0] += (1 - CENTRAL) * (space.low + space.width / 2 - points[0])
            told = yield points
        evaluations = dict.fromkeys(("relaxed", "explorer", "descent"), 0)
        memory = _Memory({}, evaluations, told[told.order()[:1]], _lowest_infeasible(told))
        return State(task, told, None, memory)

    def step(self, state: State, rng: Rng) -> Asking[State]:
        task = state.task
        memory: _Memory = state.memory
        runs = memory.runs
        if self.descent and "descent" in runs and not runs["descent"].stopped:
            return _stepped(task, memory, "descent", self.descent.step(runs["descent"], rng), rng)
        best = memory.best.walled().item()
        if self.relaxed and not memory.best.violations[0] and best <= memory.lowest_infeasible:
            relaxed = _continued(self.relaxed, runs.get("relaxed"), task, False, rng)
            return _stepped(task, memory, "relaxed", through(relaxed, _as_feasible, True), rng)
        allowance = self.head_start * task.space.n + self.ratio * memory.evaluations["explorer"]
        has_value = np.isfinite(memory.best.values).all()
        if self.descent and has_value and memory.evaluations["descent"] < allowance:
            return _new_descent(self.descent, task, memory, rng)
        explorer = _continued(self.explorer, runs.get("explorer"), task, True, rng)
        return _stepped(task, memory, "explorer", explorer, rng)


def _continued(
    search: Search, state: State | None, task: Task, constrained: bool, rng: Rng
) -> Asking[State]:
    """The search's next step, or its start from the user's points."""
    if state:
        return search.step(state, rng)
    initial = task.initial
    task = replace(task, constrained=constrained, initial=None)
    if initial and not constrained:
        initial = _without_constraints(initial)
    return start_from(initial, search, task, rng) if initial else search.start(task, rng)


def _as_feasible(points: Points) -> Asking[Population]:
    return _without_constraints((yield points))


def _without_constraints(told: Population) -> Population:
    return Population(told.points, told.values, np.zeros(len(told)), told.extras)


def _new_descent(descent: Search, task: Task, memory: _Memory, rng: Rng) -> Asking[State]:
    """Choose where a descent starts, and take its first step."""
    space = task.space
    start: Population | None = memory.best
    if "descent" in memory.runs:
        start = None
        if isinstance(descent, SQP):
            descent = replace(descent, to_beat=memory.best.walled().item(), integers=False)
        if "explorer" in memory.runs:
            population = memory.runs["explorer"].population
            leader = population[population.order()[:1]]
            if memory.polished is None or (leader.points != memory.polished).any():
                start = leader
                memory = memory._replace(polished=leader.points)

    def starting() -> Asking[State]:
        known = start or (yield _hop(space, memory.best.points[0], rng)[None])
        return (yield from start_from(known, descent, replace(task, initial=None), rng))

    # Even a descent that fails at once is charged, or too few steps would be left to the explorer.
    evaluations = memory.evaluations | {"descent": memory.evaluations["descent"] + space.n}
    return _stepped(task, memory._replace(evaluations=evaluations), "descent", starting(), rng)


def _hop(space: Space, x: Array, rng: Rng) -> Array:
    """`x` with some discrete variables changed, or one part of a mixed space; or a random point."""
    if isinstance(space, Mixed) and not space.conditional:
        name = list(space.parts)[rng.integers(len(space.parts))]
        x = x.copy()
        x[space.columns[name]] = _hop(space.parts[name], x[space.columns[name]], rng)
        return x
    if not isinstance(space, Discrete):
        return space.sample(1, rng)[0]
    sizes = space.cardinalities
    if isinstance(space, Integer):  # short steps are the likeliest
        steps = np.ceil(sizes ** rng.random(space.n) / 4) * rng.choice([-1, 1], space.n)
        other = (x + steps).clip(0, sizes - 1)
    else:
        other = (x + rng.integers(1, np.maximum(sizes, 2))) % sizes
    changed = rng.random(space.n) < np.exp(rng.uniform(*np.log(HOP_RATES)))
    changed[rng.integers(space.n)] = True
    return np.where(changed, other, x).astype(space.dtype)


def _stepped(
    task: Task, memory: _Memory, name: str, asking: Asking[State], rng: Rng
) -> Asking[State]:
    """Take one step of the search with this name, and note what it evaluates."""
    runs, evaluations, best, lowest_infeasible, polished = memory
    spent = evaluations[name]

    def evaluate(points: Points) -> Asking[Population]:
        nonlocal spent, best, lowest_infeasible
        count = len(points)
        if task.asynchronous or not 0 < count < task.batch:
            told = seen = yield points
        else:
            seen = yield padded(points, task.batch, lambda size: task.space.sample(size, rng))
            told = seen[:count]
        if "finished" in seen.extras:
            seen = seen[seen.extras["finished"]]
        spent += max(count, 1)
        if count:
            leader = seen[seen.order()[:1]]
            best = leader if leader.beats(best)[0] else best
            lowest_infeasible = min(lowest_infeasible, _lowest_infeasible(seen))
        return told

    inner = yield from through(asking, evaluate, draws=True)
    memory = _Memory(
        runs | {name: inner}, evaluations | {name: spent}, best, lowest_infeasible, polished
    )
    stopped = "" if name == "descent" else inner.stopped
    return State(
        task, inner.population, inner.model, memory, stopped, recommended=inner.recommended
    )


def _lowest_infeasible(told: Population) -> float:
    """The least value of a point that breaks a constraint. If one has no value, -inf.

    A search cannot ignore a constraint beyond which the objective is undefined.
    """
    broken = (told.violations > 0) & (told.violations < inf)
    values = told.values[broken, 0]
    return values.min(initial=inf) if np.isfinite(values).all() else -inf
