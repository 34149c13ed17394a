"""Calling the objective and the constraints."""

from dataclasses import dataclass, field
from math import inf, nan
from numbers import Real
from time import monotonic
from typing import Any

import numpy as np

from edalib.population import Array, Points
from edalib.problems import Problem
from edalib.problems.constraints import ConstraintError, violations
from edalib.run.values import table

ON_ERROR = {"raise": (), "worst": (Exception,)}


@dataclass(slots=True)
class Outcome:
    """What came of the first ``len(values)`` points of a request.

    Attributes
    ----------
    violations
        None if there are no constraints
    failures
        by place, the exceptions that were taken as the worst value
    error
        the exception that ended the work. It is not raised, so that the values arrive.
    """

    values: Any
    violations: Any = None
    failures: dict[int, str] = field(default_factory=dict)
    error: BaseException | None = None


@dataclass(frozen=True)
class Evaluator:
    """Evaluates a problem at stored rows, in whichever process calls it."""

    problem: Problem
    on_error: str = "raise"

    def __post_init__(self) -> None:
        if self.on_error not in ON_ERROR:
            raise ValueError(f"on_error must be 'raise' or 'worst', not {self.on_error!r}")

    def __call__(self, points: Points, until: float = inf) -> Outcome:
        """A scalar objective is called until the clock has passed `until`, and at least once."""
        outcome = Outcome([], [] if self.problem.constraints else None)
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
        return outcome

    def _one_by_one(self, points: Points, outcome: Outcome, until: float) -> None:
        problem, values, tolerated = self.problem, outcome.values, ON_ERROR[self.on_error]
        function, constrained, timed = problem.function, bool(problem.constraints), until < inf
        plain = float if problem.objectives == 1 else ()
        for x in problem.space.decode(points):
            try:
                if constrained:
                    outcome.violations.append(inf)  # it stays if a constraint raises
                    outcome.violations[-1] = self._violations(points[len(values), None])[0]
                value = function(x)
            except ConstraintError:
                raise
            except tolerated as error:
                outcome.failures[len(values)], value = repr(error), [nan] * problem.objectives
            values.append(value if isinstance(value, plain) else self._numbers(value))
            if timed and monotonic() > until:
                break

    def _at_once(self, points: Points, outcome: Outcome) -> None:
        problem, count, m = self.problem, len(points), self.problem.objectives
        try:
            if problem.constraints:
                outcome.violations = np.full(count, inf)
                outcome.violations = self._violations(points)
            values = problem.function(problem.space.batch(points))
        except ConstraintError:
            raise
        except ON_ERROR[self.on_error] as error:
            outcome.failures = dict.fromkeys(range(count), repr(error))
            values = np.full((count, m), nan)
        values = np.asarray(values)
        if values.shape != (count, m) and (m > 1 or values.shape != (count,)):
            raise ValueError(
                "a vectorized objective gets one row a point, and must return "
                f"{'one value' if m == 1 else f'{m} values'} a row, or as many as `objectives` "
                f"says: {count} points gave shape {values.shape}"
            )
        outcome.values = table(values, count, m)

    def _violations(self, points: Points) -> Array:
        problem = self.problem
        return violations(problem.constraints, problem.space, points, problem.vectorized)

    def _numbers(self, value: Any) -> Any:
        """What a scalar objective returned, as a float or a list of them."""
        m = self.problem.objectives
        if m == 1 and isinstance(value, int | np.integer):
            return float(value)
        numbers = np.asarray(value).ravel().tolist()
        if len(numbers) != m or not all(isinstance(number, Real) for number in numbers):
            wanted = "one real number" if m == 1 else f"{m} real numbers"
            raise TypeError(
                f"the objective must return {wanted} (NaN for a failure), not {value!r}; "
                "pass objectives=k if it has k values, "
                "or vectorized=True if it takes many points at once"
            )
        return float(numbers[0]) if m == 1 else numbers
