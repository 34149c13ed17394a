"""A run's bookkeeping: the evaluations spent, the best points so far, and the stopping limits."""

from array import array
from math import inf, isnan, nan
from numbers import Real
from operator import mul
from time import monotonic
from typing import Any

import numpy as np

from edalib.population import Points, Population
from edalib.population.archive import Archive
from edalib.population.ordering import beats
from edalib.run.patience import Patience
from edalib.support.checks import check_seconds, whole
from edalib.task import Task

DEFAULT_BUDGET = 10_000  # evaluations per variable


class Ledger:
    """Counts a run's evaluations, keeps its best points, and says when a limit is reached.

    Values are entered as costs, that is, multiplied by `sign`, so that lower is better.

    Parameters
    ----------
    task
        What is known of the problem.
    sign
        1 to minimise and -1 to maximise, for all objectives or for each.
    max_evaluations
        The budget. None is 10,000 per variable, or no limit if there is a `max_seconds`.
    max_seconds
        The time limit, or None.
    target
        The value at which a feasible point ends the run, or None.
    patience
        The number of evaluations without improvement that ends the run, or None.

    Attributes
    ----------
    nfev
        The number of evaluations so far.
    nfev_to_target
        The number that it took to reach the target, or None.
    costs
        The best point's cost or, with several objectives, the least of each on the front. They are
        NaN until there is a value.
    violation
        The constraint violation of that point or front.
    log
        The `row` of each generation, one after another.
    """

    spare_seconds = 0.0  # by which the search ends before the deadline

    def __init__(
        self,
        task: Task,
        sign: Any,
        max_evaluations: int | None,
        max_seconds: float | None,
        target: float | None,
        patience: int | None = None,
    ) -> None:
        _check_limits(task, max_seconds, target)
        self.patience = None if patience is None else Patience(whole("patience", patience))
        self.budget = inf
        self.budget_name = "max_evaluations"
        if max_evaluations is not None:
            self.budget = whole("max_evaluations", max_evaluations)
        elif max_seconds is None:
            self.budget = DEFAULT_BUDGET * task.space.n
            self.budget_name = "the default max_evaluations"
        self.max_seconds = max_seconds or inf
        self.start_clock()
        self.sign = sign
        self._signs = np.full(task.objectives, sign).tolist()
        self.target = nan if target is None else sign * target
        self.nfev = 0
        self.nfev_to_target: int | None = None
        self.costs = (nan,) * task.objectives
        self.violation = inf
        self._best_point: Points | None = None  # with one objective
        self._archive: Archive | None = None  # with several
        self._first: Population | None = None  # the run's own first evaluation
        self._credited = False  # whether values from elsewhere have been entered
        self.log = array("d")

    def start_clock(self) -> None:
        """Set the deadline to `max_seconds` from now."""
        self.deadline = monotonic() + self.max_seconds

    def enter(self, told: Population, counted: bool = True) -> None:
        """Record one or more evaluations. Those not `counted` were made outside this run."""
        self._keep(told)
        if not counted:
            self._credited = True
        elif self._first is None:
            self._first = Population(told.points[:1].copy(), told.values[:1], told.violations[:1])
        if self.costs[0] <= self.target and not self.violation and self.nfev_to_target is None:
            hits = (told.values[:, 0] <= self.target) & (told.violations == 0)
            up_to_first_hit = int(hits.argmax()) + 1 if counted else 0
            self.nfev_to_target = self.nfev + up_to_first_hit
        if counted:
            self.nfev += len(told.points)
        if self.patience:
            self.patience = self.patience.after(told, self.nfev)

    def best(self) -> Population | None:
        """The best point, or the non-dominated ones in order of their values."""
        if self._best_point is not None:
            points = self._best_point[None]
            return Population(points, np.array([self.costs]), np.array([self.violation]))
        return self._archive.front() if self._archive else None

    def archive(self) -> Archive | None:
        """The archive whose front is `best`, if there is one, for reading that front later."""
        return self._archive

    def errors(self) -> Any:
        """The standard errors of the values of `best`, or None if values are exact."""
        return None

    def witnesses(self, best: Population | None) -> list[Population]:
        """A few evaluations, best first, by which the objective can be recognised later."""
        if best is None or self._first is None:
            return []
        if self._credited:  # the best may have a value that the user gave
            return [self._first]
        return [best if len(best) <= 2 else best[:2], self._first]

    def left(self) -> float:
        """The number of evaluations that the search may still ask for."""
        return self.budget - self.nfev

    def row(self) -> tuple[float, ...]:
        """A row of the history: the evaluations, and the best feasible value of each objective."""
        if self.violation:
            return self.nfev, *[nan] * len(self.costs)
        return self.nfev, *map(mul, self._signs, self.costs)

    def reason_to_end(self) -> str:
        """The limit that has been reached, or an empty string."""
        if self.nfev_to_target is not None:
            return "the target was reached"
        if self.left() <= 0:
            return f"{self.budget_name} ({self.budget:,}) was reached"
        if self.patience and self.patience.has_run_out(self.nfev):
            return f"patience ({self.patience.limit:,} evaluations) ran out"
        if monotonic() >= self.deadline - self.spare_seconds:
            return f"max_seconds ({self.max_seconds:g}) was reached"
        return ""

    def _keep(self, told: Population) -> None:
        """Update the best point or the front."""
        if len(self.costs) == 1:
            self._keep_best(told)
        else:
            self._keep_front(told)

    def _keep_best(self, told: Population) -> None:
        row = told.values.argmin()
        cost = told.values.item(row)
        violation = told.violations.item(row)
        if isnan(cost) or violation:  # argmin stops at the first NaN, and ignores constraints
            row = told.order()[0]
            cost = told.values.item(row)
            violation = told.violations.item(row)
        if self._best_point is None or beats(violation, cost, self.violation, self.costs[0]):
            self._best_point = told.points[row].copy()
            self.costs = (cost,)
            self.violation = violation

    def _keep_front(self, told: Population) -> None:
        """Archive the points that have all their values and the least violation so far."""
        valid = told[np.flatnonzero(~np.isnan(told.values).any(1))]
        if not len(valid):
            self._keep_least_violating(told)
            return
        violation = valid.violations.min().item()
        if violation < self.violation or isnan(self.costs[0]):
            self._archive = None
            self.costs = (inf,) * len(self.costs)
            self.violation = violation
        if violation == self.violation:
            valid = valid[valid.violations == violation]
            self._archive = self._archive.added(valid) if self._archive else Archive((valid,))
            self.costs = tuple(np.minimum(self.costs, valid.values.min(0)).tolist())

    def _keep_least_violating(self, told: Population) -> None:
        """Until some point has all its values, the one with the least violation is the front."""
        least = told[told.violations.argmin(0, keepdims=True)]
        violation = least.violations.item()
        if not self._archive or (isnan(self.costs[0]) and violation < self.violation):
            self._archive = Archive((least,), filtered=1)
            self.violation = violation

    def __getstate__(self) -> dict[str, object]:
        """A pickle holds the time that is left, so the clock stands still until it is loaded."""
        return vars(self) | {"deadline": self.deadline - monotonic()}

    def __setstate__(self, state: dict[str, object]) -> None:
        vars(self).update(state)
        self.deadline += monotonic()


def _check_limits(task: Task, max_seconds: float | None, target: float | None) -> None:
    check_seconds("max_seconds", max_seconds)
    if target is None:
        return
    if task.objectives > 1:
        raise ValueError("a target is for one objective: end the run by a budget or a callback")
    if not isinstance(target, Real) or isnan(target):
        raise ValueError(f"target must be a number, not {target!r}")
