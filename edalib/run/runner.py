"""The loop of `minimize`: ask, have the points evaluated, tell."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import chain
from math import ceil, inf
from time import monotonic
from typing import Any

import numpy as np

from edalib.population import Array, Points
from edalib.run.evaluation import Evaluator, Outcome
from edalib.run.journal.recorder import Recorder
from edalib.run.optimizer import Optimizer
from edalib.run.parallel.workers import Died, Workers, portable
from edalib.run.progress import Progress
from edalib.run.result import Result
from edalib.run.table.log import notes_on

TASK_SECONDS = 0.005  # quicker evaluations go to a worker several at a time


@dataclass(eq=False)
class Runner:
    """Runs an optimizer to its end. If anything ends it early, the values so far still count."""

    optimizer: Optimizer
    evaluate: Evaluator
    workers: Workers
    progress: Progress
    journal: Recorder | None
    replayed: int = 0
    failures: int = 0
    last_failure: str = ""
    seconds_per_point: float = inf  # in a worker, in the last batch

    def __post_init__(self) -> None:
        self._in_worker = self.workers.share(partial(_timed, self.evaluate))

    def run(self, callback: Callable[[Result], Any] | None) -> Result:
        try:
            if self.journal:
                self.journal.check_values(self.optimizer, self._evaluate_uncounted)
                self._resume(self.journal)
            self._generations(callback)
        except BaseException as error:
            self.optimizer.stop(f"the run was interrupted by {type(error).__name__}", failed=True)
            vars(error)["result"] = self.result()
            raise
        if self.journal:
            self.journal.credit_rest(self.optimizer)
        return self.result()

    def _resume(self, journal: Recorder) -> None:
        journal.begin(self.optimizer)
        self._restart(journal)

    def _generations(self, callback: Callable[[Result], Any] | None) -> None:
        optimizer = self.optimizer
        optimizer.forgo_pickling()
        problem = self.evaluate.problem
        plain = problem.objectives == 1 and not (problem.constrained or self.evaluate.outputs)
        direct = plain and self.workers.serial and not self.journal
        evaluate = self._evaluate_directly if direct else self._evaluate_batch
        while not optimizer.done:
            log = optimizer.ledger.log
            logged = len(log)
            evaluate(optimizer.ask_rows())
            if callback and len(log) > logged and ends_the_run(callback, self.result()):
                optimizer.finish("the callback ended the run")

    def result(self) -> Result:
        result = self.optimizer.result
        if self.failures:
            failed = f"{self.failures:,} evaluations failed, the last with {self.last_failure}"
            result = result._with(message=f"{result.message}; {failed}", failures=self.failures)
        return result._with(replayed=self.replayed) if self.replayed else result

    def _evaluate_directly(self, points: Points) -> None:
        """`_evaluate_batch` in this process, with a short cut for an uneventful batch."""
        until = min(self.optimizer.ledger.deadline, self.progress.due)
        outcome = self.evaluate(points, until)
        whole = (
            outcome.error is None and not outcome.failures and len(outcome.values) == len(points)
        )
        if whole and monotonic() <= until:
            self.optimizer.tell_column(outcome.values.copy())
        else:
            rows = np.arange(len(points))
            rest = self._evaluate_serially(points, rows[len(outcome.values) :])
            self._tell_as_they_come(points, chain([(rows, outcome)], rest))

    def _evaluate_batch(self, points: Points) -> None:
        """Have the points evaluated, unless the journal knows them, and tell their values."""
        rows = self._replay(self.journal, points) if self.journal else np.arange(len(points))
        outcomes = self._evaluate_serially if self.workers.serial else self._evaluate_in_workers
        self._tell_as_they_come(points, outcomes(points, rows))

    def _tell_as_they_come(self, points: Points, outcomes: Iterator[tuple[Array, Outcome]]) -> None:
        """Record and tell the outcome of each part of the points, and watch the clock."""
        optimizer = self.optimizer
        ledger = optimizer.ledger
        evaluations_before = ledger.nfev
        errors = {}
        late = False
        for part, outcome in outcomes:
            count = len(outcome.values)
            try:
                if self.journal and count:
                    done = part[:count]
                    self.journal.record(evaluations_before + done, points[done], outcome)
            finally:  # a full disk must not cost the result these values
                self._tell(None if count == len(points) else part[:count], outcome)
            if outcome.error is not None:
                errors[part[0]] = outcome.error
            now = monotonic()
            if now > self.progress.due:
                self._show(now)
            late = now > ledger.deadline and len(optimizer.waiting) > 0
            if errors or late:
                if self.workers.serial:
                    break
                self.workers.wind_down()
        if errors:
            raise errors[min(errors)]
        if late:
            optimizer.stop(ledger.reason_to_end())

    def _replay(self, journal: Recorder, points: Points) -> Array:
        """Tell what the journal knows of this batch, and return the rows that are left."""
        optimizer = self.optimizer
        ledger = optimizer.ledger
        recalled = journal.recall(points, ledger.nfev)
        if recalled is None:
            self._restart(journal)
            return np.empty(0, int)
        rows, recorded, outcome = recalled
        left = np.ones(len(points), bool)
        if len(rows):
            ledger.deadline = inf
            optimizer.substitute(rows, recorded)
            self._tell(rows, outcome)
            left[rows] = False
            self._count_replayed(self.replayed + len(rows))
        return left.nonzero()[0]

    def _restart(self, journal: Recorder) -> None:
        """Warm-start the search from any recorded evaluations that cannot be replayed."""
        points, outcome = journal.before_restart()
        if len(points):
            notes = notes_on(range(len(points)), outcome.outputs, outcome.failures)
            self.optimizer.restart_from(points, outcome.values, outcome.feasibility, notes)
            self.failures = 0
            self._count_failures(outcome)
        self._count_replayed(self.optimizer.ledger.nfev)

    def _count_replayed(self, count: int) -> None:
        self.replayed = count
        self.optimizer.ledger.start_clock()  # replay is not charged
        self.progress.skip(count)

    def _count_failures(self, outcome: Outcome) -> None:
        if outcome.failures:
            self.failures += len(outcome.failures)
            *_, self.last_failure = outcome.failures.values()

    def _evaluate_uncounted(self, points: Points) -> Outcome:
        """Evaluate, here or in a worker, without charging the budget."""
        if self.workers.serial:
            return self.evaluate(points)
        if self.workers.timeout and len(points) > 1:  # each has a timeout of its own
            parts = [self._evaluate_uncounted(point[None]) for point in points]
            failed = [part for part in parts if part.error is not None]
            return failed[0] if failed else _joined(parts)
        ((_, answer),) = self.workers.each([(None, self._in_worker, points)])
        return self._fatal(points, answer) if isinstance(answer, Died) else answer[0]

    def _tell(self, rows: Array | None, outcome: Outcome) -> None:
        if outcome.failures or outcome.outputs:
            self._count_failures(outcome)
            places = range(len(outcome.values)) if rows is None else rows
            self.optimizer.annotate(notes_on(places, outcome.outputs, outcome.failures))
        if len(outcome.values):
            self.optimizer.tell(outcome.values, rows, violations=outcome.feasibility)

    def _evaluate_serially(self, points: Points, rows: Array) -> Iterator[tuple[Array, Outcome]]:
        """Evaluate in this process, with a pause whenever the journal or a clock needs one."""
        while len(rows):
            until = -inf if self.journal else min(self.optimizer.ledger.deadline, self.progress.due)
            outcome = self.evaluate(points if len(rows) == len(points) else points[rows], until)
            yield rows, outcome
            rows = rows[len(outcome.values) :]

    def _evaluate_in_workers(self, points: Points, rows: Array) -> Iterator[tuple[Array, Outcome]]:
        """Share the rows out. A journal gets each scalar evaluation as soon as it is made."""
        size = ceil(len(rows) / self.workers.count)
        if not self.evaluate.problem.vectorized:
            singly = self.journal or self.workers.timeout
            size = 1 if singly else min(size, int(TASK_SECONDS / self.seconds_per_point))
        yield from self._in_tasks(points, rows, max(size, 1))

    def _in_tasks(self, points: Points, rows: Array, size: int) -> Iterator[tuple[Array, Outcome]]:
        parts = (rows[start : start + size] for start in range(0, len(rows), size))
        tasks = ((part, self._in_worker, points[part]) for part in parts)
        suspects: list[int] = []
        for part, answer in self.workers.each(tasks):
            if not isinstance(answer, Died):
                outcome, seconds = answer
                self.seconds_per_point = max(seconds / len(part), 1e-7)
                yield part, outcome
            elif len(part) == 1:
                yield part, self._fatal(points[part], answer)
            else:
                suspects.extend(part)
        if suspects:  # one at a time, so that only the fatal points fail
            yield from self._in_tasks(points, np.array(suspects), 1)

    def _fatal(self, points: Points, death: Died) -> Outcome:
        """The outcome of points that killed their worker."""
        if self.evaluate.forgiving or death.timed_out:
            return self.evaluate.failed(len(points), death.reason)
        x = self.optimizer.task.space.decode(points)[0]
        advice = "pass on_error='worst' to count such a point as a failure and go on"
        return Outcome([], error=RuntimeError(f"at the point {x}, {death.reason}: {advice}"))

    def _show(self, now: float) -> None:
        ledger = self.optimizer.accounts()
        count, *best = ledger.row()
        note = "best " + ", ".join(f"{value:.6g}" for value in best)
        self.progress.show(int(count), note, ledger.deadline - now)


def _joined(parts: list[Outcome]) -> Outcome:
    """The values and violations of several outcomes, as one."""
    values = np.vstack([np.reshape(part.values, (1, -1)) for part in parts])
    constrained = parts[0].violations is not None
    return Outcome(values, [part.violations[0] for part in parts] if constrained else None)


def ends_the_run(callback: Callable[[Result], Any], result: Result) -> bool:
    """Call the callback, and say whether it asks for the run to end."""
    try:
        answer = callback(result)
    except StopIteration:  # SciPy's convention
        return True
    # Only True will do: a callback that plots or logs may return anything by accident.
    return answer is True or answer is np.True_


def _timed(evaluate: Evaluator, points: Points) -> tuple[Outcome, float]:
    """In a worker: the outcome, fit for pickling, and the seconds that it took."""
    start = monotonic()
    outcome = evaluate(points)
    if outcome.error is not None:
        outcome.error = portable(outcome.error)
    return outcome, monotonic() - start
