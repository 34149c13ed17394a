"""Relay, the default for real spaces: line searches, descents, CMA-ES and evolution in turn."""

from dataclasses import dataclass, replace
from math import inf

import numpy as np

from edalib.population import Array, Population, Rng
from edalib.search.base import Asking, Search, State, through
from edalib.search.defaults.real.evaluator import Evaluator
from edalib.search.defaults.real.explorers import (
    MAX_FULL_COVARIANCE,
    MAX_POPULATION_CELLS,
    central_points,
    start_centrally,
    start_from_best,
    suited,
    without_surrogate,
)
from edalib.search.defaults.real.groups import (
    additive_groups,
    restricted,
    seems_separable,
    with_points,
)
from edalib.search.defaults.real.runs import Run, Turn
from edalib.search.defaults.real.schedule import Accounts, Part
from edalib.search.es.cma import CMA, usual_size
from edalib.search.es.lq_cma import SurrogateCMA
from edalib.search.operators.initialization import size_for
from edalib.search.wrappers.base import TakesNoMigrants
from edalib.search.wrappers.warm_start import start_from
from edalib.spaces import Real
from edalib.support.checks import flag
from edalib.task import Task

TIGHT_BUDGET = 300  # evaluations per variable
LEAST_ALLOWANCE = 0.1  # of a run on a group, as a fraction of the group's budget
MAX_GROUPING = 0.1  # the fraction of the budget that the search for groups may take

# The line searches and the descents are the probes.
PROBES = ("lines", "descent")
MAX_PROBED_BATCH = 10  # points per variable; a probe would leave most of a larger batch unused
MIN_PROBED_BUDGET = 4  # evaluations per variable
BLOCK_MOVES = 5  # of a descent in a small block of variables, about

# The explorer.
POPULATION_FACTOR = 3  # the first population, in multiples of CMA-ES's usual one
GENERATIONS = 100  # a larger population must leave room for so many
MAX_GROWTHS = 9
SURROGATE_EVALUATIONS = 1000  # beyond a tight budget, after which its time is saved


