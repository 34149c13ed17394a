"""How an executed notebook is arranged as a page: the answer first, and the machinery last."""

import re
from base64 import b64decode, b64encode
from collections.abc import Iterator
from html import escape
from io import BytesIO
from itertools import groupby
from urllib.parse import quote

import pandas as pd
from nbformat import NotebookNode
from nbformat.v4 import new_markdown_cell
from PIL import Image, ImageSequence

from edalib.study import show
from edalib.study.book.claims import SHOWN
from edalib.study.book.display import claim_anchor

MACHINERY = {"parameters", "injected-parameters", "setup"}
GIF = re.compile(r'<img src="data:image/gif;base64,([^"]+)"[^>]*>')
RERUN = """\
## Run this chapter yourself

{{doc}}`Install the library <../../get_the_code>` with its `book` extra, and open
<a href="../../_sources/chapters/{name}.ipynb" download>this chapter's notebook</a> in Jupyter.
Or run `make book ONLY={name}` in the source.

{provenance}

The notebook begins with the cells below: its parameters, which you may change, and its imports."""


def arranged(
    cells: list[NotebookNode], name: str, provenance: str, claims: pd.DataFrame
) -> list[NotebookNode]:
    """The cells of a chapter's page, from its executed notebook's cells and its claims."""
    first, *rest = cells
    machinery = [cell for cell in rest if MACHINERY & tags(cell)]
    body = [cell for cell in rest if not MACHINERY & tags(cell)]
    opening = _opening(first.source, _take_finding(body, "in_short"))
    for number, cell in enumerate(body):
        for output in cell.get("outputs", ()):
            _enrich(output.get("data", {}), cell, f"{name.replace('/', '-')}-{number}.csv")
    body = _with_joined_folds(body)
    for cell in machinery:
        if "setup" in tags(cell):
            cell.metadata.tags.append("hide-input")
    rerun = new_markdown_cell(RERUN.format(name=name, provenance=provenance))
    return [opening, *_with_exercises(body, name), *_unshown(claims, body), rerun, *machinery]


def tags(cell: NotebookNode) -> set[str]:
    return set(cell.metadata.get("tags", ()))


def exercise_part(cell: NotebookNode) -> str:
    """Whether the cell belongs to an "exercise", to a "solution", or to neither."""
    return min(tags(cell) & {"exercise", "solution"}, default="")


def _take_finding(cells: list[NotebookNode], name: str) -> str:
    """The text of a finding, which is removed from its place."""
    for cell in cells:
        for output in cell.get("outputs", ()):
            if output.get("metadata", {}).get("finding") == name:
                cell.outputs.remove(output)
                return output.data["text/markdown"]
    return ""


def _opening(source: str, answer: str) -> NotebookNode:
    """The first cell, with its first paragraph and the answer to it in a box under the title."""
    if not answer:
        return new_markdown_cell(source)
    title, question, *rest = source.split("\n\n")
    box = f"::::{{admonition}} In short\n:class: in-short\n\n{question}\n\n{answer}\n::::"
    return new_markdown_cell("\n\n".join([title, box, *rest]))


def _with_joined_folds(cells: list[NotebookNode]) -> list[NotebookNode]:
    """The cells, with one fold wherever two would stand together with no output between them."""
    joined: list[NotebookNode] = []
    for cell in cells:
        follows_its_like = joined and tags(joined[-1]) == tags(cell)
        if follows_its_like and "hide-input" in tags(cell) and not joined[-1].outputs:
            cell.source = f"{joined.pop().source}\n\n\n{cell.source}"
        joined.append(cell)
    return joined


def _with_exercises(cells: list[NotebookNode], name: str) -> Iterator[NotebookNode]:
    """The cells, with each exercise and each solution between sphinx-exercise's markers."""
    number = 0
    for part, run in groupby(cells, exercise_part):
        number += part == "exercise"
        label = f"exercise-{name.replace('/', '-')}-{number}"
        if part == "exercise":
            yield new_markdown_cell(f"```{{exercise-start}}\n:label: {label}\n```")
        elif part == "solution" and number:
            yield new_markdown_cell(f"```{{solution-start}} {label}\n:class: dropdown\n```")
        yield from run
        if part and number:
            yield new_markdown_cell(f"```{{{part}-end}}\n```")


def _unshown(claims: pd.DataFrame, cells: list[NotebookNode]) -> list[NotebookNode]:
    """The recorded claims that a run with smaller sizes lacks. The scoreboard links to them all."""
    if claims.empty:
        return []
    outputs = [output for cell in cells for output in cell.get("outputs", ())]
    html = "".join(output.get("data", {}).get("text/html", "") for output in outputs)
    missing = claims[[claim_anchor(claim) not in html for claim in claims["claim"]]]
    if missing.empty:
        return []
    caption = "Further verdicts of the full experiment, which this run of the chapter did not judge"
    table = show(missing[SHOWN], caption, folded=True)._repr_html_()
    return [new_markdown_cell(f"```{{raw}} html\n{table}\n```")]


def _enrich(data: dict[str, str], cell: NotebookNode, file_name: str) -> None:
    """Give a table the link to its data, and make an animation into one that can be paused."""
    if "text/csv" in data:
        address = f"data:text/csv;charset=utf-8,{quote(data.pop('text/csv'), safe=',')}"
        link = f'<a class="csv" download="{file_name}" href="{address}">Download as CSV</a>'
        table, end, after = data["text/html"].rpartition("</div>")
        data["text/html"] = table + end + link + after
    elif gif := GIF.fullmatch(data.get("text/html", "")):
        alt = cell.metadata.get("mystnb", {}).get("image", {}).get("alt", "An animation")
        data["text/html"] = _player(b64decode(gif[1]), alt)


def _player(gif: bytes, alt: str) -> str:
    """The frames as one tall picture, of which book.js shows one at a time."""
    frames = [frame.convert("RGB") for frame in ImageSequence.Iterator(Image.open(BytesIO(gif)))]
    width, height = frames[0].size
    strip = Image.new("RGB", (width, height * len(frames)))
    for number, frame in enumerate(frames):
        strip.paste(frame, (0, number * height))
    file = BytesIO()
    strip.quantize(method=Image.Quantize.FASTOCTREE).save(file, "PNG")
    source = f"data:image/png;base64,{b64encode(file.getvalue()).decode()}"
    return (
        f'<div class="animation" data-frames="{len(frames)}" style="max-width: {width}px">'
        f'<img src="{source}" alt="{escape(alt)}" style="aspect-ratio: {width} / {height}"></div>'
    )
