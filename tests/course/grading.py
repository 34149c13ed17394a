"""Submissions of every kind, marked by nbgrader's own autograde. `make grading` runs this."""

import os
import subprocess
import sys
from contextlib import chdir
from importlib import import_module
from pathlib import Path
from runpy import run_path

import nbformat
import pytest
from nbgrader.api import Gradebook
from nbgrader.apps import AutogradeApp, GenerateAssignmentApp, GenerateFeedbackApp

# nbgrader's gradebook provokes this harmless warning, which our settings would make an error.
pytestmark = pytest.mark.filterwarnings("ignore::sqlalchemy.exc.SAWarning")

ROOT = Path(__file__).parents[2]
FIRST, SECOND, THIRD = NAMES = ["1_four_heuristics", "2_a_model", "3_a_claim"]
STUDENTS = [f"s{number:07}" for number in range(2700001, 2700016)]
STUDENTS += ["ab123", "CD456", "e.f-789", "x", "zoë_42"]
ON_THE_INSTANCE = {
    FIRST: {"optima", "by_luck", "runs", "wins", "early", "tuning"},
    SECOND: {"groups", "best_string", "log_gain", "runs", "scaling"},
    THIRD: {"intervals", "verdicts", "planned", "replication", "judged", "variants", "ratios"},
}
# Each mistake replaces a text of the model solution, and should lose the marks of these tests.
MISTAKES = {
    FIRST: {
        "plateaus are not optima": (
            "(values >= values[",
            "(values > values[",
            "local_optima optima",
        ),
        "one evaluation too many": ("range(budget - 1)", "range(budget)", "accounting"),
        "no cooling": ("temperature *= cooling", "pass", "moves"),
        "ties are ignored": (" + (differences == 0).mean() / 2", "", "effect"),
        "Holm without the maximum": ("np.maximum.accumulate(scaled)", "scaled", "holm"),
        "cooling by the step": ("(own.n / own.budget)", "(1 / own.budget)", "runs"),
        "a family for each problem": ('runs, family="table"', "runs", "wins"),
        "confirmed on the tuning seeds": ("own.seed + 2", "own.seed + 1", "tuning"),
    },
    SECOND: {
        "no smoothing": (" + self.smoothing", "", "fit log_gain"),
        "logarithms in base 2": ("total += np.log(", "total += np.log2(", "log_density log_gain"),
        "a global generator": ("rng.choice(", "np.random.choice(", "contract runs scaling"),
        "negative links are missed": ("linked = abs(", "linked = (", "find_groups"),
        "the exponent of the population": (
            'astype(int), critical["evaluations"]',
            'astype(int), critical["population"]',
            "scaling",
        ),
    },
    THIRD: {
        "a normal quantile": (
            "margin = stats.t.ppf(0.975, count - 1)",
            "margin = 1.96",
            "mean_interval",
        ),
        "a 90% bootstrap": ("[0.025, 0.975]", "[0.05, 0.95]", "ert_ratio"),
        "failures in the mean": (
            'own.reruns[own.reruns["success"]]',
            "own.reruns",
            "intervals verdicts planned",
        ),
        "tuning is overlooked": ("if tuned and outcome", "if False and outcome", "verdicts"),
        "the default selection": ("Truncation(0.3)", "Truncation(0.5)", "protocol"),
        "the ratio upside down": (
            "(table, replication, rng)",
            "(replication, table, rng)",
            "ratios",
        ),
    },
}


def sampled(cases, quick):
    """The cases as parameters, of which all but the `quick` ones are exhaustive."""
    return [
        pytest.param(*case, marks=[] if case in quick else [pytest.mark.exhaustive])
        for case in cases
    ]


