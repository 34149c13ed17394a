import moocore
import numpy as np
import pytest
from scipy.interpolate import RBFInterpolator

from edalib import Categorical, Integer, Optimizer, Real, minimize, optimize, problems
from edalib.search import ScreenedFront
from edalib.search.defaults.front_surrogate import interpolated, margins


def test_the_surrogate_is_scipys_cubic_interpolant(rng):
    known = rng.random((40, 3))
    wanted = rng.random((10, 3))
    targets = np.column_stack([np.sin(3 * known).sum(axis=1), known @ [1, 2, 3]])
    expected = RBFInterpolator(known, targets, kernel="cubic")(wanted)
    np.testing.assert_allclose(interpolated(known, targets, wanted), expected, atol=1e-3)


def test_a_margin_is_the_additive_epsilon_indicator(rng):
    front = rng.random((50, 4))
    values = rng.random((20, 4))
    expected = [moocore.epsilon_additive(front, ref=row[None]) for row in values]
    np.testing.assert_allclose(margins(values, front), expected, atol=1e-6)


def test_points_lie_on_the_bounds_where_the_front_does():
    result = optimize(problems.zdt(1, 10), max_evaluations=1500, seed=0)
    assert (result.x[:, 1:] == 0).mean() > 0.5
    assert result.evaluations.drop(columns="nfev").duplicated().mean() < 0.01


def shortfall(search, seed):
    front = optimize(problems.zzj(1, 10), search, max_evaluations=1500, seed=seed).fun
    return 0.876667 - moocore.hypervolume(front, [1.1, 1.1])


def test_screening_pays():
    screened = np.median([shortfall(ScreenedFront(), seed) for seed in range(3)])
    assert screened < np.median([shortfall(ScreenedFront(pool=1), seed) for seed in range(3)]) / 1.5


def test_screening_learns_a_constraint_and_takes_labels():
    space = {"x": Real(0, 1, 3), "k": Integer(0, 20), "c": Categorical("abc")}

    def costs(p):
        rest = abs(p["k"] - 7) / 10 + (p["c"] != "b") + p["x"][2]
        return p["x"][0] + rest, p["x"][1] + rest

    def limit(p):
        return 1 - p["x"][0] - p["x"][1]

    result = minimize(costs, space, objectives=2, constraints=limit, max_evaluations=1500, seed=0)
    assert np.median(result.fun.sum(axis=1)) < 1.005
    assert (result.evaluations["violation"][500:] > 0).mean() < 0.3


@pytest.mark.parametrize(("scouting", "escapes"), [(1, True), (0, False)])
def test_scouts_leave_a_local_front(scouting, escapes):
    def two_basins(points):
        rest = points[:, 1:]
        g = np.minimum(0.2 + ((rest - 0.1) ** 2).mean(axis=1), ((rest - 0.7) ** 2).mean(axis=1))
        return np.column_stack([points[:, 0] + g, 1 - points[:, 0] + g])

    trapped = np.column_stack([np.linspace(0, 1, 60), np.full((60, 19), 0.1)])
    options = {"objectives": 2, "vectorized": True, "initial": trapped, "seed": 0}
    search = ScreenedFront(scouting=scouting)
    result = minimize(two_basins, Real(0, 1, 20), search, max_evaluations=4000, **options)
    assert (np.median(result.fun.sum(axis=1)) < 1.2) == escapes


def test_an_asynchronous_run_is_screened_too():
    problem = problems.zdt(1, 5)
    optimizer = Optimizer(problem, asynchronous=True, max_evaluations=900, seed=0)
    while not optimizer.done:
        points = optimizer.ask(7)
        optimizer.report(points, problem.function(points))
    assert moocore.hypervolume(optimizer.result.fun, [1.1, 1.1]) > 0.86
