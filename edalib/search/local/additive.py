"""A descent under constraints in a discrete space, by integer programming on an additive model."""

from dataclasses import dataclass, replace
from math import inf, log2

import numpy as np

from edalib.population import Array, Rng
from edalib.search.base import Asking, State
from edalib.search.wrappers.base import TakesNoMigrants
from edalib.spaces import Discrete, Integer
from edalib.task import Task

MAX_CORE = 15  # changes that are combined in every way
MAX_SUMS = 2**19  # over all those combinations and all constraints
ROUNDING = 1e-12  # of a sum of effects, of which the largest is 1
SHRINKAGE = 3  # of the number of changes, after a trial that failed
VIOLATION_WEIGHT = 1e3  # against the value, when each is in units of its largest effect


@dataclass(frozen=True, eq=False)
class AdditiveDescent(TakesNoMigrants):
    """One descent that measures single changes, and makes the best combination of them.

    A step changes each variable alone to each other value or, if it is an integer, by each power of
    two. If the effects on the objective and on each constraint add up, the best feasible
    combination is an integer programme, which is solved approximately and without evaluations.
    While that point is no improvement, fewer changes are allowed.

    Examples
    --------
    >>> from edalib import Binary, maximize
    >>> items = np.arange(1, 21)
    >>> options = {"constraints": lambda x: x @ items - 30, "max_evaluations": 22, "seed": 1}
    >>> maximize(sum, Binary(20), AdditiveDescent(), **options).fun
    7.0
    """

    def start(self, task: Task, rng: Rng) -> Asking[State]:
        task.need_one_objective(self)
        space = task.space.expect(Discrete, self)  # type: ignore[type-abstract]
        return State(task, (yield space.sample(1, rng)), memory=space.n)

    def step(self, state: State, rng: Rng) -> Asking[State]:
        space = state.task.space
        assert isinstance(space, Discrete)
        current = state.population
        x = current.points[0]
        variables, codes = single_changes(space, x)
        neighbours = np.tile(x, (len(codes), 1))
        neighbours[np.arange(len(codes)), variables] = codes
        told = current + (yield neighbours)
        best = told[told.order()[:1]]
        outputs = told.outputs()
        effects = outputs[1:] - outputs[0]
        usable = np.flatnonzero(np.isfinite(effects).all(1))
        most = state.memory
        while most > 1 and len(usable):
            changes = _best_changes(variables[usable], effects[usable], outputs[0], most, rng)
            chosen = usable[changes]
            if len(chosen) < 2:
                break
            trial = x.copy()
            trial[variables[chosen]] = codes[chosen]
            tried = yield trial[None]
            if tried.beats(best)[0]:
                return replace(state, population=tried, memory=2 * len(chosen))
            size = min(len(chosen), most)
            most = max(size // SHRINKAGE, 2) if size > 2 else 1
        stopped = "" if best.beats(current)[0] else "no combination of changes is better"
        return replace(state, population=best, memory=max(most, 2), stopped=stopped)


def single_changes(space: Discrete, x: Array) -> tuple[Array, Array]:
    """The variable and the new code of each neighbour of `x`."""
    sizes = space.cardinalities
    if isinstance(space, Integer):
        powers = 2 ** np.arange(int(sizes.max()).bit_length())
        codes = x.astype(int)[:, None] + np.append(powers, -powers)
    else:
        codes = np.tile(np.arange(sizes.max()), (space.n, 1))
    allowed = (codes >= 0) & (codes < sizes[:, None]) & (codes != x[:, None])
    return allowed.nonzero()[0], codes[allowed]


def _best_changes(variables: Array, effects: Array, outputs: Array, most: int, rng: Rng) -> Array:
    """Which changes to make: at most `most`, and one to a variable.

    `effects` (changes, 1 + m) are those on the `outputs`: the value and the constraints. The linear
    relaxation decides most changes. The core, those of least reduced cost, is tried in every way.
    SciPy's `milp` is exact, but took a hundred times as long on knapsacks with five limits.
    """
    from scipy.optimize import linprog

    count = len(variables)
    scale = abs(effects).max(0)
    scale[scale == 0] = 1
    costs = effects[:, 0] / scale[0]
    shared = np.flatnonzero(np.bincount(variables) > 1)
    rows = np.vstack([(effects / scale).T[1:], variables == shared[:, None], np.ones(count)])
    limits = np.concatenate([-(outputs / scale)[1:], np.ones(len(shared)), [most]])

    # Each constraint has a costly slack, so that there is a solution far from feasibility too.
    m = len(outputs) - 1
    relaxation = linprog(
        np.append(costs, np.full(m, VIOLATION_WEIGHT)),
        np.hstack([rows, -np.eye(len(rows), m)]),
        limits,
        bounds=[(0, 1)] * count + [(0, None)] * m,
    )
    if relaxation.x is None:
        return np.empty(0, int)
    reduced = abs(costs - relaxation.ineqlin.marginals @ rows)
    fractional = abs(relaxation.x[:count] - 0.5) < 0.5 - 1e-9
    # A random factor lets a later descent try another core.
    doubt = np.where(fractional, -1, (reduced + 1e-9) * rng.exponential(size=count) ** 0.5)
    core = doubt.argsort()[: min(MAX_CORE, int(log2(MAX_SUMS / len(rows))))]
    chosen = relaxation.x[:count] > 0.5
    chosen[core] = False

    table = np.vstack([costs, rows])
    sums = (table @ chosen - np.append(0, limits))[:, None]
    for change in core:
        sums = np.hstack([sums, sums + table[:, change, None]])
    violations = (sums[1 : 1 + m] - ROUNDING).clip(0).sum(0)
    violations[(sums[1 + m :] > 0).any(0)] = inf
    best = np.where(violations == violations.min(), sums[0], inf).argmin()
    chosen[core] = (best >> np.arange(len(core))) & 1
    return np.flatnonzero(chosen)
