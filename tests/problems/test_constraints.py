import math

import numpy as np
import pytest
from pymoo.problems import get_problem
from scipy.optimize import Bounds, LinearConstraint, NonlinearConstraint

from edalib import (
    Binary,
    Integer,
    Mixed,
    Optimizer,
    Permutation,
    Problem,
    Real,
    algorithms,
    maximize,
    minimize,
    optimize,
    problems,
    study,
)
from edalib.problems.constraints import Constraints

BOX = Real(-2, 2, 2)
G = [problems.g04(), problems.g06(), problems.g08()]


def sphere(x):
    return np.sum(x**2, axis=-1)


def violations(problem, points):
    return Constraints(problem).measure(points).violations


@pytest.mark.parametrize("problem", G, ids=lambda problem: problem.name)
def test_the_formulas_are_pymoo_s(problem, rng):
    points = problem.space.sample(20, rng)
    values, levels = get_problem(f"g{int(problem.name[1:])}").evaluate(points)
    np.testing.assert_allclose([*map(problem, points)], values[:, 0])
    ours = violations(problem, points)
    np.testing.assert_allclose(ours, levels.clip(0).sum(1))


@pytest.mark.parametrize("problem", G, ids=lambda problem: problem.name)
@pytest.mark.parametrize("seed", range(3))
def test_the_default_solves_the_standard_problems(problem, seed):
    result = optimize(problem, target=problem.optimum * 0.999, seed=seed)
    assert result.success
    assert max(problem.constraints[0](result.x)) <= 0
    assert result.fun >= problem.optimum


@pytest.mark.parametrize(
    "constraints",
    [
        lambda x: 1 - x[0],
        [lambda x: [1 - x[0], -9], lambda x: x[1] - 1],
        LinearConstraint([[1, 0]], 1, np.inf),
        NonlinearConstraint(lambda x: x[0] ** 3, 1, np.inf),
        Bounds([1, -2], [2, 2]),
        {"type": "ineq", "fun": lambda x, least: x[0] - least, "args": (1,)},
        {"type": "eq", "fun": lambda x: x[0] - 1.0001},
    ],
)
def test_every_form_gives_the_optimum_on_the_boundary(constraints):
    result = minimize(sphere, BOX, constraints=constraints, max_evaluations=3000, seed=0)
    assert 1 - 1e-12 <= result.fun < 1.001
    assert result.history["fun"].min() == result.fun


def test_every_interface_gives_the_same_run():
    options = {
        "constraints": lambda x: 1 - x[..., 0],
        "max_evaluations": 200,
        "seed": 0,
        "batch": 1,
    }
    optimizer = Optimizer(BOX, **options)
    while not optimizer.done:
        optimizer.tell(sphere(optimizer.ask()))
    for way in {}, {"vectorized": True}, {"workers": 2}:
        assert minimize(sphere, BOX, **way, **options).history.equals(optimizer.result.history)


def test_a_run_without_a_feasible_point_says_so_and_gives_the_nearest():
    options = {"constraints": lambda x: 3 - x[0], "max_evaluations": 900}
    result = maximize(sphere, BOX, target=0, seed=0, **options)
    assert (result.success, result.nfev) == (False, 900)
    assert "no feasible point" in result.message
    assert result.violation == 3 - result.x[0] == pytest.approx(1, abs=1e-3)
    assert study.run(["UMDAc"], problems.Problem(sphere, BOX), 1, **options)["best"].isna().all()


def test_nan_from_a_constraint_is_infeasible_and_nan_values_are_worse_still():
    umda = algorithms.umdac(population=20)
    options = {"max_evaluations": 200, "seed": 0}
    half = minimize(sphere, BOX, umda, constraints=lambda x: np.nan if x[0] < 1 else 0, **options)
    assert half.x[0] >= 1
    hidden = minimize(
        lambda x: np.nan if x[0] <= 0 else 1.0, BOX, umda, constraints=lambda x: x[0], **options
    )
    assert (hidden.fun, hidden.success) == (1, False)


