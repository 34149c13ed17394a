import pickle
from dataclasses import dataclass

import numpy as np
import pytest
from scipy.optimize import LinearConstraint

from edalib import (
    Binary,
    Categorical,
    Integer,
    Mixed,
    Optimizer,
    Permutation,
    Problem,
    Program,
    Real,
    algorithms,
    maximize,
    minimize,
    optimize,
)
from edalib.run import evaluation, ledger, runner
from edalib.search import State

BOX = Real(-5, 5, 3)
UMDA = algorithms.umdac(population=30)


def sphere(x):
    return np.sum((x - 1) ** 2)


class Noisy:
    def __init__(self, function=sphere, deviation=1.0, seed=0):
        self.function, self.deviation = function, deviation
        self.points, self.values = [], []
        self.rng = np.random.default_rng(seed)

    def __call__(self, x):
        self.points.append(x)
        value = np.asarray(self.function(x), float)
        self.values.append(value + self.deviation * self.rng.normal(size=value.shape))
        return self.values[-1]


def test_the_steady_option_beats_the_lucky_ones(rng):
    def option(x):
        return x[0] + [0.1, 1, 3][x[0]] * rng.normal()

    for seed in range(10):
        result = minimize(option, Categorical(3, 1), noisy=True, max_evaluations=1000, seed=seed)
        assert (result.x[0], result.nfev) == (0, 1000)
        assert result.fun == pytest.approx(0, abs=0.06)


def test_the_estimate_is_unbiased_and_its_error_is_right():
    scores = []
    for seed in range(100):
        result = minimize(Noisy(seed=seed), BOX, UMDA, noisy=True, max_evaluations=400, seed=seed)
        scores.append((result.fun - sphere(result.x)) / result.fun_error)
    assert np.mean(scores) == pytest.approx(0, abs=0.33)  # three standard errors
    assert np.std(scores) == pytest.approx(1.05, abs=0.25)  # Student's t with 19 degrees


def test_the_recommendation_beats_the_luckiest_point():
    ours, luckiest = [], []
    for seed in range(10):
        objective = Noisy(seed=seed)
        result = minimize(objective, Real(-5, 5, 6), noisy=True, max_evaluations=3000, seed=seed)
        ours.append(sphere(result.x))
        luckiest.append(sphere(objective.points[np.argmin(objective.values[:2700])]))
    assert np.median(ours) < np.median(luckiest)


@pytest.mark.parametrize(
    ("space", "function"),
    [
        (BOX, sphere),
        (Integer(-9, 9, 3), sphere),
        (Binary(12), sum),
        (Permutation(6), lambda x: x @ np.arange(6)),
        (Program("x", depth=2), lambda x: min(abs(x(2.0) - 7), 99)),
        (Mixed({"a": Real(1e-3, 1, log=True), "b": Integer(0, 9)}), lambda x: x["a"] + x["b"]),
    ],
)
@pytest.mark.parametrize("budget", [1, 2, 7, 30, 300])
def test_every_space_keeps_its_budget_and_estimates_its_own_point(space, function, budget):
    objective = Noisy(function, deviation=0.01)
    result = minimize(objective, space, noisy=True, max_evaluations=budget, seed=0)
    assert result.nfev == len(objective.points) == budget
    assert result.fun == pytest.approx(function(result.x), abs=0.05, nan_ok=True)
    assert np.isnan(result.fun_error) == (budget < 4)
    assert result.history["fun"].iloc[-1] == result.fun


def test_a_target_is_judged_on_the_estimate():
    options = {"noisy": True, "max_evaluations": 5000, "seed": 0}
    beyond = minimize(Noisy(), BOX, target=-0.5, **options)
    assert (beyond.success, beyond.nfev) == (False, 5000)
    within = maximize(Noisy(lambda x: -sphere(x)), BOX, target=-2, **options)
    assert within.success
    assert sphere(within.x) < 2
    assert within.fun >= -2
    assert within.nfev == within.nfev_to_target < 1000


def test_ask_and_tell_with_pickles_gives_the_same_run():
    options = {"noisy": True, "max_evaluations": 900, "seed": 0, "target": 0.5}
    expected = minimize(Noisy(), BOX, UMDA, **options)
    objective, optimizer = Noisy(), Optimizer(BOX, UMDA, **options)
    while not optimizer.done:
        optimizer.tell([objective(x) for x in optimizer.ask()])
        optimizer = pickle.loads(pickle.dumps(optimizer))
    assert (optimizer.result.fun, optimizer.result.nfev) == (expected.fun, expected.nfev)


