"""nbgrader's settings for this course. It reads them when it is run in this folder."""

from secrets import token_hex

from nbconvert.preprocessors import CSSHTMLHeaderPreprocessor
from nbformat import NotebookNode
from nbgrader.preprocessors import ClearHiddenTests, GetGrades, NbGraderPreprocessor
from nbgrader.utils import is_grade


class ClearTestTracebacks(NbGraderPreprocessor):
    """Keep only the message of a failed test, because its traceback quotes the hidden code."""

    def preprocess_cell(
        self, cell: NotebookNode, resources: dict, index: int
    ) -> tuple[NotebookNode, dict]:
        for output in cell.get("outputs", ()):
            if is_grade(cell) and output.output_type == "error":
                output.traceback = [f"{output.ename}: {output.evalue}"]
        return cell, resources


c = get_config()  # noqa: F821 (nbgrader provides it)
c.CourseDirectory.course_id = "eda"

# In seconds, for each cell. The first submission also waits for numba to compile.
c.Execute.timeout = 300

# A test that is skipped raises no error, and would earn its marks. Nobody can guess this tag.
c.Execute.skip_cells_with_tag = token_hex()

# By default a mere warning costs the marks of the test in which it appears.
c.IgnorePattern.enabled = True
c.IgnorePattern.pattern = "(?s)."

c.GenerateFeedback.preprocessors = [
    GetGrades,
    ClearHiddenTests,
    ClearTestTracebacks,
    CSSHTMLHeaderPreprocessor,
]
