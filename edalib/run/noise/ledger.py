"""The accounts of a noisy run, which spends part of its budget on fresh evaluations.

The least of many noisy values is mostly luck. So the search ends early, the shortlisted points race
by successive halving (Karnin, Koren and Somekh, 2013), and the winner is evaluated afresh. Those
last evaluations had no part in choosing it, so their mean is unbiased. A search's own
recommendation rests on far more evaluations than a race has, so it wins unless clearly beaten.
"""

from collections.abc import Callable
from dataclasses import replace
from enum import Enum, auto
from math import ceil, inf, log2, nan, sqrt
from typing import Any

import numpy as np

from edalib.population import Array, Points, Population
from edalib.population.pareto import undominated
from edalib.run.ledger import Ledger
from edalib.run.noise.shortlist import Shortlist
from edalib.search.base import State
from edalib.task import Task

FRESH_FRACTION = 0.1  # of the budget
FEWEST_FRESH = 8
FEWEST_FOR_A_CHECK = 24
MAX_CANDIDATES = 8
CONFIDENCE = 3.0  # standard errors by which a check must pass the target to end the run early
MARGIN = 2.0  # standard errors by which a candidate should meet a noisy constraint
CHECK_SPACING = 1.5  # the run is so many times as long at each check as at the one before
WITNESSES = 20
CHALLENGERS = 2  # of a search's own recommendation
HEAD_START = 2.0  # standard errors by which one of them must beat it


class Stage(Enum):
    """What the points that are out for evaluation are for."""

    SEARCH = auto()
    RACE = auto()
    CHECK = auto()  # whether the winner has reached the target, before the budget's end
    ESTIMATE = auto()


