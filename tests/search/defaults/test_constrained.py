"""The default under constraints, and the searches that it is made of."""

import pickle
import zlib

import numpy as np
import pytest
from scipy.optimize import LinearConstraint

from edalib import (
    Binary,
    Categorical,
    Integer,
    Mixed,
    Optimizer,
    Problem,
    Real,
    maximize,
    minimize,
    optimize,
    search,
)
from edalib.search.local.sqp import shortest_step
from edalib.study.book.suites.constrained import cec_2006, knapsacks
from edalib.testing import check_search

CEC = cec_2006()
ON_SIMPLEX = {"type": "eq", "fun": lambda x: x.sum() - 1}


def rosenbrock(x):
    return np.sum(100 * (x[1:] - x[:-1] ** 2) ** 2 + (1 - x[:-1]) ** 2)


def outside_ball(x):
    return x @ x - 1


@pytest.mark.parametrize("name", ["g03", "g04", "g05", "g06", "g07", "g09"])
def test_a_smooth_problem_takes_few_evaluations(name):
    problem = CEC[name]
    result = optimize(
        problem, target=problem.optimum, max_evaluations=100 * problem.space.n, seed=0
    )
    assert result.nfev_to_target and result.violation == 0


@pytest.mark.parametrize("algorithm", [search.SQP(), search.AugmentedLagrangian(search.CMA())])
@pytest.mark.parametrize(("value_unit", "limit_unit"), [(1, 1), (1e-9, 1e9), (1e9, 1e-9)])
def test_units_do_not_matter(algorithm, value_unit, limit_unit):
    result = minimize(
        lambda x: value_unit * x.sum(),
        Real(-2, 2, 4),
        algorithm,
        constraints=lambda x: [limit_unit * outside_ball(x), x[0] - 1.5, -1.0],
        max_evaluations=2500,
        seed=0,
    )
    assert result.success and result.fun / value_unit == pytest.approx(-2, abs=1e-6)


def test_the_multiplier_is_lagrange_s():
    """For x @ x with sum(x) >= 4 in four variables, the gradient 2 x is 2 in each."""
    algorithm = search.AugmentedLagrangian(search.CMA())
    options = {"constraints": lambda x: [4 - x.sum(), x[0] - 4], "max_evaluations": 1000, "seed": 0}
    optimizer = Optimizer(Real(-5, 5, 4), algorithm, **options)
    while not optimizer.done:
        optimizer.tell([x @ x for x in optimizer.ask()])
    assert optimizer._state.memory.λ == pytest.approx([2, 0], abs=0.01)


def test_the_shortest_step_is_the_projection():
    normals = np.array([[1.0, 0.0], [0.6, 0.8], [0.0, -1.0]])
    assert shortest_step(normals, np.array([1, -0.5, 1])) == pytest.approx([-0.3, -0.4])
    assert shortest_step(normals, np.array([1, -0.5, 0.1])) == pytest.approx([-0.7, -0.1])
    assert shortest_step(np.array([[1.0], [-1.0]]), np.array([-1.0, -1.0])) is None


def test_a_constraint_that_never_binds_changes_nothing():
    options = {"initial": [np.zeros(8)], "max_evaluations": 600, "seed": 0}
    free = minimize(rosenbrock, Real(-2, 2, 8), **options)
    slack = minimize(rosenbrock, Real(-2, 2, 8), constraints=lambda x: x[0] - 3, **options)
    assert slack.fun == free.fun < 1e-6


def test_an_equality_holds_in_a_mixed_space():
    wanted = np.array([0.6, 0.3, 0.1])
    result = minimize(
        lambda p: (p["k"] - 2) ** 2 + (p["kind"] != "b") + ((p["w"] - wanted) ** 2).sum(),
        Mixed({"k": Integer(1, 5), "kind": Categorical(["a", "b", "c"]), "w": Real(0, 1, 3)}),
        constraints={"type": "eq", "fun": lambda p: p["w"].sum() - 1},
        target=1e-8,
        max_evaluations=3000,
        seed=0,
    )
    assert result.nfev_to_target and result.x["w"] == pytest.approx(wanted, abs=1e-3)


@pytest.mark.parametrize("problem", knapsacks([60], seed=0).values(), ids=lambda own: own.name)
def test_a_knapsack_is_packed_within_a_percent(problem):
    assert optimize(problem, max_evaluations=300, seed=0).fun >= 0.99 * problem.optimum


def test_integers_meet_an_equality():
    wanted = np.array([10, 200, 35, 71, 400, 84])
    result = minimize(
        lambda x: ((x - wanted) ** 2).sum(),
        Integer(0, 500, n=6),
        constraints=LinearConstraint(np.ones(6), 860, 860),
        target=600,
        max_evaluations=3000,
        seed=0,
    )
    assert list(result.x) == list(wanted + 10)


