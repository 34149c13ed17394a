import os
import pickle
import subprocess
import sys
from itertools import count

import numpy as np
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from edalib import (
    Optimizer,
    Real,
    algorithms,
    maximize,
    minimize,
    optimize,
    problems,
    read_journal,
    search,
)
from edalib.run import evaluation, ledger, runner

BOX = [(-5, 5)] * 3
UMDA = algorithms.umdac(population=20)


def sphere(x):
    return x @ x


def test_maximize_mirrors_minimize():
    low = minimize(sphere, BOX, target=1e-3, seed=0)
    high = maximize(lambda x: -sphere(x), BOX, target=-1e-3, seed=0)
    assert (high.fun, high.nfev, high.success) == (-low.fun, low.nfev, True)
    assert high.history["fun"].equals(-low.history["fun"])


def test_the_batch_that_reaches_the_target_is_finished():
    calls = count(1)
    result = minimize(lambda x: -next(calls), BOX, UMDA, target=-47)
    assert (result.nfev_to_target, result.nfev, result.nit) == (47, 60, 2)
    assert result.history.to_numpy().tolist() == [[0, 20, -20], [1, 40, -40], [2, 60, -60]]


def test_a_run_with_no_stop_ends_and_a_missed_target_is_no_success():
    result = minimize(sphere, [(1, 2)], target=0, seed=0)
    assert (result.nfev, result.success) == (10_000, False)
    assert "default max_evaluations" in result.message


def test_a_drawn_seed_repeats_the_run():
    first, other = (minimize(sum, BOX, max_evaluations=8) for _ in range(2))
    again = minimize(sum, BOX, max_evaluations=8, seed=first.seed)
    assert again.evaluations.equals(first.evaluations)
    assert not other.evaluations.equals(first.evaluations)


def test_max_seconds_is_heard_inside_a_batch(monkeypatch):
    calls = []
    for module in ledger, evaluation, runner:
        monkeypatch.setattr(module, "monotonic", lambda: len(calls))
    result = minimize(lambda x: calls.append(x) or -len(calls), BOX, UMDA, max_seconds=27.5)
    assert (result.nfev, result.fun, result.success) == (28, -28, True)
    assert "max_seconds" in result.message


def test_a_callback_sees_each_generation_and_can_end_the_run():
    seen = []
    result = minimize(sphere, BOX, UMDA, callback=lambda now: seen.append(now) or now.nit == 3)
    assert [len(now.history) for now in seen] == [1, 2, 3, 4]
    assert (result.nfev, result.message) == (80, "the callback ended the run")
    assert pickle.loads(pickle.dumps(result)).history.equals(result.history)


def test_divergence_is_a_reported_failure():
    result = minimize(np.sum, Real(0, 1, 2, bounded=False), "ES", max_evaluations=1e6, seed=0)
    assert not result.success
    assert "diverged" in result.message


@pytest.mark.parametrize("empty_batches", [False, True])
def test_a_search_that_asks_for_nothing_ends(empty_batches):
    class Idle:
        def start(self, task, rng):
            return search.State(task, (yield task.space.sample(2, rng)))

        def step(self, state, rng):
            if empty_batches:
                yield np.empty((0, 3))
            return state

    result = minimize(sphere, BOX, Idle())
    assert (result.nfev, result.message) == (2, "the search has no more points to ask for")


