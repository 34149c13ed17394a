"""One of Relay's runs: taking its steps, ending it, and entering it in the accounts."""

from functools import partial
from math import inf
from typing import Any, NamedTuple

import numpy as np

from edalib.population import Array, Population, Rng
from edalib.search.base import Asking, Search, State, through
from edalib.search.defaults.real.evaluator import MAX_CREDIT, Evaluator
from edalib.search.defaults.real.groups import embedded, with_points
from edalib.search.defaults.real.schedule import Accounts
from edalib.search.local.bfgs import RUGGED
from edalib.task import Task

PACE_STEPS = {"descent": 4, "explorer": 15}  # over which progress is measured
MAX_GAP = 5  # to the best value, in multiples of that progress


class Turn(NamedTuple):
    """What stays the same during one run."""

    kind: str  # "lines", "descent", "explorer" or "evolution"
    search: Search
    part: int
    variables: Array | None  # None is all. The others stay as in the best point before the run.
    allowance: float  # of evaluations
    before: Accounts
    best_before: float
    polishing: bool  # whether it only finishes the work of the last run
    persistent: bool  # whether it goes on where a descent would give up or be cut short


class Run(NamedTuple):
    """Relay's memory: the current run as far as it has got."""

    turn: Turn
    evaluations: int = 0
    best: Population | None = None
    value: float = inf  # of `best`
    recent: tuple[float, ...] = ()  # the best value of each of the last steps
    credit: int = MAX_CREDIT  # for trying failed points again
    state: Any = None

    def stepped(self, task: Task, asking: Asking[State], rng: Rng) -> Asking[State]:
        """Relay's state after this step of the run's search."""
        turn, evaluations, best, best_value, recent, credit, _ = self
        evaluate = Evaluator(task, rng, credit)
        if turn.variables is None:
            inner = yield from through(asking, evaluate, draws=True)
            population = inner.population
            model = inner.model
        else:
            assert turn.before.best
            context = turn.before.best.points[0]
            within = partial(evaluate.within, turn.variables, context)
            inner = yield from through(asking, within, draws=True)
            points = embedded(inner.population.points, turn.variables, context)
            population = with_points(inner.population, points)
            model = None  # it is not one of the task's space
        values = population.walled()
        row = values.argmin()
        value = values.item(row)
        if best is None or value < best_value:
            best = population if len(values) == 1 else population[np.array([row])]
            best_value = value
        recent = (*recent, value)[-PACE_STEPS.get(turn.kind, 1) :]
        evaluations += evaluate.count
        run = Run(turn, evaluations, best, best_value, recent, evaluate.credit, inner)
        return State(task, population, model, run)

    def has_ended(self) -> bool:
        """Whether it has stopped, spent its allowance, or is too slow to catch up with the best."""
        turn = self.turn
        stopped = self.state.stopped
        judged = len(self.recent) == PACE_STEPS.get(turn.kind)
        if turn.persistent and stopped == RUGGED and not judged:
            stopped = ""
        if stopped or self.evaluations >= turn.allowance:
            return True
        if turn.persistent or not judged:
            return False
        best = min(self.recent)
        return best - turn.best_before > MAX_GAP * (max(self.recent) - best)

    def closed(self) -> Accounts:
        """The accounts with this run entered."""
        turn = self.turn
        accounts = turn.before
        if accounts.first_value == inf:
            accounts = accounts._replace(first_value=self.value)
        rugged = self.state.stopped == RUGGED
        parts = list(accounts.parts)
        parts[turn.part] = parts[turn.part].charged(turn.kind, self.evaluations, rugged)
        if not (rugged or turn.polishing):
            parts[turn.part] = accounts.judged(parts[turn.part], turn.kind, self.value)
        return accounts._replace(
            parts=tuple(parts),
            best=accounts.best if accounts.best and turn.best_before <= self.value else self.best,
            evaluations=accounts.evaluations + self.evaluations,
        )
