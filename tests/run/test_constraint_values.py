"""Each constraint's own value reaches the search, however the points are evaluated."""

import sqlite3
from contextlib import closing
from dataclasses import dataclass, field

import numpy as np
import pytest
from scipy.optimize import LinearConstraint

from edalib import Integer, Optimizer, Real, minimize
from edalib.population import Population
from edalib.search import Exhaustive, State

SPACE = Real(-1, 1, 2)
OPTIONS = {
    "objectives": "cost",
    "constraints": [lambda x: [x[0], -x[1]], LinearConstraint([1, 1], 0.5, 0.5)],
    "limits": {"gap": (-0.25, None)},
    "equality_tolerance": 0.125,
    "max_evaluations": 12,
    "seed": 0,
}


def simulate(x):
    return {"cost": x @ x, "gap": x[0] - x[1]}


def expected(points):
    a, b = points.T.astype(float)
    return np.column_stack([a, -b, 0.375 - (a + b), a + b - 0.625, -0.25 - (a - b)])


@dataclass(frozen=True)
class Listener:
    """Random search, which keeps what it is told."""

    heard: list = field(default_factory=list)

    def start(self, task, rng):
        told = yield task.space.sample(4, rng)
        self.heard.append(told)
        return State(task, told)

    def step(self, state, rng):
        return self.start(state.task, rng)

    def told(self):
        return self.heard[0].joined(self.heard[1:])

    def check(self):
        told = self.told()
        assert len(told) >= 8
        np.testing.assert_allclose(told.constraints, expected(told.points), atol=1e-15)
        np.testing.assert_allclose(told.constraints.clip(0).sum(1), told.violations)


@pytest.mark.parametrize("options", [{}, {"workers": 2}, {"asynchronous": True}], ids=str)
def test_a_run_tells_the_distance_from_each_limit(options):
    minimize(simulate, SPACE, listener := Listener(), **OPTIONS, **options)
    listener.check()


@pytest.mark.parametrize("asynchronous", [False, True])
def test_ask_and_tell_does_too_in_any_order(asynchronous):
    optimizer = Optimizer(SPACE, listener := Listener(), asynchronous=asynchronous, **OPTIONS)
    while not optimizer.done:
        for index, x in reversed(list(enumerate(optimizer.ask()))):
            optimizer.tell(simulate(x), index)
    listener.check()


def test_a_cache_keeps_them():
    minimize(simulate, Integer(0, 3, n=2), Exhaustive(listener := Listener()), **OPTIONS)
    listener.check()


@pytest.mark.parametrize("older", [False, True])
def test_a_journal_replays_them_and_one_without_them_still_resumes(tmp_path, older):
    path = tmp_path / "run.db"
    minimize(simulate, SPACE, Listener(), journal=path, **OPTIONS)
    if older:
        with closing(sqlite3.connect(path)) as db:
            db.execute("ALTER TABLE evaluations DROP COLUMN constraints")
    options = OPTIONS | {"max_evaluations": 20}
    listener = Listener()
    assert minimize(simulate, SPACE, listener, journal=path, **options).replayed == 12
    told = listener.told()
    wanted = expected(told.points)
    wanted[: 12 * older] = np.nan
    np.testing.assert_allclose(told.constraints, wanted, atol=1e-15)


def test_a_constraint_that_raises_leaves_a_row_of_nan():
    def fragile(x):
        return [x[0], 1 / int(x[1] > 0), x[1]]

    options = {"constraints": fragile, "on_error": "worst", "max_evaluations": 40, "seed": 0}
    minimize(sum, SPACE, listener := Listener(), **options)
    told = listener.told()
    failed = told.points[:, 1] <= 0
    assert np.isnan(told.constraints[failed]).all()
    assert np.array_equal(told.constraints[~failed][:, [0, 2]], told.points[~failed])


def test_populations_with_and_without_them_mix():
    plain = Population.of(np.zeros((2, 1)), np.zeros(2))
    known = Population(np.ones((1, 1)), np.ones((1, 1)), np.ones(1), {}, np.array([[1.0, -2.0]]))
    np.testing.assert_array_equal((plain + known)[1:].constraints, [[np.nan] * 2, [1, -2]])
    replaced = plain.replacing(np.array([0]), known)
    np.testing.assert_array_equal(replaced.constraints, [[1, -2], [np.nan] * 2])
    assert (plain + plain).constraints is None
