from dataclasses import dataclass
from math import inf

import numpy as np
import pytest

from edalib import Optimizer, Real, minimize, read_journal
from edalib.search import State

SPACE = Real(0, 1, 2)


@dataclass(frozen=True)
class Planner:
    """Its points depend on the budget."""

    def start(self, task, rng):
        return State(task, (yield rng.random((5, 2)) * (0.5 + 1 / task.budget)))

    def step(self, state, rng):
        return self.start(state.task, rng)


@pytest.mark.parametrize("asynchronous", [False, True])
def test_a_larger_budget_goes_on_with_the_first_plan(tmp_path, caplog, asynchronous):
    options = {"journal": tmp_path / "run.db", "seed": 0, "asynchronous": asynchronous}
    for budget in 10, 20, 40:
        result = minimize(sum, SPACE, Planner(), max_evaluations=budget, **options)
    assert result.nfev == len(read_journal(options["journal"])) == 40
    assert "other points" not in caplog.text
    if not asynchronous:
        unbroken = Optimizer(SPACE, Planner(), max_evaluations=40, planned=10, seed=0)
        while not unbroken.done:
            unbroken.tell(unbroken.ask().sum(1))
        assert unbroken.result.evaluations.equals(result.evaluations)


def test_a_plan_without_a_budget_is_remembered(tmp_path):
    first = Optimizer(SPACE, Planner(), max_seconds=1000, journal=tmp_path / "run.db")
    first.tell(np.sum(first.ask(), 1))
    second = Optimizer(SPACE, Planner(), max_evaluations=50, journal=tmp_path / "run.db")
    assert second.task.budget == inf


def test_a_noisy_search_plans_without_the_reserve():
    assert Optimizer(SPACE, max_evaluations=1000, noisy=True).task.budget == 900
    with pytest.raises(ValueError, match="planned"):
        Optimizer(SPACE, planned=0)
