"""A notebook in the Markdown that Jupyter renders, with none of the book's own markup."""

import ast
import posixpath
import re
from collections.abc import Iterator
from functools import cache
from itertools import groupby
from pathlib import Path

import nbformat
from nbformat import NotebookNode
from nbformat.v4 import new_markdown_cell

from builder import bibliography
from builder.layout import exercise_part
from builder.pages import NOTEBOOKS, title

ROLE = re.compile(r"\{([\w:]+)\}`([^`]+)`")
# A fence, the directive's name, its argument, its options and its body.
DIRECTIVE = re.compile(
    r"^(:{3,}|`{3,})\{([\w:-]+)\} *([^\n]*)\n((?::[\w-]+:[^\n]*\n)*)(.*?)^\1$",
    re.DOTALL | re.MULTILINE,
)
EQUATION_LABEL = re.compile(r"\$\$ *\(([\w:-]+)\)$", re.MULTILINE)
TARGET = re.compile(r"^\([\w-]+\)=\n", re.MULTILINE)


def plain_notebook(name: str) -> NotebookNode:
    """The chapter's notebook, with captions and references as text, ready to be run."""
    notebook = nbformat.read(NOTEBOOKS / f"{name}.ipynb", 4)
    return in_plain_markdown(notebook, name)


def in_plain_markdown(notebook: NotebookNode, name: str) -> NotebookNode:
    """Rewrite a notebook that has the place `name` in the book."""
    prose = [cell for cell in notebook.cells if cell.cell_type == "markdown"]
    converter = Converter(name, "\n".join(cell.source for cell in prose))
    for cell in prose:
        cell.source = converter.markdown(cell.source)
    notebook.cells = list(_with_headings_and_captions(notebook.cells, converter))
    if converter.cited:
        entries = sorted(f"- {bibliography.reference(key)}" for key in converter.cited)
        notebook.cells.append(new_markdown_cell("\n".join(["## References\n", *entries])))
    return notebook


class Converter:
    """Converts one chapter's text, and notes the works that it cites."""

    def __init__(self, name: str, whole_text: str) -> None:
        self.folder = posixpath.dirname(f"/chapters/{name}")
        self.equations = EQUATION_LABEL.findall(whole_text)
        self.cited: set[str] = set()

    def markdown(self, text: str) -> str:
        text = DIRECTIVE.sub(self._directive, text)
        text = EQUATION_LABEL.sub(lambda end: rf"\tag{{{self._number(end[1])}}} $$", text)
        return ROLE.sub(self._role, TARGET.sub("", text))

    def _number(self, label: str) -> int:
        return self.equations.index(label) + 1

    def _directive(self, match: re.Match[str]) -> str:
        _, kind, argument, options, body = match.groups()
        if kind == "literalinclude":
            return _included(Path(f"book{self.folder}") / argument, options)
        heading = "" if kind in ("admonition", "dropdown") else kind.removeprefix("prf:").title()
        heading = ": ".join(filter(None, [heading, argument]))
        body = DIRECTIVE.sub(self._directive, body.strip())
        return f"**{heading}**\n\n{body}\n\n---"

    def _role(self, match: re.Match[str]) -> str:
        role = match[1]
        text, _, target = " ".join(match[2].split()).removesuffix(">").rpartition(" <")
        if role.startswith("cite"):
            keys = [key.strip() for key in target.split(",")]
            self.cited.update(keys)
            return bibliography.citation(keys, in_text=role == "cite:t")
        if role == "doc":
            page = posixpath.normpath(posixpath.join(self.folder, target))
            return text or f"“{_page_title(page)}”"
        if role == "eq":
            if target in self.equations:
                return f"({self._number(target)})"
            return f"(an equation of “{_labelled_titles()[target]}”)"
        if role in ("ref", "prf:ref"):
            return text or f"“{_labelled_titles().get(target, target)}”"
        return text or target


def _with_headings_and_captions(
    cells: list[NotebookNode], converter: Converter
) -> Iterator[NotebookNode]:
    number = 0
    for part, run in groupby(cells, exercise_part):
        number += part == "exercise"
        if part:
            yield new_markdown_cell(f"**{part.title()} {number}**", metadata={"tags": [part]})
        for cell in run:
            yield cell
            if figure := cell.metadata.pop("mystnb", {}).get("figure"):
                caption = f"**Figure.** {converter.markdown(figure['caption'])}"
                yield new_markdown_cell(caption, metadata={"tags": [part] if part else []})


def _page_title(page: str) -> str:
    if page.startswith("/chapters/"):
        return title(page.removeprefix("/chapters/"))
    return re.findall("^# (.*)", Path(f"book{page}.md").read_text("utf-8"), re.MULTILINE)[0]


@cache
def _labelled_titles() -> dict[str, str]:
    """The title of each labelled box and section, and of each labelled equation's chapter."""
    titles = {}
    for path in NOTEBOOKS.glob("*/*.ipynb"):
        text = "\n".join(cell.source for cell in nbformat.read(path, 4).cells)
        boxes = re.findall(r"\{prf:\w+\} (.+)\n:label: (\S+)", text)
        titles |= {label: heading for heading, label in boxes}
        titles |= dict(re.findall(r"^\(([\w-]+)\)=\n+#+ (.*)", text, re.MULTILINE))
        titles |= dict.fromkeys(
            EQUATION_LABEL.findall(text), title(f"{path.parent.name}/{path.stem}")
        )
    return titles


def _included(path: Path, options: str) -> str:
    """The source that a literalinclude shows: a whole file, or one of its objects."""
    source = Path(posixpath.normpath(path.as_posix())).read_text("utf-8")
    node = ast.parse(source)
    for name in "".join(re.findall(r":pyobject: (\S+)", options)).split("."):
        node = next((own for own in node.body if getattr(own, "name", None) == name), node)
    return f"```python\n{ast.get_source_segment(source, node, padded=True) or source}\n```"
