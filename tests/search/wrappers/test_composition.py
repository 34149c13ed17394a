"""Every wrapper around every kind of search: it works, or it refuses by name."""

import pickle
from dataclasses import dataclass, replace

import numpy as np
import pytest

from edalib import (
    Binary,
    Integer,
    Mixed,
    Optimizer,
    Permutation,
    Population,
    Problem,
    Real,
    algorithms,
    models,
    search,
)
from edalib.problems.constraints import Constraints
from edalib.search.wrappers.base import check_grows, check_receives, grown, receive
from edalib.search.wrappers.keep_feasible import KeepFeasible
from edalib.search.wrappers.warm_start import WarmStart


def sampling(objective, space, budget, seed):
    rng = np.random.default_rng(seed)
    while True:
        objective(space.sample(6, rng))


REALS, BITS, ORDERS = Real(-5, 5, 4), Binary(16), Permutation(8)
SEARCHES = {
    "EDA": (algorithms.umdac(population=12), REALS),
    "EDA of bits": (algorithms.umda(population=12), BITS),
    "EDA of permutations": (algorithms.nhbsa(population=12), ORDERS),
    "SteadyState": (algorithms.emna_a(population=24), REALS),
    "CMA": (search.CMA(population=8), REALS),
    "SurrogateCMA": (search.SurrogateCMA(population=8), REALS),
    "EvolutionStrategy": (search.EvolutionStrategy(population=6, offspring=12), REALS),
    "ArchiveEDA": (algorithms.mixed_eda(restarts=False), Mixed({"a": REALS, "b": Binary(3)})),
    "Walk": (search.Walk(population=4), BITS),
    "CompactGA": (search.CompactGA(10), BITS),
    "SmartRestart": (search.SmartRestart(4), BITS),
    "SignificanceGA": (search.SignificanceGA(), BITS),
    "External": (search.External(sampling), REALS),
    "RandomSampling": (search.RandomSampling(6), REALS),
    "QuasiNewton": (search.QuasiNewton(), REALS),
    "BrentSTEP": (search.BrentSTEP(), REALS),
    "Relay": (algorithms.relay(), REALS),
    "GenePool": (algorithms.gomea(), BITS),
    "Pyramid": (algorithms.p3(), BITS),
    "ProbingPyramid": (algorithms.probing_p3(), BITS),
    "Screening": (algorithms.screened_annealing(), ORDERS),
    "ShrinkingDE": (search.ShrinkingDE(), REALS),
    "GrowingCMA": (search.GrowingCMA(explorer=search.CMA()), REALS),
    "SQP": (search.SQP(), REALS),
    "AdditiveDescent": (search.AdditiveDescent(), BITS),
    "ConstrainedRelay": (search.ConstrainedRelay(relaxed=None, explorer=search.CMA()), REALS),
}
BREEDERS = list(SEARCHES)[:9]  # those that breed from a population


def unconstrained(space):
    return Constraints(Problem(len, space))


# Each gives the wrapped search and its space, or None if the wrapper is not for that space.
WRAPPERS = {
    "none": lambda inner, space: (inner, space),
    "Restarts": lambda inner, space: (search.Restarts(inner, growth=1), space),
    "Hybrid": lambda inner, space: (search.Hybrid(inner, search.unchanged), space),
    "Islands": lambda inner, space: (search.Islands([inner, inner], migrants=0), space),
    "Exhaustive": lambda inner, space: (search.Exhaustive(inner), space),
    "WarmStart": lambda inner, space: (
        WarmStart(inner, space.sample(2, np.random.default_rng(1))),
        space,
    ),
    "KeepFeasible": lambda inner, space: (KeepFeasible(inner, unconstrained(space)), space),
    "BayesianOpening": lambda inner, space: (
        space is REALS and (search.BayesianOpening(inner, evaluations=6), space)
    ),
    "Flattened": lambda inner, space: (search.Flattened(inner, space), space),
    "GuidedJump": lambda inner, space: space.kind != "mixed" and (search.GuidedJump(inner), space),
    "RandomKeys": lambda inner, space: space is REALS and (search.RandomKeys(inner), ORDERS),
    "Rounded": lambda inner, space: space is REALS and (search.Rounded(inner), Integer(-99, 99, 4)),
    "Recursive": lambda inner, space: space is ORDERS and (search.Recursive(inner), space),
    "ShakenRestarts": lambda inner, space: (
        space is ORDERS and (search.ShakenRestarts(inner), space)
    ),
    "Pruning": lambda inner, space: (
        space is BITS and isinstance(inner, search.EDA) and (search.Pruning(inner, 12), space)
    ),
}
PAIRS = [(w, s) for w in WRAPPERS for s in SEARCHES if WRAPPERS[w](*SEARCHES[s])]


def cost(rows):
    x = rows.astype(float)
    return np.cos(3 * x + np.roll(x, 1, axis=1)).sum(1) + (x - 1) ** 2 @ np.arange(x.shape[1])


