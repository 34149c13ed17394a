"""ProbingP3, the default for discrete spaces: P3 with learned mutation and an additive surrogate.

Probing is linkage learning by perturbation. It finds a point that the surrogate mispredicts, finds
by bisection which variables interact there, and measures a table for them.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from math import inf, isclose, prod
from typing import NamedTuple

import numpy as np

from edalib.population import Array
from edalib.population.ordering import Cost
from edalib.search.base import Asking, State
from edalib.search.defaults.additive_surrogate import MAX_SCOPE, Tables
from edalib.search.defaults.learned_mutation import mutate_best
from edalib.search.mixing.p3 import Level, Pyramid
from edalib.search.mixing.trials import Climber, Trials
from edalib.search.tolerances import rounding
from edalib.search.wrappers.cache import EvaluationCache
from edalib.task import Task

FIRST_PROBE = 200  # evaluations before probing begins
TEST_POINTS = 8  # random points on which the surrogate is tested at a time
PREDICTIONS_PER_PROBE = 100  # trials that it may answer for each evaluation that it has cost
MAX_TABLES_PER_VARIABLE = 16
MAX_DENSITY = 0.35  # the fraction of pairs that may interact, unless the variables are few
DENSITY_PAIRS = 10  # that are tested at a time, each at a random point of its own
DENSITY_ROUNDS = 4
MAX_TABLE_CELLS = 2**MAX_SCOPE
POSTPONEMENT = 4  # after a table is put off, probing waits until the run is this many times as long
WHILE_PROBING = 0.06  # the part of its fraction that mutation keeps while the tables look promising
PAUSE = 1.5  # after mixing has improved on the best, mutation waits until the run is so much longer
MAX_MUTANTS = 1000  # in a step, unless there are more variables
LOOKAHEAD_GROWTH = 8  # evaluations per variable, after which a request has one more trial
MAX_LOOKAHEAD = 10
NEIGHBOURS_PER_REQUEST = 1000  # roughly, while the first tables are measured


class Schedule(NamedTuple):
    """The counters that decide whether the next step mutates, probes or is a step of P3."""

    probes: int = 0  # evaluations spent on the surrogate
    predictions_left: int = 0  # trials that the surrogate may still answer
    trusted: bool = False  # whether it passed its last test
    next_probe: float = FIRST_PROBE  # there is no probing before this many evaluations
    failed_mutants: float = 0  # since the last that improved on the best solution
    harms: Array | None = None  # what mutation has learned of each variable


@dataclass(frozen=True, kw_only=True)
class ProbingPyramid(Pyramid):
    """P3 that also mutates its best solution, and learns the objective as a sum of small tables.

    While the tables predict the objective exactly, they answer P3's trials in its place. The
    state's model is the `Tables` learned so far, or None.

    Parameters
    ----------
    cache, sideways, singles, growth
        As for `Pyramid`. Probing needs a cache, and a task without noise or constraints.
    probing
        The largest fraction of the evaluations that goes to learning the tables.
    mutation
        The largest fraction that goes to mutants, while none improves on the best solution. It
        is far less for as long as the objective appears to be a sum of tables.
    """

    probing: float = 0.5
    mutation: float = 0.4

    def __post_init__(self) -> None:
        super().__post_init__()
        if not (0 <= self.probing < 1 and 0 <= self.mutation < 1):
            raise ValueError(
                "probing and mutation must be at least 0 and below 1, "
                f"not {self.probing!r} and {self.mutation!r}"
            )

    def advance(self, state: State, trials: Trials) -> Asking[State]:
        """Finish any hill climb. Else mutate or probe if that is due, and else ascend."""
        task = state.task
        schedule = state.memory.extra or Schedule()
        if not state.memory.climbing:
            if self._mutation_is_due(task, schedule, trials):
                return (yield from self._mutate(state, schedule, trials))
            if self._probe_is_due(task, schedule, trials):
                return (yield from self._probe(state, schedule, trials))
        growth = trials.evaluations // (LOOKAHEAD_GROWTH * task.space.n)
        trials.lookahead = min(1 + growth, MAX_LOOKAHEAD)
        before = trials.best.cost
        ascended = yield from super().advance(state, trials)
        if trials.best.cost < before and len(ascended.memory.levels) > 1:
            pause = self.mutation * PAUSE * trials.evaluations
            schedule = schedule._replace(failed_mutants=max(schedule.failed_mutants, pause))
        return replace(ascended, model=state.model, memory=ascended.memory._replace(extra=schedule))

    def _can_probe(self, task: Task, trials: Trials) -> bool:
        return bool(self.probing and trials.cache.capacity and not task.constrained)

    def _probe_is_due(self, task: Task, schedule: Schedule, trials: Trials) -> bool:
        if not self._can_probe(task, trials) or trials.evaluations < schedule.next_probe:
            return False
        if schedule.trusted:
            return schedule.predictions_left > 0
        return schedule.probes < self.probing * trials.evaluations

    def _mutation_is_due(self, task: Task, schedule: Schedule, trials: Trials) -> bool:
        fraction = self.mutation
        if self._can_probe(task, trials) and schedule.next_probe <= max(
            trials.evaluations, FIRST_PROBE
        ):
            fraction *= WHILE_PROBING
        return not task.noisy and schedule.failed_mutants < fraction * trials.evaluations

    def _mutate(self, state: State, schedule: Schedule, trials: Trials) -> Asking[State]:
        """Try mutants of the best solution. An improvement joins the top level."""
        levels = list(state.memory.levels)
        before = trials.best.cost
        spent = trials.evaluations
        harms = np.zeros(trials.space.n) if schedule.harms is None else schedule.harms
        count = max(trials.space.n, min(spent // 16, MAX_MUTANTS))
        harms = yield from mutate_best(harms, count, trials)
        # Cached mutants cost time, if no evaluations, so a step counts for at least a part of them.
        failed = schedule.failed_mutants + max(trials.evaluations - spent, count // 4, 1)
        if trials.best.cost < before:
            failed = 0
            self.join(levels, len(levels) - 1, trials.best.x, trials)
        schedule = schedule._replace(failed_mutants=failed, harms=harms)
        return replace(state, memory=state.memory._replace(levels=tuple(levels), extra=schedule))

    def climb(self, climber: Climber, trials: Trials) -> Asking[bool]:
        if not isinstance(trials, SurrogateTrials):
            return (yield from super().climb(climber, trials))
        improved = True
        while improved:
            variables = trials.rng.permutation(trials.space.n)
            x, improved = trials.tables.swept(climber.x, variables, self.sideways)
            trials.move(climber, x, int(trials.space.cardinalities.sum()) - len(x))
        return True

    def mix(self, level: Level, climber: Climber, trials: Trials) -> Asking[None]:
        if not isinstance(trials, SurrogateTrials):
            return (yield from super().mix(level, climber, trials))
        spans = self.in_order(level.tree.spans, trials.rng)
        firsts = trials.rng.integers(len(level.points), size=len(spans))
        x = trials.tables.mixed(climber.x, level.points, firsts, level.tree.order, spans)
        trials.move(climber, x, len(spans))

    def _probe(self, state: State, schedule: Schedule, trials: Trials) -> Asking[State]:
        """Test the surrogate, and add tables where it is wrong.

        It is tested on random points and, if it is trusted, on the result of an ascent on it.
        """
        levels = list(state.memory.levels)
        evaluations_before = trials.evaluations
        other_evaluations = evaluations_before - schedule.probes
        predictions_left = schedule.predictions_left

        if state.model is None and (yield from _interacts_densely(trials)):
            probes = trials.evaluations - other_evaluations
            schedule = schedule._replace(probes=probes, next_probe=inf)
            return replace(state, memory=state.memory._replace(extra=schedule))
        tables = state.model or (yield from _separable_tables(trials))
        points = list(trials.space.sample(max(TEST_POINTS, trials.batch), trials.rng))
        if schedule.trusted:
            predicted = yield from self._ascend_on_surrogate(levels, points[0], tables, trials)
            points[0] = predicted.best.x
            predictions_left -= predicted.evaluations
        wrong = yield from _mispredicted(tables, points, trials)

        # Tests of a trusted surrogate earn no predictions, or it would keep the turn for ever.
        earning_since = trials.evaluations if schedule.trusted else evaluations_before
        first_wrong = points[np.argmax(wrong)]
        tables, next_probe = yield from self._refine(tables, first_wrong, other_evaluations, trials)
        predictions_left += PREDICTIONS_PER_PROBE * (trials.evaluations - earning_since)

        schedule = schedule._replace(
            probes=trials.evaluations - other_evaluations,
            predictions_left=predictions_left,
            trusted=not any(wrong),
            next_probe=max(schedule.next_probe, next_probe),
        )
        memory = state.memory._replace(levels=tuple(levels), extra=schedule)
        return replace(state, model=tables, memory=memory)

    def _ascend_on_surrogate(
        self, levels: list[Level], x: Array, tables: Tables, trials: Trials
    ) -> Asking[Trials]:
        """Take `x` up the pyramid by predictions. Returns the trials, with their best and count."""
        predicted = SurrogateTrials(
            space=trials.space,
            rng=trials.rng,
            best=Climber(x, (0, inf)),
            batch=1,
            per_request=1,
            cache=EvaluationCache(capacity=0),
            tables=tables,
        )
        yield from self.ascend(levels, x, predicted)
        return predicted

    def _refine(
        self, tables: Tables, x: Array, other_evaluations: int, trials: Trials
    ) -> Asking[tuple[Tables, float]]:
        """Add tables until `x` is predicted correctly, or probing has had its fraction of the run.

        Returns the tables, and the number of evaluations before which probing should not go on.
        """
        # One point and one order serve for many tables, since their first bisections are cached.
        changed = trials.rng.permutation((x != tables.origin).nonzero()[0])
        while (yield from _mispredicted(tables, [x], trials))[0]:
            interacting = yield from _interacting_variables(tables, x, changed, trials)
            scope = tables.clique(interacting)
            due = _evaluations_to_afford(tables, scope)
            if trials.evaluations < due:
                return tables, max(due, POSTPONEMENT * trials.evaluations)
            values = yield from _values(tables.grid(scope), trials)
            tables = tables.including(scope, values)
            if other_evaluations < (1 - self.probing) * trials.evaluations:
                break
        return tables, 0


@dataclass(eq=False)
class SurrogateTrials(Trials):
    """Trials that the surrogate answers. `evaluations` counts its predictions."""

    tables: Tables = field(kw_only=True)

    def costs(self, rows: Iterable[Array]) -> Asking[list[Cost]]:
        """The predicted cost of the one row."""
        yield from ()  # a generator that asks for nothing
        (row,) = rows
        return [(0.0, self.tables(row))]

    def move(self, climber: Climber, x: Array, predictions: int) -> None:
        """Move the climber to `x`, to which a search of the tables has led in so many trials."""
        climber.x = x
        climber.cost = (0.0, self.tables(x))
        self.best = climber
        self.evaluations += predictions


def _evaluations_to_afford(tables: Tables, scope: list[int]) -> float:
    """How long the run must be before a table for this scope is measured; infinite for never.

    A large table waits until the run could pay for 0.3 n of its size.
    """
    n = len(tables.origin)
    cells = prod(tables.cardinalities[scope].tolist())
    too_large = cells > MAX_TABLE_CELLS or len(tables.scopes) > MAX_TABLES_PER_VARIABLE * n
    # A second table for the same variables would change nothing, and none can mend an infinity.
    useless = tables.covers(scope) or not np.isfinite(tables.cells).all()
    return inf if too_large or useless else 0.3 * n * cells


def _values(rows: Iterable[Array], trials: Trials) -> Asking[Array]:
    costs = yield from trials.costs(rows)
    return np.array([value for _, value in costs])


def _mispredicted(tables: Tables, rows: list[Array], trials: Trials) -> Asking[list[bool]]:
    """Whether each row's value differs from the surrogate's by more than rounding."""
    costs = yield from trials.costs(rows)
    return [
        not isclose(tables(row), value, rel_tol=0, abs_tol=tables.tolerance)
        for row, (_, value) in zip(rows, costs)
    ]


def _interacts_densely(trials: Trials) -> Asking[bool]:
    """Whether so many pairs of variables interact that the objective is no sum of a few tables.

    Two changes interact at a point if their joint effect is not the sum of their effects alone.
    """
    space = trials.space
    limit = max(MAX_DENSITY, MAX_TABLES_PER_VARIABLE / space.n)
    if limit >= 1:
        return False
    changes = np.array([[0, 0], [1, 0], [0, 1], [1, 1]])
    interacting: list[bool] = []
    for _ in range(DENSITY_ROUNDS):
        rows = space.sample(DENSITY_PAIRS, trials.rng).repeat(len(changes), 0)
        for square in np.split(rows, DENSITY_PAIRS):
            pair = trials.rng.choice(space.n, 2, replace=False)
            square[:, pair] = (square[:, pair] + changes) % space.cardinalities[pair]
        values = (yield from _values(rows, trials)).reshape(-1, len(changes))
        tolerance = rounding(abs(values).max(), space.n)
        interacting += (abs(values @ [1, -1, -1, 1]) > tolerance).tolist()
        if np.mean(interacting) < limit / 2:
            break
    return bool(np.mean(interacting) > limit)


def _separable_tables(trials: Trials) -> Asking[Tables]:
    """One table per variable, measured by single changes to the best solution."""
    origin = trials.best.x
    cardinalities = trials.space.cardinalities
    changes = np.argwhere(np.arange(cardinalities.max()) < cardinalities[:, None])
    values = []
    for part in np.array_split(changes, 1 + len(changes) // NEIGHBOURS_PER_REQUEST):
        variables, codes = part.T
        rows = np.tile(origin, (len(part), 1))
        rows[np.arange(len(part)), variables] = codes
        values.append((yield from _values(rows, trials)))
    return Tables.separable(origin, cardinalities, np.concatenate(values))


def _interacting_variables(
    tables: Tables, x: Array, changed: Array, trials: Trials
) -> Asking[list[int]]:
    """A few of the changes from the origin to `x` that together make the surrogate wrong.

    `changed` lists all the variables in which the two differ. Bisection finds its shortest prefix
    at which the surrogate is wrong. The last variable of that prefix is needed, and the others are
    found in the same way among those before it.
    """

    def wrong_at(*subsets: list[int]) -> Asking[list[bool]]:
        rows = [tables.origin.copy() for _ in subsets]
        for row, subset in zip(rows, subsets):
            row[subset] = x[subset]
        return _mispredicted(tables, rows, trials)

    def shortest_wrong_prefix(found: list[int], high: int) -> Asking[int]:
        low = 0
        parts = trials.batch + 1  # a batch cuts the interval into more parts than two
        while high - low > 1:
            cuts = sorted({low + (high - low) * k // parts for k in range(1, parts)} - {low})
            wrong = yield from wrong_at(*(found + changed[:cut].tolist() for cut in cuts))
            first_wrong = [*wrong, True].index(True)
            low, high = [low, *cuts, high][first_wrong : first_wrong + 2]
        return high

    found: list[int] = []
    remaining = len(changed)
    while remaining and len(found) <= MAX_SCOPE:
        if found and (yield from wrong_at(found))[0]:
            break
        length = yield from shortest_wrong_prefix(found, remaining)
        remaining = length - 1
        found.append(int(changed[remaining]))

    if 2 < len(found) <= MAX_SCOPE:  # effects that cancel can let in a variable that is not needed
        for i in found.copy():
            without_i = [j for j in found if j != i]
            if (yield from wrong_at(without_i))[0]:
                found = without_i
    return found
