import shutil
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from edalib import algorithms, problems, search, study
from edalib.study import Claim, Lab, fingerprint

CALLS = []


def experiment(size):
    CALLS.append(size)
    return pd.DataFrame({"value": np.arange(size) / 3})


@pytest.fixture(autouse=True)
def clone(tmp_path, monkeypatch):
    (tmp_path / "data/published").mkdir(parents=True)
    monkeypatch.chdir(tmp_path)
    CALLS.clear()
    return tmp_path


def test_records_give_back_the_table_whole(clone):
    labels = {"None": "UMDAc", "10": "ES"}
    runs = study.run(labels, problems.sphere(2), 2, max_evaluations=200, trace=4, workers=1)
    study.Records(clone).save("runs", runs, "abc")
    pd.testing.assert_frame_equal(study.Records(clone).load("runs", "abc"), runs, check_exact=True)


@pytest.mark.filterwarnings("error")
def test_records_keep_every_bit_of_a_float_beside_other_kinds_of_column(clone):
    floats = [*np.random.default_rng(0).lognormal(0, 30, 500), np.nan, -np.inf]
    table = pd.DataFrame({"x": floats, "count": 1, "flag": True, "empty": np.nan, "y": floats})
    for own in table, table[["count"]], table[["x"]]:
        study.Records(clone).save("floats", own, "abc")
        loaded = study.Records(clone).load("floats", "abc")
        pd.testing.assert_frame_equal(loaded, own, check_exact=True)


def test_quick_keeps_nothing_and_recorded_computes_nothing(clone):
    Lab("a/b", "quick").compute("x", experiment, 3)
    assert not (clone / "data/results").exists()
    made = Lab("a/b", "paper").compute("x", experiment, 3)
    assert Lab("a/b", "recorded").compute("x", experiment, 3).equals(made)
    with pytest.raises(LookupError, match="these parameters"):
        Lab("a/b", "recorded").compute("x", experiment, 4)
    assert CALLS == [3, 3]


def test_paper_resumes_a_build_but_recomputes_in_a_new_clone(clone):
    for _ in range(2):
        Lab("a/b", "paper").compute("x", experiment, 3)
    shutil.rmtree(clone / "_build")
    Lab("a/b", "update").compute("x", experiment, 3)
    assert CALLS == [3]
    Lab("a/b", "paper").compute("x", experiment, 3)
    assert CALLS == [3, 3]


def test_quick_shows_its_own_figures_beside_the_recorded_verdict():
    Lab("a/b", "paper").judge([Claim("old", "1").exactly(True, "recorded")])
    table = Lab("a/b", "quick").judge(
        Claim(text, "1").exactly(False, "now") for text in ("old", "new")
    )
    assert table[["ours", "verdict"]].to_numpy().tolist() == [
        ["now", "reproduced"],
        ["now", "not recorded"],
    ]


def test_fingerprints_tell_configurations_apart():
    def configurations():
        return [
            algorithms.umdac(),
            algorithms.umdac(population=80),
            algorithms.umdac(offspring=1),
            algorithms.umdac(select=search.Truncation(0.3)),
            algorithms.umdac(replace=search.Generational()),
            algorithms.egna_bic(),
            algorithms.egna_bge(),
            problems.sphere(2),
            problems.sphere(2, 5),
            problems.sphere(2, bounded=False),
            replace(problems.sphere(2), function=problems.ackley(2).function),
            *(lambda x, k=k: k * x for k in (1, 2)),
        ]

    prints = [fingerprint(thing) for thing in configurations()]
    assert len(set(prints)) == len(prints)
    assert prints == [fingerprint(thing) for thing in configurations()]


def test_records_keep_an_index_and_sparse_labels_and_refuse_what_they_cannot_hold(clone):
    table = pd.DataFrame({"key": [1, 2, 3], "label": ["007", np.nan, "NA"]})
    study.Records(clone).save("labels", table.set_index("key"), "abc")
    pd.testing.assert_frame_equal(study.Records(clone).load("labels", "abc"), table)
    with pytest.raises(TypeError, match="its own column"):
        study.Records(clone).save("points", pd.DataFrame({"x": [np.ones(2)]}), "abc")