@dataclass(frozen=True, eq=False, kw_only=True)
class Relay(TakesNoMigrants):
    """A schedule of line searches, descents, CMA-ES and differential evolution, within a budget.

    It opens with `lines` if four points show the objective to be additively separable. After that,
    each run goes to the kind of search that is furthest behind its share of the evaluations, and
    the kind that last found a better value has a larger share. A run is cut short once its recent
    progress is too slow to reach the best value so far, except for every third descent. A point
    that gives NaN is tried again.

    A budget of at most 300 evaluations per variable is *tight*. `lines`, `descent` and `groups` are
    left out if the task is noisy, has a budget of under four evaluations per variable, or has a
    `batch` of over ten points per variable. Above 2,000 variables, `lines` and `descent` take
    blocks of them in turn.

    Parameters
    ----------
    explorer
        The global search. If its `population` is None, the first is CMA-ES's usual one on a tight
        budget, otherwise three times that, and at least two batches. Unless the budget is tight, it
        loses any surrogate after 1,000 evaluations. Above 100 variables its covariance is diagonal.
    descent
        The search for smooth objectives, which starts from random points, and also finishes the
        runs of `lines` and `evolution`. None leaves it out.
    lines
        The search for separable objectives. None leaves it out, with the test for separability.
    evolution
        A search that plans by its task's budget, and gets a quarter of the whole for each run. None
        leaves it out.
    groups
        Whether to look for groups of variables whose effects add up, and search each by itself.
    growth
        The factor, from 1 to 10, by which the explorer's population grows at each of its first nine
        restarts, as far as the budget allows.

    Examples
    --------
    >>> from edalib import minimize, search
    >>> relay = Relay(explorer=search.CMA(), descent=search.QuasiNewton())
    >>> minimize(lambda x: x @ x, [(-5, 5)] * 3, relay, target=1e-8, seed=1).success
    True
    """

    explorer: CMA
    descent: Search | None = None
    lines: Search | None = None
    evolution: Search | None = None
    groups: bool = False
    growth: float = 2.0

    def __post_init__(self) -> None:
        flag("groups", self.groups)
        if not 1 <= self.growth <= 10:
            raise ValueError(f"growth must be from 1 to 10, not {self.growth!r}")

    def start(self, task: Task, rng: Rng) -> Asking[State]:
        task.need_one_objective(self)
        space = task.space.expect(Real, self)
        self._explorer_after(0, task, inf)  # a wrong population fails before any evaluation
        best = None
        if task.initial:
            best = yield task.initial.points[:1]
        separable = False
        evaluate = Evaluator(task, rng)
        if self.lines and _suits_probes(task):
            best, separable = yield from through(seems_separable(task, best, rng), evaluate)
            if not task.initial:
                best += yield from evaluate(central_points(task, 1, rng))
                best = best[best.order()[:1]]
        grouped = separable or not (self.groups and _suits_probes(task))
        first_value = best.walled().item() if best else inf
        whole = Part(np.arange(space.n), 1.0, separable)
        accounts = Accounts((whole,), best, first_value, evaluate.count, grouped)
        return (yield from self._next_run(task, accounts, rng))

    def step(self, state: State, rng: Rng) -> Asking[State]:
        run: Run = state.memory
        turn = run.turn
        if not run.has_ended():
            search = turn.search
            if type(search) is SurrogateCMA and not _wants_surrogate(state.task, run):
                search = without_surrogate(search)
                run = run._replace(turn=turn._replace(search=search))
            return run.stepped(state.task, search.step(run.state, rng), rng)
        unfinished = turn.kind in ("lines", "evolution") and run.value < turn.best_before
        return self._next_run(state.task, run.closed(), rng, turn.part if unfinished else None)

    def _next_run(
        self, task: Task, accounts: Accounts, rng: Rng, to_polish: int | None = None
    ) -> Asking[State]:
        """Start the run that is due, or a descent from the best point in the part `to_polish`."""
        n = task.space.n
        budget = accounts.planned(task.budget)
        index = accounts.next_part() if to_polish is None else to_polish
        part = accounts.parts[index]
        own = replace(task, budget=part.share * budget)
        if index:
            own = restricted(own, part.variables)
        # A part may go on beyond its own budget, since others may not use theirs.
        left = budget - accounts.evaluations
        left = min(left, max(own.budget - part.evaluations, part.share * left))

        kinds = self._kinds(own)
        polishing = to_polish is not None and "descent" in kinds
        kind = "descent" if polishing else part.next_kind(kinds, own.budget, left, n)
        if _grouping_is_due(own, accounts, kind):
            assert accounts.best
            evaluate = Evaluator(task, rng)
            asking = additive_groups(task, accounts.best, MAX_GROUPING * budget, rng)
            groups = yield from through(asking, evaluate)
            accounts = accounts.with_groups(groups, evaluate.count)
            return (yield from self._next_run(task, accounts, rng))

        runs = part.tallies[kind].runs
        variables = part.variables if index else None
        allowance = max(left, LEAST_ALLOWANCE * own.budget) if len(accounts.parts) > 1 else inf
        from_best = polishing or not runs
        if kind in PROBES and (blocks := part.blocks(n)) > 1:
            if not accounts.best:
                accounts = accounts._replace(best=(yield central_points(task, 1, rng)))
            variables = part.block(runs, n)
            own = restricted(replace(task, budget=own.budget), variables)
            if kind == "lines":
                allowance = left / (blocks - runs)
            else:  # the fewer variables are left out, the less reason there is to move on
                left_out = 1 - len(variables) / len(part.variables)
                allowance = BLOCK_MOVES * len(variables) / left_out
            from_best = True

        best = _best_in(variables, accounts)
        search, starting = self._started(kind, part, own, left, best, from_best, rng)
        value = accounts.best_value
        persistent = kind == "descent" and part.persists() and not _is_tight(task)
        turn = Turn(
            kind, search, index, variables, allowance, accounts, value, polishing, persistent
        )
        return (yield from Run(turn).stepped(task, starting, rng))

    def _kinds(self, task: Task) -> list[str]:
        """The kinds of search that suit the task."""
        if task.noisy:  # the others would follow lucky values
            return ["explorer"]
        suitable = {
            "lines": _suits_probes(task),
            "descent": _suits_probes(task),
            "explorer": True,
            "evolution": True,
        }
        return [kind for kind, suits in suitable.items() if suits and getattr(self, kind)]

    def _started(
        self,
        kind: str,
        part: Part,
        task: Task,
        left: float,
        best: Population | None,
        from_best: bool,
        rng: Rng,
    ) -> tuple[Search, Asking[State]]:
        """The search of this kind, and its start. A probe may start from the `best` point."""
        runs = part.tallies[kind].runs
        fresh = replace(task, initial=None)
        search = getattr(self, kind)
        if kind == "explorer":
            search = self._explorer_after(runs, task, left)
            return search, search.start(fresh, rng) if runs else start_centrally(search, task, rng)
        if kind == "evolution":
            length = part.evolution_length(task.budget, left)
            return search, search.start(replace(fresh, budget=length), rng)
        if best and from_best:
            return search, start_from(best, search, fresh, rng)
        return search, start_from_best(task.space.sample(task.batch, rng), search, fresh, rng)

    def _explorer_after(self, runs: int, task: Task, left: float) -> CMA:
        """The explorer, with the model and the population that it has after so many runs."""
        n = task.space.n
        population = self.explorer.population
        if population is None:
            factor = 1 if n > MAX_FULL_COVARIANCE or _is_tight(task) else POPULATION_FACTOR
            population = max(factor * usual_size(n), 2 * task.batch)
        first = size_for(task.space, population)
        grown = first * self.growth ** min(runs, MAX_GROWTHS)
        size = max(first, round(min(grown, left / GENERATIONS, MAX_POPULATION_CELLS / n)))
        return suited(self.explorer, n, size)


def _is_tight(task: Task) -> bool:
    """Whether evaluations are so few that saving some is worth much computation."""
    return task.budget <= TIGHT_BUDGET * task.space.n


def _wants_surrogate(task: Task, run: Run) -> bool:
    """Whether the budget is tight, or the explorer has made few evaluations in all."""
    earlier = sum(part.tallies["explorer"].charged for part in run.turn.before.parts)
    return _is_tight(task) or earlier + run.evaluations < SURROGATE_EVALUATIONS


def _suits_probes(task: Task) -> bool:
    """Whether to use line searches and descents, which need exact values and few at a time."""
    n = task.space.n
    affordable = task.budget >= MIN_PROBED_BUDGET * n and task.batch <= MAX_PROBED_BATCH * n
    return affordable and not task.noisy


def _grouping_is_due(task: Task, accounts: Accounts, kind: str) -> bool:
    """Whether to look for groups now: after the opening descents, unless those may be all."""
    n = task.space.n
    if accounts.grouped or not accounts.best or (kind == "descent" and not _is_tight(task)):
        return False
    return 2 < n <= MAX_GROUPING * task.budget / 2 and accounts.parts[0].blocks(n) == 1


def _best_in(variables: Array | None, accounts: Accounts) -> Population | None:
    """The best point so far, in these variables."""
    best = accounts.best
    return with_points(best, best.points[:, variables]) if best and variables is not None else best
