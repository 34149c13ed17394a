"""The assignments' packs and instances. `grading.py` runs them through nbgrader."""

import ast
import re
from pathlib import Path
from runpy import run_path

import nbformat
import numpy as np
import pytest

ROOT = Path(__file__).parents[2]
COURSE = ROOT / "course/assignments"
NAMES = ["1_four_heuristics", "2_a_model", "3_a_claim"]
SECRET = re.compile(r"BEGIN (SOLUTION|HIDDEN TESTS)(.*?)END \1", re.DOTALL)

each_assignment = pytest.mark.parametrize("name", NAMES)


@pytest.fixture
def assignments(from_book):
    return from_book("packs.assignments")


@pytest.fixture(scope="module")
def coursework():
    return run_path(str(COURSE / "coursework.py"))


def source(name):
    return nbformat.read(COURSE / f"source/{name}.ipynb", 4)


def marks(name, prefix):
    settings = (cell.metadata.get("nbgrader", {}) for cell in source(name).cells)
    graded = (own for own in settings if own.get("grade") and own["grade_id"].startswith(prefix))
    return {own["grade_id"]: own["points"] for own in graded}


def total(numbers):
    return sum(map(int, numbers))


def test_students_get_the_notebooks_and_the_helper_and_nothing_else(assignments):
    assert set(assignments.student_files()) == {
        f"assignments/{name}/{file}"
        for name in NAMES
        for file in (f"{name}.ipynb", "coursework.py")
    }


@each_assignment
def test_no_solution_or_hidden_test_reaches_a_student(assignments, name):
    file = assignments.student_files()[f"assignments/{name}/{name}.ipynb"].decode()
    assert not re.search(r"(?i)(BEGIN|END) (SOLUTION|HIDDEN)|rubric|def hidden", file)
    for original, released in zip(source(name).cells, nbformat.reads(file, 4).cells, strict=True):
        public = SECRET.sub("", original.source)
        for _, secret in SECRET.findall(original.source):
            lines = (line.strip(" #=()") for line in secret.splitlines())
            assert not [line for line in lines if line in released.source and line not in public]
        assert not released.get("outputs")
        if released.cell_type == "code":
            ast.parse(released.source)


@each_assignment
def test_every_answer_is_between_markers_and_every_test_has_a_hidden_part(name):
    for cell in source(name).cells:
        settings = cell.metadata.get("nbgrader", {})
        kinds = {kind for kind, _ in SECRET.findall(cell.source)}
        if settings.get("solution"):
            assert kinds == {"SOLUTION"}
        elif settings.get("grade"):
            assert kinds == {"HIDDEN TESTS"}
        else:
            assert not kinds


@each_assignment
def test_the_marks_add_up_to_100_as_the_notebook_says(name):
    automatic, written = marks(name, "test_"), marks(name, "written_")
    assert sum(automatic.values()) + sum(written.values()) == sum(marks(name, "").values()) == 100

    cells = source(name).cells
    rows = re.findall(r"(?m)^\| \d\. .* \| ([\d.]+) \| (\d+) \| (\d+) \|$", cells[0].source)
    assert sum(float(hours) for hours, _, _ in rows) == 10
    by_part, promised = [], []
    for cell in cells:
        if cell.source.startswith("## Part"):
            by_part.append([0, 0])
        for heading in re.findall(r"(?m)^#+ .*\(([\d +]+) marks", cell.source):
            promised += map(int, heading.split("+"))
        if (settings := cell.metadata.get("nbgrader", {})).get("grade"):
            by_part[-1][settings["solution"]] += settings["points"]
    assert by_part == [[int(tested), int(read)] for _, tested, read in rows]
    assert promised == list(marks(name, "").values())


@each_assignment
def test_the_rubric_divides_the_marks_of_each_written_part(name):
    opening, *sections = (COURSE / f"rubrics/{name}.md").read_text("utf-8").split("\n## ")
    divided = {}
    for section in sections:
        stated, cell = re.match(r".*\((\d+) marks, `(\w+)`\)", section).groups()
        divided[cell] = total(re.findall(r"(?m)^\| (\d+) \|", section))
        assert divided[cell] == int(stated)
    assert divided == marks(name, "written_")
    assert f"tests give {total(marks(name, 'test_').values())} marks" in opening


def test_the_packs_are_the_same_each_time(assignments):
    assert assignments.student_files() == assignments.student_files()
    assert assignments.instructor_files() == assignments.instructor_files()


def test_the_packs_are_empty_without_the_sources(assignments, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    assert assignments.student_files() == assignments.instructor_files() == {}


@pytest.mark.parametrize("number", [1, 2, 3])
def test_an_instance_depends_on_the_identifier_but_not_on_its_case_or_spaces(coursework, number):
    def seed(student):
        return coursework["instance"](number, student).seed

    assert seed("ab123") == seed(" AB 123\t") == seed("Ab123\N{NO-BREAK SPACE}")
    assert len({seed(f"ab{digits}") for digits in range(10)}) == 10


@pytest.mark.parametrize("student", ["", "  ", None, 123])
def test_an_identifier_must_be_some_text(coursework, student):
    with pytest.raises(ValueError, match="in quotes"):
        coursework["instance"](1, student)


def test_marking_takes_the_identifier_from_the_folder(coursework, monkeypatch, tmp_path):
    for parent, owner in ("autograded", "cd456"), ("Downloads", "ab123"):
        folder = tmp_path / parent / "cd456/2_a_model"
        folder.mkdir(parents=True)
        monkeypatch.chdir(folder)
        marked = coursework["marked_instance"](2, "ab123")
        assert np.array_equal(marked.points, coursework["instance"](2, owner).points)


def test_the_published_rows_are_those_of_the_paper(coursework):
    paper = (ROOT / "data/published/copulaedas_paper_10d.csv").read_text("utf-8").lower()
    for function, bound, population, mean, deviation in coursework["PUBLISHED"].to_numpy():
        name = function.replace("griewangk", "griewank")
        assert (
            f"{name},10,{-bound:g},{bound:g},umda,30,30,{population},{mean},{deviation}," in paper
        )
