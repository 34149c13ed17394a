"""Ask and tell: the interface between a search and whoever evaluates its points."""

from collections.abc import Sequence
from copy import copy
from dataclasses import replace
from functools import partial, wraps
from math import inf
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from edalib.algorithms.defaults.choice import resolve
from edalib.population import Array, Points, Population, Rng, stacked
from edalib.problems import Problem
from edalib.problems.constraints import Constraints, Feasibility
from edalib.problems.moves import Moves
from edalib.problems.outputs import Limits, Outputs, has_names
from edalib.problems.values import in_order, starting_points, table
from edalib.run.batch import Batch
from edalib.run.driver import Driver, own_moves
from edalib.run.ledger import Ledger
from edalib.run.memory import keep_freed_memory
from edalib.run.noise.ledger import NoisyLedger
from edalib.run.options import documents_options
from edalib.run.result import Result, summarise
from edalib.run.table.log import EvaluationLog, Note, Notes, Snapshot
from edalib.search.base import Search, State
from edalib.search.wrappers.external import External
from edalib.search.wrappers.keep_feasible import KeepFeasible
from edalib.search.wrappers.warm_start import WarmStart
from edalib.support.checks import flag, whole
from edalib.task import Task

RESTART_BATCH = 50  # recorded evaluations enter the accounts in batches, as they did at first
ONLY_ASYNCHRONOUS = "{} needs Optimizer(..., asynchronous=True); without it, use ask() and tell()"
DEFAULT_WORK = 5 * 10**9  # of a problem's own moves, in a run with no other limit


