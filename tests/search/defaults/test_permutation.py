"""The default for permutations, and its models of moves."""

from dataclasses import replace
from itertools import combinations
from math import factorial

import numpy as np
import pytest

from edalib import Optimizer, Permutation, Problem, algorithms, minimize, optimize, problems
from edalib.search.defaults.move_surrogate import learn, prior_statistics, prior_surrogates, screen
from edalib.spaces.moves import KINDS, moved
from edalib.task import Task

N = 9
TABLE = np.random.default_rng(0).random((N, N))
# For each kind of move, an objective that is linear in its features.
LINEAR = {
    "swap": lambda x: TABLE[x, np.arange(N)].sum(),
    "reversal": lambda x: (TABLE + TABLE.T)[x, np.roll(x, -1)].sum(),
    "insertion": lambda x: np.triu(TABLE[x][:, x], 1).sum(),
    "exchange": lambda x: TABLE[x, np.roll(x, -1)].sum(),
}


def tour(n):
    cities = np.random.default_rng(0).random((n, 2))
    return replace(problems.tsp(np.hypot(*(cities[:, None] - cities).T)), capabilities={})


def screened(surrogates, x, kind, count, candidates, rng):
    draws = rng.random((count, 1 + candidates, 3))
    draws[:, 0, 1] = kind / len(KINDS)
    return screen(surrogates, prior_statistics(), x, draws, 0.0, 1.0)


@pytest.mark.parametrize("kind", range(len(KINDS)), ids=KINDS)
def test_the_candidates_are_all_the_moves_of_their_kind(kind, rng):
    moves = screened(prior_surrogates(N), np.arange(N), kind, 5000, 1, rng)
    every = {(kind, i, k, j) for i, j in combinations(range(N), 2) for k in range(i + 1, j + 1)}
    if KINDS[kind] == "insertion":
        every = {(kind, i, k, j) for _, i, k, j in every if k in (i + 1, j)}
    assert {*map(tuple, moves.tolist())} == every


@pytest.mark.parametrize(
    ("teacher", "pupil"), [*zip(KINDS, KINDS), ("swap", "insertion")], ids=lambda name: name
)
def test_a_surrogate_learns_the_best_move_on_its_own_linear_objective(teacher, pupil, rng):
    surrogates = prior_surrogates(N)
    function = LINEAR[pupil]
    for _ in range(4000):
        x = rng.permutation(N)
        moves = screened(surrogates, x, KINDS.index(teacher), 1, 1, rng)
        if moves[0, 3] - moves[0, 1] < N - 1:  # a move of the whole order has no neighbours
            rise = function(moved(x, moves)[0]) - function(x)
            learn(surrogates, prior_statistics(), x, moves, np.array([rise]))
    blind = moved(x, screened(surrogates, x, KINDS.index(pupil), 3000, 1, rng))
    (chosen,) = moved(x, screened(surrogates, x, KINDS.index(pupil), 1, 3000, rng))
    assert function(chosen) == pytest.approx(min(map(function, blind)))


def test_screening_beats_blind_moves():
    def mean(candidates):
        search = algorithms.screened_annealing(candidates=candidates)
        return np.mean(
            [optimize(tour(30), search, max_evaluations=900, seed=s).fun for s in range(5)]
        )

    assert mean(5) < 0.95 * mean(1)


def test_a_cycle_of_cooling_ends_with_the_budget_and_others_follow():
    task = Task(Permutation(10), budget=9000)
    counts = 1001, 3000, 3001, 6000, 9000, 9001
    targets = [algorithms.screened_annealing().target(count, task) for count in counts]
    assert targets == pytest.approx([0.1, 0.02, 0.1, 0.1 / 5**0.5, 0.02, 0.1], rel=0.01)


@pytest.mark.parametrize(("n", "batch"), [(2, 7), (5, 1), (5, 7), (10, 1)])
def test_no_order_is_evaluated_twice(n, batch):
    problem = tour(n)
    optimizer = Optimizer(problem, batch=batch, max_evaluations=2000, initial=range(n), seed=0)
    asked = []
    while not optimizer.done:
        asked += optimizer.ask().tolist()
        optimizer.tell(problem.function(optimizer.ask()))
    assert len(asked) == len({*map(tuple, asked)}) == min(factorial(n), 2000)
    assert ("every point" in optimizer.result.message) == (n < 10)


def test_every_request_is_one_batch():
    problem = tour(20)
    optimizer = Optimizer(problem, "ScreenedAnnealing", batch=7, max_evaluations=700, seed=0)
    while not optimizer.done:
        points = optimizer.ask()
        assert len(points) == 7
        optimizer.tell(problem.function(points))


def test_a_constraint_is_met_before_the_value_counts():
    problem = Problem(lambda x: abs(x - np.arange(12)).sum(), Permutation(12))
    options = {"constraints": lambda x: 11 - x[0], "target": 22, "max_evaluations": 3000}
    assert optimize(problem, "ScreenedAnnealing", seed=0, **options).success


def test_the_models_of_a_long_permutation_stay_small():
    options = {"max_evaluations": 400, "seed": 0}
    result = minimize(
        lambda x: float(x[::2].sum()), Permutation(3000), "ScreenedAnnealing", **options
    )
    assert result.model.nbytes <= 2**24
    assert result.fun < result.history["fun"].iloc[0]
