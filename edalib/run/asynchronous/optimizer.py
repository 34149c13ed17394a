"""The accounts of a run whose points are handed out one by one."""

from collections import deque
from math import inf

import numpy as np

from edalib.population import Array, Points, Population, Rng
from edalib.run.asynchronous.lanes import Claim, Lane, next_point
from edalib.run.asynchronous.outstanding import Outstanding, key_of
from edalib.run.evaluation import Outcome
from edalib.run.journal.recorder import alike
from edalib.run.noise.ledger import NoisyLedger
from edalib.run.optimizer import Optimizer
from edalib.run.table.log import notes_on
from edalib.search.base import State
from edalib.search.wrappers.cache import EvaluationCache

REMEMBERED = 2**17  # points whose values are kept, so that they are not handed out again
MAX_REPEATS = 200  # known points in a row, after which a random one is handed out
FAR = 0.1  # the distance beyond which a model takes too long to move to a better point
RANDOM_BLOCK = 100
MAX_RANDOM_BLOCKS = 1000


class AsynchronousOptimizer(Optimizer):
    """An optimizer with `hand_out` and `receive` in place of batches.

    What it hands out depends on the order of those calls alone, so a journal can replay them. If
    the task is not asynchronous, there is one lane, which gives the points of an ordinary run.
    """

    def _start(self, known: Points | Population | None, rng: Rng) -> None:
        self._known = known
        self.begin_again()

    def begin_again(self) -> None:
        """Forget all that was handed out and received."""
        self.ledger = self._new_ledger()
        self.log = self.log.emptied()
        self.out = Outstanding(self.task.space)
        self._cache: EvaluationCache[Population] = EvaluationCache(capacity=REMEMBERED, key=key_of)
        self._uses_cache = self.task.asynchronous and not self.task.noisy
        self._early: list[Population] = []  # what was received before any point was handed out
        self._fresh: deque[Array] = deque()  # a noisy ledger's request
        self._handed_out = 0
        self._generations = 0  # of the first lane, that are in the history
        self._lanes_started = 0
        self._rng = np.random.default_rng([self.seed, 0, 0])
        self._lanes = [self._new_lane(self._known)]
        self._message = ""
        self._failed = False
        self._stopped = False  # at once, so that not even a noisy run asks for more
        self.failures: list[str] = []
        if isinstance(self._known, Population):
            self._remember(self._known)
            self.ledger.enter(self._known, counted=False)
        self._settle()

    @property
    def done(self) -> bool:
        return bool(self._message) and not self._is_measuring()

    def hand_out(self) -> int | None:
        """The ticket in `out` of a new point, or None if there is none for now."""
        row, claims = self._next(self._may_search())
        return None if row is None else self._issue(row, claims)

    def hand_out_again(self, recorded: Array) -> bool:
        """Hand out a point that a journal has, whatever the limits. False if it is another now."""
        row, claims = self._next(self._may_search() or not self.task.noisy)
        if row is None or not alike(recorded[None], row[None]):
            return False
        self._issue(recorded, claims)
        return True

    def has_unsent(self) -> bool:
        """Whether the request that comes first has points that were not handed out."""
        return bool(self._fresh or (self._lanes[0].unsent and self._may_search()))

    def receive(self, points: Points, outcome: Outcome) -> None:
        """Enter evaluations, of points that were handed out or not."""
        told = self._evaluated(points, outcome.values, outcome.feasibility)
        self.log.add(told, notes_on(range(len(told)), outcome.outputs, outcome.failures))
        self.failures += outcome.failures.values()
        try:
            for i in range(len(told)):
                self._receive_one(told[i : i + 1])
        except BaseException as error:
            self.stop(f"the search was interrupted by {type(error).__name__}", failed=True)
            raise

    def pause_clock(self) -> None:
        """Let no time count toward `max_seconds`, until the ledger's clock is started again."""
        self.ledger.deadline = inf

    def finish(self, message: str) -> None:
        self._message = self._message or message
        self._settle()

    def stop(self, message: str, values: object = (), *, failed: bool = False) -> None:
        self._message = message
        self._failed = failed
        self._fresh.clear()
        self._lanes[0].ended = message
        self._stopped = True

    @property
    def _state(self) -> State | None:
        return self._lanes[0].driver.state

    def _next(self, search: bool) -> tuple[Array | None, list[Claim]]:
        """A fresh evaluation of a noisy run or else, if it may `search`, a new point."""
        found = self._new_point() if search and not self._fresh else (None, [])
        if found[0] is None:
            self._settle()
        return (self._fresh.popleft(), []) if found[0] is None and self._fresh else found

    def _issue(self, row: Array, claims: list[Claim]) -> int:
        self._handed_out = max(self._handed_out, self.ledger.nfev) + 1
        return self.out.add(row, claims)

    def _receive_one(self, told: Population) -> None:
        claims = self.out.pop(told.points[0])
        is_own = claims is None
        calls_for_a_lane = is_own and self._calls_for_a_lane(told)
        racing = isinstance(self.ledger, NoisyLedger) and self.ledger.racing
        self.ledger.enter(told, counted=not (is_own and racing))
        self._remember(told)
        for claim in claims or ():
            claim.lane.receive(told, claim)
        if is_own and not self._handed_out and not isinstance(self._known, np.ndarray):
            self._early.append(told)
        elif calls_for_a_lane:
            self._lanes.insert(0, self._new_lane(self._all_known()))
            self._generations = 0
        elif is_own and self._lanes[0].takes_any:
            self._lanes[0].receive(told)
        self._settle()

    def _calls_for_a_lane(self, own: Population) -> bool:
        """Whether a point of the user's is the best, and the search cannot take it in."""
        best = self.ledger.best()
        if not self._uses_cache or self.task.objectives > 1 or (best and not own.beats(best)[0]):
            return False
        is_near = best and self.task.space.distances(best.points, own.points[0]).item() <= FAR
        return not (is_near and self._lanes[0].takes_any)

    def _all_known(self) -> Population:
        first, *others = self._cache.entries.values()
        return first.joined(others)

    def _remember(self, told: Population) -> None:
        if self._uses_cache:
            self._cache.store({key_of(row): told[i : i + 1] for i, row in enumerate(told.points)})

    def _new_lane(self, known: Points | Population | None = None) -> Lane:
        number = self._lanes_started
        self._lanes_started += 1
        rng = np.random.default_rng([self.seed, number] if number else self.seed)
        for_draws = np.random.default_rng([self.seed, number, 1])
        return Lane(self._new_driver(known, rng), for_draws, self.task.objectives)

    def _new_point(self) -> tuple[Array | None, list[Claim]]:
        """A point of some lane, with its claim. Points that are known are answered at once."""
        if self._early:
            self._start_from_early_points()
        new_lane = self._new_lane if self.task.asynchronous else None
        for _ in range(MAX_REPEATS):
            found = next_point(self._lanes, new_lane)
            if found is None:
                break
            row, claim = found
            if not self._uses_cache:
                return row, [claim]
            if known := self._cache.entries.get(key_of(row)):
                claim.lane.receive(known, claim)
            elif (claims := self.out.claims_on(row)) is not None:
                claims.append(claim)
            else:
                return row, [claim]
            if self._lanes[0].ended is not None:
                break
        searching = self.task.asynchronous and self._lanes[0].ended is None
        return self._random_point() if searching else None, []

    def _start_from_early_points(self) -> None:
        known = self._early[0].joined(self._early[1:])
        if isinstance(self._known, Population):
            known += self._known
        self._early = []
        self._lanes = [self._new_lane(known.pooled()[0])]

    def _random_point(self) -> Array | None:
        space = self.task.space
        if len(self._cache) + len(self.out) >= space.size:
            return None
        for _ in range(MAX_RANDOM_BLOCKS):
            points = space.sample(RANDOM_BLOCK, self._rng)
            for row in self._cache.unseen(points[self.constraints.forbidden(points) == 0]):
                if self.out.claims_on(row) is None:
                    return row
        return None

    def _may_search(self) -> bool:
        ledger = self.ledger
        if isinstance(ledger, NoisyLedger) and (ledger.racing or ledger.check_is_due()):
            return False
        return not self._message and ledger.left() > self._handed_out - ledger.nfev

    def _is_measuring(self) -> bool:
        """Whether a noisy run, whose search has ended, still needs values for its estimate."""
        return self.task.noisy and not self._stopped and bool(self._fresh or self.out)

    def _settle(self) -> None:
        """Bring the history and the reason to end up to date, and plan any fresh evaluations."""
        lane = self._lanes[0]
        ledger = self.ledger
        for _ in range(lane.generations - self._generations):
            ledger.log.extend(ledger.row())
        self._generations = lane.generations
        if self._stopped:
            return
        if ledger.nfev or self._known is not None:
            reached = ledger.nfev_to_target is not None
            if reached or not self._message:
                self._message = self._reason_to_end()
        if len(self._cache) >= self.task.space.size:
            self._message = self._message or "every point has been evaluated"
        if lane.ended is not None and not self._message:
            self._message = lane.ended or self._out_of_points()
            self._failed = lane.diverged
        if isinstance(ledger, NoisyLedger) and not (self.out or self._fresh):
            self._measure(ledger)

    def _measure(self, ledger: NoisyLedger) -> None:
        if self._message or ledger.racing or ledger.check_is_due():
            waiting = None if self._message else 1
            fresh = ledger.request(self._state, waiting, self.constraints.forbidden)
            self._fresh.extend(() if fresh is None else fresh)
            if ledger.nfev_to_target is not None:
                self._message = ledger.reason_to_end()
