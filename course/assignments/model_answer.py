"""Run an assignment's model solution on a student's instance, and save it as a page."""

from argparse import ArgumentParser
from pathlib import Path

import nbformat
from nbclient import NotebookClient
from nbconvert import HTMLExporter

COURSE = Path(__file__).parent


def write_model_answer(assignment: str, student: str) -> Path:
    """Write models/STUDENT/ASSIGNMENT.html. No code of the student's is run."""
    source = COURSE / "source" / assignment
    notebook = nbformat.read(source / f"{assignment}.ipynb", 4)
    for cell in notebook.cells:
        if cell.metadata.get("nbgrader", {}).get("grade_id") == "student":
            cell.source = f"student = {student!r}"
    NotebookClient(notebook, resources={"metadata": {"path": source}}).execute()
    page = COURSE / "models" / student / f"{assignment}.html"
    page.parent.mkdir(parents=True, exist_ok=True)
    page.write_text(HTMLExporter().from_notebook_node(notebook)[0], "utf-8")
    return page


if __name__ == "__main__":
    parser = ArgumentParser(description=__doc__)
    assignments = sorted(folder.name for folder in (COURSE / "source").iterdir())
    parser.add_argument("assignment", choices=assignments)
    parser.add_argument("students", nargs="+", help="one or more identifiers")
    arguments = parser.parse_args()
    for student in arguments.students:
        print(write_model_answer(arguments.assignment, student))
