import pickle
import shutil
import sqlite3
from contextlib import closing
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import NonlinearConstraint
from sklearn.linear_model import Ridge

from edalib import (
    Binary,
    Categorical,
    Integer,
    Journal,
    Mixed,
    Permutation,
    Program,
    Real,
    algorithms,
    maximize,
    minimize,
    optimize,
    problems,
    read_journal,
)
from edalib.run import evaluation, ledger, runner

BOX = Real(-5, 5, 3)
UMDA = algorithms.umdac(population=20)
FORMAT_1 = Path(__file__).with_name("journal-format-1.db")


def sphere(x):
    return x @ x


class Counted:
    """Raises at call `fatal`, as a crash would end the run there."""

    def __init__(self, function=sphere, fatal=None):
        self.function, self.fatal, self.points = function, fatal, []

    def __call__(self, x):
        if len(self.points) == self.fatal:
            raise KeyboardInterrupt
        self.points.append(x)
        return self.function(x)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "my run?#%.db"


def broken(path, fatal, space=BOX, function=sphere, **options):
    first = Counted(function, fatal)
    with pytest.raises(KeyboardInterrupt):
        minimize(first, space, journal=path, **options)
    return first


@pytest.mark.parametrize(
    ("space", "function"),
    [
        (BOX, sphere),
        (Binary(40), sum),
        (Permutation(9), lambda x: x @ np.arange(9)),
        (Categorical([None, "a", (1, 2)], 12), lambda x: len(str(x))),
        (Program("x", depth=3), lambda x: abs(x(2.0) - 7)),
        (Mixed({"a": Real(1e-3, 1, log=True), "b": Integer(0, 9)}), lambda x: x["a"] + x["b"]),
    ],
)
def test_a_run_without_a_seed_resumes_into_the_unbroken_run(path, space, function, caplog):
    first, second = broken(path, 37, space, function, max_evaluations=150), Counted(function)
    resumed = minimize(second, space, journal=path, max_evaluations=150)
    whole = minimize(unbroken := Counted(function), space, max_evaluations=150, seed=resumed.seed)
    assert repr(first.points + second.points[-113:]) == repr(unbroken.points)
    assert len(second.points) <= 113 + 3
    assert resumed.history.equals(whole.history)
    assert (resumed.replayed, repr(resumed.x)) == (37, repr(whole.x))
    assert "37 evaluations" in caplog.text
    assert list(path.parent.iterdir()) == [path]


def test_other_workers_follow_the_same_points(path):
    function = problems.sphere(3)
    optimize(function, journal=path, max_evaluations=40, seed=1, workers=2, vectorized=True)
    resumed = optimize(function, journal=path, max_evaluations=99)
    assert resumed.replayed == 40
    assert resumed.history.equals(optimize(function, max_evaluations=99, seed=1, batch=2).history)


def test_objectives_constraints_and_failures_are_replayed(path):
    def two(x):
        return 1 / int(x[0] < 3), np.inf if x[1] > 4 else x[1] - x[0]

    options = {"objectives": 2, "on_error": "worst", "seed": 1, "max_evaluations": 100}
    options["constraints"] = NonlinearConstraint(lambda x: x[2], 0, 5)
    first, again = (minimize(two, BOX, UMDA, journal=path, **options) for _ in range(2))
    assert (again.replayed, again.failures, again.message) == (100, first.failures, first.message)
    np.testing.assert_array_equal(again.x, first.x)
    table = read_journal(path)
    assert table["error"].notna().sum() == table["fun_1"].isna().sum() == first.failures > 0
    assert ((table["violation"] > 0) == (table["x"].str[2] < 0)).all()


def test_the_journal_can_be_read_during_the_run_but_not_written(path):
    def watching(x):
        seen.append(len(read_journal(path)))
        with pytest.raises(RuntimeError, match="another run is writing"):
            minimize(watching, BOX, UMDA, journal=path)
        return sphere(x)

    seen = []
    result = maximize(watching, BOX, UMDA, journal=path, max_evaluations=25)
    table = read_journal(path)
    assert seen == list(range(25)) == list(table["nfev"] - 1)
    assert table.loc[table["fun"].idxmax(), "x"] == list(result.x)
    assert minimize(sphere, BOX, initial=(table["x"], table["fun"]), max_evaluations=1).nfev == 1


def test_replay_is_not_charged_to_the_clock(path, monkeypatch):
    def tick(result):
        clock.append(1)

    clock = []
    minimize(Counted(), BOX, UMDA, journal=path, max_evaluations=210)
    for module in ledger, evaluation, runner:
        monkeypatch.setattr(module, "monotonic", lambda: len(clock))
    result = minimize(Counted(), BOX, UMDA, journal=path, max_seconds=2.5, callback=tick)
    assert (result.replayed, result.nit) == (210, 12)