def points_of(algorithm, space, budget=250):
    optimizer = Optimizer(space, algorithm, max_evaluations=budget, seed=0)
    asked = []
    while not optimizer.done:
        asked.append(optimizer.ask_rows())
        optimizer.tell(cost(asked[-1]))
        if len(asked) == 3:
            optimizer = pickle.loads(pickle.dumps(optimizer))
    return np.concatenate(asked)


def finished(asking, space):
    """The state that a generator returns."""
    told = None
    while True:
        try:
            points = space.repair(asking.send(told))
        except StopIteration as end:
            return end.value
        told = Population.of(points, cost(points))


def innermost(algorithm):
    while hasattr(algorithm, "search") or hasattr(algorithm, "searches"):
        algorithm = getattr(algorithm, "search", None) or algorithm.searches[0]
    return algorithm


def test_every_wrapper_and_search_of_the_package_is_tried():
    kinds = {name for name, kind in vars(search).items() if isinstance(kind, type)}
    searches = {name for name in kinds if issubclass(getattr(search, name), search.Search)}
    # GuidedLocalSearch needs a problem's own moves, Episodic is EDA, and Polishing a Hybrid.
    others = {"Search", "GuidedLocalSearch", "Episodic", "Polishing"}
    others |= {"ScreenedFront", "AugmentedLagrangian"}  # they need objectives and constraints
    assert searches - {*WRAPPERS, *SEARCHES} == others


@pytest.mark.parametrize(("wrapper", "name"), PAIRS)
def test_migrants_change_the_run_or_are_refused_by_name(wrapper, name):
    island, space = WRAPPERS[wrapper](*SEARCHES[name])
    alone = points_of(search.Islands([island, island], interval=1, migrants=0), space, 600)
    assert len(alone) > 0
    if name in BREEDERS and wrapper != "Recursive":
        together = points_of(search.Islands([island, island], interval=1), space, 600)
        assert not np.array_equal(alone, together)
        return
    culprit = "Recursive" if wrapper == "Recursive" else type(innermost(island)).__name__
    with pytest.raises(ValueError, match=f"{culprit} cannot take migrants"):
        search.Islands([island, island])


@pytest.mark.parametrize(("wrapper", "name"), PAIRS)
def test_a_population_grows_through_any_wrapper_or_is_refused_by_name(wrapper, name, rng):
    wrapped, space = WRAPPERS[wrapper](*SEARCHES[name])
    inner = innermost(wrapped)
    if not hasattr(inner, "population"):
        with pytest.raises(ValueError, match=f"{type(inner).__name__} has no population to grow"):
            search.Restarts(wrapped)
        return
    check_grows(wrapped)
    state = finished(wrapped.start(search.Task(space), rng), space)
    larger = grown(wrapped, state, 2)
    assert innermost(larger).population == 2 * inner.population
    assert len(points_of(search.Restarts(larger), space)) == 250


@pytest.mark.parametrize("wrapper", [name for name in WRAPPERS if (name, "EDA") in PAIRS])
def test_a_migrant_shows_in_the_population_and_stays_there(wrapper, rng):
    wrapped, space = WRAPPERS[wrapper](*SEARCHES["EDA"])
    check_receives(wrapped)
    state = finished(wrapped.start(search.Task(space), rng), space)
    champion = Population.of(space.sample(1, rng), np.array([-1e9]))
    state = finished(wrapped.step(receive(wrapped, state, champion, rng), rng), space)
    best = state.population[state.population.order()[:1]]
    np.testing.assert_array_equal(best.points, champion.points)


def test_a_migrant_waits_for_a_restart(rng):
    restarts = search.Restarts(algorithms.umdac(population=12, stop=lambda state: "enough"))
    state = finished(restarts.start(search.Task(REALS), rng), REALS)
    state = finished(restarts.step(state, rng), REALS)
    champion = Population.of(np.ones((1, 4)), np.array([-1e9]))
    state = finished(restarts.step(restarts.receive(state, champion, rng), rng), REALS)
    assert (len(state.population), state.population.values.min()) == (24, -1e9)


@pytest.mark.parametrize("diagonal", [False, True])
def test_cma_es_clips_a_far_migrant_and_leaves_a_near_one(diagonal, rng):
    cma = search.CMA(model=models.AdaptedGaussian(0.01, diagonal=diagonal))
    state = finished(cma.start(search.Task(REALS), rng), REALS)
    model = finished(cma.step(state, rng), REALS).model
    migrants = model.mean + np.array([[1e-3], [5.0]])
    near, far = model.within_reach(migrants) - model.mean
    np.testing.assert_allclose(near, 1e-3)
    assert far @ np.linalg.solve(model.covariance, far) == pytest.approx((2 + 8 / 6) ** 2)


@dataclass(frozen=True)
class Counting:
    """A stopping rule that sees the task, and remembers the generations."""

    left: int = 0

    def for_task(self, task):
        return replace(self, left=task.space.n)

    def remember(self, state, offspring):
        return replace(self, left=self.left - 1)

    def __call__(self, state):
        return "" if self.left else "counted down"


def test_a_part_sees_the_task_and_keeps_its_memory_for_one_run():
    eda = algorithms.umdac(population=10, stop=Counting())
    assert len(points_of(eda, REALS)) == len(points_of(eda, REALS)) == 10 + 4 * 10
