"""The book's sources keep their shape, and the manual's examples run."""

import json
import re
import shutil
from importlib import import_module
from pathlib import Path

import pytest
from nbformat import v4

from edalib.study import Records
from edalib.study.book.lab import parameters_among
from edalib.study.book.parts import OUTER_PAGES

ROOT = Path(__file__).parents[1]
EXAMPLE = re.compile(r"^```python\n(.*?)^```", re.DOTALL | re.MULTILINE)
NOTEBOOKS = sorted(ROOT.glob("notebooks/*/*.ipynb"))
CHAPTERS = [path for path in NOTEBOOKS if not path.stem.endswith(OUTER_PAGES)]
RECORDED = sorted(ROOT.glob("data/results/*/*"))
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("book/manual/*.md"))]


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_a_notebook_has_a_title_one_parameters_cell_and_no_outputs(path):
    cells = json.loads(path.read_text("utf-8"))["cells"]
    assert cells[0]["source"][0].startswith("# ")
    assert sum("parameters" in cell["metadata"].get("tags", ()) for cell in cells) == 1
    assert not any(cell.get("outputs") for cell in cells)


@pytest.mark.parametrize(
    "path",
    [page for page in PAGES if EXAMPLE.search(page.read_text("utf-8"))],
    ids=lambda path: path.stem,
)
def test_the_examples_of_a_page_run(path, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    script = tmp_path / "example.py"
    script.write_text("\n".join(EXAMPLE.findall(path.read_text("utf-8"))), "utf-8")
    exec(compile(script.read_text("utf-8"), script, "exec"), {"__name__": "__main__"})


@pytest.fixture
def book(tmp_path, monkeypatch):
    """The book's builder, at work in an empty clone."""
    monkeypatch.syspath_prepend(ROOT / "book")
    monkeypatch.chdir(tmp_path)
    shutil.copy(ROOT / "_config.yml", tmp_path)
    (tmp_path / "notebooks/part").mkdir(parents=True)
    return import_module("builder.pages")


def write_notebook(parameters, *code):
    cells = [
        v4.new_markdown_cell("# Title"),
        v4.new_code_cell(parameters, metadata={"tags": ["parameters"]}),
        *map(v4.new_code_cell, code),
    ]
    kernel = {"name": "python3", "display_name": "Python", "language": "python"}
    notebook = v4.new_notebook(cells=cells, metadata={"kernelspec": kernel})
    Path("notebooks/part/one.ipynb").write_text(v4.writes(notebook))


@pytest.mark.parametrize("folder", RECORDED, ids=lambda folder: folder.name)
def test_a_notebook_has_the_parameters_of_its_records_and_finishes(book, monkeypatch, folder):
    monkeypatch.chdir(ROOT)
    name = f"{folder.parent.name}/{folder.name}"
    assert parameters_among(book.written_parameters(name)) == Records(folder).parameters()
    cells = v4.reads(Path(f"notebooks/{name}.ipynb").read_text("utf-8")).cells
    assert any("parameters=globals()" in cell.source for cell in cells)
    assert cells[-1].source == "lab.finish()"


def test_a_build_with_other_parameters_leaves_the_records_and_says_so(book):
    Path("data/published").mkdir(parents=True)
    Path("book/chapters/part").mkdir(parents=True)
    write_notebook(
        "profile = 'quick'\nruns = 3",
        "from edalib import study\nlab = study.Lab('part/one', profile, parameters=globals())",
        "lab.judge([study.Claim('Three runs', 'here').exactly(runs == 3, str(runs))])",
        "lab.finish()",
    )
    book.execute("part/one", {"profile": "paper"})
    book.execute("part/one", {"profile": "paper", "runs": 2})
    records = Records("data/results/part/one")
    assert records.parameters() == {"runs": 3}
    assert records.verdicts() == {"Three runs": "reproduced"}
    assert "with other parameters" in Path("book/chapters/part/one.ipynb").read_text()


def test_a_cell_that_raises_fails_the_build_and_leaves_no_stale_page(book):
    def build(code):
        write_notebook("profile = 'quick'", code)
        assert not book.is_fresh("part/one", {"profile": "quick"})
        book.leave_out("part/one")
        book.execute("part/one", {"profile": "quick"})

    page = Path("book/chapters/part/one.ipynb")
    build("import time; time.sleep(1); 6 * 111")
    assert '"666"' in page.read_text()
    assert book.is_fresh("part/one", {"profile": "quick"})
    with pytest.raises(SystemExit, match="ZeroDivisionError"):
        build("1 / 0")
    assert '"666"' not in page.read_text()


def test_launch_links_appear_once_there_is_an_address(book):
    assert book.launchers("part/one", "", "main") == ""
    links = book.launchers("part/one", "https://github.com/OWNER/NAME.git", "main")
    assert "v2/gh/OWNER/NAME/main?labpath=notebooks/part/one.ipynb" in links
    assert "github/OWNER/NAME/blob/main/notebooks/part/one.ipynb" in links


@pytest.mark.parametrize("folder", RECORDED, ids=lambda folder: folder.name)
def test_a_recorded_finding_is_prose(folder):
    assert all(len(text.split()) > 5 for text in Records(folder).findings().values())


@pytest.mark.parametrize("path", CHAPTERS, ids=lambda path: path.stem)
def test_a_chapter_has_exercises_whose_solutions_students_do_not_get(book, path):
    whole = v4.reads(path.read_text("utf-8"))
    solutions = [cell for cell in whole.cells if "solution" in cell.metadata.get("tags", ())]
    left = import_module("students").without_solutions(whole).cells
    assert len(solutions) >= 2
    assert not any(cell in left for cell in solutions)
