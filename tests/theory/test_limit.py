from itertools import product

import numpy as np
import pytest

from edalib import Binary, Problem
from edalib.theory import LimitModel, proportional, tournament, truncation

CHAIN = [(0, 1, 2), (2, 3), (3, 4)]
SCHEMES = [proportional(), truncation(0.3), tournament(2), tournament(3)]


def additive(rng):
    return 1 + sum(rng.random([2 if i in own else 1 for i in range(5)]) for own in CHAIN)


@pytest.mark.parametrize("size", [1, 2, 3])
def test_a_tournament_is_the_sum_over_all_contests(size, rng):
    fitness, p = np.array([1, 3, 3, 2, 1]), rng.dirichlet(np.ones(5))
    expected = np.zeros(5)
    for entrants in map(np.array, product(range(5), repeat=size)):
        winners = entrants[fitness[entrants] == fitness[entrants].max()]
        np.add.at(expected, winners, p[entrants].prod() / len(winners))
    np.testing.assert_allclose(LimitModel(fitness, tournament(size)).select(p), expected)


def test_truncation_cuts_the_threshold_level_in_proportion():
    parents = LimitModel([1, 2, 2, 3], truncation(0.5)).select(np.array([0.3, 0.45, 0.15, 0.1]))
    np.testing.assert_allclose(parents, [0, 0.6, 0.2, 0.2])


def test_proportional_selection_raises_fdas_mean_by_variance_over_mean(rng):
    f = additive(rng)
    after = LimitModel(f, proportional(), CHAIN).trajectory(1)[1]
    assert (after * f).sum() == pytest.approx(f.mean() + f.var() / f.mean())


def test_the_projection_keeps_the_factors_marginals_and_nothing_else(rng):
    p = rng.dirichlet(np.ones(18)).reshape(3, 2, 3)
    q = LimitModel(p, factors=[(0, 1), (1, 2)]).project(p)
    np.testing.assert_allclose(q, np.einsum("ab,bc,b->abc", p.sum(2), p.sum(0), 1 / p.sum((0, 2))))


@pytest.mark.parametrize("scheme", SCHEMES)
def test_umda_is_stable_at_the_strict_local_optima_only(scheme, rng):
    model = LimitModel(1 + rng.random((2, 3, 2, 2)), scheme)
    stable = [x for x in np.ndindex(2, 3, 2, 2) if model.vertex(x).stable]
    assert stable == model.local_optima()
    assert len(stable) > 1


def test_growth_matches_the_known_eigenvalues():
    table = [[3, 1], [2, 4]]
    assert LimitModel(table, proportional()).vertex((0, 0)).growth == pytest.approx(2 / 3)
    assert LimitModel(table, tournament(3)).vertex((0, 1)).growth == pytest.approx(3)
    assert not LimitModel([[3, 3], [2, 1]]).vertex((0, 0)).stable  # a tie neither grows nor fades


def test_fda_is_stable_only_at_the_optimum_of_an_additive_function(rng):
    f = additive(rng)
    model = LimitModel(f, factors=CHAIN)
    assert [f[x] for x in np.ndindex(f.shape) if model.vertex(x).stable] == [f.max()]


def test_the_saddle_of_proportional_selection_is_where_the_mean_is_flat():
    model = LimitModel([[3, 1], [2, 4]], proportional())  # the mean is 3 - p - 2q + 4pq
    saddle = model.equilibrium([0.4, 0.4])
    np.testing.assert_allclose(model.ones(saddle.distribution), [0.5, 0.25])
    assert saddle.growth == pytest.approx(1 + 4 * np.sqrt(0.25 * 0.1875) / 2.5, rel=1e-5)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: LimitModel(np.ones((2,) * 3), factors=[(0, 1), (1, 2), (0, 2)]), "reorder"),
        (lambda: LimitModel(np.ones((2, 2)), factors=[(0,)]), "variables 0 to 1"),
        (lambda: LimitModel([0, 1], proportional()).trajectory(1), "positive fitness"),
        (lambda: LimitModel([0, 1]).trajectory(1, [1, 1, 1]), "shape"),
        (lambda: LimitModel([0, np.nan]), "finite"),
        (lambda: LimitModel(np.broadcast_to(0.0, (2,) * 30)), "at most 24 bits"),
    ],
)
def test_wrong_calls_are_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_a_problem_is_tabulated_unless_it_is_too_large():
    problem = Problem(lambda x: 2 * x[0] + x[1], Binary(2))
    assert LimitModel(problem).fitness.tolist() == [[0, -1], [-2, -3]]
    with pytest.raises(ValueError, match=r"1,099,511,627,776 numbers.*at most 24 bits"):
        LimitModel(Problem(sum, Binary(40)))


@pytest.mark.parametrize("extra", [{"constraints": lambda x: sum(x) - 1}, {"objectives": 2}])
def test_constraints_and_several_objectives_are_refused(extra):
    with pytest.raises(ValueError, match="one objective and no constraints"):
        LimitModel(Problem(sum, Binary(3), **extra))
