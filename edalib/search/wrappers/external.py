"""Another library's optimiser as a search.

Such an optimiser calls the objective, whereas a search yields its points. So the optimiser runs in
a thread, whose objective hands each request over and waits for the answer. Only one of the two
threads is ever at work.
"""

import weakref
from collections.abc import Callable
from dataclasses import dataclass, replace
from queue import SimpleQueue
from threading import Lock, Thread
from typing import Any, NamedTuple

import numpy as np

from edalib.population import Array, Points, Population, Rng
from edalib.search.base import Asking, State
from edalib.search.wrappers.base import TakesNoMigrants
from edalib.spaces import Binary, Integer, Real, Space
from edalib.task import Task

UNLIMITED = 10**9  # the budget that an optimiser is told of, in a run that only time limits
MAX_SEED = 2**31 - 1  # and the least is 1, since to some libraries 0 means the clock


class Abandoned(BaseException):
    """Raised in the optimiser's thread when its run is over. `except Exception` lets it pass."""


class Objective:
    """What an outside optimiser minimises. It takes one point, or several, of the space."""

    def __init__(self, task: Task) -> None:
        self._space = task.space.as_given
        self._objectives = task.objectives
        self._lock = Lock()  # the optimiser may have threads of its own
        self.requests: SimpleQueue[Any] = SimpleQueue()
        self.answers: SimpleQueue[Population | None] = SimpleQueue()

    def __call__(self, x: Any) -> Any:
        """The cost of each point. It is infinite if the point has no value or is infeasible."""
        costs, violations = self.with_violation(x)
        infeasible = np.reshape(violations, np.shape(violations) + (1,) * (self._objectives > 1))
        walled = np.where(infeasible > 0, np.inf, costs)
        return walled if walled.ndim else float(walled)

    def with_violation(self, x: Any) -> tuple[Any, Any]:
        """The cost and the total violation of each point, from one evaluation."""
        costs, told, single = self._evaluate(x)
        return (costs[0], told.violations[0]) if single else (costs, told.violations.copy())

    def with_constraints(self, x: Any) -> tuple[Any, Any]:
        """The cost of each point and its row of `Population.constraints`, from one evaluation."""
        costs, told, single = self._evaluate(x)
        constraints = told.outputs()[:, self._objectives :]
        return (costs[0], constraints[0]) if single else (costs, constraints)

    def of_rows(self, rows: Points) -> Population:
        """Evaluate points that are given as the space stores them."""
        with self._lock:
            self.requests.put(rows)
            told = self.answers.get()
            if told is None:
                self.answers.put(None)  # for any further call
                raise Abandoned
        return told

    def _evaluate(self, x: Any) -> tuple[Array, Population, bool]:
        single = self._space.is_point(x)
        told = self.of_rows(self._space.encode(_inside(self._space, [x] if single else x)))
        costs = np.fmin(told.values, np.inf)
        return costs[:, 0] if self._objectives == 1 else costs, told, single

    def __reduce__(self) -> Any:
        raise TypeError("this objective stays in its process: give `workers` to edalib instead")


def _inside(space: Space, xs: Any) -> Any:
    """Numbers moved to the nearest in the space, since few optimisers keep strictly to bounds."""
    if isinstance(space, Real) and space.bounded:
        return np.clip(xs, space.low, space.high)
    if isinstance(space, Integer):
        steps = np.rint((np.asarray(xs) - space.low) / space.step)
        return space.low + space.step * steps.clip(0, space.cardinalities - 1)
    return np.rint(np.clip(xs, 0, 1)) if isinstance(space, Binary) else xs