@documents_options
class Optimizer:
    """Ask and tell: you evaluate the points, a batch at a time. It can be pickled at any moment.

    Parameters
    ----------
    space
        The search space, over which the values are minimised. To maximise, or to use a problem's
        capabilities, pass a `Problem` instead; its function is not called.
    asynchronous
        Let `ask` give any number of new points at any time, and `report` take values in any order.
    journal
        A file that records each point that is asked and each value. An optimizer with the same
        arguments goes on from there, in any process.
    planned
        The evaluations that the search plans for, if not all that it may make. A journal remembers
        this, so that a run which resumes with another budget asks for the same points.

    Examples
    --------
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
        objectives: int | str | Sequence[str] | None = None,
        constraints: Any = None,
        limits: Limits | None = None,
        equality_tolerance: float | None = None,
        patience: int | None = None,
        noisy: bool = False,
        batch: int | None = None,
        asynchronous: bool = False,
        journal: Any = None,
        planned: float | None = None,
    ) -> None:
        # The caller evaluates the points, so a bare space needs no real function.
        problem = space if isinstance(space, Problem) else Problem(float, space)
        problem = problem.amended(objectives, constraints, equality_tolerance, limits)
        self.constraints = Constraints(problem)
        self.outputs = Outputs(problem)
        self.task = _task_for(problem, noisy, 1 if batch is None else batch, asynchronous)
        if seed is None:
            seed = int(np.random.default_rng().integers(2**63))
        self.seed = whole("seed", seed, least=0)

        kind = NoisyLedger if self.task.noisy else Ledger
        ends = max_evaluations, max_seconds, target, patience
        self._new_ledger = partial(kind, self.task, problem.sign, *ends)
        self.ledger = self._new_ledger()
        if planned not in (None, inf):
            whole("planned", planned)
        self.task = replace(self.task, budget=planned or self.ledger.left())
        self.search = resolve(algorithm, self.task)
        if isinstance(self.search, External):  # it would return once the planned budget is spent
            self.task = replace(self.task, budget=self.ledger.budget)
        self.log = EvaluationLog(problem)
        self._limited = bool(problem.limits)
        self._moves = own_moves(self.task)
        self._unlimited = max_evaluations is None and max_seconds is None

        self._pending: Points = np.empty((0, problem.space.n), problem.space.dtype)
        self._asked = False  # whether the pending points have been handed out
        self._batch: Batch | None = None  # their values, if they are told in parts
        self._notes: Notes = {}  # on them, by their place
        self._held: Points | None = None  # the search's request, while noise is being measured
        self._message = ""  # why the search ended
        self._failed = False

        self.initial: Points | Population | None = None
        if initial is not None:
            objectives = None if self.outputs else problem.objectives
            points, values = starting_points(initial, problem.space, objectives)
            if len(points):
                self.initial = points if values is None else self.credit(points, values)
        self._start(self.initial, np.random.default_rng(self.seed))

    @wraps(__init__, assigned=())  # type: ignore[misc]  # it shows the signature of __init__
    def __new__(cls, *arguments: Any, **options: Any) -> "Optimizer":
        if cls is Optimizer and (options.get("asynchronous") or options.get("journal") is not None):
            from edalib.run.asynchronous.laboratory import Laboratory

            return super().__new__(Laboratory)
        return super().__new__(cls)

    @property
    def done(self) -> bool:
        """Whether the run has ended."""
        return bool(self._message) and self._held is None

    @property
    def result(self) -> Result:
        """The best so far. It can be read at any time."""
        return summarise(
            self.accounts(),
            self.task.space,
            self._state,
            self._message,
            self._failed,
            seed=self.seed,
            work=self._work(),
            _evaluations=self._snapshot(),
        )

    @property
    def waiting(self) -> Array:
        """The indices of the points that were asked and have no value yet."""
        if self._batch:
            return self._batch.missing.nonzero()[0]
        return np.arange(len(self._pending) if self._asked else 0)

    @property
    def outstanding(self) -> Any:
        """The points that were asked and have no value yet."""
        return self.task.space.decode(self._pending[self.waiting])

    def ask(self, n: int | None = None) -> Any:
        """The points to evaluate next.

        Parameters
        ----------
        n
            With ``asynchronous=True``, the number of new points. There are fewer only at the end
            of the budget, or while a noisy run waits for values. Without `n`, the points are the
            search's next batch, and stay the same until all their values are in.

        Returns
        -------
        ndarray
            One row or item for each point, as the objective takes it.
        """
        if n is not None:
            raise ValueError(ONLY_ASYNCHRONOUS.format("ask(n)"))
        return self.task.space.decode(self.ask_rows())

    def report(self, points: Any, values: Any, *, violations: ArrayLike | None = None) -> None:
        """With ``asynchronous=True``, give the values of any points, in any order.

        Parameters
        ----------
        points
            One point or several. A point that is within 1% of the ranges of one that was asked
            stands for it. Any other is a point of your own: it counts in `nfev`, and the search
            learns from it.
        values
            The value of each, or its dict of outputs. NaN says that an evaluation failed.
        violations
            As in `tell`.
        """
        raise ValueError(ONLY_ASYNCHRONOUS.format("report"))

    def ask_rows(self) -> Points:
        """`ask`, with the points as the space stores them. They must not be written to."""
        if self.done:
            raise RuntimeError(f"the run has ended ({self._message}): check `done` before asking")
        self._asked = True
        return self._pending

    def tell(
        self,
        values: ArrayLike,
        indices: ArrayLike | None = None,
        *,
        violations: ArrayLike | None = None,
    ) -> None:
        """Give the values of the points that were asked. The search goes on once it has them all.

        Parameters
        ----------
        values
            One value for each point, in the order asked; with several objectives, one row. A pandas
            Series or DataFrame whose index holds the points' places may come in any order. If
            `objectives` are names: one dict for each point, a dict of columns or a DataFrame.
        indices
            The places in the batch of the points that these values belong to; by default, all.
        violations
            Each point's total violation of the constraints, with 0 for a feasible point. By
            default, the `constraints` are called here.
        """
        if not self._asked:
            raise RuntimeError("no points are waiting for values: call ask() before each tell()")
        if indices is not None:
            batch = self._fill(values, indices, violations)
            if batch.missing.any():
                return
            told = batch.all
            self._batch = None
        elif self._batch:
            raise ValueError("part of this batch has been told: give the rest with their indices")
        else:
            told = self._evaluated(self._pending, values, violations, notes=self._notes)
        self._take(told)

    def tell_column(self, values: Array) -> None:
        """`tell` without its checks: a new array of floats, for one unconstrained objective."""
        costs = values if self.ledger.sign == 1 else -values
        self._take(Population(self._pending, costs.reshape(-1, 1), np.zeros(len(costs))))

    def forgo_pickling(self) -> None:
        """Promise that this optimizer is never pickled, so it need not keep what that takes."""
        self._driver.picklable = False

    def annotate(self, notes: Notes) -> None:
        """Keep the other outputs or the failures of points that are about to be told, by place."""
        self._notes |= notes

    def finish(self, message: str) -> None:
        """End the search between two batches. A noisy run still asks for its fresh evaluations.

        Parameters
        ----------
        message
            The reason, for `Result.message`.
        """
        self._message = self._message or message
        if self.task.noisy and self._held is None:
            self._measure_noise()

    def stop(self, message: str, values: ArrayLike = (), *, failed: bool = False) -> None:
        """End the run at once.

        Parameters
        ----------
        message
            The reason, for `Result.message`.
        values
            The values of the first points that are waiting, if any are known.
        failed
            Whether the run counts as a failure.
        """
        if self._asked and np.size(values):
            self._fill(values, self.waiting[: np.size(values) // self.task.objectives], None)
        self.ledger = self.accounts()
        snapshot = self._snapshot()
        if snapshot.latest:
            self.log.add(snapshot.latest, snapshot.notes)
        self._batch = None
        self._held = None
        self._asked = False
        self._message = message
        self._failed = failed

    def credit(self, points: Points, values: ArrayLike, violations: Any = None) -> Population:
        """Let rows that were evaluated elsewhere count toward the best, though not in `nfev`."""
        known = self._evaluated(points, values, violations)
        self.ledger.enter(known, counted=False)
        return known

    def substitute(self, rows: Array, points: Points) -> None:
        """Take these points as having been asked at `rows`, from which they differ by rounding."""
        self._pending = self._pending.copy()
        self._pending[rows] = points

    def restart_from(self, points: Points, values: Array, violations: Any, notes: Notes) -> None:
        """Begin again, with these evaluations as the run so far, and search on from the best.

        They count in `nfev` as far as the budget goes, and toward the best beyond it.
        """
        known = self._evaluated(points, values, violations)
        self.ledger = self._new_ledger()
        self._asked = False
        self._held = None
        counted = int(min(len(known), self.ledger.budget))
        for start in range(0, counted, RESTART_BATCH):
            self.ledger.enter(known[np.arange(start, min(start + RESTART_BATCH, counted))])
        self.log = self.log.emptied()
        self._notes = {}
        self.log.add(known[:counted], {row: note for row, note in notes.items() if row < counted})
        if isinstance(self.ledger, NoisyLedger):
            self.ledger.recall_estimate(known)
        if isinstance(self.initial, Population):
            known += self.initial
        if len(known) > counted:
            self.ledger.enter(known[counted:], counted=False)
        distinct, _ = known.pooled()
        # The seed's own random numbers would propose the first population again.
        self._start(distinct, np.random.default_rng([self.seed, len(points)]))

    def accounts(self) -> Ledger:
        """The ledger, or a copy that includes the part of a batch that has been told."""
        if self._batch is None or self._batch.missing.all():
            return self.ledger
        ledger = copy(self.ledger)
        ledger.enter(self._batch.told())
        return ledger

    @property
    def _state(self) -> State | None:
        return self._driver.state

    def _take(self, told: Population) -> None:
        """Account for the whole batch, and let the search go on."""
        self.ledger.enter(told)
        self.log.add(told, self._notes)
        if self._notes:
            self._notes = {}
        self._asked = False
        if self._held is None:
            self._tell_search(told)
        if self.task.noisy:
            self._measure_noise()

    def _work(self) -> int:
        return sum(moves.work for moves in self._moves)

    def _snapshot(self) -> Snapshot:
        if self._batch is None:
            return Snapshot(self.log, self.log.count)
        rows = np.flatnonzero(~self._batch.missing).tolist()
        notes = {place: self._notes[row] for place, row in enumerate(rows) if row in self._notes}
        return Snapshot(self.log, self.log.count, self._batch.told(), notes)

    def _new_driver(self, known: Points | Population | None, rng: Rng) -> Driver:
        search = self.search if known is None else WarmStart(self.search, known)
        if self.constraints.kept:
            search = KeepFeasible(search, self.constraints)
        return Driver(search, self.task, rng)

    def _start(self, known: Points | Population | None, rng: Rng) -> None:
        self._driver = self._new_driver(known, rng)
        self._message = "" if known is None else self.ledger.reason_to_end()
        self._run_search(None)
        keep_freed_memory(self._pending.size)
        if self.task.noisy and self._message:
            self._measure_noise()

    def _reason_to_end(self) -> str:
        reason = self.ledger.reason_to_end()
        if self._moves and self._unlimited and self._work() >= DEFAULT_WORK:
            return reason or f"the default work ({DEFAULT_WORK:,}) was reached"
        return reason

    def _tell_search(self, told: Population) -> None:
        self._message = self._reason_to_end()
        if self._cut_short:  # the budget ended within the search's request
            return
        try:
            self._run_search(told)
        except BaseException as error:
            self.stop(f"the search was interrupted by {type(error).__name__}", failed=True)
            raise

    def _run_search(self, told: Population | None) -> None:
        """Run the search up to its next request, and make that ready: within budget and space."""
        points = self._driver.next_request(told, self._ends_with, bool(self._message))
        if points is None:
            self._message = self._message or self._out_of_points()
            return
        left = self.ledger.left()
        self._cut_short = points.ndim > 0 and len(points) > left
        if self._cut_short:
            points = points[: max(int(left), 0)]
        try:
            self._pending = self._driver.within_space(points)
        except OverflowError as divergence:
            self.stop(str(divergence), failed=True)

    def _ends_with(self, state: State) -> bool:
        """Enter a generation in the history, and say whether it is the last."""
        self.ledger.log.extend(self.ledger.row())
        self._message = self._message or state.stopped
        return bool(self._message)

    def _out_of_points(self) -> str:
        wanted = "that meet keep_feasible" if self.constraints.kept else "to ask for"
        return f"the search has no more points {wanted}"

    def _measure_noise(self) -> None:
        """Ask for the ledger's fresh evaluations, if it wants any, before the search's request."""
        assert isinstance(self.ledger, NoisyLedger)
        if self._held is not None:
            self._pending = self._held
            self._held = None
        waiting = None if self._message else len(self._pending)
        fresh = self.ledger.request(self._state, waiting, self.constraints.forbidden)
        if fresh is not None:
            self._held = self._pending
            self._pending = fresh
        elif self.ledger.nfev_to_target is not None:
            self._message = self.ledger.reason_to_end()

    def _fill(self, values: Any, indices: ArrayLike, violations: Any) -> Batch:
        """Add a part of the batch's values to those told before."""
        batch = self._batch or Batch(self._pending, self.task.objectives)
        rows = batch.rows(indices)
        if np.ndim(indices) == 0:
            values = [values]
            violations = None if violations is None else [violations]
        notes: Notes = {}
        batch.fill(rows, self._evaluated(self._pending[rows], values, violations, indices, notes))
        self._notes |= {int(rows[place]): note for place, note in notes.items()}
        self._batch = batch
        return batch

    def _evaluated(
        self,
        points: Points,
        values: Any,
        violations: Any,
        indices: Any = None,
        notes: Notes | None = None,
    ) -> Population:
        """The points with the caller's values, as costs, and with their violations.

        If the values are dicts, their other entries are added to `notes`.
        """
        beyond_limits = None
        if type(values) is not np.ndarray or values.dtype == object:
            values = in_order(values, points, indices)
            if self.outputs and has_names(values):
                values, beyond_limits, kept = self.outputs.read(values, len(points))
                if notes is not None:
                    notes |= {place: Note(own, None) for place, own in enumerate(kept)}
        costs = table(values, len(points), self.task.objectives) * self.ledger.sign
        if violations is None:
            if not (self.task.constrained and len(points)):
                return Population(points, costs, np.zeros(len(points)))
            if self._limited and beyond_limits is None and not np.isnan(costs).all():
                raise ValueError("the limits need outputs: give each point's dict, not its value")
            violations = self._feasibility(points, beyond_limits)
        constraints = None
        if isinstance(violations, Feasibility):
            constraints = stacked(violations.constraints)
            violations = violations.violations
        excess = table(in_order(violations, points, indices), len(points), 1)[:, 0]
        excess = np.fmin(np.maximum(excess, 0), np.inf)  # NaN becomes infinity
        # A feasible point with no value is worst. Outside, the violation still guides the search.
        excess[np.isnan(costs).any(1) & (excess == 0)] = np.inf
        return Population(points, costs, excess, {}, constraints)

    def _feasibility(self, points: Points, of_limits: Feasibility | None) -> Feasibility:
        """How the points meet the constraints, which are called here, and the limits."""
        violations, distances = of_limits or (np.zeros(len(points)), np.empty((len(points), 0)))
        if self.constraints:
            measured = self.constraints.measure(points)
            violations = violations + measured.violations
            distances = np.hstack([measured.constraints, distances])
        return Feasibility(violations, distances)


def _task_for(problem: Problem, noisy: bool, batch: int, asynchronous: bool) -> Task:
    # Each run counts the work of the problem's moves from zero.
    capabilities = {
        name: Moves(capability.kernel) if isinstance(capability, Moves) else capability
        for name, capability in problem.capabilities.items()
    }
    return Task(
        problem.space.searched,
        problem.objectives,
        capabilities,
        constrained=problem.constrained,
        noisy=flag("noisy", noisy),
        batch=whole("batch", batch),
        asynchronous=flag("asynchronous", asynchronous),
    )