def test_each_variable_takes_one_label():
    """Ten jobs go to three machines, of which the cheapest takes four and the next three."""
    sizes = np.arange(1, 11)
    result = minimize(
        lambda x: sizes @ x,
        Categorical([0, 1, 2], 10),
        constraints=lambda x: [sum(x == 0) - 4, sum(x == 1) - 3],
        max_evaluations=150,
        seed=0,
    )
    assert result.fun == (4 + 5 + 6) + 2 * (1 + 2 + 3)


def test_failures_and_fixed_logarithmic_or_unbounded_variables_do_no_harm():
    def failing(x):
        return x @ x if zlib.crc32(x.tobytes()) % 20 else np.nan

    options = {"constraints": ON_SIMPLEX, "max_evaluations": 400, "seed": 0}
    for space in (
        Real([0, 0, 0.25, 0], [1, 1, 0.25, 1]),
        Real(1e-3, 10, 4, log=True),
        Real(2, 3, 4, bounded=False),
    ):
        assert minimize(failing, space, **options).fun == pytest.approx(0.25, abs=1e-4)


@pytest.mark.parametrize("options", [{"batch": 6}, {"asynchronous": True, "workers": 2}], ids=str)
def test_batches_and_asynchronous_runs_solve_it_too(options):
    problem = CEC["g04"]
    result = optimize(problem, target=problem.optimum, max_evaluations=2000, seed=0, **options)
    assert result.nfev_to_target


def test_a_pickle_and_a_journal_go_on_in_the_middle_of_a_descent(tmp_path):
    problem = CEC["g06"]
    options = {"max_evaluations": 350, "seed": 0}
    whole = optimize(problem, **options).evaluations
    optimizer = Optimizer(problem, **options)
    while not optimizer.done:
        optimizer.tell([problem(x) for x in optimizer.ask()])
        if optimizer.ledger.nfev % 7 == 0:
            optimizer = pickle.loads(pickle.dumps(optimizer))
    assert optimizer.result.evaluations.equals(whole)

    options["journal"] = tmp_path / "run.db"
    optimize(problem, callback=lambda result: result.nfev > 10, **options)
    resumed = optimize(problem, **options)
    assert resumed.replayed > 10 and resumed.evaluations.equals(whole)


def test_a_total_violation_is_enough():
    optimizer = Optimizer(
        Problem(sum, Real(-2, 2, 4), constraints=outside_ball), max_evaluations=2000, seed=0
    )
    while not optimizer.done:
        points = optimizer.ask()
        optimizer.tell(points.sum(1), violations=[outside_ball(x) for x in points])
    assert optimizer.result.fun == pytest.approx(-2, abs=1e-3)


def test_a_problem_with_no_feasible_point_gives_the_least_violation():
    result = maximize(sum, Real(2, 3, 3), constraints=outside_ball, max_evaluations=600, seed=0)
    assert not result.success and result.violation == pytest.approx(11, abs=1e-3)


def test_a_limit_on_a_noisy_output_mostly_ends_feasible():
    rng = np.random.default_rng(0)

    def simulate(x):
        return {"cost": x @ x + 0.1 * rng.normal(), "strength": x.sum() + 0.1 * rng.normal()}

    options = {"objectives": "cost", "limits": {"strength": (3, None)}, "max_evaluations": 1000}
    results = [minimize(simulate, Real(-5, 5, 3), noisy=True, seed=s, **options) for s in range(6)]
    assert sum(r.success and r.x.sum() >= 3 and r.x @ r.x < 3.6 for r in results) >= 5


@pytest.mark.parametrize(
    ("descent", "explorer", "space"),
    [
        (search.SQP(), search.Restarts(search.AugmentedLagrangian(search.CMA())), Real(-1, 2, 3)),
        (search.AdditiveDescent(), search.RandomSampling(), Binary(12)),
    ],
)
def test_the_schedule_keeps_the_guarantees(descent, explorer, space):
    relay = search.ConstrainedRelay(relaxed=None, explorer=explorer, descent=descent, head_start=9)
    check_search(relay, space, budget=150)


def test_a_descent_moves_integers_of_a_wide_range_too():
    result = minimize(
        lambda p: (p["k"] / 100) ** 2 + p["x"] ** 2,
        Mixed({"k": Integer(-5000, 5000), "x": Real(-50, 50)}),
        search.SQP(),
        constraints={"type": "eq", "fun": lambda p: p["k"] / 100 + p["x"] - 20},
        max_evaluations=100,
        seed=0,
    )
    assert result.success and result.fun == pytest.approx(200, abs=0.1)