def test_a_mixed_space_s_constraint_gets_the_dict():
    space = Mixed({"a": Real(0, 1), "b": Real(0, 1)})
    result = maximize(
        lambda x: x["a"], space, constraints=lambda x: x["a"] - x["b"] / 2, max_evaluations=300
    )
    assert result.x["a"] <= result.x["b"] / 2


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"constraints": lambda x: x[0] <= 1}, "at most 0 where"),
        ({"constraints": lambda x: None}, "not None"),
        ({"constraints": LinearConstraint([1, 1, 1], 0, 1)}, "3 columns, not 2"),
        ({"constraints": ["x < 1"]}, "a constraint is a function"),
        ({"constraints": lambda x: x[0], "vectorized": True}, "also get one row a point"),
    ],
)
@pytest.mark.parametrize("on_error", ["raise", "worst"])
def test_a_wrong_constraint_is_named(options, message, on_error):
    with pytest.raises((TypeError, ValueError), match=message):
        minimize(sphere, BOX, on_error=on_error, **options)


def test_a_linear_constraint_on_a_mixed_space_is_refused_by_name():
    with pytest.raises(TypeError, match="LinearConstraint needs points that are arrays"):
        minimize(len, {"a": Real(0, 1)}, constraints=LinearConstraint([1], 0, 1))


def test_a_constraint_may_use_its_output_array_again():
    def reusing(x):
        out[:] = 1 - x
        return out

    out, points = np.zeros(2), np.array([[0.0, 0], [2, 2]])
    for constraint in reusing, NonlinearConstraint(reusing, -np.inf, 0):
        assert list(violations(Problem(sphere, BOX, constraints=constraint), points)) == [2, 0]


@pytest.mark.parametrize("scale", [1e-9, 1e-4, 1, 1e12])
@pytest.mark.parametrize("as_dict", [False, True])
def test_an_equality_holds_alike_at_every_scale(scale, as_dict):
    total = LinearConstraint(np.ones(3), scale, scale)
    if as_dict:
        total = {"type": "EQ", "fun": lambda x: x.sum() - scale}
    options = {"constraints": total, "max_evaluations": 3000, "seed": 1}
    result = minimize(lambda x: sphere(x / scale), Real(0, scale, 3), **options)
    assert result.success
    assert result.x.sum() == pytest.approx(scale, rel=1.001e-4, abs=0)
    assert result.fun == pytest.approx(1 / 3, rel=0.02)


@pytest.mark.parametrize(
    ("space", "level", "tolerance"),
    [
        (Real(-1e3, 1e3, 3), lambda x: x @ x - 1, 1e-4),  # wide bounds
        (Real(-100, 100, 2), lambda x: x[0] - x[1] ** 2, 1e-4),
        (Real(1e6, 1e6 + 9, 2), lambda x: x[0] - 1e6 - 4, 1e-4),  # a large offset
        (Real(0, 5e-6, 2), lambda x: x[0] - x[1], 1e-10),  # no constant term
        (Integer(0, 10**6, 3), lambda x: x.sum() - 10**6, 1e-4),  # whole numbers
        (Real(0, 1, 2), lambda x: x[0] / x.sum() - 1e-6, 1e-10),  # no value at the origin
        (Real(0, 1, 2), lambda x: 1 / 0, 1e-4),
    ],
)
def test_a_tolerance_follows_the_constraint_and_not_its_surroundings(space, level, tolerance):
    problem = Problem(sphere, space, constraints={"type": "eq", "fun": level})
    assert Constraints(problem).equality_tolerances() == pytest.approx([tolerance], abs=0)