class Course:
    """The instructor's pack in a folder, used as the guide says."""

    def __init__(self, folder, instructor_files, student_files):
        self.root = folder / "assignments"
        self.student_files = student_files
        self.prepared = set()
        for path, content in instructor_files.items():
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            (folder / path).write_bytes(content)

    def nbgrader(self, command, *arguments):
        """Run one of nbgrader's commands. Doing so in this process saves importing it each time."""
        with chdir(self.root):
            app = command()
            app.initialize(list(arguments))
            app.start()

    def prepare(self, name):
        if name not in self.prepared:
            self.nbgrader(GenerateAssignmentApp, name)
            self.prepared.add(name)

    def handed_out(self, name):
        return nbformat.reads(self.student_files[f"assignments/{name}/{name}.ipynb"].decode(), 4)

    def solved(self, name, student, *edits):
        """The student's copy, with the model's answers typed in, and then these replacements."""
        notebook = self.handed_out(name)
        model = nbformat.read(self.root / f"source/{name}/{name}.ipynb", 4)
        answers = []
        for cell, solved in zip(notebook.cells, model.cells, strict=True):
            if cell.metadata.get("nbgrader", {}).get("solution"):
                cell.source = solved.source
                answers.append(cell)
        for old, new in ('"example"', repr(student)), *edits:
            (cell,) = (cell for cell in answers if old in cell.source)
            cell.source = cell.source.replace(old, new)
        return notebook

    def lost(self, name, student, notebook, helper=None):
        """Hand in a notebook, grade it, and return the marks that it lost in each test."""
        self.prepare(name)
        folder = self.root / "submitted" / student / name
        folder.mkdir(parents=True, exist_ok=True)
        nbformat.write(notebook, folder / f"{name}.ipynb")
        if helper:
            (folder / "coursework.py").write_text(helper, "utf-8")
        self.nbgrader(AutogradeApp, name, f"--student={student}", "--force")
        return {
            test.removeprefix("test_"): most - (score or 0)
            for test, (score, most) in self.scores(name, student).items()
            if test.startswith("test_") and score != most
        }

    def scores(self, name, student):
        with Gradebook(f"sqlite:///{self.root / 'gradebook.db'}", "eda") as gradebook:
            grades = gradebook.find_submission_notebook(name, name, student).grades
            return {grade.name: (grade.auto_score, grade.max_score) for grade in grades}

    def worth(self, name, tests):
        """The full marks of these tests."""
        return {
            test: cell(self.handed_out(name), f"test_{test}").metadata.nbgrader.points
            for test in tests
        }

    def errors(self, name, student):
        graded = nbformat.read(self.root / f"autograded/{student}/{name}/{name}.ipynb", 4)
        outputs = (output for cell in graded.cells for output in cell.get("outputs", ()))
        return [output.traceback for output in outputs if output.output_type == "error"]


def cell(notebook, name):
    """The cell that nbgrader knows by this name."""
    return next(
        own for own in notebook.cells if own.metadata.get("nbgrader", {}).get("grade_id") == name
    )


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    with pytest.MonkeyPatch.context() as monkeypatch:
        monkeypatch.syspath_prepend(ROOT / "book")
        monkeypatch.chdir(ROOT)
        assignments = import_module("packs.assignments")
        files = assignments.instructor_files(), assignments.student_files()
        # nbgrader runs alembic by name, which an activated environment would find.
        monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
        yield Course(tmp_path_factory.mktemp("course"), *files)


@pytest.mark.parametrize("name", NAMES)
def test_the_students_pack_is_what_nbgrader_releases(course, name):
    course.prepare(name)
    release = course.root / "release" / name
    assert {path.name for path in release.iterdir()} == {f"{name}.ipynb", "coursework.py"}
    assert nbformat.read(release / f"{name}.ipynb", 4).cells == course.handed_out(name).cells


@pytest.mark.parametrize(
    ("name", "student"),
    sampled(
        [(name, student) for name in NAMES for student in (None, "empty")], quick=[(FIRST, "empty")]
    ),
)
def test_an_empty_submission_gets_nothing(course, name, student):
    notebook = course.handed_out(name)
    if student:  # with the identifier filled in, the supplied cells run
        cell(notebook, "student").source = f"student = {student!r}"
    course.lost(name, "empty", notebook)
    scores, most = zip(*course.scores(name, "empty").values())
    assert set(scores) == {0} and sum(most) == 100


