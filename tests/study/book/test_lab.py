import shutil
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from edalib import algorithms, problems, search, study
from edalib.study import Claim, Lab, fingerprint
from edalib.study.book.records import folders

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


def notebook(profile, size=3, *, first=None, texts=("early", "late"), holds=True, stop=False):
    """Two experiments, each with its claim. `first` stands for an edit outside the parameters."""
    lab = Lab("a/b", profile, parameters={"profile": profile, "size": size, "np": np, "In": []})
    lab.compute("x", experiment, first or size)
    table = lab.judge([Claim(texts[0], "1").exactly(holds, f"size {size}")])
    if stop:
        return table
    for text in texts[1:]:
        lab.compute("y", experiment, size + 10)
        lab.judge([Claim(text, "1").exactly(holds, f"size {size}")])
    lab.finish()
    return table


def files(folder="data/results"):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


@pytest.fixture
def committed(clone):
    notebook("paper")
    shutil.rmtree(clone / "_build")
    CALLS.clear()
    return files()


def test_quick_gives_its_own_verdict_and_labels_the_recorded_one(committed):
    table = notebook("quick", holds=False)
    assert table.loc[0, ["verdict", "recorded verdict"]].tolist() == ["differs", "reproduced"]
    assert notebook("quick", texts=["new"])["recorded verdict"].isna().all()


def test_other_or_unknown_parameters_get_no_recorded_verdict(committed):
    unknown = Lab("a/b", "quick").judge([Claim("early", "1").exactly(False, "now")])
    for table in unknown, notebook("quick", 2, holds=False):
        assert table.filter(like="verdict").to_dict("list") == {"verdict": ["differs"]}


def test_a_claim_without_data_is_reproduced_in_no_column(committed):
    lab = Lab("a/b", "quick", parameters={"size": 3})
    table = lab.judge([Claim("early", "1").near([], published=1, tolerance=1)])
    assert "recorded verdict" in table
    assert "reproduced" not in table.to_numpy()


@pytest.mark.parametrize(
    ("profile", "change", "cause"),
    [
        ("paper", {"size": 2}, "parameters"),
        ("update", {"size": 2}, "parameters"),
        ("paper", {"first": 2}, "experiment 'x'"),
        ("paper", {"texts": ["early"]}, "claim 'late'"),
        ("update", {"texts": ["early"]}, "claim 'late'"),
    ],
)
def test_another_protocol_keeps_its_results_elsewhere(committed, capsys, profile, change, cause):
    notebook(profile, holds=False, **change)
    assert files() == committed
    (claims,) = Path("_build").resolve().rglob("claims.csv")
    assert set(pd.read_csv(claims)["verdict"]) == {"differs"}
    said = capsys.readouterr().out
    assert cause in said
    assert str(claims.parent) in said


def test_a_lab_without_parameters_does_not_overwrite_or_shorten_a_record(clone):
    def record(size, *texts):
        lab = Lab("a/b", "paper")
        table = lab.compute("x", experiment, size)
        for text in texts:
            lab.judge([Claim(text, "1").exactly(True, "so")])
        return table

    record(3, "early", "late")
    before = files()
    assert list(study.Records("data/results/a/b").verdicts()) == ["early", "late"]
    record(3, "early")
    assert len(record(2, "early", "late")) == 2
    assert files() == before


def test_an_interrupted_run_changes_no_record_and_goes_on_later(committed):
    notebook("paper", holds=False, stop=True)
    assert files() == committed
    notebook("paper", holds=False)
    assert CALLS == [3, 13]
    assert study.Records("data/results/a/b").verdicts() == {"early": "differs", "late": "differs"}


def test_update_records_an_edited_experiment_and_no_other(committed):
    notebook("update")
    assert files() == committed
    notebook("update", first=5)
    notebook("recorded", first=5)
    assert CALLS == [5]