def test_the_caller_may_set_an_equality_s_tolerance():
    options = {"constraints": LinearConstraint([1, 0], 1, 1), "max_evaluations": 2000, "seed": 0}
    assert minimize(sphere, BOX, equality_tolerance=0.5, **options).x[0] == pytest.approx(0.5)
    with pytest.raises(ValueError, match="equality_tolerance must be"):
        minimize(sphere, BOX, equality_tolerance=-1, **options)


def ball(x):
    return sphere(x - 2) - 1


@pytest.mark.parametrize(
    "options",
    [
        {"function": lambda x: np.nan if ball(x) > 0 else ball(x)},
        {"function": lambda x: -(math.sqrt(-ball(x)) ** 2), "on_error": "worst"},
        {"constraints": [ball, lambda x: np.nan if ball(x) > 0 else -1]},
        {"constraints": [lambda x: -math.sqrt(-ball(x)), ball], "on_error": "worst"},
        {"function": lambda x: [np.nan if ball(x) > 0 else ball(x)] * 2, "objectives": 2},
    ],
)
def test_the_violation_guides_the_search_where_nothing_else_is_defined(options):
    usual = {"function": ball, "constraints": ball, "max_evaluations": 4000, "seed": 0}
    assert np.max(minimize(space=Real(-5, 5, 6), **usual | options).fun) < -0.9


def test_with_no_value_anywhere_the_result_is_the_point_of_least_violation():
    options = {"constraints": lambda x: 3 - x[0], "max_evaluations": 900, "seed": 0}
    result = minimize(lambda x: np.nan, BOX, **options)
    assert "no feasible point" in result.message
    assert result.violation == pytest.approx(1, abs=1e-3)


@pytest.mark.parametrize("options", [{}, {"vectorized": True}, {"initial": [-1, 1]}])
def test_the_objective_is_not_called_where_keep_feasible_forbids(options):
    def distance(x):
        seen.extend(np.atleast_2d(x))
        return sphere(x - [0, 1])

    seen, ordered = [], LinearConstraint([[1, -1]], 0, np.inf, keep_feasible=True)
    result = minimize(distance, BOX, constraints=ordered, max_evaluations=600, seed=0, **options)
    assert all(x[0] >= x[1] for x in seen)
    assert result.nfev == len(seen) == 600
    assert result.fun == pytest.approx(0.5, abs=1e-4)


def test_keep_feasible_finds_a_small_region_and_gives_up_on_none():
    small = NonlinearConstraint(ball, -np.inf, 0, keep_feasible=True)
    assert minimize(ball, Real(-5, 5, 6), constraints=small, target=-0.9, seed=0).success
    result = minimize(lambda x: 1 / 0, Real(-5, 0, 2), constraints=small, seed=0)
    assert (result.success, result.nfev, "keep_feasible" in result.message) == (False, 0, True)


@pytest.mark.parametrize(
    ("space", "excess"),
    [
        (Binary(60), lambda x: x.sum() - 5),
        (Integer(0, 30, 8), lambda x: x.sum() - 10),
        (Permutation(15), lambda x: np.abs(x - np.arange(15)).sum() - 10),
        (Mixed({"a": Real(0, 1, 5), "b": Binary(9)}), lambda x: x["a"].sum() + x["b"].sum() - 0.5),
    ],
)
def test_every_default_follows_the_violation_through_nan(space, excess):
    def inside_only(x):
        return np.nan if excess(x) > 0 else 1.0

    assert minimize(
        inside_only, space, constraints=excess, target=1, max_evaluations=3000, seed=0
    ).success


def test_on_error_covers_a_constraint_that_must_be_kept():
    kept = NonlinearConstraint(lambda x: math.log(x[0]), 0, np.inf, keep_feasible=True)
    options = {"constraints": kept, "max_evaluations": 600, "seed": 1}
    result = minimize(lambda x: math.sqrt(x[0] - 1), BOX, on_error="worst", **options)
    assert (result.fun < 0.01, "ValueError" in result.message) == (True, True)
    with pytest.raises(ValueError, match="domain"):
        minimize(sphere, BOX, **options)