class NoisyLedger(Ledger):
    """A ledger whose best point is a recommendation, and whose target is judged on an estimate."""

    def __init__(self, task: Task, *limits: Any) -> None:
        super().__init__(task, *limits)
        self._batch = task.batch  # no round is smaller, so that no worker is idle
        self.reserve = 0
        if self.budget < inf:
            wanted = max(int(FRESH_FRACTION * self.budget), FEWEST_FRESH, 2 * task.batch)
            self.reserve = min(wanted, int(self.budget) // 2)
        if self.max_seconds < inf:
            self.spare_seconds = FRESH_FRACTION * self.max_seconds
        self._shortlist = Shortlist(task)
        self._stage = Stage.SEARCH
        self._final = False  # whether the search has ended, so that this race is the last
        self._favoured = False  # whether the search's own recommendation is in the race
        self._next_check = 2 * FEWEST_FOR_A_CHECK
        self._fresh: Population | None = None  # the evaluations of this stage
        self._estimate: Population | None = None
        self._recorded: Population | None = None  # the estimate of a run that this one resumes

    def start_clock(self) -> None:
        super().start_clock()
        self._untimed = getattr(self, "nfev", 0)  # evaluations that were replayed

    def recall_estimate(self, recorded: Population) -> None:
        """Note the repeats of one point with which a journal ends, if its run got that far."""
        others = np.flatnonzero((recorded.points != recorded.points[-1]).any(1))
        repeats = recorded[others.max(initial=-1) + 1 :]
        self._recorded = repeats if len(repeats) > 1 else None

    def left(self) -> float:
        left = self.budget - self.reserve - self.nfev
        return left if left >= self._batch or not self.nfev else 0

    def enter(self, told: Population, counted: bool = True) -> None:
        self.nfev += counted * len(told)
        if self.patience and self._stage is Stage.SEARCH:
            self.patience = self.patience.after(told, self.nfev)
        if counted and self._stage is not Stage.SEARCH:
            self._fresh = told if self._fresh is None else self._fresh + told
            if self._stage is Stage.ESTIMATE:
                self._estimate = self._fresh
                self._show(self._fresh.pooled()[0])
        elif self._estimate is None and len(self.costs) > 1:
            self._keep(told)
        elif self._estimate is None:
            self._shortlist = self._shortlist.with_batch(told, self.nfev)
            self._show(self._shortlist.leader())

    def best(self) -> Population | None:
        if self._estimate:
            return self._estimate.pooled()[0]
        return self._shortlist.leader() if len(self.costs) == 1 else super().best()

    def archive(self) -> None:
        return None  # fresh estimates may take the front's place

    def errors(self) -> Array:
        if self._estimate:
            return _standard_errors(self._estimate)
        best = self.best()
        return np.full((len(best) if best else int(len(self.costs) == 1), len(self.costs)), nan)

    def witnesses(self, best: Population | None) -> list[Population]:
        return [self._estimate[-WITNESSES:]] if self._estimate else []

    def request(
        self, state: State | None, waiting: int | None, forbidden: Callable[[Points], Array]
    ) -> Points | None:
        """The points to evaluate afresh now, if any.

        The search has `waiting` points to be evaluated, or None if it has ended. Points that break
        a `forbidden` constraint are no candidates.
        """
        if self._stage is Stage.RACE:
            return self._next_round()
        if self._stage is Stage.CHECK and self._check_passed():
            return self._repeats(Stage.ESTIMATE, self._per_estimate)
        if self._stage is Stage.ESTIMATE:
            self._judge_target()
        self._stage = Stage.SEARCH
        if self._final or self.nfev_to_target is not None or not self.best():
            return None
        self._estimate = None
        self._final = waiting is None
        count = self._count_at_the_end() if waiting is None else self._count_for_a_check(waiting)
        if self._final and self._recorded and count < 2 * len(self._recorded):
            return self._extend_estimate(self._recorded, count)
        return self._begin_race(state, count, forbidden) if count else None

    @property
    def racing(self) -> bool:
        """Whether the evaluations that are entered now are taken for fresh ones."""
        return self._stage is not Stage.SEARCH

    def check_is_due(self) -> bool:
        """Whether the search may have reached the target, and was not checked of late."""
        evaluated = self._shortlist.points
        if self.nfev < self._next_check or not evaluated or not self.target > -inf:
            return False
        return not evaluated.violations[0] and evaluated.values[0, 0] <= self.target

    def _count_at_the_end(self) -> int:
        unspent = self.budget - self.nfev
        if self.left() <= 0:
            return int(unspent)
        return int(min(unspent, self._usual_count()))

    def _usual_count(self) -> int:
        # The time that is left for them is a fraction of that which the search has just had.
        searched = self.nfev - self._untimed if self.spare_seconds else self.nfev
        return max(int(FRESH_FRACTION * searched), FEWEST_FOR_A_CHECK, 2 * self._batch)

    def _extend_estimate(self, recorded: Population, count: int) -> Points | None:
        """Keep the recorded recommendation, since a shorter race would choose less well."""
        self._racing = recorded.points[:1]
        more = self._repeats(Stage.ESTIMATE, count)
        self._fresh = self._estimate = recorded
        self._show(self.best())
        if count:
            return more
        self._judge_target()
        return None

    def _count_for_a_check(self, waiting: int) -> int:
        """The evaluations for a check of the target, or 0 if none is due."""
        if not self.check_is_due():
            return 0
        self._next_check = ceil(CHECK_SPACING * self.nfev)
        count = self._usual_count()
        return count if 2 * count + waiting <= self.left() else 0

    def _begin_race(
        self, state: State | None, count: int, forbidden: Callable[[Points], Array]
    ) -> Points | None:
        """Spend up to half of `count` evaluations on choosing, and the rest on the estimate."""
        several = len(self.costs) > 1
        candidates = self._front(state) if several else self._shortlist.candidates(state)
        candidates = candidates[forbidden(candidates) == 0]
        own = state.recommended if state else None
        self._favoured = own is not None and not forbidden(own).any()
        if own is not None and self._favoured:
            others = candidates[~_at(candidates, own)[0]]
            candidates = np.concatenate([own, others[:CHALLENGERS]])
        if not len(candidates):
            return None
        self._end = self.nfev + count
        self._fresh = None
        if several:
            self._racing = candidates[: max(1, count // 4)]
            return self._repeats(Stage.ESTIMATE, count)
        # k candidates need log2(k) rounds, and a round has k evaluations at least.
        sizes = range(1, MAX_CANDIDATES + 1)
        size = max(k for k in sizes if 2 * max(k, self._batch) * ceil(log2(k)) <= count)
        self._racing = candidates[:size]
        self._per_round = count // 2 // max(1, ceil(log2(len(self._racing))))
        return self._next_round()

    def _next_round(self) -> Points:
        """The better half of the candidates goes on, judged by all the rounds so far."""
        if self._fresh is not None and self._favoured:
            self._racing = _with_head_start(self._fresh)
        elif self._fresh is not None:
            means = self._shortlist.pooled_with(self._fresh)
            means = _with_margin(means, self._fresh, self._per_round)
            kept = means.points[means.order()[: ceil(len(means) / 2)]]
            self._fresh = self._fresh[np.flatnonzero(_at(self._fresh.points, kept).any(0))]
            self._racing = kept
        if len(self._racing) > 1:
            return self._repeats(Stage.RACE, self._per_round)
        self._per_estimate = self._end - self.nfev
        return self._repeats(Stage.ESTIMATE if self._final else Stage.CHECK, self._per_estimate)

    def _repeats(self, stage: Stage, count: int) -> Points:
        """`count` rows that take the candidates in turn."""
        self._stage = stage
        if stage is not Stage.RACE:
            self._fresh = None
        return self._racing[np.arange(count) % len(self._racing)]

    def _check_passed(self) -> bool:
        assert self._fresh
        mean, _ = self._fresh.pooled()
        bound = mean.values.item() + CONFIDENCE * _standard_errors(self._fresh).item()
        return bound <= self.target and not mean.violations.item()

    def _judge_target(self) -> None:
        if self.costs[0] <= self.target and not self.violation:
            self.nfev_to_target = self.nfev

    def _front(self, state: State | None) -> Points:
        """The non-dominated individuals of the search's population, least crowded first."""
        front = super().best()
        assert front
        if state and not np.isnan(state.population.values).any(1).all():
            front = state.population
        front, _ = front.pooled()
        front = front[front.order()]
        valid = (front.violations == front.violations[0]) & ~np.isnan(front.values).any(1)
        if not valid.any():
            return front.points[:1]
        return front.points[valid][undominated(front.values[valid])]

    def _show(self, best: Population | None) -> None:
        assert best
        self.costs = tuple(np.fmin.reduce(best.values).tolist())
        self.violation = best.violations.min().item()


def _with_head_start(evaluations: Population) -> Points:
    """The first of the evaluated points, as one row, or another that is clearly better."""
    means, _ = evaluations.pooled()
    errors = np.nan_to_num(_standard_errors(evaluations))
    values = means.values.copy()
    with np.errstate(all="ignore"):
        values[1:] += HEAD_START * np.hypot(errors[0], errors[1:])
    return means.points[replace(means, values=values).order()[:1]]


def _at(points: Points, wanted: Points) -> Array:
    """For each wanted point, which rows of `points` are that point."""
    return np.array([(points == row).all(1) for row in wanted])


def _with_margin(means: Population, fresh: Population, count: int) -> Population:
    """The means, with noisy constraints made stricter by the error of `count` evaluations.

    The candidate of best value is the one nearest a limit, and its estimate might fall beyond it.
    """
    if means.constraints is None or fresh.constraints is None:
        return means
    residuals = fresh.constraints - means.constraints[_at(fresh.points, means.points).argmax(0)]
    residuals = residuals[np.isfinite(residuals).all(1)]
    deviations = np.sqrt((residuals**2).sum(0) / max(len(residuals) - len(means), 1))
    stricter = (means.constraints + MARGIN * deviations / sqrt(count)).clip(0).sum(1)
    return replace(means, violations=np.fmax(stricter, means.violations))


def _standard_errors(evaluations: Population) -> Array:
    """Of the mean values of each distinct point; NaN where a point has fewer than two."""
    means, counts = evaluations.pooled()
    valued = ~np.isnan(evaluations.values).any(1)
    with np.errstate(all="ignore"):
        squares = [
            ((evaluations.values[rows & valued] - mean) ** 2).sum(0)
            for rows, mean in zip(_at(evaluations.points, means.points), means.values)
        ]
        return np.sqrt(np.array(squares) / (counts * (counts - 1))[:, None])