@pytest.mark.parametrize("convert", [int, np.float32, np.array, lambda value: [value]])
def test_any_single_number_is_a_value(convert):
    assert minimize(lambda x: convert(3.0), BOX, max_evaluations=9).fun == 3


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: minimize(lambda x: None, BOX), "one real number"),
        (lambda: minimize(lambda x: "1.5", BOX), "one real number"),
        (lambda: minimize(lambda x: x, BOX), "vectorized=True"),
        (lambda: minimize(np.sum, BOX, vectorized=True), "one value a row"),
        (lambda: minimize(lambda x: [None] * len(x), BOX, vectorized=True), "real numbers"),
        (lambda: minimize(sphere, BOX, population=10), "algorithms.get"),
        (lambda: minimize(sphere, BOX, max_evaluations=0), "max_evaluations"),
        (lambda: minimize(sphere, BOX, max_seconds=-1), "max_seconds"),
        (lambda: minimize(sphere, BOX, target=np.nan), "target"),
        (lambda: minimize(sphere, BOX, workers=0), "workers"),
        (lambda: minimize(BOX, sphere), "must be a function"),
        (lambda: minimize(problems.sphere(2), BOX), "call optimize"),
        (lambda: optimize(sphere), "call minimize"),
        (lambda: Optimizer(BOX).tell([1.0]), "call ask"),
    ],
)
def test_a_wrong_call_names_its_fault(call, message):
    with pytest.raises((TypeError, ValueError, RuntimeError), match=message):
        call()


@pytest.mark.parametrize("workers", [1, 2])
def test_an_exception_keeps_every_value_that_was_computed(workers, tmp_path):
    def fragile(x):
        value = 1 / int(x[0] < 4) + x[1]
        (tmp_path / str(value)).touch()
        return value

    with pytest.raises(ZeroDivisionError) as caught:
        minimize(fragile, BOX, UMDA, seed=0, workers=workers)
    values = [float(path.name) for path in tmp_path.iterdir()]
    assert (caught.value.result.nfev, caught.value.result.fun) == (len(values), min(values))
    assert workers == 1 or "fragile" in caught.value.__notes__[0]


def test_vectorized_workers_give_the_serial_run():
    options = {"max_evaluations": 50, "batch": 2, "seed": 0}
    one, two = (optimize(problems.sphere(3), workers=k, **options) for k in (1, 2))
    assert one.history.equals(two.history)


def test_the_search_has_one_blas_thread_and_the_objective_all_of_them():
    def threads():
        return {blas["num_threads"] for blas in threadpool_info() if blas["user_api"] == "blas"}

    def select(costs, rng):
        seen["search"] = threads()
        return np.ones(len(costs))

    def objective(x):
        seen["objective"] = threads()
        return 0.0

    seen, algorithm = {}, algorithms.umdac(population=2, select=select)
    Optimizer(BOX)  # loads every BLAS
    with threadpool_limits(2):
        minimize(objective, BOX, algorithm, max_evaluations=4)
    assert seen == {"search": {1}, "objective": {2}}


def test_the_bar_shows_when_asked_and_not_in_a_pipe(capsys, monkeypatch):
    monkeypatch.setattr("edalib.run.progress.DELAY", 0)
    minimize(sphere, BOX, max_evaluations=50)
    assert not capsys.readouterr().err
    minimize(sphere, BOX, max_evaluations=50, progress=True)
    assert "/50" in capsys.readouterr().err
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    minimize(sphere, BOX, max_evaluations=50)
    assert "/50" in capsys.readouterr().err


def test_import_leaves_the_heavy_libraries_alone():
    code = "import sys, edalib; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"pandas", "matplotlib", "statsmodels", "networkx", "scipy.stats"} & set(loaded)


@pytest.mark.parametrize("vectorized", [False, True])
def test_a_point_that_kills_its_worker_fails_alone(tmp_path, vectorized):
    def fatal(x):
        if np.any(x[..., 0] > 0.8):
            os._exit(1)
        return np.sum(x, axis=-1)

    options = {"workers": 2, "vectorized": vectorized, "journal": tmp_path / "run.db", "seed": 2}
    options |= {"space": [(0, 1)] * 2, "algorithm": "UMDAc", "max_evaluations": 8}
    with pytest.raises(RuntimeError, match=r"at the point \[0\.[89].*died.*on_error='worst'"):
        minimize(fatal, **options)
    result = minimize(fatal, on_error="worst", **options)
    table = read_journal(tmp_path / "run.db")
    assert (result.nfev, result.failures) == (8, table["fun"].isna().sum())
    assert table["fun"].isna().equals(table["x"].str[0] > 0.8)
