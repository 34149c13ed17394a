import ctypes
import importlib
import logging
import os
import signal
import subprocess
import sys
import time
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor, ThreadPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from threading import Lock
from types import ModuleType
from uuid import uuid4

import dask
import numpy as np
import pytest
from distributed import Client, LocalCluster
from joblib import cpu_count
from threadpoolctl import threadpool_info

from edalib import Problem, Real, algorithms, minimize, problems, study
from edalib.run.journal import sources
from edalib.run.parallel.module_state import ModuleState
from edalib.run.parallel.workers import Workers
from edalib.study.parallel import on_cluster

SPACE = Real(-5, 5, 3)
UMDA = algorithms.umdac(population=20)


@pytest.fixture(scope="module")
def client():
    quiet = {"dashboard_address": None, "worker_dashboard_address": None}
    scheduler = {"dashboard_address": "127.0.0.1:0", "allowed_failures": 1}
    local = {"host": "127.0.0.1", "scheduler_kwargs": scheduler}
    with (
        # By default the cluster gives up a killed worker that is not back within 15 seconds.
        dask.config.set({"distributed.deploy.lost-worker-timeout": "1h"}),
        LocalCluster(
            n_workers=2, threads_per_worker=1, silence_logs=logging.ERROR, **quiet, **local
        ) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        yield client


@pytest.fixture(params=["number", "threads", "processes", "dask", "client", "address"])
def workers(request):
    if request.param == "threads":
        with ThreadPoolExecutor(2) as executor:
            yield executor
    elif request.param == "processes":
        with ProcessPoolExecutor(2, get_context("spawn")) as executor:
            yield executor
    elif request.param == "number":
        yield 2
    else:
        client = request.getfixturevalue("client")
        kinds = {"dask": client.get_executor(), "address": client.scheduler.address}
        yield kinds.get(request.param, client)


def test_a_run_and_a_study_equal_the_serial_ones(workers):
    class OwnError(Exception):
        def __init__(self, x, why):
            super().__init__(why)

    def fragile(x):
        if x[0] > 4:
            raise OwnError(x, "too far")
        return x @ x

    options = {"max_evaluations": 60, "seed": 1, "on_error": "worst"}
    serial = minimize(fragile, SPACE, batch=2, **options)
    shared = minimize(fragile, SPACE, workers=workers, **options)
    assert shared.history.equals(serial.history)
    assert (shared.failures, list(shared.x)) == (serial.failures, list(serial.x))
    with pytest.raises((OwnError, RuntimeError), match="too far"):
        minimize(fragile, SPACE, UMDA, seed=0, workers=workers)

    problem = Problem(lambda x: x @ x, SPACE)
    one, many = (
        study.run({"": UMDA}, problem, 4, max_evaluations=60, workers=k) for k in (1, workers)
    )
    assert one.drop(columns="seconds").equals(many.drop(columns="seconds"))


def test_threads_take_an_objective_that_does_not_pickle():
    lock = Lock()
    with ThreadPoolExecutor(2) as executor:
        result = minimize(
            lambda x: float(lock.locked()), SPACE, max_evaluations=9, workers=executor
        )
    assert result.fun == 0


def test_workers_share_the_cores_among_their_blas_threads(monkeypatch):
    def threads(x):
        return -max(pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas")

    monkeypatch.setenv("OPENBLAS_NUM_THREADS", str(cpu_count()))
    with ProcessPoolExecutor(cpu_count(), get_context("spawn")) as executor:
        assert minimize(threads, SPACE, max_evaluations=2, workers=executor).fun == -1


@pytest.mark.parametrize(
    ("die", "reason"),
    [
        (lambda: os._exit(3), "died with exit code 3"),
        (lambda: os.kill(os.getpid(), signal.SIGKILL), "killed by signal 9"),
        (lambda: ctypes.string_at(0), "killed by signal 11"),
    ],
)
def test_only_the_task_that_kills_its_worker_is_blamed(die, reason, tmp_path):
    def square(k):
        (tmp_path / str(k)).touch(exist_ok=False)  # none is run twice
        return die() if k == 3 else k * k

    with Workers(2) as pool:
        shared = pool.share(square)
        answers = dict(pool.each((k, shared, k) for k in range(8)))
    assert reason in answers.pop(3).reason
    assert answers == {k: k * k for k in range(8) if k != 3}


def test_a_death_is_the_exception_of_its_job():
    with pytest.raises(RuntimeError, match="died with exit code 1"):
        study.spread(lambda k: k and os._exit(1), [0, 1], workers=2)


@pytest.mark.parametrize(
    ("load", "error", "message"),
    [((os._exit, (4,)), RuntimeError, "cannot load.*code 4"), ((int, ("a",)), ValueError, "int")],
)
def test_a_function_that_cannot_be_loaded_is_no_task_s_fault(load, error, message):
    class Unloadable:
        def __reduce__(self):
            return load

    with pytest.raises(error, match=message), Workers(2) as pool:
        list(pool.each([(0, pool.share(Unloadable()), 0)]))


def test_workers_that_cannot_start_say_so(monkeypatch, tmp_path):
    monkeypatch.setenv("PYTHONHOME", str(tmp_path))
    with pytest.raises(RuntimeError, match="could not start"):
        minimize(sum, SPACE, workers=2, on_error="worst")


def test_a_worker_that_died_while_idle_costs_nothing():
    for pid in set(study.spread(lambda k: os.getpid(), range(4), workers=2)):
        os.kill(pid, signal.SIGKILL)
    assert study.spread(abs, [-1, -2], workers=2) == [1, 2]


def test_a_broken_executor_is_named():
    with (
        ProcessPoolExecutor(1, get_context("spawn")) as executor,
        pytest.raises(BrokenExecutor, match="cannot be started again"),
    ):
        minimize(lambda x: os._exit(1), SPACE, workers=executor, on_error="worst")


def test_workers_compile_nothing_that_the_parent_could(tmp_path):
    script = (
        "from edalib import Binary, Problem, study\n"
        "study.run(['MIMIC'], Problem(sum, Binary(9)), 4, max_evaluations=900, workers=2)"
    )
    env = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path), "NUMBA_DEBUG_CACHE": "1"}
    lines = subprocess.check_output([sys.executable, "-uc", script], env=env, text=True)
    saved = [line for line in lines.splitlines() if "data saved" in line]
    assert len(saved) == len(set(saved)) > 0


