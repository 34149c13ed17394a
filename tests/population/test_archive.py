import moocore
import numpy as np
import pytest

from edalib import Population, optimize, problems
from edalib.population import archive
from edalib.population.pareto import undominated


@pytest.mark.parametrize(("objectives", "levels"), [(4, 10**6), (5, 6), (10, 3), (10, 10**6)])
def test_a_large_front_is_the_one_that_moocore_finds(objectives, levels, rng):
    costs = (rng.dirichlet(np.ones(objectives), 3000) * levels).round()
    costs[::50, 0] = np.inf
    costs[1::2] += rng.integers(2, size=(1500, objectives)) * (levels // 5)
    expected = moocore.is_nondominated(costs.clip(0, 1e300))
    np.testing.assert_array_equal(undominated(costs), expected)

    everyone = Population(np.arange(3000)[:, None], costs, np.zeros(3000))
    kept = archive.Archive((everyone[:100],))
    for start in range(100, 3000, 100):
        kept = kept.added(everyone[start : start + 100])
    np.testing.assert_array_equal(np.sort(kept.front().points[:, 0]), np.flatnonzero(expected))


def test_a_callback_pays_for_a_front_only_if_it_reads_it(monkeypatch):
    filtered = []

    def counted(costs, settled):
        filtered.append(len(costs))
        return undominated(costs, settled)

    monkeypatch.setattr(archive, "undominated", counted)
    results = []
    options = {"max_evaluations": 5000, "seed": 0, "patience": 1000}
    last = optimize(problems.dtlz(2, 10), callback=results.append, **options)
    assert sum(filtered) < 2 * last.nfev

    early = results[10]  # read after the run has gone on
    alone = optimize(problems.dtlz(2, 10), **options | {"max_evaluations": early.nfev})
    np.testing.assert_array_equal(early.x, alone.x)
    np.testing.assert_array_equal(early.fun, alone.fun)