class Session:
    """One call of the optimiser. A pickle holds its answers, from which another is replayed."""

    def __init__(self, answers: list[Population]) -> None:
        self.answers = answers
        self._objective: Objective | None = None

    def start(self, optimiser: Callable[..., Any], task: Task, seed: int) -> Points | None:
        """Call the optimiser, give it the answers so far, and return its next request."""
        self._objective = objective = Objective(task)
        arguments = (
            optimiser,
            objective,
            task.space.as_given,
            int(min(task.budget, UNLIMITED)),
            seed,
        )
        Thread(target=_optimise, args=arguments, name="edalib external", daemon=True).start()
        weakref.finalize(self, objective.answers.put, None)
        request = self._next_request()
        for told in self.answers:
            if request is None or not np.allclose(request, told.points):
                raise RuntimeError("the outside optimiser asks for other points with the same seed")
            objective.answers.put(told)
            request = self._next_request()
        return request

    def is_at(self, count: int) -> bool:
        """Whether its thread is waiting, and has had so many answers."""
        return self._objective is not None and len(self.answers) == count

    def answer(self, told: Population) -> Points | None:
        """The next request, or None if the optimiser has returned."""
        assert self._objective
        self.answers.append(told)
        self._objective.answers.put(told)
        return self._next_request()

    def _next_request(self) -> Points | None:
        assert self._objective
        request = self._objective.requests.get()
        if isinstance(request, BaseException):
            raise request
        return request

    def __reduce__(self) -> Any:
        return Session, (self.answers,)


def _optimise(optimiser: Callable[..., Any], objective: Objective, *arguments: Any) -> None:
    """The thread's work. Its last request is None, or the exception that ended it."""
    try:
        optimiser(objective, *arguments)
    except BaseException as error:
        objective.requests.put(error)
    else:
        objective.requests.put(None)


class _Memory(NamedTuple):
    seed: int
    session: Session
    answered: int
    request: Array | None


@dataclass(frozen=True, eq=False)
class External(TakesNoMigrants):
    """Any other optimiser, with its budget enforced and its evaluations counted by the run.

    Each call of the objective is a generation, and the population is the best point so far. The
    search stops when the optimiser returns, and what that returns is ignored.

    Parameters
    ----------
    optimiser
        A function of (objective, space, budget, seed) that minimises `objective`, also if the
        problem is maximised. `objective` takes a point of `space`, or a list or an array of them,
        which workers can then share. Numbers outside the space are moved to the nearest inside.
        An infeasible point costs infinity, and ``objective.with_violation(x)`` gives the pair of
        its true cost and its violation. ``objective.with_constraints(x)`` gives the cost and each
        constraint's value, which is at most 0 where it is met. To be pickled or replayed, the
        optimiser must ask for the same points whenever it has the same seed.

    Examples
    --------
    >>> from scipy import optimize
    >>> from edalib import minimize
    >>> def powell(objective, space, budget, seed):
    ...     optimize.minimize(objective, space.high / 2, method="Powell")
    >>> minimize(lambda x: x @ x, [(-5, 5)] * 3, External(powell), target=1e-8).success
    True
    """

    optimiser: Callable[[Objective, Any, int, int], Any]

    def __post_init__(self) -> None:
        if not callable(self.optimiser):
            raise TypeError(
                "External takes a function of (objective, space, budget, seed), "
                f"not {self.optimiser!r}"
            )

    def start(self, task: Task, rng: Rng) -> Asking[State]:
        best = None
        if task.initial:  # or they would be taken for the answer to its first request
            best = yield task.initial.points[:1]
        seed = int(rng.integers(1, MAX_SEED))
        session = Session([])
        request = session.start(self.optimiser, task, seed)
        if request is None:
            raise ValueError("the outside optimiser returned without calling the objective")
        return (yield from self._answer(task, best, _Memory(seed, session, 0, request)))

    def step(self, state: State, rng: Rng) -> Asking[State]:
        memory = state.memory
        if memory.request is None:
            return replace(state, stopped=state.stopped or "the outside optimiser has returned")
        return (yield from self._answer(state.task, state.population, memory))

    def _answer(self, task: Task, best: Population | None, memory: _Memory) -> Asking[State]:
        seed, session, answered, request = memory
        assert request is not None
        told = yield request
        if not session.is_at(answered):  # it was pickled, or has gone on from this state before
            session = Session(session.answers[:answered])
            session.start(self.optimiser, task, seed)
        request = session.answer(told)
        known = best + told if best else told
        best = known[known.order()[:1]]
        stopped = "the outside optimiser has returned" if request is None else ""
        return State(task, best, None, _Memory(seed, session, answered + 1, request), stopped)
