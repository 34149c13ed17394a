"""Calling the objective and the constraints."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from math import inf, nan
from time import monotonic
from typing import Any

import numpy as np

from edalib.population import Array, Points
from edalib.problems import Problem
from edalib.problems.constraints import Constraints, Feasibility
from edalib.problems.outputs import Outputs
from edalib.problems.values import as_numbers, in_order, table

RETURNED_NONE = "the objective returning None"


@dataclass(slots=True)
class Outcome:
    """The result of evaluating the first ``len(values)`` points of a request.

    Attributes
    ----------
    violations
        The points' total violations, or None if there are no constraints.
    failures
        Why an evaluation failed and counts as NaN, by its place in the request.
    outputs
        By its place, the entries of an evaluation's dict that are no objectives.
    error
        The exception that ended the work. It is not raised, so that the earlier values arrive.
    constraints
        The points' rows of `Population.constraints`, or None if they are unknown.
    """

    values: Any
    violations: Any = None
    failures: dict[int, str] = field(default_factory=dict)
    error: BaseException | None = None
    outputs: dict[int, dict[Any, Any]] = field(default_factory=dict)
    constraints: Any = None

    @property
    def feasibility(self) -> Any:
        """What to tell an optimizer as the `violations`."""
        if self.constraints is None:
            return self.violations
        return Feasibility(self.violations, self.constraints)


class Evaluator:
    """Evaluates a problem at stored rows, in whichever process calls it."""

    def __init__(self, problem: Problem, on_error: str = "raise") -> None:
        if on_error not in ("raise", "worst"):
            raise ValueError(f"on_error must be 'raise' or 'worst', not {on_error!r}")
        self.problem = problem
        self.constraints = Constraints(problem)
        self.outputs = Outputs(problem)
        self.forgiving = on_error == "worst"
        # Asked once, as they would be a fair part of the cost of a small batch.
        self._constrained = problem.constrained
        self._has_constraints = bool(self.constraints)
        self._plain = float if problem.objectives == 1 and not self.outputs else ()

    def __call__(self, points: Points, until: float = inf) -> Outcome:
        """A scalar objective is called until the clock has passed `until`, and at least once."""
        outcome = Outcome([], [], constraints=[]) if self._constrained else Outcome([])
        try:
            if self.problem.vectorized:
                self._at_once(points, outcome)
            else:
                self._one_by_one(points, outcome, until)
        except BaseException as error:
            outcome.error = error
        if type(outcome.values) is list and self.problem.objectives == 1:
            outcome.values = np.fromiter(outcome.values, float, len(outcome.values))
        if outcome.violations is not None:
            outcome.violations = outcome.violations[: len(outcome.values)]
            outcome.constraints = outcome.constraints[: len(outcome.values)]
        return outcome

    def failed(self, count: int, reason: str) -> Outcome:
        """The outcome of points of which nothing is known but why they failed."""
        values = np.full((count, self.problem.objectives), nan)
        violations = [inf] * count if self.problem.constrained else None
        return Outcome(values, violations, dict.fromkeys(range(count), reason))

    def _one_by_one(self, points: Points, outcome: Outcome, until: float) -> None:
        function = self.problem.function
        values = outcome.values
        constrained = self._has_constraints
        timed = until < inf
        plain = self._plain
        for x in self.problem.space.decode(points):
            if constrained and (failure := self._constrain(points[len(values), None], outcome)):
                value = self._failure(outcome, repr(failure))
            else:
                try:
                    value = function(x)
                except Exception as error:
                    if not self.forgiving:
                        raise
                    value = self._failure(outcome, repr(error))
            values.append(value if isinstance(value, plain) else self._numbers(value, outcome))
            if timed and monotonic() > until:
                break

    def _at_once(self, points: Points, outcome: Outcome) -> None:
        count = len(points)
        m = self.problem.objectives
        failure = self._constrain(points, outcome) if self.constraints else None
        if failure is None:
            try:
                values = self.problem.function(self.problem.space.batch(points))
            except Exception as error:
                if not self.forgiving:
                    raise
                failure = error
        if failure is not None or (values is None and self.forgiving):
            reason = RETURNED_NONE if failure is None else repr(failure)
            outcome.failures = dict.fromkeys(range(count), reason)
            values = [nan] * count if self.outputs else np.full((count, m), nan)
        if self.outputs:
            values = self._read(in_order(values, points), count, outcome)
        elif isinstance(values, Mapping):
            raise _unnamed(values)
        if type(values) is not np.ndarray or values.dtype != float:
            values = as_numbers(in_order(values, points), self.forgiving)
        if values.shape != (count, m) and (m > 1 or values.shape != (count,)):
            raise ValueError(
                "a vectorized objective gets one row a point, and must return "
                f"{'one value' if m == 1 else f'{m} values'} a row, or as many as `objectives` "
                f"says: {count} points gave shape {values.shape}"
            )
        outcome.values = table(values, count, m)

    def _constrain(self, points: Points, outcome: Outcome) -> Exception | None:
        """Add the points' violations to the outcome, and return any exception that is forgiven."""
        failures: list[Exception] = []
        measured = self.constraints.measure(points, failures if self.forgiving else None)
        outcome.violations.extend(measured.violations.tolist())
        outcome.constraints.extend(measured.constraints)
        return failures[0] if failures else None

    def _read(self, dicts: Any, count: int, outcome: Outcome) -> Array:
        """The next points' values. Their other outputs and their excesses go into the outcome."""
        values, (excesses, distances), kept = self.outputs.read(dicts, count, self.forgiving)
        start = len(outcome.values)
        outcome.outputs |= enumerate(kept, start)
        if self.problem.limits:
            of_constraints = outcome.violations[start:] or 0
            outcome.violations[start:] = (excesses + of_constraints).tolist()
            if self.constraints:
                distances = np.hstack([outcome.constraints[start:], distances])
            outcome.constraints[start:] = distances
        return values

    def _failure(self, outcome: Outcome, reason: str) -> Any:
        """Note why the next point failed, and return what stands for its values."""
        outcome.failures[len(outcome.values)] = reason
        return nan if self.outputs else [nan] * self.problem.objectives

    def _numbers(self, value: Any, outcome: Outcome) -> Any:
        """What a scalar objective returned, as a float or a list of them."""
        m = self.problem.objectives
        if value is None and self.forgiving:
            value = self._failure(outcome, RETURNED_NONE)
        if self.outputs:
            value = self._read([value], 1, outcome)
        elif m == 1 and isinstance(value, int | np.integer):
            return float(value)
        elif isinstance(value, Mapping):
            raise _unnamed(value)
        if value is np.ma.masked:
            value = [nan] * m
        try:
            numbers = as_numbers(value, self.forgiving).ravel().tolist()
        except (TypeError, ValueError):
            numbers = []
        if len(numbers) != m:
            wanted = "one real number" if m == 1 else f"{m} real numbers"
            raise TypeError(
                f"the objective must return {wanted} (NaN for a failure), not {value!r}; "
                "pass objectives=k if it has k values, "
                "or vectorized=True if it takes many points at once"
            )
        return numbers[0] if m == 1 else numbers


def _unnamed(outputs: Mapping[Any, Any]) -> TypeError:
    return TypeError(
        f"the objective returned a dict of {list(outputs)}: say which entries to optimise, "
        f"as in objectives={next(iter(outputs), 'mass')!r}"
    )