def test_a_dask_worker_killed_during_a_study_loses_no_run(client, tmp_path):
    def fatal_once(x):
        if x[0] > 4 and not (tmp_path / "killed").exists():
            (tmp_path / "killed").touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return x @ x

    def runs(workers):
        problem = Problem(fatal_once, SPACE)
        table = study.run({"": UMDA}, problem, 6, max_evaluations=60, workers=workers)
        return table.drop(columns="seconds")

    on_dask = runs(client)
    assert (tmp_path / "killed").exists()
    assert on_dask.equals(runs(1))
    client.wait_for_workers(2)


def test_a_notebook_s_scheduler_takes_its_studies(client):
    def experiment():
        where = lambda result: {"pid": os.getpid()}  # noqa: E731
        return study.run(["UMDAc"], problems.sphere(2), 2, max_evaluations=9, measure=where)

    pids = on_cluster(client.scheduler.address, experiment)["pid"]
    assert set(pids) <= set(client.run(os.getpid).values())


def test_large_data_is_unpickled_once_per_worker_and_time_limits_lose_nothing(workers, tmp_path):
    def slow(x):
        time.sleep(0.05)
        (tmp_path / f"{os.getpid()} {id(data)} {x[0]}").touch()
        return data[0]

    data = np.zeros(100_000)
    minimize(sum, SPACE, max_evaluations=4, workers=workers)  # start them
    result = minimize(slow, SPACE, UMDA, max_seconds=0.3, workers=workers)
    calls = [path.name.split() for path in tmp_path.iterdir()]
    assert result.nfev == len(calls)
    assert len({(pid, copy) for pid, copy, _ in calls}) <= 2


def test_our_workers_follow_the_folder_and_the_environment(tmp_path, monkeypatch):
    def read(x):
        return int(Path(os.environ["NAME"]).read_text())

    minimize(sum, SPACE, max_evaluations=4, workers=2)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("NAME", "value")
    Path("value").write_text("7")
    assert minimize(read, SPACE, max_evaluations=4, workers=2).fun == 7


