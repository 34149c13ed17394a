import pickle
import zlib
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import ortho_group

from edalib import Optimizer, Population, Real, algorithms, minimize, problems
from edalib.models import AdaptedGaussian
from edalib.search import CMA, QuasiNewton, Relay, ShrinkingDE, Task
from edalib.search.defaults.real import schedule
from edalib.search.defaults.real.groups import additive_groups
from edalib.search.es.lq_cma import SurrogateCMA

N = 6
BOX = Real(-5, 5, N)
OPTIMUM = np.random.default_rng(0).uniform(-4, 4, N)
ROTATION = ortho_group.rvs(N, random_state=0)
HESSIAN = ROTATION.T * np.logspace(0, 4, N) @ ROTATION


def valley(x):
    return (x - OPTIMUM) @ HESSIAN @ (x - OPTIMUM)


def waves(x):
    return problems.rastrigin(N).function((x - OPTIMUM)[None])[0]


def rugged(x):
    z = ROTATION @ (x - OPTIMUM)
    return z @ z + 5 * np.sum(np.sin(200 * z) ** 2)


def cost(function, algorithm, space=BOX, target=1e-8, seed=0, **options):
    result = minimize(function, space, algorithm, target=target, seed=seed, **options)
    assert result.success, result.message
    return result.nfev


@pytest.mark.parametrize(
    ("function", "kinds"),
    [(waves, ["lines"]), (valley, ["descent"]), (rugged, ["descent", "explorer"])],
)
def test_each_kind_of_objective_meets_its_search(function, kinds):
    assert list(spending(function, BOX, 400, target=1e-8)) == kinds


def spending(function, space, budget, **options):
    """The evaluations of each kind of search, in the order of their first runs."""
    optimizer = Optimizer(space, max_evaluations=budget, seed=0, **options)
    spent = Counter()
    counted = 0
    while not optimizer.done:
        optimizer.tell([function(x) for x in optimizer.ask()])
        if optimizer._state:
            spent[optimizer._state.memory.turn.kind] += optimizer.ledger.nfev - counted
            counted = optimizer.ledger.nfev
    return spent


def test_a_large_budget_brings_in_every_global_search():
    spent = spending(rugged, BOX, 12_000)
    assert min(spent["explorer"], spent["evolution"]) > 600
    assert spent["descent"] < 600


def test_descents_persist_on_a_molecule_although_their_first_moves_fail():
    first, second = np.triu_indices(13, 1)

    def lennard_jones(x):
        atoms = x.reshape(-1, 3)
        attraction = np.square(atoms[first] - atoms[second]).sum(1) ** -3.0
        return attraction @ (attraction - 2)

    spent = spending(lennard_jones, Real(-2, 2, 39), 15_000)
    assert spent["descent"] > 3000


def answered(asking, function):
    try:
        points = next(asking)
        while True:
            points = asking.send(Population.of(points, function(points)))
    except StopIteration as end:
        return end.value


@pytest.mark.parametrize(
    ("allowance", "expected"),
    [(100, [[0, 2, 5], [1, 3], [4], [6]]), (24, [[0, 2, 5], [1, 3, 4, 6]])],
)
def test_groups_are_found_through_chains_as_far_as_the_allowance_goes(allowance, expected, rng):
    def function(points):
        a, b, c, d, e, f, g, _ = points.T
        return 1e6 * (a * c + c * f) + np.sin(b * d) + e**2 + g

    space = Real([0] * 8, [1] * 7 + [0])
    point = space.sample(1, rng)
    base = Population.of(point, function(point))
    groups = answered(additive_groups(Task(space), base, allowance, rng), function)
    assert [group.tolist() for group in groups] == expected


def test_a_sum_of_rotated_multimodal_terms_is_solved_term_by_term():
    turn = ortho_group.rvs(2, random_state=1)

    def terms(points):
        z = (points - np.tile(OPTIMUM, 2)).reshape(len(points), -1, 2) @ turn
        return np.sum(z * z + 10 * (1 - np.cos(2 * np.pi * z)), axis=(1, 2))

    def total(algorithm):
        options = {"max_evaluations": 24_000, "target": 1e-8, "vectorized": True}
        space = Real(-5, 5, 12)
        return sum(minimize(terms, space, algorithm, seed=seed, **options).fun for seed in range(3))

    assert total(None) < total(algorithms.relay(groups=False)) / 2