@pytest.mark.parametrize(("name",), sampled([(name,) for name in NAMES], quick=[(THIRD,)]))
def test_another_students_notebook_loses_every_mark_of_the_instance(course, name):
    lost = course.lost(name, "copier", course.solved(name, "ab123"))
    assert lost == course.worth(name, ON_THE_INSTANCE[name])
    assert sum(lost.values()) >= 30


@pytest.mark.parametrize(
    ("name", "mistake"),
    sampled(
        [(name, mistake) for name in NAMES for mistake in MISTAKES[name]],
        quick=[(THIRD, "a normal quantile")],
    ),
)
def test_a_mistake_loses_just_its_own_marks(course, name, mistake):
    old, new, tests = MISTAKES[name][mistake]
    notebook = course.solved(name, "ab123", (old, new))
    assert course.lost(name, "ab123", notebook) == course.worth(name, tests.split())


@pytest.mark.exhaustive
def test_a_weak_test_of_the_model_loses_a_mark_for_each_fault_that_it_misses(course):
    no_test_of_sampling = "assert (abs(frequencies - expected) < 5 * errors).all()", "pass"
    notebook = course.solved(SECOND, "ab123", no_test_of_sampling)
    assert course.lost(SECOND, "ab123", notebook) == {"check_model": 3}


@pytest.mark.exhaustive
def test_a_warning_costs_nothing(course):
    warning = "rate = successes / total", "rate = successes / total + 1 / (1 / np.float64(0))"
    assert course.lost(THIRD, "ab123", course.solved(THIRD, "ab123", warning)) == {}


@pytest.mark.exhaustive
def test_editing_what_was_supplied_gains_nothing(course):
    helper = course.student_files[f"assignments/{THIRD}/coursework.py"].decode()
    helper += "\nmarked_instance = instance\n"
    notebook = course.solved(THIRD, "ab123")
    cell(notebook, "intervals").source += "\ncoursework.marked_instance = coursework.instance"
    cell(notebook, "test_intervals").source = "pass"
    cell(notebook, "test_verdicts").metadata.tags = ["skip-execution"]
    notebook.cells.remove(cell(notebook, "test_planned"))
    lost = course.lost(THIRD, "editor", notebook, helper)
    assert lost == course.worth(THIRD, ON_THE_INSTANCE[THIRD])


@pytest.mark.exhaustive
def test_feedback_says_what_failed_without_the_hidden_code(course):
    old, new, _ = MISTAKES[THIRD]["a normal quantile"]
    course.lost(THIRD, "reader", course.solved(THIRD, "reader", (old, new)))
    course.nbgrader(GenerateFeedbackApp, THIRD, "--student=reader")
    page = (course.root / f"feedback/reader/{THIRD}/{THIRD}.html").read_text("utf-8")
    assert "Wrong for 2 runs" in page
    assert not any(word in page for word in ("HIDDEN TESTS", "marked_instance", "most recent call"))


@pytest.mark.exhaustive
def test_the_marker_gets_the_model_for_a_students_instance(course):
    subprocess.run([sys.executable, "model_answer.py", THIRD, "ab123"], cwd=course.root, check=True)
    page = (course.root / f"models/ab123/{THIRD}.html").read_text("utf-8")
    instance = run_path(str(course.root / f"source/{THIRD}/coursework.py"))["instance"](3, "ab123")
    assert f"A: {instance.manuscript.loc['A', 'published']:,} claimed" in page


@pytest.mark.parametrize(
    ("name", "student"),
    sampled(
        [(name, student) for student in STUDENTS for name in NAMES],
        quick=[(name, "CD456") for name in NAMES],
    ),
)
def test_the_model_gets_full_marks_and_its_discussion_holds(course, name, student):
    assert course.lost(name, student, course.solved(name, f" {student.swapcase()} ")) == {}
    assert course.errors(name, student) == []
