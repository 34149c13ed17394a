"""The parts that combine with any model."""

from itertools import permutations

import numpy as np
import pytest
from scipy import optimize as reference
from scipy.stats import qmc

import edalib
from edalib import (
    Binary,
    Integer,
    Optimizer,
    Permutation,
    Population,
    Problem,
    Real,
    algorithms,
    problems,
)
from edalib.models import IndependentGaussian
from edalib.models.discrete.univariate import Univariate
from edalib.models.permutation import Mallows, NodeHistogram
from edalib.search import Islands, State, Task, sample
from edalib.search.local.real_refinements import (
    DiagonalQuadratic,
    IncompleteSimplex,
    Simplex,
    TwoStage,
)
from edalib.search.local.refinements import Climb, Repair, wide_move
from edalib.search.operators.initialization import uniform_array, uniform_design
from edalib.search.operators.variation.differential import Differential
from edalib.search.operators.variation.guided_mutation import GuidedMutation, Padded
from edalib.search.wrappers.encodings import RandomKeys, Rounded
from edalib.search.wrappers.guided_jump import GuidedJump
from edalib.search.wrappers.memetic import Hybrid, unchanged


def children(vary, space, model, points, rng, size=4000):
    """What a variation proposes from these points, of which the last is the best."""
    members = Population.of(points, -np.arange(len(points), dtype=float))
    return next(vary(State(Task(space), members, model.prior(space)), None, size, rng))


def refined(refine, function, space, points, rng):
    """The refined population, and every point that was evaluated."""
    asking, told, seen = refine(Task(space), np.array(points, float), rng), None, []
    try:
        while True:
            seen.extend(batch := space.repair(asking.send(told)))
            told = Population.of(batch, np.array([function(x) for x in batch], float))
    except StopIteration as end:
        return end.value, np.array(seen)


@pytest.mark.parametrize(
    ("space", "model", "changed"),
    [
        (Binary(6), Univariate(), 0.3 / 2),
        (Integer(0, 2, 6), Univariate(), 0.3 * 2 / 3),
        (Real(0, 1, 6), IndependentGaussian(), 0.3),
        # Of k positions that are drawn again, one is expected to get its own item back.
        (Permutation(6), NodeHistogram(), 0.3 - (1 - 0.7**6) / 6),
        (Permutation(6), Mallows(), 0.3 - (1 - 0.7**6) / 6),
    ],
)
def test_guided_mutation_redraws_its_share_of_the_best_member(space, model, changed, rng):
    members = space.sample(3, rng)
    points = children(GuidedMutation(0.3), space, model, members, rng)
    np.testing.assert_allclose((points != members[-1]).mean(axis=0), changed, atol=0.025)
    assert not isinstance(space, Permutation) or (np.sort(points) == np.arange(6)).all()


def test_padding_reaches_the_margin_evenly_and_drops_its_share(rng):
    parent = (np.arange(20) < 5).astype(np.uint8)[None]
    points = children(Padded(GuidedMutation(1e-9), 3, 0.2), Binary(20), Univariate(), parent, rng)
    assert (points[:, 5:].sum(axis=1) == 3).all()
    np.testing.assert_allclose(points.mean(axis=0), [0.8] * 5 + [0.2] * 15, atol=0.025)
    assert children(Padded(sample, 30, 0), Binary(20), Univariate(), parent, rng).all()


def test_a_search_learns_from_the_repaired_points():
    def even(points, rng):
        return points & (np.arange(8) % 2 == 0)

    problem = Problem(sum, Binary(8), maximize=True, capabilities={"repair": even})
    result = edalib.optimize(problem, Hybrid(algorithms.umda(), Repair()), seed=0)
    assert result.model.probabilities[:, 1].tolist() == [1, 0] * 4


@pytest.mark.parametrize(
    ("space", "name"), [(Binary(12), "UMDA"), (Permutation(12), "NHBSA"), (Real(0, 1, 12), "UMDAc")]
)
def test_the_jump_avoids_where_the_search_was_trapped(space, name):
    def overlap(avoidance):
        search = GuidedJump(algorithms.get(name, population=60, stop=None), 40, avoidance)
        run, trapped = Optimizer(space, search, seed=0, max_evaluations=10**6), False
        while not trapped:
            run.tell(np.abs(run.ask() - 0.52).dot(np.arange(1, 13)).round(2))
            trapped = run._state.memory.stalled == 40
        return np.mean(np.abs(run.ask() - run.result.x) < 0.02)

    assert overlap(1) < 0.6 * overlap(0)


