"""Constraints, as plain functions or in SciPy's forms, and their violations."""

from collections.abc import Callable, Mapping
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from edalib.population import Array, Points
from edalib.problems.equalities import tolerances
from edalib.problems.values import as_numbers, in_order
from edalib.spaces import Mixed, Program, Space

# Multiplies the violation of a point at which not every constraint has a value. Such points then
# rank after all others, and among themselves by the constraints that do have one.
UNDEFINED = 1e200
SCIPY_TYPES = {"eq": (0, 0), "ineq": (0, np.inf)}  # the limits of each type of dict


class ConstraintError(TypeError):
    """A constraint is written wrongly, which `on_error` must not take for a failed point."""


class Feasibility(NamedTuple):
    """Some points' `Population.violations`, and their rows of `Population.constraints`."""

    violations: Any
    constraints: Any


def listed(constraints: Any) -> tuple[Any, ...]:
    """None, one constraint or several, as a checked tuple."""
    if constraints is None:
        return ()
    several = tuple(constraints) if isinstance(constraints, list | tuple) else (constraints,)
    for constraint in several:
        if not _is_constraint(constraint):
            raise TypeError(
                "a constraint is a function that is at most 0 where a point is feasible, "
                f"or one of SciPy's constraints, not {constraint!r}"
            )
    return several


def _is_constraint(given: Any) -> bool:
    if isinstance(given, Mapping):
        return str(given.get("type")).lower() in SCIPY_TYPES and callable(given.get("fun"))
    return callable(given) or hasattr(given, "lb")


class Constraint:
    """One of the user's constraints, in the form ``low <= levels(points) <= high``.

    Its levels are the values of the constraint's function, of which a point may have several.
    A plain function is called as the objective is, and SciPy's constraints a point at a time.
    """

    def __init__(self, given: Any, space: Space, vectorized: bool, tolerance: float | None) -> None:
        self.space = space
        self.vectorized = vectorized and callable(given)
        self.keep_feasible = np.asarray(getattr(given, "keep_feasible", False), bool)
        self.function: Callable[..., Any]
        self.low: Any
        self.high: Any
        self.arguments = ()
        self._tolerance = tolerance
        self._plain = callable(given)
        if callable(given):
            self.function = given
            self.low = -np.inf
            self.high = 0.0
        elif isinstance(given, Mapping):
            self.function = given["fun"]
            self.arguments = given.get("args", ())
            self.low, self.high = SCIPY_TYPES[given["type"].lower()]
        else:
            self.function = given.fun if hasattr(given, "fun") else _linear(given, space)
            self.low = np.asarray(given.lb, float)
            self.high = np.asarray(given.ub, float)
        self.equality = np.equal(self.low, self.high)
        # As in SciPy, keep_feasible has no effect on an equality.
        self.keep_feasible = self.keep_feasible & ~self.equality

    @cached_property
    def tolerance(self) -> Any:
        """How far each level may lie outside its limits. That is 0 except in an equality."""
        if not self.equality.any():
            return 0.0
        if self._tolerance is not None:
            return self._tolerance * self.equality
        return np.where(self.equality, tolerances(self.levels, self.low, self.space), 0.0)

    def levels(self, points: Points) -> Array:
        """The function's values, one row per point."""
        if self.vectorized:
            levels = _numbers(in_order(self.function(self.space.batch(points)), points))
        else:
            xs = self.space.decode(points)
            levels = np.array([_numbers(self.function(x, *self.arguments)) for x in xs])
        if levels.shape[:1] != (len(points),):
            raise ConstraintError(
                "a vectorized objective's constraints also get one row a point, and must return "
                f"one value or row for each: {len(points)} points gave shape {levels.shape}"
            )
        return levels.reshape(len(points), -1)

    def measure(self, points: Points) -> tuple[Array, Array]:
        """The points' excesses and signed distances; see `beyond`."""
        levels = self.levels(points)
        if self._plain:
            return np.maximum(levels, 0), levels
        return beyond(levels, self.low, self.high, self.tolerance)


