"""Write the chapters, labs and assignments without their solutions into _build/students."""

import os
from pathlib import Path

import nbformat
from builder.layout import tags
from builder.pages import names
from builder.plain import plain_notebook
from packs import assignments, folders, labs


def without_solutions(notebook: nbformat.NotebookNode) -> nbformat.NotebookNode:
    """An empty cell takes the place of each run of solution cells, with their hidden checks."""
    cells = []
    answering = False
    for cell in notebook.cells:
        is_check = "remove-cell" in tags(cell) and "finish" not in tags(cell)
        if "solution" not in tags(cell) and not (answering and is_check):
            cells.append(cell)
        elif not answering:
            cells.append(nbformat.v4.new_code_cell("# Your answer"))
        answering = cells[-1] is not cell
    notebook.cells = cells
    return notebook


if __name__ == "__main__":
    os.chdir(Path(__file__).resolve().parents[1])
    chapters = {
        f"{name}.ipynb": labs.as_bytes(without_solutions(plain_notebook(name))) for name in names()
    }
    course = labs.files(with_solutions=False) | assignments.student_files()
    folders.write(Path("_build/students"), chapters | course)