def test_wide_moves_are_all_the_swaps_insertions_and_reversals(rng):
    def is_move(x):
        changed = np.flatnonzero(x != np.arange(5))
        part = x[changed[0] : changed[-1] + 1]
        turns = [part[::-1], np.roll(part, 1), np.roll(part, -1)]
        return len(changed) == 2 or any((np.diff(turn) == 1).all() for turn in turns)

    moved = wide_move(Permutation(5), np.tile(np.arange(5), (2000, 1)), rng)
    expected = {x for x in list(permutations(range(5)))[1:] if is_move(np.array(x))}
    assert set(map(tuple, moved.tolist())) == expected


def test_hill_climbing_is_counted_and_improves_the_first_population():
    climbing = Hybrid(algorithms.umda(population=5), Climb(200))
    result = edalib.maximize(sum, Binary(15), climbing, max_evaluations=5 * 201, seed=0)
    assert result.history["nfev"].tolist() == [1005]
    assert result.population.points.all()


def test_the_simplex_method_takes_scipys_steps(rng):
    def rugged(x):
        return reference.rosen(x) + 30 * np.sin(20 * x).sum()

    space, ends = Real(-5, 5, 3, bounded=False), []
    for start in space.sample(8, rng):
        end, seen = refined(Simplex(10), rugged, space, [start], rng)
        theirs = reference.minimize(
            rugged,
            start,
            method="Nelder-Mead",
            options={"initial_simplex": seen[:4], "maxiter": 31, "xatol": 0, "fatol": 0},
        )
        ends.append((end.values.item(), theirs.fun))
    np.testing.assert_allclose(*np.transpose(ends))


def test_the_incomplete_simplex_makes_scipys_first_evaluations_and_no_more(rng):
    space = Real(-5, 5, 10)
    starts = space.sample(6, rng) / 2
    ends, seen = refined(IncompleteSimplex(2.5), reference.rosen, space, starts, rng)
    assert len(seen) == 6 * 25
    for start, end in zip(starts, ends.values[:, 0]):
        values = []

        def noted(x, values=values):
            values.append(reference.rosen(x))
            return values[-1]

        first = start + 0.01 * np.eye(11, 10, k=-1)
        options = {"initial_simplex": first, "maxfev": 30, "xatol": 0, "fatol": 0}
        reference.minimize(noted, start, method="Nelder-Mead", options=options)
        assert end == pytest.approx(min(values[:25]))


def test_the_uniform_array_is_the_one_printed_in_eda_ls_paper(rng):
    printed = [[1, 2, 4, 5, 7, 8], [2, 4, 8, 1, 5, 7], [3, 6, 3, 6, 3, 6], [4, 8, 7, 2, 1, 5]]
    printed += [[5, 1, 2, 7, 8, 4], [6, 3, 6, 3, 6, 3], [7, 5, 1, 8, 4, 2], [8, 7, 5, 4, 2, 1]]
    points = uniform_array(Real(0.5, 9.5, 6), 9, rng)
    np.testing.assert_allclose(points[:, points[0].argsort()], [*printed, [9] * 6])


def test_absolute_radii_ignore_the_bounds_unless_those_are_too_close(rng):
    space = Real([-500, -0.002], [500, 0.002])
    _, seen = refined(DiagonalQuadratic(absolute=True), np.sum, space, [[0, 0]], rng)
    np.testing.assert_allclose(seen[1:3], [[0.01, 0], [0, 0.001]])


def test_the_diagonal_quadratic_is_exact_on_its_own_kind_and_respects_bounds(rng):
    def bowl(x):
        return np.logspace(0, 4, 5) @ (x - [3, -2, 0.5, 9, 1]) ** 2

    end, seen = refined(DiagonalQuadratic(), bowl, Real(-5, 5, 5), [[-5, 5, 0, 0, 0]], rng)
    np.testing.assert_allclose(end.points, [[3, -2, 0.5, 5, 1]], atol=1e-6)
    assert np.abs(seen[:25] - end.points).max(axis=1).min() < 1e-6


def test_the_diagonal_quadratic_converges_where_variables_interact(rng):
    def coupled(x):
        return np.cosh(x - 1).sum() + (x.sum() - 4) ** 2

    end, _ = refined(DiagonalQuadratic(), coupled, Real(-5, 5, 4), [[-3, 4, 0, 2]], rng)
    np.testing.assert_allclose(end.points, 1, atol=1e-4)


def test_the_costly_stage_goes_to_the_best_only(rng):
    stages = TwoStage(unchanged, count=1)
    end, _ = refined(stages, lambda x: x @ x, Real(-5, 5, 2), [[3, 3], [1, 1], [2, 2]], rng)
    np.testing.assert_allclose(end.values.ravel(), [18, 0, 8], atol=1e-12)


