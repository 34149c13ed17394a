"""What the default for bits adds to P3: learned mutation, and the search of its tables."""

import numpy as np
import pytest

from edalib import Binary, Categorical, Optimizer, algorithms, minimize, problems
from edalib.search.defaults.additive_surrogate import Tables
from edalib.search.defaults.learned_mutation import DECISIONS, _blame, _mutants


def test_blame_is_bounded_by_each_effect_and_shares_what_is_unexplained():
    harms = np.array([5.0, 0, 0, 2])
    rows = np.array([[1, 1, 0, 0], [0, 1, 1, 1], [0, 0, 1, 0]])
    _blame(harms, np.zeros(4, int), rows, np.array([3.0, 8, 0]))
    assert harms.tolist() == [3, 2, 0, 4]


def test_mutants_change_neutral_and_harmless_variables_most(rng):
    n = 40
    harms = np.maximum(np.arange(n) - 9.0, 0)
    sizes = np.cumsum(np.arange(1, 21) ** -1.5)
    draws = rng.random((4000, DECISIONS + n))
    rows = _mutants(np.zeros(n, np.uint8), np.full(n, 3), harms, rng.permutation(n), sizes, draws)
    rates = (rows > 0).mean(0)
    assert rows.any(1).all() and set(rows[:, 0]) == {0, 1, 2}
    assert rates[:11].min() > 3 * rates[30:].max() > 0


def test_learned_mutation_crosses_plateaus_that_stop_the_pyramid():
    def median(**options):
        search = algorithms.probing_p3(**options)
        limits = {"target": 0, "max_evaluations": 5000}
        runs = [minimize(terraces, Binary(60), search, seed=seed, **limits) for seed in range(5)]
        return np.median([run.nfev for run in runs])

    def terraces(x):
        return (len(x) - x.cumprod().sum() + 3) // 4

    assert median() < 0.8 * median(mutation=0)


def test_probing_ends_at_once_where_most_pairs_interact():
    nk = problems.nk(40, 2)
    optimizer = Optimizer(nk, max_evaluations=1500, seed=0)
    while not optimizer.done:
        optimizer.tell(nk.function(optimizer.ask()) ** 3)
    assert optimizer.result.model is None
    assert 0 < optimizer._state.memory.extra.probes <= 160


@pytest.fixture
def tables(rng):
    space = Categorical.each([2, 3, 4] * 4)
    cardinalities = space.cardinalities
    own = Tables.separable(space.sample(1, rng)[0], cardinalities, rng.random(cardinalities.sum()))
    for _ in range(8):
        scope = rng.choice(space.n, 3, replace=False).tolist()
        own = own.including(scope, rng.normal(size=cardinalities[scope].prod()))
    return own


def test_sweeps_of_the_tables_end_at_a_local_optimum(tables):
    x, improved = tables.origin, True
    while improved:
        x, improved = tables.swept(x, np.arange(len(x)), False)
    changes = [(i, code) for i in range(12) for code in range(tables.cardinalities[i])]
    assert tables(x) == min(tables(np.where(np.arange(12) == i, code, x)) for i, code in changes)


def test_mixing_on_the_tables_keeps_each_set_that_does_no_harm(tables, rng):
    donors = rng.integers(tables.cardinalities, size=(5, 12)).astype(np.uint8)
    order = rng.permutation(12)
    spans = np.array([(a, a + size) for size in (2, 3, 5) for a in range(7)])
    firsts = rng.integers(5, size=len(spans))
    x = tables.origin
    for (a, b), first in zip(spans, firsts):
        inside = np.isin(np.arange(12), order[a:b])
        rows = (np.where(inside, donor, x) for donor in np.roll(donors, -first, 0))
        row = next((row for row in rows if (row != x).any()), x)
        x = row if tables(row) <= tables(x) else x
    assert tables(x) < tables(tables.origin)
    np.testing.assert_array_equal(tables.mixed(tables.origin, donors, firsts, order, spans), x)
