import numpy as np
import pytest
from scipy import optimize, stats
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import ConstantKernel, Matern

from edalib import (
    Binary,
    Categorical,
    Choice,
    Integer,
    Mixed,
    Optimizer,
    Permutation,
    Real,
    Subset,
    algorithms,
    minimize,
    testing,
)
from edalib.models.mixed import warped_process
from edalib.models.mixed.warped_process import WarpedProcess
from edalib.search import BayesianOpening

SPACE = Mixed({"x": Real(-5, 5, 2), "k": Integer(0, 30), "c": Categorical("abcd")})


def bowl(p):
    return ((p["x"] - [3, -4]) ** 2).sum() + (p["k"] - 22) ** 2 / 10 + 2 * (p["c"] != "c")


@pytest.fixture
def process(rng):
    points = rng.random((25, 3))
    values = np.exp(np.sin(5 * points[:, 0]) + points[:, 1])
    return WarpedProcess.prior(np.zeros(3, bool)).fit(points, values)


def test_the_predictions_and_the_improvement_are_the_textbook_ones(process, rng):
    relevances, noise, _ = warped_process._parameters(process.deviations)
    kernel = ConstantKernel(1) + Matern(relevances**-0.5, nu=2.5)
    oracle = GaussianProcessRegressor(kernel, alpha=noise + 1e-8, optimizer=None)
    points = rng.random((30, 3))
    mean, deviation = oracle.fit(process.points, process.targets).predict(points, return_std=True)
    deviation *= np.sqrt(process.variance)
    np.testing.assert_allclose(process.predict(points), [mean, deviation], atol=1e-6)
    z = (process.targets.min() - mean) / deviation
    expected = deviation * (stats.norm.pdf(z) + z * stats.norm.cdf(z))
    np.testing.assert_allclose(np.exp(process.log_improvement(points)), expected, 1e-4, 1e-100)
    assert process.relevance.argmin() == 2


def test_the_gradient_of_the_misfit(process, rng):
    data = process._squares(process.points, process.points), np.exp(process.targets)
    at = rng.normal(size=5)
    slopes = optimize.approx_fprime(at, lambda own: warped_process._misfit(own, *data)[0], 1e-6)
    np.testing.assert_allclose(warped_process._misfit(at, *data)[1], slopes, atol=1e-3)


def test_a_small_budget_goes_much_further_than_with_the_kernel_density():
    ours, plain = (
        np.median([minimize(bowl, SPACE, name, max_evaluations=40, seed=s).fun for s in range(3)])
        for name in (None, "MixedEDA")
    )
    assert ours < plain / 5


def test_it_reaches_a_corner_and_avoids_failures():
    def slope(x):
        return x.sum() if x[0] < 0.7 else np.nan

    assert minimize(slope, Real(0, 1, 3), max_evaluations=25, seed=0).fun == 0


def test_a_batch_is_of_new_points_in_a_space_of_every_kind():
    branches = Choice({"a": {"u": Real(1e-3, 1, log=True)}, "b": {}})
    space = {"m": branches, "n": Integer(1, 999, log=True), "o": Permutation(3), "s": Subset(5, 2)}
    optimizer = Optimizer(space | {"b": Binary(2)}, max_evaluations=24, batch=6, seed=0)
    assert isinstance(optimizer.search, BayesianOpening)
    seen = set()
    while not optimizer.done:
        points = optimizer.ask()
        assert len(points) == 6
        seen |= set(map(str, points))
        optimizer.tell([p["n"] + p.get("u", 1) + p["o"][0] + sum(p["s"]) for p in points])
    assert len(seen) == 24


@pytest.mark.parametrize("space", [Real(-5, 5, 2), Integer(-500, 500, 2)])
def test_a_run_with_a_larger_budget_goes_on_with_the_usual_default(space, tmp_path):
    options = {"journal": tmp_path / "run.db", "seed": 0}
    first = minimize(lambda x: (x - 1) @ (x - 1), space, max_evaluations=12, **options)
    longer = minimize(lambda x: (x - 1) @ (x - 1), space, max_evaluations=400, **options)
    assert (longer.replayed, longer.nfev) == (12, 400)
    assert longer.fun < min(1e-9, first.fun + 1e-20)
    assert not isinstance(longer.model, WarpedProcess)


@pytest.mark.parametrize(
    "check", [own for own in testing.CHECKS if own is not testing.workers_change_nothing]
)
def test_the_guarantees(check):
    search = BayesianOpening(algorithms.random_search(), evaluations=9)
    check(testing.Subject(search, testing.Problem(len, SPACE), 60))
