"""A descent under constraints: SciPy's SLSQP on a scaled problem, with steps back to feasibility.

SLSQP (Kraft, 1988) is sequential quadratic programming. Its iterates usually approach a curved
constraint from outside, whereas only feasible points count here.
"""

from contextlib import suppress
from dataclasses import dataclass, replace
from math import inf, nan, sqrt
from typing import Any, NamedTuple

import numpy as np

from edalib.population import Array, Points, Population, Rng
from edalib.search.base import Asking, State
from edalib.search.tolerances import EPSILON
from edalib.search.wrappers.base import TakesNoMigrants
from edalib.search.wrappers.external import External, Objective
from edalib.spaces import Integer, Mixed, Real, Space
from edalib.support.checks import flag
from edalib.task import Task

# Lengths are fractions of the variables' ranges.
FIRST_STEP = 0.5  # in each variable, if no constraint is in the way
NEAR = 1e-3  # the distance from feasibility within which a point is moved there
SHORTEST_STEP = 1e-11
OVERSHOOT = 0.1  # the margin of a move to feasibility, as a fraction of its length
MAX_RESTORATIONS = 4  # such moves after the last iteration, each with thrice the margin
PACE_ITERATIONS = 3  # over which the progress is measured
MAX_GAP = 10  # to the value to beat, in multiples of that progress
# On a smooth problem, the first trial of a line search usually succeeds.
RUGGED_ITERATIONS = 10
RUGGED_TRIALS = 30  # in so many iterations
FAILED = 1e10  # the scaled value of a failed evaluation, from which the line search backs away


class _Ended(Exception):
    """The descent is not worth another iteration."""


@dataclass(frozen=True, eq=False)
class SQP(TakesNoMigrants):
    """One descent by sequential quadratic programming, which linearises each constraint.

    It moves the real variables of a real or mixed space. Labels and orders stay as they start.
    Derivatives are forward differences, asked for in one batch.

    Parameters
    ----------
    to_beat
        Give up once the recent progress is too slow to get below this value.
    integers
        First move the integers of a mixed space too, as if they were real. Between two integers,
        the outputs are extrapolated from the nearer.

    Examples
    --------
    >>> from edalib import minimize
    >>> result = minimize(sum, [(-2, 2)] * 4, SQP(), constraints=lambda x: x @ x - 1, seed=1)
    >>> round(result.fun, 8), result.violation
    (-2.0, 0.0)
    """

    to_beat: float = inf
    integers: bool = True

    def __post_init__(self) -> None:
        flag("integers", self.integers)

    def start(self, task: Task, rng: Rng) -> Asking[State]:
        task.need_one_objective(self)
        told = yield task.space.sample(1, rng)
        if not (np.isfinite(told.outputs()).all() and len(Variables.of(task.space).columns)):
            return State(task, told, stopped="there is no slope to follow")
        search = External(_Optimiser(told, self))
        inner = yield from search.start(replace(task, initial=None), rng)
        return _after(State(task, told, memory=search), inner)

    def step(self, state: State, rng: Rng) -> Asking[State]:
        if state.inner is None:
            return state
        return _after(state, (yield from state.memory.step(state.inner, rng)))


def _after(state: State, inner: State) -> State:
    """The descent's state, once its `External` has reached `inner`."""
    best = inner.population if inner.population.beats(state.population)[0] else state.population
    stopped = "the descent has ended" if inner.stopped else ""
    return State(state.task, best, None, state.memory, stopped, inner)


class Variables(NamedTuple):
    """The columns of a row that a descent moves, their ranges, and what kind each is."""

    columns: Array
    low: Array
    high: Array
    bounded: Array
    integral: Array

    @classmethod
    def of(cls, space: Space, integers: bool = False) -> "Variables":
        """The real variables that are not fixed, and with `integers` those too, by their codes."""
        low, high = np.zeros((2, space.n))
        bounded = np.ones(space.n, bool)
        integral = np.zeros(space.n, bool)
        parts: list[tuple[slice, Space]] = [(slice(None), space)]
        if isinstance(space, Mixed):
            parts = [(space.columns[name], part) for name, part in space.parts.items()]
        for span, part in parts:
            if isinstance(part, Real):
                low[span] = part.low
                high[span] = part.high
                bounded[span] = part.bounded
            elif integers and isinstance(part, Integer):
                high[span] = part.cardinalities - 1
                integral[span] = True
        columns = np.flatnonzero(high > low)
        return cls(columns, low[columns], high[columns], bounded[columns], integral[columns])


