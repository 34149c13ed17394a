"""The lab notebooks, with their solutions for the instructor and without them for students."""

import re
from pathlib import Path

import nbformat
from builder.plain import in_plain_markdown
from nbformat import NotebookNode
from nbgrader.preprocessors import ClearSolutions

from packs.documents import Files

LABS = Path("course/labs")
MARKER = re.compile(r"^.*(BEGIN|END) SOLUTION.*\n?", re.MULTILINE)  # nbgrader's
STUBS = {
    "code_stub": {"python": '# Your code here\nraise NotImplementedError("write this step first")'},
    "text_stub": "*Your answer here.*",
}


def labs() -> list[Path]:
    """The labs' sources, week by week."""
    return sorted(LABS.glob("*.ipynb"))


def solved(lab: Path) -> NotebookNode:
    """The instructor's copy."""
    notebook = _plain(lab)
    for cell in notebook.cells:
        cell.source = MARKER.sub("", cell.source).rstrip()
    return notebook


def unsolved(lab: Path) -> NotebookNode:
    """The student's copy."""
    return ClearSolutions(enforce_metadata=False, **STUBS).preprocess(_plain(lab), {})[0]


def files(with_solutions: bool) -> Files:
    """The labs of a pack."""
    copy = solved if with_solutions else unsolved
    return {f"labs/{lab.name}": as_bytes(copy(lab)) for lab in labs()}


def as_bytes(notebook: NotebookNode) -> bytes:
    """A notebook's file. Its cells are numbered, so that the same notebook gives the same file."""
    for number, cell in enumerate(notebook.cells):
        cell.id = f"cell-{number}"
    return nbformat.writes(notebook).encode()


def _plain(lab: Path) -> NotebookNode:
    return in_plain_markdown(nbformat.read(lab, 4), f"labs/{lab.stem}")
