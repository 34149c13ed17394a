"""What a slide may take from a chapter. An excerpt that is no longer there fails the build."""

import re
from base64 import b64decode, b64encode
from collections.abc import Sequence
from functools import cache
from html import escape
from io import BytesIO, StringIO
from pathlib import Path
from typing import TypeVar
from urllib.parse import unquote

import nbformat
import pandas as pd
from builder.pages import CHAPTERS
from builder.plain import DIRECTIVE, Converter
from nbformat import NotebookNode
from PIL import Image

from edalib.study import show
from edalib.study.book.chapters import Chapter

T = TypeVar("T")
ANIMATION = re.compile(r'data-frames="(\d+)".*?base64,([^"]+)"')
CAPTION = re.compile(r'class="table-caption">(.*?)</')
CSV = re.compile(r'href="data:text/csv;charset=utf-8,([^"]*)"')
FRAME_MILLISECONDS = 600


def figure(chapter: str, words: str) -> str:
    """The figure or animation that has these words in its caption."""
    cells = {
        cell.metadata.mystnb["figure"]["caption"]: cell
        for cell in _cells(chapter)
        if "figure" in cell.metadata.get("mystnb", {})
    }
    cell = _only(cells, words, f"figures of {chapter}")
    source = next(filter(None, (_picture(output.get("data", {})) for output in cell.outputs)))
    alt = escape(cell.metadata.mystnb["image"]["alt"])
    return f'<figure><img src="{source}" alt="{alt}"></figure>'


def box(chapter: str, label: str) -> str:
    """The body of the algorithm, theorem or definition with this label."""
    boxes = {
        match[4]: match[5]
        for cell in _cells(chapter)
        for match in DIRECTIVE.finditer(cell.source)
        if f":label: {label}\n" in match[4]
    }
    body = _plain(chapter, _only(boxes, label, f"boxes of {chapter}"))
    return f'<div class="box">\n\n{body.strip()}\n\n</div>'


def passage(chapter: str, words: str) -> str:
    """The paragraph, equation or written table that has these words in it."""
    paragraphs = {own: own for own in re.split(r"\n\s*\n", _text(chapter))}
    return _only(paragraphs, words, f"paragraphs of {chapter}").strip()


def said(chapter: str, pattern: str) -> str:
    """What stands for the `...` where the chapter says `pattern`: "an entropy of ..., so"."""
    before, after = map(re.escape, pattern.split("..."))
    found = set(re.findall(rf"{before}(.{{1,60}}?){after}", " ".join(_text(chapter).split())))
    if len(found) != 1:
        raise LookupError(f"{chapter} should say {pattern!r} in one way, but has {sorted(found)}")
    return found.pop()


def data(chapter: str, words: str) -> pd.DataFrame:
    """The numbers of the table that has these words in its caption."""
    outputs = (output for cell in _cells(chapter) for output in cell.get("outputs", ()))
    pages = (output.get("data", {}).get("text/html", "") for output in outputs)
    tables = {caption[1]: html for html in pages if (caption := CAPTION.search(html))}
    html = _only(tables, escape(words), f"tables of {chapter}")
    return pd.read_csv(StringIO(unquote(CSV.findall(html)[0])))


def table(rows: pd.DataFrame, columns: Sequence[str] = ()) -> str:
    """Some of a chapter's `data`, as the book formats it."""
    return show(rows[list(columns or rows)])._repr_html_().replace("\n", "")


def claim(chapter: str, words: str) -> pd.Series:
    """The recorded claim with these words: its `published` value, `ours` and its `verdict`."""
    claims = {row["claim"]: row for _, row in Chapter(Path(), chapter).claims().iterrows()}
    return _only(claims, words, f"claims of {chapter}")


def finding(chapter: str, name: str) -> str:
    """The text of a recorded finding, such as "in_short"."""
    return _plain(chapter, Chapter(Path(), chapter).findings()[name])


def title(chapter: str) -> str:
    """The chapter's title."""
    return Chapter(Path(), chapter).title()


EXCERPTS = [figure, box, passage, said, data, table, claim, finding, title]


def _only(by_text: dict[str, T], words: str, among: str) -> T:
    found = [own for text, own in by_text.items() if words in " ".join(text.split())]
    if len(found) != 1:
        raise LookupError(f"{len(found)} {among} have the words {words!r}, where one should")
    return found[0]


@cache
def _cells(chapter: str) -> list[NotebookNode]:
    return nbformat.read(CHAPTERS / f"{chapter}.ipynb", 4).cells


@cache
def _text(chapter: str) -> str:
    """The chapter's prose with its findings, in plain Markdown."""
    texts = []
    for cell in _cells(chapter):
        if cell.cell_type == "markdown" and not cell.source.startswith("```{"):
            texts.append(cell.source)
        texts += [own.get("data", {}).get("text/markdown", "") for own in cell.get("outputs", ())]
    return _plain(chapter, "\n\n".join(texts))


def _plain(chapter: str, text: str) -> str:
    return Converter(chapter, text).markdown(text)


def _picture(output: dict[str, str]) -> str:
    """The address of an output's picture, if it has one. A page's strip of frames becomes a GIF."""
    if "image/png" in output:
        return f"data:image/png;base64,{output['image/png'].strip()}"
    animation = ANIMATION.search(output.get("text/html", ""))
    if not animation:
        return ""
    strip = Image.open(BytesIO(b64decode(animation[2]))).convert("RGB")
    height = strip.height // int(animation[1])
    tops = range(0, strip.height, height)
    first, *rest = (strip.crop((0, top, strip.width, top + height)) for top in tops)
    file = BytesIO()
    first.save(file, "GIF", save_all=True, append_images=rest, duration=FRAME_MILLISECONDS, loop=0)
    return f"data:image/gif;base64,{b64encode(file.getvalue()).decode()}"
