"""The default for permutations: simulated annealing whose moves are screened by a surrogate."""

from dataclasses import dataclass, replace
from itertools import islice
from math import asinh, ceil, exp, inf, isfinite, log, sqrt

import numpy as np

from edalib.population import Array, Points, Rng, population_of
from edalib.population.ordering import Cost, costs_of
from edalib.search.base import Asking, State
from edalib.search.defaults.move_surrogate import learn, prior_statistics, prior_surrogates, screen
from edalib.search.local.walks import ever_farther
from edalib.search.wrappers.base import TakesNoMigrants
from edalib.search.wrappers.cache import CAPACITY, EXHAUSTED, EvaluationCache, fingerprint
from edalib.spaces import Permutation
from edalib.spaces.moves import moved
from edalib.support.checks import check_fraction, whole
from edalib.task import Task

EVALUATIONS_PER_STEP = 300
CYCLE_GROWTH = 3  # a cycle of cooling ends when the run is this many times as long as at its start
FIRST_CYCLE = 30  # evaluations per item, at most
WARM_CYCLE = 100  # evaluations per item; a cycle that ends sooner accepts fewer worse moves
COOLING = 5  # the factor by which the acceptance rate falls in a cycle
TEMPERATURE_RATE = 0.05  # how fast the temperature is steered to the target acceptance rate
LINEAR_RANGE = 10  # in temperatures; the surrogates learn larger rises on a logarithmic scale
MOVES_PER_REQUEST = 0.5  # a request is so long that about this many of its trials are accepted
MAX_REQUEST = 4
MAX_ROUNDS = 8  # of screening for one request, before points farther away make up the number


@dataclass(slots=True)
class Walk:
    """What the annealer carries from one step to the next. A step changes its own copy."""

    statistics: Array  # the recent results of each kind of move
    seen: EvaluationCache[None]
    evaluations: int = 0
    temperature: float = 0.0  # 0 until a worse move has been measured
    mobility: float = 1.0  # the fraction of the last step's trials that were accepted, ties apart

    def accepts(self, rise: float, target: float, rng: Rng) -> bool:
        """Metropolis's rule for a worse move. It steers the temperature to the target rate."""
        temperature = self.temperature or rise / 20
        accept = rise < temperature * rng.standard_exponential()
        self.temperature = temperature * exp(TEMPERATURE_RATE * (target - accept) / sqrt(target))
        return accept

    def compressed(self, rise: float) -> float:
        """What the surrogates learn of a rise. How bad a hopeless move is matters little."""
        scale = LINEAR_RANGE * self.temperature
        if not isfinite(rise):
            return scale if rise > 0 else -scale
        return scale * asinh(rise / scale) if scale and isfinite(rise / scale) else rise


