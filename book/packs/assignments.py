"""The assignments: released notebooks for students, and an nbgrader course for the instructor."""

from pathlib import Path

import nbformat
from nbformat import NotebookNode
from nbgrader import preprocessors

from packs.documents import Files, document
from packs.labs import as_bytes

ASSIGNMENTS = Path("course/assignments")
HELPER = "coursework.py"  # it lies beside each notebook
TOOLS = ["nbgrader_config.py", "model_answer.py"]
# The steps of `nbgrader generate_assignment` that shape the notebook, in its order.
RELEASE = [
    preprocessors.LockCells,
    preprocessors.ClearSolutions,
    preprocessors.ClearOutput,
    preprocessors.ClearHiddenTests,
    preprocessors.ClearMarkScheme,
    preprocessors.ComputeChecksums,
]


def sources() -> list[Path]:
    """The instructor's notebooks, with their solutions and hidden tests."""
    return sorted(ASSIGNMENTS.glob("source/*.ipynb"))


def released(source: Path) -> NotebookNode:
    """The student's copy."""
    notebook = nbformat.read(source, 4)
    for step in RELEASE:
        notebook, _ = step().preprocess(notebook, {})
    return notebook


def student_files() -> Files:
    """A folder for each assignment, ready to hand out."""
    files: Files = {}
    for source in sources():
        files |= _folder("assignments", source, released(source))
    return files


def instructor_files() -> Files:
    """A course folder in which to run nbgrader, with the rubrics."""
    if not sources():
        return {}
    files = {f"assignments/{name}": (ASSIGNMENTS / name).read_bytes() for name in TOOLS}
    for source in sources():
        rubric = (ASSIGNMENTS / "rubrics" / f"{source.stem}.md").read_text("utf-8")
        files |= _folder("assignments/source", source, nbformat.read(source, 4))
        files |= document(f"assignments/rubrics/{source.stem}.html", rubric)
    return files


def _folder(parent: str, source: Path, notebook: NotebookNode) -> Files:
    return {
        f"{parent}/{source.stem}/{source.name}": as_bytes(notebook),
        f"{parent}/{source.stem}/{HELPER}": (ASSIGNMENTS / HELPER).read_bytes(),
    }
