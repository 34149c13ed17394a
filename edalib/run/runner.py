"""The loop of `minimize`: ask, have the points evaluated, tell."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from math import ceil, inf
from time import monotonic
from typing import Any

import numpy as np

from edalib.population import Array, Points
from edalib.run.evaluation import Evaluator, Outcome
from edalib.run.journal import Recorder
from edalib.run.optimizer import Optimizer
from edalib.run.progress import Progress
from edalib.run.result import Result
from edalib.run.workers import Workers, portable

TASK_SECONDS = 0.005  # quicker evaluations go to a worker several at a time


@dataclass(eq=False)
class Runner:
    """Takes an optimizer to its end. Whatever ends it early, the values so far are counted."""

    optimizer: Optimizer
    evaluate: Evaluator
    workers: Workers
    progress: Progress
    journal: Recorder | None
    replayed: int = 0
    failures: int = 0
    last_failure: str = ""
    pace: float = inf  # seconds that a worker took for a point of the last batch

    def __post_init__(self) -> None:
        self._in_worker = self.workers.share(partial(_portably, self.evaluate))

    def run(self, callback: Callable[[Result], Any] | None) -> Result:
        try:
            self._generations(callback)
        except BaseException as error:
            self.optimizer.stop(f"the run was interrupted by {type(error).__name__}", failed=True)
            vars(error)["result"] = self.result()
            raise
        if self.journal:
            self.journal.credit_rest(self.optimizer)
        return self.result()

    def _generations(self, callback: Callable[[Result], Any] | None) -> None:
        optimizer, log = self.optimizer, self.optimizer.ledger.log
        while not optimizer.done:
            logged = len(log)
            self._batch(optimizer.ask_rows())
            if callback and len(log) > logged:
                answer = callback(self.result())
                # Only True will do: a callback that plots or logs may return anything by accident.
                if (answer is True or answer is np.True_) and not optimizer.done:
                    optimizer.stop("the callback ended the run")

    def result(self) -> Result:
        result = self.optimizer.result
        if self.failures:
            failed = f"{self.failures:,} evaluations failed, the last with {self.last_failure}"
            result = replace(result, message=f"{result.message}; {failed}", failures=self.failures)
        return replace(result, replayed=self.replayed) if self.replayed else result

    def _batch(self, points: Points) -> None:
        optimizer, ledger, size = self.optimizer, self.optimizer.ledger, len(points)
        first, errors, late = ledger.nfev, {}, False
        rows = self._replay(self.journal, points) if self.journal else np.arange(size)
        outcomes = self._here if self.workers.serial else self._in_workers
        for own, outcome in outcomes(points, rows):
            count = len(outcome.values)
            try:
                if self.journal and count:
                    self.journal.record(first + own[:count], points[own[:count]], outcome)
            finally:  # a full disk must not cost the result this value
                self._tell(None if count == size else own[:count], outcome)
            if outcome.error is not None:
                errors[own[0]] = outcome.error
            if (now := monotonic()) > self.progress.due:
                self._show(now)
            if errors or (late := now > ledger.deadline and len(optimizer.waiting) > 0):
                if self.workers.serial:
                    break
                self.workers.wind_down()
        if errors:
            raise errors[min(errors)]
        if late:
            optimizer.stop(ledger.reason_to_end())

    def _replay(self, journal: Recorder, points: Points) -> Array:
        """Tell what the journal knows of this batch, and return the rows that are left."""
        optimizer, ledger = self.optimizer, self.optimizer.ledger
        left = np.ones(len(points), bool)
        rows, outcome = journal.recall(points, optimizer)
        if len(rows):
            ledger.deadline = inf  # replay is not charged
            self._tell(rows, outcome)
            self.replayed, left[rows] = self.replayed + len(rows), False
            ledger.start_clock()
            self.progress.skip(self.replayed)
        return left.nonzero()[0]

    def _tell(self, rows: Array | None, outcome: Outcome) -> None:
        if outcome.failures:
            self.failures += len(outcome.failures)
            *_, self.last_failure = outcome.failures.values()
        if len(outcome.values):
            self.optimizer.tell(outcome.values, rows, violations=outcome.violations)

    def _here(self, points: Points, rows: Array) -> Iterator[tuple[Array, Outcome]]:
        while len(rows):
            until = -inf if self.journal else min(self.optimizer.ledger.deadline, self.progress.due)
            outcome = self.evaluate(points if len(rows) == len(points) else points[rows], until)
            yield rows, outcome
            rows = rows[len(outcome.values) :]

    def _in_workers(self, points: Points, rows: Array) -> Iterator[tuple[Array, Outcome]]:
        size = max(1, ceil(len(rows) / self.workers.count))
        if not self.evaluate.problem.vectorized:
            size = 1 if self.journal else max(1, min(size, int(TASK_SECONDS / self.pace)))
        shares = (rows[start : start + size] for start in range(0, len(rows), size))
        tasks = ((own, self._in_worker, points[own]) for own in shares)
        for own, (outcome, seconds) in self.workers.each(tasks):
            self.pace = max(seconds / len(own), 1e-7)
            yield own, outcome

    def _show(self, now: float) -> None:
        ledger = self.optimizer.accounts()
        count, *best = ledger.row()
        note = "best " + ", ".join(f"{value:.6g}" for value in best)
        self.progress.show(int(count), note, ledger.deadline - now)


def _portably(evaluate: Evaluator, points: Points) -> tuple[Outcome, float]:
    start, outcome = monotonic(), evaluate(points)
    if outcome.error is not None:
        outcome.error = portable(outcome.error)
    return outcome, monotonic() - start
