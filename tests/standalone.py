"""Every chapter and lab, from an empty folder, on a wheel. `make standalone` runs this."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from nbclient import NotebookClient

from edalib.study import Records
from edalib.study.book.display import FROM_THE_RECORDS

ROOT = Path(__file__).parents[1]
BIN = Path(sys.executable).parent
NOTEBOOKS = [f"{path.parent.name}/{path.stem}" for path in sorted(ROOT.glob("notebooks/*/*.ipynb"))]
LABS = sorted(ROOT.glob("course/labs/*.ipynb"))
CHANGED = {  # one chapter of each part, with other parameters
    "linkage/2_pairwise": {"runs": 3, "sizes": [12, 16]},
    "gaussian/2_tables": {"runs": 3, "dimensions": [10]},
    "copula/3_normal": {"runs": 3},
    "hybrids/4_assignment": {"runs": 3},
    "learning/13c_improving_naive_bayes": {"runs": 1},
    "today/3_orderings": {"runs": 3},
}


@pytest.fixture(scope="session")
def site(tmp_path_factory):
    """A folder with the package, built as a wheel. It comes before the clone on the path."""
    folder = tmp_path_factory.mktemp("site")
    install = [BIN / "uv", "pip", "install", "-q", "--python", sys.executable, "--no-deps"]
    subprocess.run([*install, "--refresh-package", "edalib", "--target", folder, ROOT], check=True)
    return folder


@pytest.fixture
def environment(site, tmp_path):
    """That of a reader who has the wheel, and no benchmark files."""
    return os.environ | {
        "PYTHONPATH": str(site),
        "EDALIB_DATA": str(tmp_path / "nothing"),
        "LOKY_MAX_CPU_COUNT": "1",
        "OMP_NUM_THREADS": "1",
        "TQDM_DISABLE": "1",  # a slow run would show its progress, which is no warning
    }


@pytest.fixture
def execute(site, environment, tmp_path):
    """Runs a copy of a notebook, and returns all that it shows."""

    def run(name, **parameters):
        notebook = json.loads((ROOT / f"notebooks/{name}.ipynb").read_text("utf-8"))
        check = f"import edalib; assert edalib.__file__.startswith({str(site)!r})"
        notebook["cells"].append(notebook["cells"][-1] | {"source": check, "id": "check"})
        (tmp_path / "in.ipynb").write_text(json.dumps(notebook), "utf-8")
        command = [BIN / "papermill", "in.ipynb", "out.ipynb", "-y", json.dumps(parameters)]
        done = subprocess.run(
            command, cwd=tmp_path, env=environment, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stderr[-3000:]
        cells = json.loads((tmp_path / "out.ipynb").read_text("utf-8"))["cells"]
        outputs = [output for cell in cells for output in cell.get("outputs", ())]
        return "\n".join("".join(own.get("data", {}).get("text/plain", "")) for own in outputs)

    return run


@pytest.mark.exhaustive
@pytest.mark.parametrize("name", NOTEBOOKS)
def test_a_notebook_runs_and_leaves_nothing_behind(execute, tmp_path, name):
    execute(name, profile="quick")
    assert {path.name for path in tmp_path.iterdir()} == {"in.ipynb", "out.ipynb"}


@pytest.mark.parametrize("name", CHANGED)
def test_other_parameters_show_nothing_of_the_recorded_run(execute, name):
    findings = Records(ROOT / "data/results" / name).findings()
    shown = execute(name, **CHANGED[name])
    assert "recorded verdict" not in shown
    assert FROM_THE_RECORDS not in shown
    assert findings["headline"] not in shown
    assert findings["headline"] in execute(name, profile="recorded")


def test_the_full_protocol_keeps_its_results_in_the_readers_folder(execute, site, tmp_path):
    name = "learning/09_interpretation"
    shipped = site / "edalib/study/book/shipped/data/results" / name
    before = shutil.copytree(shipped, tmp_path / "before")
    execute(name, profile="paper")
    own = Records(tmp_path / "edalib-results" / name)
    assert own.verdicts().keys() == Records(shipped).verdicts().keys()
    assert all(path.read_bytes() == (before / path.name).read_bytes() for path in shipped.iterdir())


@pytest.mark.parametrize("solved", [True, False], ids=["solved", "unsolved"])
@pytest.mark.parametrize("lab", LABS, ids=lambda path: path.stem)
def test_a_labs_checks_pass_only_when_it_is_solved(environment, from_book, tmp_path, lab, solved):
    labs = from_book("packs.labs")
    notebook = labs.solved(lab) if solved else labs.unsolved(lab)
    NotebookClient(notebook, allow_errors=not solved).execute(cwd=tmp_path, env=environment)
    for cell in notebook.cells:
        outputs = cell.get("outputs", ())
        if "check" in cell.metadata.get("tags", ()):
            assert any(own.output_type == "error" for own in outputs) != solved, cell.source
        assert not (solved and any(own.get("name") == "stderr" for own in outputs)), outputs
    assert not any(tmp_path.iterdir())