def test_a_run_that_ends_early_still_gets_its_estimate(monkeypatch):
    objective = Noisy()
    stopped = minimize(objective, BOX, UMDA, noisy=True, callback=lambda r: r.nit == 5, seed=0)
    for module in ledger, evaluation, runner:
        monkeypatch.setattr(module, "monotonic", lambda: len(objective.points))
    timed = minimize(objective, BOX, UMDA, noisy=True, max_seconds=1000, seed=0)
    assert ("callback" in stopped.message, "max_seconds" in timed.message) == (True, True)
    assert timed.nfev <= 1001
    for result in stopped, timed:
        assert result.fun == pytest.approx(sphere(result.x), abs=4 * result.fun_error)


def test_an_interrupted_run_says_that_it_has_no_estimate():
    def failing(x):
        return objective(x) if len(objective.points) < 300 else 1 / 0

    objective = Noisy()
    with pytest.raises(ZeroDivisionError) as caught:
        minimize(failing, BOX, UMDA, noisy=True, seed=0)
    result = caught.value.result
    assert np.isnan(result.fun_error)
    assert result.fun == pytest.approx(sphere(result.x), abs=1)
    assert sphere(result.x) < 1


def test_the_recommendation_is_feasible():
    objective = Noisy()
    outside_a_ball = lambda x: 4 - sphere(x)  # noqa: E731
    options = {"noisy": True, "max_evaluations": 900, "seed": 0}
    assert sphere(minimize(objective, BOX, constraints=outside_a_ball, **options).x) >= 4
    kept = LinearConstraint([1, 0, 0], 2, np.inf, keep_feasible=True)
    minimize(objective := Noisy(), BOX, constraints=kept, **options)
    assert min(x[0] for x in objective.points) >= 2


def test_a_front_is_estimated_afresh():
    def both(x):
        return sphere(x), sphere(x + 2)

    result = minimize(Noisy(both), BOX, objectives=2, noisy=True, max_evaluations=4000, seed=0)
    assert result.fun.shape == result.fun_error.shape == (len(result.x), 2)
    assert len(result.x) > 5
    assert np.mean(result.fun - [*map(both, result.x)]) == pytest.approx(0, abs=0.11)


def test_an_exact_objective_has_no_error():
    assert minimize(sphere, BOX, max_evaluations=9).fun_error is None


def test_a_short_race_counts_what_the_search_has_learned(rng):
    def option(x):
        return [0, 0.5, 1][x[0]] + [0.1, 0.1, 3][x[0]] * rng.normal()

    runs = [
        minimize(option, Integer(0, 2, 1), noisy=True, max_evaluations=200, seed=s)
        for s in range(40)
    ]
    assert np.mean([result.x[0] == 0 for result in runs]) >= 0.85


@dataclass(frozen=True)
class Recommending:
    """Random search that recommends a fixed point."""

    x: float

    def start(self, task, rng):
        told = yield task.space.sample(20, rng)
        return State(task, told, recommended=np.full((1, 3), self.x))

    def step(self, state, rng):
        return self.start(state.task, rng)


@pytest.mark.parametrize(("x", "kept"), [(1.1, True), (4.0, False)])
def test_a_search_s_own_recommendation_stands_unless_it_is_clearly_beaten(x, kept):
    result = minimize(Noisy(), BOX, Recommending(x), noisy=True, max_evaluations=2000, seed=0)
    assert (result.x == x).all() == kept


@pytest.mark.parametrize("sign", [1, -1])
def test_the_optima_of_a_noisy_run_are_not_lucky_values(sign):
    def two_basins(x):
        return min(4 * (x[0] - 2) ** 2, 1 + 4 * (x[0] + 2) ** 2)

    objective = Noisy(lambda x: sign * two_basins(x))
    problem = Problem(objective, Real(-4, 4, 1), maximize=sign < 0)
    result = optimize(problem, "RandomSearch", noisy=True, max_evaluations=3000, seed=0)
    table = result.optima(2, apart=0.25)
    positions = table["x_0"]
    assert (positions.iloc[0], table["fun"].iloc[0]) == (result.x[0], result.fun)
    assert positions.iloc[1] == pytest.approx(-2, abs=0.7)
    assert sign * table["fun"].iloc[1] == pytest.approx(two_basins([positions.iloc[1]]), abs=0.7)