def test_groups_evolution_and_second_tries_work_asynchronously():
    def halves(x):
        if zlib.crc32(x.tobytes()) % 50 == 0:
            return np.nan
        return rugged(np.append(x[:3], OPTIMUM[3:])) + rugged(np.append(OPTIMUM[:3], x[3:]))

    optimizer = Optimizer(BOX, asynchronous=True, batch=4, max_evaluations=11_000, seed=0)
    seen = set()
    while not optimizer.done and "evolution" not in dict(seen):
        points = optimizer.ask(4)
        optimizer.report(points, [halves(x) for x in points])
        if optimizer._state:
            seen.add((optimizer._state.memory.turn.kind, optimizer._state.memory.turn.part))
    assert {("explorer", 1), ("explorer", 2)} <= seen
    assert optimizer.result.fun < 10


def test_evolution_shrinks_its_population_over_the_budget_and_solves_rastrigin():
    optimizer = Optimizer(BOX, ShrinkingDE(), max_evaluations=12_000, seed=0)
    sizes = []
    while not optimizer.done:
        sizes.append(len(points := optimizer.ask()))
        optimizer.tell(problems.rastrigin(N).function(points - OPTIMUM))
    assert sizes == sorted(sizes, reverse=True) and sizes[0] > 3 * sizes[-1]
    assert optimizer.result.fun < 1e-3


@pytest.mark.parametrize("function", [valley, waves])
def test_erratic_failures_cost_little(function):
    def failing(x):
        return function(x) if zlib.crc32(x.tobytes()) % 20 else np.nan

    def total(own):
        return sum(minimize(own, BOX, target=1e-8, seed=seed).nfev for seed in range(8))

    assert total(failing) < 1.5 * total(function)


@pytest.mark.parametrize("function", [lambda x: x @ x, lambda x: x @ x + x.sum() ** 2 / 40])
def test_probes_take_blocks_of_variables_whose_gradient_would_not_fit(function, monkeypatch):
    monkeypatch.setattr(schedule, "MAX_PROBED_CELLS", 40 * 20)
    optimizer = Optimizer(Real(-3, 5, 41), max_evaluations=4100, target=1e-8, seed=0)
    while not optimizer.done:
        points = optimizer.ask()
        assert len(points) <= 2 * 20
        optimizer.tell([function(x) for x in points])
    assert optimizer.result.success


@pytest.mark.parametrize("planned", [3, 100, np.inf])
def test_a_run_goes_on_well_beyond_its_plan(planned):
    optimizer = Optimizer(BOX, planned=planned, max_evaluations=3000, target=1e-8, seed=0)
    while not optimizer.done:
        optimizer.tell([valley(x) for x in optimizer.ask()])
    assert optimizer.result.success


def finished_runs(relay, function, count):
    """Relay's memory at the last step of each of its first runs."""
    rng = np.random.default_rng(0)

    runs = []
    state = answered(relay.start(Task(Real(-5, 5, 2)), rng), function)
    while len(runs) < count:
        following = answered(relay.step(state, rng), function)
        if following.memory.turn.before is not state.memory.turn.before:
            runs.append(state.memory)
        state = following
    return runs


@pytest.mark.parametrize(("kind", "steps"), [("descent", 4), ("explorer", 15)])
def test_a_run_is_cut_short_if_it_cannot_catch_up_and_only_then(kind, steps):
    def many_basins(points):
        return np.sum(0.05 * points**2 - np.cos(3 * points), axis=1)

    descent = QuasiNewton() if kind == "descent" else None
    relay = Relay(explorer=CMA(population=6), descent=descent, growth=1)
    first, *later = finished_runs(relay, many_basins, 10)
    assert first.state.stopped  # it had nothing to catch up with
    cut_short = [run for run in later if run.turn.kind == kind and not run.state.stopped]
    assert cut_short
    for run in cut_short:
        values = run.recent[-steps:]
        assert len(values) == steps
        assert min(values) - run.turn.best_before > 5 * np.ptp(values)


def test_a_pickle_at_any_turn_changes_nothing():
    def points(copy):
        optimizer, asked = Optimizer(Real(-5, 5, 2), max_evaluations=2000, seed=0), []
        while not optimizer.done:
            asked.extend(batch := optimizer.ask())
            optimizer.tell([abs(x - 1).sum() + np.sin(3 * x[0]) for x in batch])
            optimizer = copy(optimizer)
        tallies = optimizer._state.memory.turn.before.parts[0].tallies
        assert all(tallies[kind].runs for kind in ("lines", "descent", "explorer"))
        return asked

    np.testing.assert_array_equal(
        points(lambda o: pickle.loads(pickle.dumps(o))), points(lambda o: o)
    )


@pytest.mark.parametrize("name", ["Relay", algorithms.relay(lines=False, descent=False)])
@pytest.mark.parametrize("pressed", [2, N])
def test_an_optimum_on_a_face_or_in_a_corner_is_found(name, pressed):
    on = np.arange(N) < pressed
    shift = np.where(on, 5 - OPTIMUM, 0)
    assert cost(lambda x: valley(x - shift) + 30 * on @ (5 - x), name) < 400 * N