MODEL = """
import ctypes, enum, functools, importlib, os, sqlite3, threading
from dataclasses import dataclass
import numba
import numpy as np
from . import parts

OFFSET, GONE, UNSET = 0, 1, object()
TABLE, WEIGHTS, BIG = {"a": 0}, np.zeros(3), np.zeros(1_000_000)
LOCK, LOG, LIBC = threading.Lock(), open(os.devnull, "w"), ctypes.CDLL(None)
AT_IMPORT = float(os.environ.get("AT_IMPORT", 0))
LAZY = LOADED = None

class Kind(enum.Enum):
    A = 0

@dataclass
class Base:
    size: int = 0
    scale = 0

class Settings(Base):
    def __init__(self):
        self.lock, self.level = threading.Lock(), 0

    @staticmethod
    def fixed():
        return 0

class Database:
    def __init__(self):
        self.connection, self.calls = sqlite3.connect(":memory:", check_same_thread=False), 0

SETTINGS, DATABASE = Settings(), Database()

def helper():
    return 0

def defaults(extra=0, unset=UNSET):
    return extra if unset is UNSET else 1000

@functools.cache
def cached():
    return OFFSET

@numba.njit
def compiled():
    return OFFSET

def logged(function):
    @functools.wraps(function)
    def wrapper(x):
        with LOCK:
            return function(x)
    return wrapper

@logged
def decorated(x):
    return OFFSET

class Simulator:
    def __call__(self, x):
        return self.level

    @property
    def level(self):
        return OFFSET

anonymous, simulator = lambda x: OFFSET, Simulator()

def by_string(x):
    return importlib.import_module(__name__).__dict__["OFF" + "SET"]

def from_compiled(x):
    return compiled()

def loss(x):
    global LAZY
    from .inner import LATE
    LAZY = LAZY or sqlite3.connect(":memory:", check_same_thread=False)
    with LOCK, SETTINGS.lock:
        LOG.write(str(LIBC.abs(-1)))
    return {
        "global": OFFSET, "dict": TABLE["a"], "array": WEIGHTS[0] + BIG[0], "part": parts.VALUE,
        "inner": LATE, "class": SETTINGS.scale, "instance": SETTINGS.level, "function": helper(),
        "method": Settings.fixed(), "default": defaults(), "library": np.trapezoid([0]),
        "variable": float(os.environ.get("LEVEL", 0)), "import": AT_IMPORT + Kind.A.value,
        "folder": os.getcwd(), "deleted": "GONE" in globals(),
    }

def from_cache(x):
    return cached()

def counted(x):
    DATABASE.calls += 1
    return 0

def offset(x):
    return OFFSET

def ignores_hidden(x):
    if x:
        import hidden
        return hidden.OFFSET
    return OFFSET[0][0]

def load():
    global LOADED
    LOADED = 4

def loaded(x):
    return LOADED, OFFSET
"""