def shifted(x, shift):
    return sphere(x - shift)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"function": lambda x: 0.0}, "objective was objective, and now is <lambda>"),
        ({"function": partial(shifted, shift=2)}, "objective was edited.*edited=True"),
        ({"space": Real(-5, 6, 3)}, "space was real"),
        ({"run": maximize}, "direction was minimize"),
        ({"algorithm": "EMNA_global"}, "algorithm was UMDAc, and now is EMNA_global"),
        ({"algorithm": UMDA}, "algorithm was UMDAc"),
        ({"seed": 2}, "seed was 0, and now is 2"),
        ({"constraints": lambda x: x[0]}, "constraints"),
        ({"initial": [0, 0, 0]}, "initial"),
    ],
)
def test_another_run_is_refused_and_the_file_untouched(path, change, message):
    def call(run=minimize, **options):
        same = {"function": partial(shifted, shift=1), "space": BOX, "algorithm": "UMDAc"}
        return run(journal=path, max_evaluations=30, **same | {"seed": 0} | options)

    call()
    before = path.read_bytes()
    with pytest.raises(ValueError, match=message):
        call(**change)
    assert (path.read_bytes(), list(path.parent.iterdir())) == (before, [path])
    assert call(algorithm=algorithms.umdac()).replayed == 30


def test_a_lambda_is_known_apart_from_the_line_that_it_is_on(path):
    minimize(lambda x: x @ x, BOX, journal=path, max_evaluations=10)
    assert minimize(lambda x: x @ x, BOX, journal=path, max_evaluations=20).replayed == 10
    same, edited = lambda x: x @ x, lambda x: x @ x + 0
    assert minimize(same, BOX, journal=path, max_evaluations=20).replayed == 20
    with pytest.raises(ValueError, match="edited"):
        minimize(edited, BOX, journal=path, max_evaluations=20)
    for journal in Journal(path, edited=True), path:
        assert minimize(edited, BOX, journal=journal, max_evaluations=20).replayed == 20


def test_points_that_the_run_no_longer_asks_for_still_count(path, caplog):
    minimize(sphere, BOX, UMDA, journal=path, max_evaluations=100, seed=1)
    with closing(sqlite3.connect(path)) as db, db:
        change = "UPDATE evaluations SET stored = ?, fun = '[0.0]' WHERE number = 50"
        db.execute(change, [np.zeros(3).tobytes()])
    for budget in 30, 200:
        result = minimize(sphere, BOX, UMDA, journal=path, max_evaluations=budget)
        assert (result.fun, list(result.x), result.nfev) == (0, [0, 0, 0], budget)
    assert len(read_journal(path)) == 200
    assert "From evaluation 41" in caplog.text


@given(st.binary(min_size=1) | st.sampled_from([b"x,fun\n1,2\n", pickle.dumps([1])]))
def test_a_file_that_is_no_journal_is_refused_and_untouched(tmp_path_factory, content):
    path = tmp_path_factory.mktemp("other") / "notes.txt"
    path.write_bytes(content)
    for call in partial(minimize, sphere, BOX, journal=path), partial(read_journal, path):
        with pytest.raises(ValueError, match=r"notes\.txt is not an edalib journal"):
            call()
    assert (path.read_bytes(), list(path.parent.iterdir())) == (content, [path])


@pytest.mark.parametrize(
    ("edit", "message"),
    [("PRAGMA application_id = 0", "another database"), ("PRAGMA user_version = 2", "upgrade")],
)
def test_another_database_and_a_later_format_are_refused(path, edit, message):
    shutil.copy(FORMAT_1, path)
    with closing(sqlite3.connect(path)) as db:
        db.execute(edit)
    with pytest.raises(ValueError, match=message):
        minimize(sphere, BOX, journal=path)


@given(st.integers(1, FORMAT_1.stat().st_size - 1))
def test_a_journal_that_was_cut_short_is_refused_or_read_whole(tmp_path_factory, size):
    path = tmp_path_factory.mktemp("cut") / "run.db"
    path.write_bytes(FORMAT_1.read_bytes()[:size])
    try:
        table = read_journal(path)
    except ValueError as error:
        assert "damaged" in str(error)
    else:
        assert table.equals(read_journal(FORMAT_1))


def test_a_journal_of_format_1_still_resumes(path):
    shutil.copy(FORMAT_1, path)
    table = read_journal(path)
    assert list(table["fun"]) == pytest.approx([sphere(np.array(x)) for x in table["x"]])
    result = minimize(sphere, BOX, "UMDAc", journal=path, max_evaluations=40)
    assert (len(table), result.replayed, result.seed) == (30, 30, 7)


def test_a_journal_with_no_evaluations_is_as_good_as_new(path):
    broken(path, 0)
    assert minimize(sum, Binary(9), journal=path, max_evaluations=5).nfev == 5
    assert minimize(sum, Binary(9), journal=path, max_evaluations=5).replayed == 5


def test_labels_that_the_objective_fits_are_still_the_same_space(path):
    def loss(x):
        return x["model"].fit([[0], [1]], [0, 1]).score([[0], [1]], [0, 1]) * x["scale"]

    space = {"model": Categorical([Ridge(1), Ridge(2)]), "scale": Real(0, 1)}
    for replayed in 0, 4:
        assert minimize(loss, space, journal=path, max_evaluations=4).replayed == replayed
    with pytest.raises(ValueError, match="space was"):
        minimize(loss, space | {"model": Categorical([Ridge(1), Ridge(3)])}, journal=path)
