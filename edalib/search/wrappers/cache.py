"""The cache of evaluated points, and `Exhaustive`, which puts one in front of any search."""

from __future__ import annotations  # or a nested function would evaluate its own at each step

import sys
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import islice
from typing import Generic, TypeVar

import numpy as np

from edalib.population import Array, Points, Population, Rng
from edalib.search.base import Asking, State, through
from edalib.search.padding import padded
from edalib.search.wrappers.base import Wrapper, inner_of
from edalib.spaces import Space
from edalib.task import Task

V = TypeVar("V")

SAMPLE_BLOCK = 100  # random points drawn at a time in the hunt for one that is not cached


@dataclass(slots=True, eq=False)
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

    entries: dict[bytes, V] = field(default_factory=dict)
    capacity: int = sys.maxsize
    key: Callable[[Array], bytes] = np.ndarray.tobytes

    def __len__(self) -> int:
        return len(self.entries)

    def copy(self) -> EvaluationCache[V]:
        """A cache with the same entries, which can change without affecting this one."""
        return EvaluationCache(self.entries.copy(), self.capacity, self.key)

    def look_up(
        self, points: Iterable[Array]
    ) -> tuple[list[bytes], dict[bytes, V], dict[bytes, Array]]:
        """Each point's key, the results that are cached, and the distinct points that are not."""
        keys = []
        hits = {}
        misses = {}
        for point in points:
            key = self.key(point)
            keys.append(key)
            if key in self.entries:
                hits[key] = self.entries[key]
            else:
                misses[key] = point
        return keys, hits, misses

    def store(self, results: dict[bytes, V]) -> None:
        """Add results by key, and drop the oldest entries if the capacity is exceeded."""
        self.entries |= results
        size = len(self.entries)
        if size > self.capacity:
            self.entries = dict(islice(self.entries.items(), size - self.capacity // 2, None))

    def unseen(self, candidates: Iterable[Array], besides: Iterable[Array] = ()) -> Iterator[Array]:
        """The candidates that are neither cached nor among `besides`, lazily and once each."""
        taken = set(map(self.key, besides))
        for point in candidates:
            key = self.key(point)
            if key not in self.entries and key not in taken:
                taken.add(key)
                yield point


@dataclass(frozen=True, eq=False)
class Exhaustive(Wrapper):
    """A search that evaluates no point twice, and stops when it has evaluated the whole space.

    It is for finite spaces that are small enough to cache every value. New random points pad a
    request to the task's `batch`, and are evaluated after a step that asked for nothing new.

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
        cache: EvaluationCache[Array] = EvaluationCache(key=_canonical_bytes)
        if task.initial:
            _store(cache, (yield task.initial.points))
        return (yield from _cached_step(task, self.search.start(task, rng), cache, rng))

    def step(self, state: State, rng: Rng) -> Asking[State]:
        asking = self.search.step(inner_of(state), rng)
        return _cached_step(state.task, asking, state.memory.copy(), rng)


def _cached_step(
    task: Task, asking: Asking[State], cache: EvaluationCache[Array], rng: Rng
) -> Asking[State]:
    """Run one step of the inner search, whose requests are answered from the cache if possible."""
    space = task.space
    size_before = len(cache)

    def evaluate(points: Points) -> Asking[None]:
        batch = int(min(task.batch, space.size - len(cache)))
        request = padded(points, batch, lambda _: cache.unseen(_random_points(space, rng), points))
        if len(request):
            _store(cache, (yield request))

    def answer(points: Points) -> Asking[Population]:
        points = space.repair(points)
        keys, _, misses = cache.look_up(points)
        if misses:
            yield from evaluate(np.array(list(misses.values())))
        return Population.from_rows(points, [cache.entries[key] for key in keys], task.objectives)

    inner = yield from through(asking, answer)
    if len(cache) == size_before:
        yield from evaluate(np.empty((0, space.n), space.dtype))
    stopped = "every point has been evaluated" if len(cache) >= space.size else inner.stopped
    return State(task, inner.population, inner.model, cache, stopped, inner)


def _random_points(space: Space, rng: Rng) -> Iterator[Array]:
    while True:
        yield from space.sample(SAMPLE_BLOCK, rng)


def _store(cache: EvaluationCache[Array], told: Population) -> None:
    cache.store(dict(zip(map(cache.key, told.points), told.rows())))


def _canonical_bytes(point: Array) -> bytes:
    return (point + 0.0).tobytes()  # the same for any type of integer, and for 0.0 and -0.0