def test_a_uniform_design_fills_every_stratum_and_beats_latin_hypercubes(rng):
    points = uniform_design(Real(0, 1, 4), 50, rng)
    assert (np.arange(50) == np.sort((points * 50).astype(int), axis=0).T).all()
    latin = [
        qmc.discrepancy(qmc.LatinHypercube(4, rng=rng).random(50), method="WD") for _ in range(30)
    ]
    assert qmc.discrepancy(points, method="WD") < min(latin)


@pytest.mark.parametrize("to_better", [False, True])
def test_differential_mutants_are_the_published_formulas(to_better, rng):
    x, space = rng.random((5, 3)), Real(0, 1, 3)
    for _ in range(10):
        mutants = children(Differential(0.6, 1, to_better), space, IndependentGaussian(), x, rng)
        for i, mutant in enumerate(mutants):
            others = np.array(list(permutations(np.delete(x, i, axis=0), 3)))
            bases = (
                (x[i] + x[i:, None]) / 2 + 0.6 * (x[i:, None] - x[i]) if to_better else others[:, 0]
            )
            assert np.isclose(bases + 0.6 * (others[:, 1] - others[:, 2]), mutant).all(-1).any()


@pytest.mark.parametrize("name", ["CMA-ES", "EMNA_global", "DE", "ES"])
def test_random_keys_let_any_real_search_order_things(name):
    goal, keys = np.array([3, 0, 9, 5, 1, 7, 6, 2, 8, 4]), RandomKeys(algorithms.get(name))
    result = edalib.minimize(
        lambda x: goal[x] @ np.arange(10), Permutation(10), keys, target=120, seed=0
    )
    assert goal[result.x].tolist() == list(range(9, -1, -1))  # one of 3.6 million orders
    assert (np.sort(result.population.points) == np.arange(10)).all()


@pytest.mark.parametrize("name", ["CMA-ES", "EMNA_a", "ES"])
def test_local_search_wraps_searches_off_the_plain_loop(name):
    search = Hybrid(algorithms.get(name), Simplex(1))
    assert edalib.optimize(problems.sphere(3, 1), search, target=1e-6, seed=0).success


@pytest.mark.parametrize("wrap", [GuidedJump, lambda keys: Hybrid(keys, Climb(3))])
def test_keys_follow_an_ordering_that_was_changed_from_outside(wrap):
    problem, search = problems.random_qap(8), wrap(algorithms.random_key_eda(population=10))
    seen = []
    edalib.optimize(problem, search, max_evaluations=1000, seed=0, callback=seen.append)
    for members in (result.population for result in seen):
        np.testing.assert_array_equal(problem.function(members.points), members.values.ravel())


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: GuidedJump(algorithms.ea_g()), "inside the hybrid"),
        (lambda: Optimizer(Binary(5), algorithms.de()), "works on real spaces"),
        (lambda: algorithms.de(population=3), "at least 4"),
        (lambda: algorithms.nhbsa(offspring=5), "one child for each parent"),
    ],
)
def test_wrong_combinations_are_refused_before_any_evaluation(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_the_guided_jump_refuses_a_mixed_space():
    with pytest.raises(ValueError, match="no features of mixed spaces"):
        Optimizer({"a": Real(-9, 9), "b": Binary(2)}, GuidedJump(algorithms.get("MixedEDA")))


def test_a_jump_does_not_return_to_the_given_points():
    search, start = GuidedJump(algorithms.cma_es(restarts=False), patience=2), np.zeros((4, 3))
    start[:, 0] = 1e-6 * np.arange(4)
    run, seen = Optimizer(Real(-5, 5, 3), search, initial=start, max_evaluations=200, seed=0), []
    while not run.done:
        seen.append(points := run.ask())
        run.tell(np.ones(len(points)))
    assert min(points.std(axis=0).max() for points in seen[-6:-1]) > 0.1


def test_migrants_without_step_sizes_can_join_an_evolution_strategy():
    islands = Islands([algorithms.es(), algorithms.umdac()], interval=1)
    assert edalib.optimize(problems.sphere(3), islands, target=1e-3, seed=0).success


@pytest.mark.parametrize(
    ("recoding", "space"), [(RandomKeys, Permutation(6)), (Rounded, Integer(0, 9, 6))]
)
def test_a_recoded_search_starts_from_the_given_point(recoding, space, rng):
    known = Population.of(space.sample(1, rng), np.zeros(1))
    search = recoding(algorithms.cma_es(restarts=False))
    np.testing.assert_array_equal(next(search.start(Task(space, initial=known), rng)), known.points)
