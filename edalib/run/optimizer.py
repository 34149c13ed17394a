"""Ask and tell: the driver that stands between a search and whoever evaluates its points."""

from copy import copy
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from edalib.algorithms.default import resolve
from edalib.checks import whole
from edalib.population import Array, Points, Population
from edalib.problems import Problem
from edalib.problems.constraints import violations as violations_at
from edalib.problems.moves import Moves
from edalib.run.batch import Batch
from edalib.run.ledger import Ledger
from edalib.run.result import Result, summarise
from edalib.run.threads import BlasThreads
from edalib.run.values import starting_points, table
from edalib.search.base import Search, State, Task
from edalib.search.warm import WarmStart

PATIENCE = 1000  # steps in a row that may ask for nothing
DEFAULT_WORK = 5 * 10**9  # of a problem's own moves, in a run with no other limit


class Optimizer:
    """Minimise over a space, or optimise a `Problem` in its own direction, a batch at a time.

    The options mean what they do in `minimize`; it has no workers, journal or callback. To
    maximise, pass ``Problem(f, space, maximize=True)``. It can be pickled at any moment.

    >>> optimizer = Optimizer([(-5, 5)] * 3, "UMDAc", target=1e-6, seed=1)
    >>> while not optimizer.done:
    ...     points = optimizer.ask()
    ...     optimizer.tell([x @ x for x in points])
    >>> optimizer.result.message
    'the target was reached'
    """

    def __init__(
        self,
        space: Any,
        algorithm: str | Search | None = None,
        *,
        max_evaluations: int | None = None,
        max_seconds: float | None = None,
        target: float | None = None,
        seed: int | None = None,
        initial: Any = None,
        objectives: int | None = None,
        constraints: Any = None,
        noisy: bool = False,
        batch: int = 1,
    ) -> None:
        # The caller evaluates the points, so a bare space needs no real function.
        problem = space if isinstance(space, Problem) else Problem(float, space)
        problem = problem.amended(objectives, constraints)
        self._constraints, self._vectorized = problem.constraints, problem.vectorized
        capabilities = {
            name: Moves(known.kernel) if isinstance(known, Moves) else known
            for name, known in problem.capabilities.items()
        }
        self._moves = [own for own in capabilities.values() if isinstance(own, Moves)]
        self.task = Task(
            problem.space,
            problem.objectives,
            capabilities,
            constrained=bool(problem.constraints),
            noisy=bool(noisy),
            batch=whole("batch", batch),
        )
        self._unlimited = max_evaluations is None and max_seconds is None
        self.search = resolve(algorithm, self.task)
        if seed is None:
            seed = int(np.random.default_rng().integers(2**63))
        self.seed = whole("seed", seed, least=0)
        sign = -1.0 if problem.maximize else 1.0
        self.ledger = Ledger(self.task, sign, max_evaluations, max_seconds, target)
        self._state: State | None = None
        self._batch: Batch | None = None  # only while a batch is told in parts
        self._message, self._failed, self._asked = "", False, False
        if initial is not None:
            self._start_from(*starting_points(initial, problem.space, problem.objectives))
        self._rng = np.random.default_rng(self.seed)
        self._begin_step()
        self._advance(None)

    @property
    def done(self) -> bool:
        return bool(self._message)

    def ask(self) -> Any:
        """The points to evaluate next, one a row; the same ones until all their values are told."""
        return self.task.space.decode(self.ask_rows())

    def ask_rows(self) -> Points:
        """`ask`, with the points as the space stores them. They must not be written to."""
        if self._message:
            raise RuntimeError(f"the run has ended ({self._message}): check `done` before asking")
        self._asked = True
        return self._pending

    @property
    def waiting(self) -> Array:
        """The indices of the points that were asked and have no value yet."""
        if self._batch:
            return self._batch.missing.nonzero()[0]
        return np.arange(len(self._pending) if self._asked else 0)

    def tell(
        self,
        values: ArrayLike,
        indices: ArrayLike | None = None,
        *,
        violations: ArrayLike | None = None,
    ) -> None:
        """Give one value for each point asked, or for those at `indices` in the batch.

        The search goes on once the whole batch is told. The `constraints` are called here, unless
        you pass each point's total in `violations`, with 0 for a feasible point.
        """
        if not self._asked:
            raise RuntimeError("no points are waiting for values: call ask() before each tell()")
        if indices is None and self._batch:
            raise ValueError("part of this batch has been told: give the rest with their indices")
        if indices is None:
            told = self._evaluated(self._pending, values, violations)
        elif (batch := self._fill(values, indices, violations)).missing.any():
            return
        else:
            told, self._batch = batch.all, None
        self.ledger.enter(told)
        self._asked, self._message = False, self.ledger.reason_to_end()
        if self._moves and self._unlimited and self._work() >= DEFAULT_WORK:
            self._message = self._message or f"the default work ({DEFAULT_WORK:,}) was reached"
        try:
            if not self._cut_short:
                self._advance(told)
        except BaseException as error:  # a generator cannot go on after an exception
            self.stop(f"the search was interrupted by {type(error).__name__}", failed=True)
            raise

    def stop(self, message: str, values: ArrayLike = (), *, failed: bool = False) -> None:
        """End the run now. `values` are those of the first points waiting, if any are known."""
        if self._asked and np.size(values):
            self._fill(values, self.waiting[: np.size(values) // self.task.objectives], None)
        self.ledger, self._batch = self.accounts(), None
        self._asked, self._message, self._failed = False, message, failed

    def credit(self, points: Points, values: ArrayLike, violations: Any = None) -> Population:
        """Let rows that were evaluated elsewhere count toward the best, though not in `nfev`."""
        self.ledger.enter(known := self._evaluated(points, values, violations), counted=False)
        return known

    @property
    def result(self) -> Result:
        """The best so far; it can be read at any time."""
        ledger, space, state = self.accounts(), self.task.space, self._state
        known: dict[str, Any] = {"seed": self.seed, "work": self._work()}
        return summarise(ledger, space, state, self._message, self._failed, **known)

    def accounts(self) -> Ledger:
        """The ledger, or a copy that includes the part of a batch that has been told."""
        if self._batch is None or self._batch.missing.all():
            return self.ledger
        ledger = copy(self.ledger)
        ledger.enter(self._batch.told())
        return ledger

    def _work(self) -> int:
        return sum(moves.work for moves in self._moves)

    def _start_from(self, points: Points, values: Array | None) -> None:
        if len(points):
            known = points if values is None else self.credit(points, values)
            self.search, self._message = WarmStart(self.search, known), self.ledger.reason_to_end()

    def _fill(self, values: Any, indices: ArrayLike, violations: Any) -> Batch:
        batch = self._batch or Batch(self._pending, self.task.objectives)
        rows = batch.rows(indices)
        if np.ndim(indices) == 0:
            values, violations = [values], None if violations is None else [violations]
        batch.fill(rows, self._evaluated(self._pending[rows], values, violations))
        self._batch = batch
        return batch

    def _evaluated(self, points: Points, values: ArrayLike, violations: Any) -> Population:
        costs = table(values, len(points), self.task.objectives) * self.ledger.sign
        if violations is None and not (self._constraints and len(points)):
            return Population(points, costs, np.zeros(len(points)))
        if violations is None:
            violations = violations_at(self._constraints, self.task.space, points, self._vectorized)
        excess = np.fmin(np.maximum(table(violations, len(points), 1)[:, 0], 0), np.inf)
        excess[np.isnan(costs).any(1)] = np.inf  # NaN is worst, even where it is feasible
        return Population(points, costs, excess)

    def _begin_step(self) -> None:
        self._rng_at_start = self._rng.bit_generator.state
        self._told: list[Population] = []
        if self._state is None:
            self._asking = self.search.start(self.task, self._rng)
        else:
            self._asking = self.search.step(self._state, self._rng)

    def _advance(self, told: Any) -> None:
        """Run the search up to its next request, or to its end."""
        with np.errstate(all="ignore"), BlasThreads(1):
            for _ in range(PATIENCE):
                if told is not None:
                    self._told.append(told)
                try:
                    points = self._asking.send(told)
                except StopIteration as end:
                    self._state, told = end.value, None
                    self.ledger.log.extend(self.ledger.row())
                    self._message = self._message or end.value.stopped
                    if self._message:
                        return
                    self._begin_step()
                    continue
                if len(points) or self._message:
                    self._offer(points)
                    return
                told = Population(points, np.empty((0, self.task.objectives)), np.empty(0))
        self._message = "the search has no more points to ask for"

    def _offer(self, points: Points) -> None:
        left = self.ledger.budget - self.ledger.nfev
        self._cut_short = len(points) > left
        try:
            self._pending = self.task.space.repair(
                points[: int(left)] if self._cut_short else points
            )
        except OverflowError as divergence:
            self.stop(str(divergence), failed=True)

    def __getstate__(self) -> dict[str, Any]:
        """Generators do not pickle, so loading replays the current step from its start."""
        return {name: value for name, value in vars(self).items() if name != "_asking"}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        if not self.done:
            told, self._rng.bit_generator.state = self._told, self._rng_at_start
            self._begin_step()
            self._told, counted = told, [moves.work for moves in self._moves]
            with np.errstate(all="ignore"), BlasThreads(1):
                next(self._asking)
                for batch in told:
                    self._asking.send(batch)
            for moves, work in zip(self._moves, counted):
                moves.work = work