def test_units_shifts_and_fixed_variables_cost_little():
    units = np.logspace(-20, 20, N)
    box = Real([*(95 * units), 7, 7], [*(105 * units), 7, 7])
    moved = cost(lambda x: 1e30 * valley(x[:N] / units - 100), None, box, target=1e22)
    assert moved < 1.5 * cost(valley, None)


@pytest.mark.parametrize("bad", [np.nan, np.inf])
@pytest.mark.parametrize("function", [valley, lambda x: np.sum((x - OPTIMUM) ** 2)])
def test_an_optimum_beside_a_forbidden_region_is_found(function, bad):
    def walled(x):
        return bad if x[0] > OPTIMUM[0] + 0.01 else function(x)

    assert np.median([cost(walled, None, seed=seed) for seed in range(5)]) < 400 * N


def test_plateaus_one_variable_and_an_optimum_beyond_the_seed_box():
    assert cost(lambda x: np.floor(2 * abs(ROTATION @ (x - OPTIMUM))).sum(), None, target=0) < 2000
    assert cost(lambda x: waves(np.append(x, OPTIMUM[1:])), None, Real(-5, 5, 1)) < 150
    assert cost(lambda x: valley(x - 100), None, Real(-5, 5, N, bounded=False)) < 500


def test_noise_is_met_by_a_distribution_from_the_start(rng):
    def noisy(x):
        return valley(x) / 100 + rng.normal()

    assert minimize(noisy, BOX, noisy=True, max_evaluations=30, seed=0).model is not None
    assert valley(minimize(noisy, BOX, noisy=True, max_evaluations=4000, seed=0).x) / 100 < 1


def test_under_noise_the_default_ends_far_nearer_than_a_fixed_population():
    def error(algorithm, seed):
        noise = np.random.default_rng(seed)

        def noisy(points):
            return np.square(points - OPTIMUM).sum(1) + noise.normal(size=len(points))

        options = {"noisy": True, "vectorized": True, "max_evaluations": 4000, "seed": seed}
        return np.square(minimize(noisy, BOX, algorithm, **options).x - OPTIMUM).sum()

    growing, fixed = (
        np.median([error(algorithm, seed) for seed in range(7)])
        for algorithm in (None, CMA(population=20, stop=None))
    )
    assert growing < fixed / 2


def test_a_needless_noisy_flag_still_converges():
    assert valley(minimize(valley, BOX, noisy=True, max_evaluations=5000, seed=0).x) < 1e-8


@pytest.mark.parametrize("name", ["Relay", "lq-CMA-ES", "CMA-ES"])
def test_good_initial_points_shorten_a_run(name, rng):
    near = OPTIMUM + 1e-3 * rng.standard_normal((9, N))
    assert cost(valley, name, initial=near) < 0.9 * cost(valley, name)


@pytest.mark.parametrize("function", [valley, waves, rugged])
@pytest.mark.parametrize("batch", [3, N, 5 * N, 70])
def test_no_request_is_smaller_than_the_batch(function, batch):
    optimizer, sizes = Optimizer(BOX, batch=batch, max_evaluations=1000, seed=0), []
    while not optimizer.done:
        sizes.append(len(points := optimizer.ask()))
        optimizer.tell([function(x) for x in points])
    assert min(sizes[:-1]) >= batch


def test_no_place_is_favoured_at_the_start():
    firsts = [Optimizer(Real(0, 1, 3), seed=seed).ask()[0] for seed in range(200)]
    assert np.histogram(firsts, 5, (0, 1))[0] == pytest.approx([120] * 5, abs=30)


def test_many_variables_get_a_model_of_linear_size():
    result = minimize(lambda x: abs(x - 0.3).max(), Real(0, 1, 20_000), max_evaluations=100, seed=0)
    assert len(pickle.dumps(result.model)) < 100 * 20_000
    assert result.model.generation > 0


@pytest.mark.parametrize(
    ("make", "word"),
    [
        (lambda: algorithms.relay(growth=0.5), "growth"),
        (lambda: Optimizer(BOX, algorithms.relay(population=1)), "population"),
        (lambda: algorithms.brent_step(patience=0), "patience"),
        (lambda: CMA(spares=-1), "spares"),
        (lambda: SurrogateCMA(agreement=2), "agreement"),
        (lambda: replace(SurrogateCMA(), model=AdaptedGaussian(diagonal=True)), "diagonal"),
    ],
)
def test_a_wrong_setting_is_named(make, word):
    with pytest.raises(ValueError, match=word):
        make()