def test_revise_makes_a_run_the_recorded_protocol(committed):
    notebook("revise", 4, texts=["new"])
    records = study.Records("data/results/a/b")
    assert records.parameters() == {"size": 4}
    assert records.verdicts() == {"new": "reproduced"}
    assert {path.name for path in files()} == {
        "x.csv",
        "records.csv",
        "claims.csv",
        "parameters.json",
        "dependencies.json",
    }
    notebook("recorded", 4, texts=["new"])
    assert "recorded verdict" not in notebook("quick", 3, texts=["new"])


@pytest.mark.parametrize("renames", range(6))
def test_a_save_that_is_stopped_at_any_rename_leaves_the_old_table_or_the_new(monkeypatch, renames):
    def traced(size):
        row = {"algorithm": "a", "problem": "p", "run": 0, "trace": np.ones((size, 2))}
        return pd.DataFrame([row])

    def stopping(path, target, rename=Path.replace, left=iter(range(renames))):
        if next(left, None) is None:
            raise KeyboardInterrupt
        return rename(path, target)

    records = study.Records("kept")
    records.save("runs", traced(2), "2")
    with monkeypatch.context() as patch, suppress(KeyboardInterrupt):
        patch.setattr(Path, "replace", stopping)
        records.save("runs", traced(5), "5")
    size = records.index().loc["runs", "fingerprint"]
    assert len(records.load("runs", size)["trace"][0]) == int(size)
    assert sorted(path.name for path in files("kept")) == [
        "records.csv",
        "runs.csv",
        "runs.traces.csv",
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


def test_a_record_names_the_commit_of_a_clone(clone):
    if not (Path(problems.__file__).parents[2] / ".git").exists():
        pytest.skip("the package is not in a git clone")
    study.Records(clone).save("table", experiment(2), "abc")
    assert study.Records(clone).index()["commit"].str.match(r"[0-9a-f]{7}", na=False).all()


def concluded(capsys, profile, size=3, limit=5):
    """What a notebook's one finding shows."""
    lab = Lab("a/b", profile, parameters={"size": size})
    table = lab.compute("x", experiment, lab.choose(quick=1, paper=size))

    @lab.finding
    def rows():
        assert len(table) < limit
        return f"""
        There are {len(table)} rows.
        """

    lab.finish()
    return capsys.readouterr().out


def test_a_finding_follows_its_run_and_quick_marks_the_recorded_one(capsys):
    assert "'There are 3 rows.'" in concluded(capsys, "paper")
    assert "the few runs on this page:* There are 3 rows." in concluded(capsys, "quick")
    assert "'There are 1 rows.'" in concluded(capsys, "quick", size=4)
    assert "'There are 4 rows.'" in concluded(capsys, "paper", size=4)
    assert study.Records("data/results/a/b").findings() == {"rows": "There are 3 rows."}


def test_a_false_finding_fails_the_protocol_and_is_withheld_from_other_runs(capsys):
    concluded(capsys, "paper")
    with pytest.raises(AssertionError):
        concluded(capsys, "recorded", limit=2)
    shown = concluded(capsys, "paper", size=9)
    assert "do not support" in shown
    assert "There are" not in shown


def test_recorded_fails_if_the_records_no_longer_give_the_recorded_verdicts(committed):
    notebook("recorded")
    with pytest.raises(AssertionError, match="'early' is not as recorded"):
        notebook("recorded", holds=False)


def test_outside_a_clone_a_run_goes_to_the_readers_folder(committed, clone, monkeypatch, capsys):
    monkeypatch.setattr(folders, "SHIPPED", clone)
    elsewhere = clone.parent / f"{clone.name}-reader"
    elsewhere.mkdir()
    monkeypatch.chdir(elsewhere)
    notebook("recorded")
    assert CALLS == []
    assert not files(elsewhere)
    notebook("paper", 4, holds=False)
    assert str(elsewhere / "edalib-results/a/b") in capsys.readouterr().out
    assert set(study.Records("edalib-results/a/b").verdicts().values()) == {"differs"}
    notebook("recorded", 4)
    notebook("recorded", 3)
    notebook("paper", 4)
    assert CALLS == [4, 14]
    monkeypatch.chdir(clone)
    assert files() == committed
