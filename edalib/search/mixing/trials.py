"""Trial solutions of P3: how they are evaluated, cached, batched and accepted."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, islice

import numpy as np

from edalib.population import Array, Points, Population, Rng
from edalib.population.ordering import Cost, costs_of
from edalib.search.base import Asking
from edalib.search.padding import padded
from edalib.search.wrappers.cache import EvaluationCache
from edalib.spaces import Discrete

MUTATION_EXPONENT = 2.5  # of the power law for the number of variables that a mutant changes
EXTRA_CHANGE_PROBABILITY = 0.75  # that it changes one more
RANDOM_SPARES = 9  # random candidates for padding, per point of the batch, if mutants fall short


@dataclass(slots=True)
class Climber:
    """The current solution of a local search, which moves in place, and its cost."""

    x: Array
    cost: Cost


@dataclass(eq=False)
class Trials:
    """Evaluates trial solutions for one step of P3. It changes as it goes, so no state holds it.

    Attributes
    ----------
    space, rng
        The search space, and the run's random generator.
    best
        The best solution so far, or the latest that ties with it.
    batch
        The size to which `evaluate_padded` pads a request.
    per_request
        The number of trials that `attempt` evaluates at a time.
    cache
        The costs of recently evaluated points.
    evaluations
        The number of evaluations since the search started.
    lookahead
        A least number of trials at a time, which saves requests at the cost of a few evaluations.
    """

    space: Discrete
    rng: Rng
    best: Climber
    batch: int
    per_request: int
    cache: EvaluationCache[Cost]
    evaluations: int = 0
    lookahead: int = 1

    def costs(self, rows: Iterable[Array]) -> Asking[list[Cost]]:
        """Each row's cost. Only the rows that are not in the cache are evaluated."""
        keys, costs, misses = self.cache.look_up(rows)
        if misses:
            told = yield np.array(list(misses.values()))
            costs |= self._record(misses, told)
        return [costs[key] for key in keys]

    def attempt(self, climber: Climber, rows: Iterable[Array], ties: bool = True) -> Asking[None]:
        """Move the climber to each row that is better or, with `ties`, no worse.

        Rows are drawn only as they are needed, so a generator can build each on the climber's
        latest position. Of the rows in one request the best is taken. If several were better, the
        next request also tries all of their changes together.
        """
        cache = self.cache
        if cache.capacity:  # rows that are known to be worse must not take places in a request
            rows = (
                row
                for row in rows
                if cache.entries.get(row.tobytes(), climber.cost) <= climber.cost
            )
        rows = iter(rows)
        tried = list(islice(rows, max(self.per_request, self.lookahead)))
        while tried:
            costs = yield from self.costs(tried)
            least = min(costs)
            following = []
            if least < climber.cost or (ties and least == climber.cost):
                better = [row for row, cost in zip(tried, costs) if cost < climber.cost]
                if len(better) > 1:
                    following.append(_all_changes(climber.x, better))
                climber.x = tried[costs.index(least)]
                climber.cost = least
            following += islice(rows, max(self.per_request, self.lookahead) - len(following))
            tried = following

    def evaluate_padded(self, points: Points) -> Asking[Population]:
        """Evaluate the points in a full batch. The spare points can improve on `best` too."""
        request = padded(points, self.batch, lambda _: self._spares(points))
        count = len(points)
        spares = {row.tobytes(): row for row in request[count:].copy()}
        told = yield request
        self._record(spares, told[count:])
        return told[:count]

    def mutants(self, count: int) -> Iterator[Array]:
        """Heavy-tailed mutants of the best solution: most change two variables, and a few many."""
        rng = self.rng
        space = self.space
        sizes = rng.zipf(MUTATION_EXPONENT, count) + (rng.random(count) < EXTRA_CHANGE_PROBABILITY)
        sizes = np.minimum(sizes, space.n)
        variables = rng.integers(space.n, size=sizes.sum())
        cardinalities = space.cardinalities[variables]
        shifts = rng.integers(1, np.maximum(cardinalities, 2))
        changes = zip(variables.tolist(), shifts.tolist(), cardinalities.tolist())
        for size in sizes.tolist():
            row = self.best.x.copy()
            for i, shift, cardinality in islice(changes, size):
                row[i] = (row.item(i) + shift) % cardinality
            yield row

    def _spares(self, points: Points) -> Iterator[Array]:
        """New points with which to pad these: mutants first, then random ones."""
        random_points = self.space.sample(RANDOM_SPARES * self.batch, self.rng)
        return self.cache.unseen(chain(self.mutants(self.batch), random_points), besides=points)

    def _record(self, rows: dict[bytes, Array], told: Population) -> dict[bytes, Cost]:
        """Count and cache these evaluations, and update `best`. Returns their costs by key."""
        costs = dict(zip(rows, costs_of(told)))
        if costs and min(costs.values()) <= self.best.cost:
            key = min(reversed(costs), key=costs.__getitem__)  # the latest of the best
            self.best = Climber(rows[key], costs[key])
        self.evaluations += len(rows)
        self.cache.store(costs)
        return costs


def _all_changes(x: Array, rows: list[Array]) -> Array:
    """`x` with every change that any of the rows makes to it. In a conflict, the later row wins."""
    combined = rows[0]
    for row in rows[1:]:
        combined = np.where(row != x, row, combined)
    return combined