@pytest.fixture(scope="module")
def packages(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        folder = tmp_path_factory.mktemp("packages")
        patch.syspath_prepend(folder)
        yield folder


@pytest.fixture
def model(packages):
    folder = packages / f"package_{uuid4().hex}"
    folder.mkdir()
    files = {"__init__": "", "model": MODEL, "parts": "VALUE = 0", "inner": "LATE = 0"}
    files["patches"] = "def constant(value): return lambda *arguments: value"
    for name, text in files.items():
        (folder / f"{name}.py").write_text(text)
    importlib.invalidate_caches()
    return importlib.import_module(f"{folder.name}.model")


@pytest.mark.parametrize("workers", ["number", "processes", "client"], indirect=True)
def test_workers_see_what_the_caller_changed(workers, model, monkeypatch, packages):
    def agree():
        assert study.spread(model.loss, range(3), workers) == [model.loss(0)] * 3

    agree()
    inner = importlib.import_module(f"{model.__package__}.inner")
    # A lambda of this file would lead the search for dependencies through every loaded test.
    constant = importlib.import_module(f"{model.__package__}.patches").constant
    with monkeypatch.context() as patch:
        patch.chdir(packages)
        patch.setenv("AT_IMPORT", "5")  # too late for the caller's module
        patch.setenv("LEVEL", "3")
        patch.delattr(model, "GONE")
        for value in (1, 2):
            model.OFFSET = model.TABLE["a"] = model.WEIGHTS[0] = model.parts.VALUE = value
            model.Base.scale = model.SETTINGS.level = inner.LATE = value
            model.helper = constant(value)
            model.Settings.fixed = staticmethod(model.helper)
            model.defaults.__defaults__ = (value, model.UNSET)
            patch.setattr(np, "trapezoid", constant(value))
            agree()
    agree()


@pytest.mark.parametrize(
    "name", ["decorated", "anonymous", "simulator", "by_string", "from_cache", "from_compiled"]
)
def test_a_kept_worker_follows_a_value_however_it_is_read(model, name):
    for model.OFFSET in (1, 2, 0):
        assert study.spread(getattr(model, name), range(4), 2) == [model.OFFSET] * 4


def test_what_an_executor_s_initializer_loads_is_kept(model):
    model.OFFSET = None
    with ProcessPoolExecutor(1, get_context("spawn"), model.load) as executor:
        assert study.spread(model.loaded, [0], executor) == [(4, None)]


def test_a_module_that_only_workers_import_reads_the_present_environment(packages, monkeypatch):
    def fidelity(x):
        import reads_on_import

        return reads_on_import.FIDELITY

    (packages / "reads_on_import.py").write_text("import os\nFIDELITY = os.getenv('FIDELITY')")
    monkeypatch.setenv("FIDELITY", "7")
    assert study.spread(fidelity, range(2), 2) == ["7", "7"]
    monkeypatch.delenv("FIDELITY")
    assert study.spread(fidelity, range(2), 2) == [None, None]


def test_a_value_shared_with_a_module_that_workers_cannot_import_arrives(model, monkeypatch):
    hidden = ModuleType("hidden")
    hidden.OFFSET = np.array([7.0])
    monkeypatch.setitem(sys.modules, "hidden", hidden)
    model.OFFSET = [hidden.OFFSET]
    assert study.spread(model.ignores_hidden, [0, 0], 2) == [7.0, 7.0]


def test_only_what_changed_is_sent(model):
    model.loss(0)
    state = ModuleState([model.loss], inherits_environment=True)
    model.OFFSET = 1
    assert [attribute.name for attribute in state.manifest.compare().attributes] == ["OFFSET"]


def test_workers_run_the_caller_s_code_after_its_file_is_edited(model):
    Path(model.__file__).write_text(MODEL.replace("return OFFSET", "return 777"))
    for objective in (model.offset, model.decorated, model.from_cache, model.simulator):
        assert minimize(objective, SPACE, max_evaluations=4, workers=2).fun == 0


def test_a_change_that_cannot_be_sent_is_refused_by_name(model):
    for _ in range(2):  # the workers' own changes are no reason
        assert study.spread(model.counted, range(4), 2) == [0] * 4
    model.DATABASE.calls = -5
    with pytest.raises(RuntimeError, match=r"model\.DATABASE is not what importing"):
        study.spread(model.counted, range(4), 2)


@pytest.mark.parametrize("wrapped", [False, True])
def test_an_installed_objective_is_the_caller_s_too(model, packages, monkeypatch, wrapped):
    monkeypatch.setattr(sources, "LIBRARY_FOLDERS", (*sources.LIBRARY_FOLDERS, str(packages)))
    assert not sources.is_user_file(model.__file__)
    model.OFFSET = 100
    objective = (lambda x: model.offset(x)) if wrapped else model.offset
    assert minimize(objective, SPACE, max_evaluations=4, workers=2).fun == 100


def test_a_study_works_inside_another_s_worker(client):
    def runs(workers):
        return len(study.run(["UMDAc"], problems.sphere(2), 2, max_evaluations=9, workers=workers))

    assert client.gather(client.map(runs, [-1, 2])) == [2, 2]


def test_dask_blames_only_the_task_that_kills_its_worker(client):
    with Workers(client) as pool:
        shared = pool.share(lambda k: os._exit(1) if k == 2 else k)
        answers = dict(pool.each((k, shared, k) for k in range(5)))
    assert "died" in answers.pop(2).reason
    assert answers == {0: 0, 1: 1, 3: 3, 4: 4}
    client.wait_for_workers(2)