@dataclass(frozen=True, eq=False)
class _Optimiser:
    """What `External` calls. A replay calls it again, so each call has its own `_Descent`."""

    start: Population
    settings: SQP

    def __call__(self, objective: Objective, space: Space, budget: int, seed: int) -> None:
        start = self.start
        to_beat = self.settings.to_beat
        relaxed = Variables.of(space.searched, self.settings.integers)
        with np.errstate(all="ignore"):
            if relaxed.integral.any():
                start = _Descent(objective, relaxed, start, to_beat).run()
            _Descent(objective, Variables.of(space.searched), start, to_beat).run()


class _Descent:
    """The problem as SLSQP sees it: in variables u whose ranges are [0, 1].

    A point's outputs are its value and then its constraints. Each is divided by the length of its
    first gradient, so the units of none matter, and a constraint's value is about its distance.
    """

    def __init__(
        self, objective: Objective, variables: Variables, start: Population, to_beat: float
    ) -> None:
        self.objective = objective
        self.columns, self.low, high, bounded, self.integral = variables
        self.width = high - self.low
        self.bounds = np.where(bounded, [self.low, high], [[-inf], [inf]])
        self.unit_bounds = (self.bounds - self.low) / self.width
        units = 1 / self.width[self.integral]
        self.shortest_step = units.min() / 10 if len(units) else SHORTEST_STEP
        self.row = start.points[0]
        self.u = (self.row[self.columns] - self.low) / self.width  # the latest iterate
        self.known = {self.u.tobytes(): start}
        self.count = start.outputs().shape[1]
        self.best = start.walled().item()
        self.to_beat = to_beat
        self.values: list[float] = []  # of the iterates
        self.trials: list[int] = []  # the single points evaluated up to each iterate
        self.jacobian = np.zeros((self.count, len(self.u)))  # at the latest iterate

    def run(self) -> Population:
        """Descend, and return the last iterate as it was evaluated."""
        from scipy.optimize import Bounds, minimize

        n = len(self.u)
        self.jacobian = self.differences(self.u)
        scale = np.linalg.norm(self.jacobian, axis=1)
        if not scale.any():
            return self.known[self.u.tobytes()]
        scale[0] /= FIRST_STEP * sqrt(n)
        scale = np.where(scale > 0, scale, 1.0)
        offset = np.append(self.outputs(self.u)[0], np.zeros(self.count - 1))

        def scaled(u: Array) -> Array:
            outputs = (self.outputs(u) - offset) / scale
            return outputs if np.isfinite(outputs).all() else np.full(self.count, FAILED)

        constraints: Any = {
            "type": "ineq",
            "fun": lambda u: -scaled(u)[1:],
            "jac": lambda u: -self.iterate(u)[1:] / scale[1:, None],
        }
        with suppress(_Ended):
            minimize(
                lambda u: scaled(u)[0],
                self.u,
                jac=lambda u: self.iterate(u)[0] / scale[0],
                method="SLSQP",
                bounds=Bounds(*self.unit_bounds),
                constraints=constraints,
                options={"maxiter": 100 + 10 * n, "ftol": 1e-15},
            )
        u: Array | None = self.u
        for attempt in range(MAX_RESTORATIONS):
            if u is not None:
                u = self.restored(u, OVERSHOOT * 3**attempt)
        return self.known[self.u.tobytes()]

    def evaluate(self, us: Points) -> Population:
        xs = (self.low + us * self.width).clip(*self.bounds)
        rows = np.tile(self.row, (len(us), 1))
        rows[:, self.columns] = np.where(self.integral, np.rint(xs), xs)
        told = self.objective.of_rows(rows)
        self.best = min(self.best, told.walled().min())
        return told

    def measured(self, told: Population) -> Array:
        """The outputs of each point, which are NaN where it does not have them all."""
        outputs = told.outputs()
        return outputs if outputs.shape[1] == self.count else np.full((len(told), self.count), nan)

    def outputs(self, u: Array) -> Array:
        """Those of one point, of which SLSQP asks for the value and the constraints apart."""
        key = u.tobytes()
        if key not in self.known:
            if not np.isfinite(u).all():
                return np.full(self.count, nan)
            self.known[key] = self.evaluate(u[None])
        told = self.known[key]
        rounded = (told.points[0, self.columns] - self.low) / self.width
        return self.measured(told)[0] + self.jacobian @ (self.integral * (u - rounded))

    def iterate(self, u: Array) -> Array:
        """The Jacobian. SLSQP asks for it at each iterate, so here the descent may end."""
        if np.array_equal(u, self.u):
            return self.jacobian
        outputs = self.outputs(u)
        if not np.isfinite(outputs).all():
            raise _Ended
        step = abs(u - self.u).max()
        self.u = u.copy()
        self.values.append(outputs[0])
        self.trials.append(len(self.known))
        if step < self.shortest_step or self.cannot_catch_up() or self.is_rugged():
            raise _Ended
        self.restored(self.u, OVERSHOOT)
        self.jacobian = self.differences(self.u)
        return self.jacobian

    def is_rugged(self) -> bool:
        """Whether the line searches keep backing off, since the derivatives mislead them."""
        recent = self.trials[-1 - RUGGED_ITERATIONS :]
        return len(recent) > RUGGED_ITERATIONS and recent[-1] - recent[0] > RUGGED_TRIALS

    def cannot_catch_up(self) -> bool:
        """Whether the values have settled, or change too slowly to get below the one to beat."""
        recent = self.values[-1 - PACE_ITERATIONS :]
        if len(recent) <= PACE_ITERATIONS:
            return False
        progress = max(recent) - min(recent)
        rounding = 10 * EPSILON * abs(recent[-1])
        return progress <= rounding or min(recent) - self.to_beat > MAX_GAP * progress

    def differences(self, u: Array) -> Array:
        """Forward differences. A step that would leave the bounds or fails is taken backward."""
        size = abs(self.low / self.width + u)  # of the variable, which limits its precision
        h = np.where(self.integral, 1 / self.width, sqrt(EPSILON) * size.clip(0.1, 1e4))
        here = self.known[u.tobytes()]
        u = np.where(self.integral, here.points[0, self.columns] / self.width, u)
        h[u + h > self.unit_bounds[1] + self.integral * h / 2] *= -1
        rises = self.measured(self.evaluate(u + np.diag(h))) - here.outputs()
        failed = ~np.isfinite(rises).all(1)
        if failed.any():
            h[failed] *= -1
            rises[failed] = self.measured(self.evaluate(u + np.diag(h)[failed])) - here.outputs()
        return np.ascontiguousarray(np.nan_to_num(rises.T / h, posinf=0, neginf=0))

    def restored(self, u: Array, overshoot: float) -> Array | None:
        """Evaluate the nearest point that is feasible by the linearised constraints, if it pays."""
        outputs = self.outputs(u)
        lengths = np.linalg.norm(self.jacobian[1:], axis=1)
        movable = lengths > 0
        distances = outputs[1:][movable] / lengths[movable]
        outside = distances.max(initial=0)
        pays = 0 < outside < NEAR and outputs[0] < min(self.best, self.to_beat)
        if not pays or self.integral.any():
            return None
        identity = np.eye(len(u))
        normals = np.vstack(
            [self.jacobian[1:][movable] / lengths[movable, None], -identity, identity]
        )
        margin = overshoot * max(outside, 10 * EPSILON)
        room = np.concatenate(
            [-distances - margin, u - self.unit_bounds[0], self.unit_bounds[1] - u]
        )
        step = shortest_step(normals, room)
        if step is None:
            return None
        self.outputs(u + step)
        return u + step


def shortest_step(normals: Array, room: Array) -> Array | None:
    """The shortest d with ``normals @ d <= room``, or None if there is none nearby.

    This is Lawson and Hanson's least distance programming, by non-negative least squares.
    """
    from scipy.optimize import nnls

    unit = -room.min()
    close = room < 1e4 * unit
    system = -np.vstack([normals[close].T, room[close] / unit])
    wanted = np.append(np.zeros(normals.shape[1]), 1.0)
    try:
        weights, norm = nnls(system, wanted)
    except RuntimeError:  # it ran out of iterations
        return None
    residual = system @ weights - wanted
    return -unit * residual[:-1] / residual[-1] if norm > 1e-4 else None
