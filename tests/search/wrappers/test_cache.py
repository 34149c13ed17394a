import pickle

import numpy as np
import pytest

from edalib import Binary, Integer, Mixed, Optimizer, Permutation, Subset, algorithms, minimize
from edalib.search import Exhaustive
from edalib.search.wrappers import cache as caching
from edalib.search.wrappers.cache import EvaluationCache, fingerprint

POINTS = np.arange(6)[:, None]
KEYS = [point.tobytes() for point in POINTS]


def test_a_look_up_separates_cached_results_from_distinct_new_points():
    keys, hits, misses = EvaluationCache({KEYS[1]: "one"}).look_up(POINTS[[2, 1, 0, 2]])
    assert keys == [KEYS[2], KEYS[1], KEYS[0], KEYS[2]]
    assert hits == {KEYS[1]: "one"}
    assert [point.item() for point in misses.values()] == [2, 0]


def test_a_full_cache_keeps_its_newer_half_and_leaves_its_copy_alone():
    cache = EvaluationCache(capacity=4)
    cache.store(dict(zip(KEYS, range(4))))
    copy = cache.copy()
    cache.store({KEYS[4]: 4})
    assert list(cache.entries.values()) == [3, 4]
    assert list(copy.entries.values()) == [0, 1, 2, 3]


def test_unseen_points_are_neither_cached_nor_requested_nor_repeated():
    cache = EvaluationCache({KEYS[0]: 0})
    unseen = cache.unseen(POINTS[[3, 0, 1, 3, 2]], besides=POINTS[1:2])
    assert [point.item() for point in unseen] == [3, 2]


@pytest.mark.parametrize("batch", [1, 7])
def test_exhaustive_evaluates_each_point_once_in_full_batches(batch):
    search = Exhaustive(algorithms.umda(population=4, stop=None))
    optimizer = Optimizer(Integer(0, 4, 2), search, batch=batch, seed=0)
    asked = []
    while not optimizer.done:
        asked.append(optimizer.ask())
        optimizer.tell(asked[-1].sum(1))
    points = np.concatenate(asked)
    assert len(points) == len(np.unique(points, axis=0)) == 25
    assert min(map(len, asked[:-1])) >= batch
    assert "every point" in optimizer.result.message


def test_copies_never_see_each_other_s_entries():
    cache = EvaluationCache({"a": 1})
    before = pickle.dumps(cache)
    first, second = cache.copy(), cache.copy()
    first.store({"b": 2})
    second.store({"c": 3})
    first.store({"d": 4})
    assert ["".join(own.entries) for own in (cache, first, second)] == ["a", "abd", "ac"]
    assert pickle.dumps(cache) == before


def test_a_fingerprint_depends_on_the_numbers_and_their_order_alone():
    assert fingerprint(np.array([0, 3], np.uint8)) == fingerprint(np.array([-0.0, 3.0]))
    points = np.indices([2] * 14).reshape(14, -1).T
    assert len(set(map(fingerprint, points))) == len(points)


def numbers(x):
    return np.hstack([*x.values()]) if isinstance(x, dict) else np.array(x)


@pytest.mark.parametrize(
    ("space", "objectives"),
    [
        (Integer(0, 20, 4), 1),
        (Integer(1, 3000, 2, log=True), 1),
        (Subset(25, 4), 1),
        (Mixed({"a": Integer(0, 30, 2), "b": Binary(4)}), 1),
        (Binary(14), 2),
        (Binary(20), 1),
        (Permutation(8), 2),
    ],
    ids=str,
)
@pytest.mark.parametrize("batch", [1, 8])
def test_a_default_evaluates_no_point_of_a_finite_space_twice(space, objectives, batch):
    seen = []

    def bowls(x):
        seen.append(tuple(x := numbers(x)))
        return [((x - 7 * k) ** 2) @ np.arange(1, len(x) + 1) for k in (1, 0)[:objectives]]

    minimize(bowls, space, objectives=objectives, max_evaluations=600, batch=batch, seed=0)
    assert len(seen) == len(set(seen)) == 600


def test_a_search_that_repeats_itself_is_relieved_by_neighbours_of_the_best_point():
    stuck = Exhaustive(algorithms.umda(population=4, stop=None))
    result = minimize(lambda x: abs(x - 7).sum(), Integer(0, 20, 5), stuck, target=0, seed=0)
    assert result.nfev < 1000


def test_the_memory_of_a_long_run_is_bounded(monkeypatch):
    monkeypatch.setattr(caching, "CAPACITY", 50)
    search = Exhaustive(algorithms.umda(population=20, stop=None))
    optimizer = Optimizer(Integer(0, 4, 4), search, max_evaluations=1000, seed=0)
    while not optimizer.done:
        optimizer.tell(optimizer.ask().sum(1))
    assert len(optimizer._state.memory.cache) <= 50 < optimizer.result.nfev == 1000
