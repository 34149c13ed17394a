"""The cache of evaluated points, and `Exhaustive`, which puts one in front of any search."""

from __future__ import annotations  # or a nested function would evaluate its own at each step

import sys
from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np

from edalib.population import Array, Points, Population, Rng
from edalib.population.ordering import costs_of
from edalib.search.base import Asking, State, through
from edalib.search.local.walks import ever_farther
from edalib.search.padding import padded
from edalib.search.wrappers.base import Wrapper, inner_of
from edalib.support.kernels import jit
from edalib.task import Task

V = TypeVar("V")

CAPACITY = 2**18  # points that a default remembers, which take some 60 MB
EXHAUSTED = "every point has been evaluated"
REPEATS_PER_EVALUATION = 3  # cached answers that a search gets for each point that is evaluated


class EvaluationCache(Generic[V]):
    """The results of evaluated points. It changes in place, so a step works on a `copy`.

    Parameters
    ----------
    entries
        The results by key, the oldest first. There are none by default.
    capacity
        When `store` leaves more entries than this, only the newest ``capacity // 2`` are kept.
    key
        Turns a point into its key. By default, points are the same if their bytes are.
    """

    def __init__(
        self,
        entries: dict[Any, V] | None = None,
        capacity: int = sys.maxsize,
        key: Callable[[Array], Hashable] = np.ndarray.tobytes,
    ) -> None:
        # Copies share one dictionary, which only grows. Its first `_size` entries are this cache's.
        self._shared = {} if entries is None else entries
        self._size = len(self._shared)
        self.capacity = capacity
        self.key = key

    def __len__(self) -> int:
        return self._size

    def __reduce__(self) -> tuple[Any, ...]:
        return EvaluationCache, (self.entries, self.capacity, self.key)

    @property
    def entries(self) -> dict[Any, V]:
        """The results by key, for reading."""
        if len(self._shared) > self._size:  # a copy has gone on, so the two part here
            self._shared = dict(islice(self._shared.items(), self._size))
        return self._shared

    def copy(self) -> EvaluationCache[V]:
        """A cache with the same entries, to which others can be added. It takes constant time."""
        return EvaluationCache(self.entries, self.capacity, self.key)

    def look_up(self, points: Iterable[Array]) -> tuple[list[Any], dict[Any, V], dict[Any, Array]]:
        """Each point's key, the results that are cached, and the distinct points that are not."""
        entries = self.entries
        keys = []
        hits = {}
        misses = {}
        for point in points:
            key = self.key(point)
            keys.append(key)
            if key in entries:
                hits[key] = entries[key]
            else:
                misses[key] = point
        return keys, hits, misses

    def store(self, results: dict[Any, V]) -> None:
        """Add results by key, and drop the oldest entries if the capacity is exceeded."""
        entries = self.entries
        entries |= results
        if len(entries) > self.capacity:
            self._shared = dict(islice(entries.items(), len(entries) - self.capacity // 2, None))
        self._size = len(self._shared)

    def unseen(self, candidates: Iterable[Array], besides: Iterable[Array] = ()) -> Iterator[Array]:
        """The candidates that are neither cached nor among `besides`, lazily and once each."""
        taken = set(map(self.key, besides))
        for point in candidates:
            key = self.key(point)
            if key not in self.entries and key not in taken:
                taken.add(key)
                yield point


def fingerprint(point: Array) -> int:
    """A key of 64 bits, however long the point is, and whatever the type of its numbers."""
    return _hashed(point)


@jit
def _hashed(point: Array) -> int:
    """The sum over the variables of SplitMix64's finaliser, of each number and its place."""
    total = np.uint64(0)
    for i in range(len(point)):
        z = np.float64(point[i] + 0.0).view(np.uint64)  # the sum makes -0.0 into 0.0
        z += np.uint64(i + 1) * np.uint64(0x9E3779B97F4A7C15)
        z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
        z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
        total += z ^ (z >> np.uint64(31))
    return total  # type: ignore[return-value]


class _Memory(NamedTuple):
    cache: EvaluationCache[list[float]]  # of `Population.rows`
    best: Population | None = None  # with one objective


@dataclass(frozen=True, eq=False)
class Exhaustive(Wrapper):
    """A search that evaluates no point twice, and stops when it has evaluated the whole space.

    It is for finite spaces. Points that the search asks for again are answered from a cache. If
    most of them are, new neighbours of the best point are evaluated as well, and such points also
    pad a request to the task's `batch`. A run of over 262,144 evaluations forgets its older half.

    Parameters
    ----------
    search
        Any search.

    Examples
    --------
    >>> from edalib import Binary, algorithms, minimize
    >>> minimize(sum, Binary(4), Exhaustive(algorithms.umda(stop=None)), seed=1).nfev
    16
    """

    def start(self, task: Task, rng: Rng) -> Asking[State]:
        step = _CachedStep(task, rng, EvaluationCache(capacity=CAPACITY, key=fingerprint))
        if task.initial:
            told = yield task.initial.points
            step.record(list(map(fingerprint, told.points)), told)
        return (yield from step.run(self.search.start(task, rng)))

    def step(self, state: State, rng: Rng) -> Asking[State]:
        cache, best = state.memory
        step = _CachedStep(state.task, rng, cache.copy(), best, state.population)
        return step.run(self.search.step(inner_of(state), rng))


@dataclass(eq=False)
class _CachedStep:
    """One step of the inner search, whose requests are answered from the cache if possible."""

    task: Task
    rng: Rng
    cache: EvaluationCache[list[float]]
    best: Population | None = None
    population: Population | None = None  # the inner search's
    evaluations: int = 0
    repeats: int = 0

    def run(self, asking: Asking[State]) -> Asking[State]:
        inner = yield from through(asking, self.answer)
        if not self.evaluations:
            yield from self.evaluate({}, 1)
        stopped = EXHAUSTED if len(self.cache) >= self.task.space.size else inner.stopped
        memory = _Memory(self.cache, self.best)
        return State(self.task, inner.population, inner.model, memory, stopped, inner)

    def answer(self, points: Points) -> Asking[Population]:
        points = self.task.space.repair(points)
        keys, known, misses = self.cache.look_up(points)
        self.repeats += len(points) - len(misses)
        due = self.repeats // REPEATS_PER_EVALUATION - self.evaluations
        if misses or due > 0:
            known |= yield from self.evaluate(misses, due)
        return Population.from_rows(points, [known[key] for key in keys], self.task.objectives)

    def evaluate(self, misses: dict[int, Array], least: int) -> Asking[dict[int, list[float]]]:
        """Evaluate these points, with new ones up to `least` or a batch if the space has any."""
        space = self.task.space
        points = np.array([*misses.values()], space.dtype).reshape(-1, space.n)
        size = int(min(max(least, self.task.batch), space.size - len(self.cache)))
        request = padded(points, size, lambda _: self.cache.unseen(self.nearby(), points))
        if not len(request):
            return {}
        keys = [*misses, *map(fingerprint, request[len(misses) :])]
        return self.record(keys, (yield request))

    def nearby(self) -> Iterator[Array]:
        """Points around the best one or, with several objectives, around the population."""
        centres = self.best or self.population
        return ever_farther(self.task.space, centres.points if centres else None, self.rng)

    def record(self, keys: list[int], told: Population) -> dict[int, list[float]]:
        results = dict(zip(keys, told.rows().tolist()))
        self.cache.store(results)
        self.evaluations += len(told)
        if self.task.objectives == 1:
            leader = told if len(told) == 1 else told[told.order()[:1]]
            if self.best is None or costs_of(leader) <= costs_of(self.best):
                self.best = leader
        return results