@dataclass(frozen=True, kw_only=True)
class Screening(TakesNoMigrants):
    """Simulated annealing on permutations that evaluates only the moves that look best.

    The population is the current solution. The model is an array of shape (kinds, features, 2),
    with the weights and variances of `edalib.search.defaults.move_surrogate`.

    Parameters
    ----------
    candidates
        The number of random moves that are rated for each one that is evaluated.
    optimism
        The bonus for a move of unknown effect, in typical errors of the surrogate.
    exploration
        The probability that the kind of move is drawn uniformly, and not by its recent success.
    acceptance
        The fraction of worse moves to accept at the start of a cycle. It falls to a fifth of that
        by the cycle's end. Short cycles accept fewer, for the sake of short runs.
    """

    candidates: int = 5
    optimism: float = 1.0
    exploration: float = 0.12
    acceptance: float = 0.1

    def __post_init__(self) -> None:
        whole("candidates", self.candidates)
        check_fraction("exploration", self.exploration)
        check_fraction("acceptance", self.acceptance)

    def start(self, task: Task, rng: Rng) -> Asking[State]:
        task.need_one_objective(self)
        space = task.space.expect(Permutation, self)
        seen: EvaluationCache[None] = EvaluationCache(capacity=CAPACITY, key=fingerprint)
        known = task.initial.points if task.initial else np.empty((0, space.n), space.dtype)
        seen.store(dict.fromkeys(map(fingerprint, known)))
        # A warm start puts the known points in place of the first that are asked for.
        count = int(min(task.batch, space.size)) - len(seen)
        new = islice(seen.unseen(ever_farther(space, None, rng)), max(count, 0))
        told = yield np.array([*known[: task.batch], *new])
        seen.store(dict.fromkeys(map(fingerprint, told.points)))
        walk = Walk(prior_statistics(), seen, len(told))
        best = told[told.order()[:1]]
        return State(task, best, prior_surrogates(space.n), walk, _reason_to_stop(task, walk))

    def step(self, state: State, rng: Rng) -> Asking[State]:
        task = state.task
        walk = state.memory
        walk = replace(walk, statistics=walk.statistics.copy(), seen=walk.seen.copy())
        surrogates = state.model.copy()
        x = state.population.points[0]
        (cost,) = costs_of(state.population)
        # Where most trials are rejected, little is lost by asking for several at a time.
        size = max(task.batch, int(min(MOVES_PER_REQUEST / walk.mobility, MAX_REQUEST)))
        points_in_space = task.space.size
        changes = 0
        requests = ceil(EVALUATIONS_PER_STEP / size)
        for _ in range(requests):
            if task.noisy:  # a point may be evaluated again, though not within one request
                walk.seen = EvaluationCache(key=fingerprint)
            count = int(min(size, points_in_space - len(walk.seen)))
            if not count:
                break
            moves, trials = self._trials(task, x, count, surrogates, walk, rng)
            told = yield trials
            walk.evaluations += count
            target = self.target(walk.evaluations, task)

            accepted = []
            rises = []
            for row, tried in enumerate(costs_of(told)):
                rise = _rise(cost, tried)
                if rise <= 0 or (rise < inf and walk.accepts(rise, target, rng)):
                    accepted.append((tried, row))
                    changes += rise != 0
                rises.append(walk.compressed(rise))
            learn(surrogates, walk.statistics, x, moves, np.array(rises))
            if accepted:
                was_infeasible = cost[0]
                cost, row = min(accepted)
                x = trials[row]
                if was_infeasible and not cost[0]:  # what was learned is in the violation's units
                    walk.temperature = 0.0
                    walk.statistics = prior_statistics()
                    surrogates = prior_surrogates(task.space.n)
        walk.mobility = (changes + 1) / (requests * size)
        return State(task, population_of(x, cost), surrogates, walk, _reason_to_stop(task, walk))

    def target(self, evaluations: int, task: Task) -> float:
        """The fraction of worse moves to accept after so many evaluations.

        Cycles end at the budget, at a third of it, at a ninth, and so on, and likewise beyond it.
        """
        n = task.space.n
        planned = max(task.budget, 1) if task.budget < inf else FIRST_CYCLE * n
        reached = max(evaluations, min(FIRST_CYCLE * n / CYCLE_GROWTH, planned))
        end = planned * CYCLE_GROWTH ** ceil(log(reached / planned, CYCLE_GROWTH))
        start = end / CYCLE_GROWTH if evaluations == reached else 0
        phase = (evaluations - start) / (end - start)
        return self.acceptance * min(1, end / (WARM_CYCLE * n)) * COOLING**-phase

    def _trials(
        self, task: Task, x: Array, count: int, surrogates: Array, walk: Walk, rng: Rng
    ) -> tuple[Array, Points]:
        """So many points that were not seen before, and the moves that lead to the first ones."""
        seen = walk.seen
        found: list[tuple[Array, Points]] = []
        for _ in range(MAX_ROUNDS):
            draws = rng.random((count, 1 + self.candidates, 3))
            moves = screen(surrogates, walk.statistics, x, draws, self.optimism, self.exploration)
            trials = moved(x, moves)
            entries = seen.entries
            keys = enumerate(map(fingerprint, trials))
            new = {key: row for row, key in keys if key not in entries}
            seen.store(dict.fromkeys(new))
            if len(new) == count and not found:
                return moves, trials
            rows = list(new.values())
            found.append((moves.take(rows, 0), trials.take(rows, 0)))
            count -= len(new)
            if not count:
                break
        moves, trials = map(np.concatenate, zip(*found))
        if count:
            farther = list(islice(seen.unseen(ever_farther(task.space, x[None], rng)), count))
            seen.store(dict.fromkeys(map(fingerprint, farther)))
            trials = np.vstack([trials, farther])
        return moves, trials


def _rise(old: Cost, new: Cost) -> float:
    """How much worse `new` is. The answer is infinite if only its sign is known."""
    old_violation, old_value = old
    new_violation, new_value = new
    # Until the solution is feasible, its violation takes the place of the value.
    rise = new_violation - old_violation if old_violation else new_value - old_value
    if isfinite(rise) and (old_violation or not new_violation):
        return rise
    return 0.0 if new == old else inf if new > old else -inf


def _reason_to_stop(task: Task, walk: Walk) -> str:
    if task.space.n == 1:
        return "one item has only one order"
    return EXHAUSTED if not task.noisy and len(walk.seen) >= task.space.size else ""