class Constraints:
    """All the constraints of a problem. It is false if there are none.

    Attributes
    ----------
    each
        One `Constraint` for each that was given.
    kept
        Those of them that have ``keep_feasible=True``.
    """

    def __init__(self, problem: Any) -> None:
        settings = problem.space, problem.vectorized, problem.equality_tolerance
        self.each = [Constraint(given, *settings) for given in problem.constraints]
        self.kept = [constraint for constraint in self.each if constraint.keep_feasible.any()]

    def __bool__(self) -> bool:
        return bool(self.each)

    def equality_tolerances(self) -> list[float]:
        """How far each equality may be off."""
        found = []
        for constraint in self.each:
            if constraint.equality.any():
                tolerance, equality = np.broadcast_arrays(constraint.tolerance, constraint.equality)
                found += tolerance[equality].tolist()
        return found

    def measure(self, points: Points, failures: list[Exception] | None = None) -> Feasibility:
        """For each point, the sum of all excesses over the limits, and the distance from each.

        If a list of `failures` is given, a constraint's exception is put there and counts as NaN.
        """
        excesses = []
        distances = []
        for constraint in self.each:
            try:
                excess, signed = constraint.measure(points)
            except Exception as error:
                if failures is None or isinstance(error, ConstraintError):
                    raise
                failures.append(error)
                excess = np.full((len(points), 1), np.nan)
            else:
                distances.append(signed)
            excesses.append(excess)
        if len(distances) < len(excesses):  # there is no telling how many values are missing
            distances = [np.empty((len(points), 0))]
        return Feasibility(total_violation(excesses), np.concatenate(distances, axis=1))

    def forbidden(self, points: Points) -> Array:
        """The violations of the constraints with ``keep_feasible=True``; 0 where none is broken.

        It is also 0 where one of them raises. The evaluation calls it again, before the objective,
        and there `on_error` decides.
        """
        try:
            excesses = [np.where(c.keep_feasible, c.measure(points)[0], 0) for c in self.kept]
        except Exception:
            if len(points) == 1:
                return np.zeros(1)
            return np.concatenate([self.forbidden(point[None]) for point in points])
        return total_violation(excesses) if excesses else np.zeros(len(points))


def beyond(levels: Array, low: Any, high: Any, tolerance: Any = 0.0) -> tuple[Array, Array]:
    """How far (points, k) levels lie beyond their limits and tolerances. NaN stays NaN.

    Returns each level's excess, which is 0 within the limits, and its signed distance from each
    limit that is finite: first the lower ones, and then the upper.
    """
    with np.errstate(invalid="ignore"):  # an infinite level at an infinite limit
        below = low - levels - tolerance
        above = levels - high - tolerance
    every = np.ones(below.shape[1], bool)
    signed = below[:, every & np.isfinite(low)], above[:, every & np.isfinite(high)]
    return np.maximum(np.fmax(below, above), 0), np.concatenate(signed, axis=1)


def total_violation(excesses: list[Array]) -> Array:
    """Each point's violation, from each constraint's excesses of shape (points, levels)."""
    total = np.add.reduce([excess.sum(1) for excess in excesses])
    undefined = np.isnan(total)
    if undefined.any():
        known = np.nansum(np.hstack(excesses)[undefined], axis=1)
        total[undefined] = after_all_others(known)
    return total


def after_all_others(violations: Array) -> Array:
    """Violations that rank last, for points at which some constraints have no value.

    `violations` are those of the other constraints, whose order is kept. Where they are 0,
    nothing is known of the point, and it comes last of all.
    """
    with np.errstate(over="ignore"):
        return np.where(violations > 0, violations * UNDEFINED, np.inf)


def as_reported(violations: Any) -> Array:
    """The violations, with infinity for those that `after_all_others` has made."""
    return np.where(violations > UNDEFINED**0.75, np.inf, violations)


def _numbers(levels: Any) -> Any:
    """A copy of what a constraint returned, since it may use the same array again."""
    if isinstance(levels, float):
        return np.float64(levels)
    try:
        if np.asarray(levels).dtype != bool:
            return np.array(as_numbers(levels))
    except (TypeError, ValueError):
        pass
    raise ConstraintError(
        "a constraint must return numbers that are at most 0 where a point is feasible, "
        f"such as x[0] - 1 for x[0] <= 1, not {levels!r}"
    )


def _linear(given: Any, space: Space) -> Callable[[Any], Any]:
    """The function of a `LinearConstraint` or of `Bounds`."""
    name = type(given).__name__
    if isinstance(space, Mixed | Program):
        raise ConstraintError(
            f"a {name} needs points that are arrays of numbers, and those of a {space.kind} space "
            "are not: write it as a function of the point, or as a NonlinearConstraint"
        )
    if not hasattr(given, "A"):
        return np.asarray
    width = given.A.shape[1]
    if width != space.n:
        raise ConstraintError(f"a {name} has {width} columns, not {space.n}")
    return given.A.dot
