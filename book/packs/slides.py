"""The slide decks. A deck is Markdown that takes its figures and numbers from the chapters."""

import re
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from builder.pages import names
from jinja2 import Environment, StrictUndefined

from packs.documents import Files, as_html, filled
from packs.excerpts import EXCERPTS

DECKS = Path("course/slides")
# Braces are TeX's, so Jinja gets other marks.
_jinja = Environment("<%", "%>", "<<", ">>", "<#", "#>", undefined=StrictUndefined)
_jinja.globals |= {excerpt.__name__: excerpt for excerpt in EXCERPTS}


@dataclass(frozen=True)
class Slide:
    """The Markdown of what the room sees, and of what the speaker says."""

    shown: str
    notes: str


def decks() -> list[Path]:
    """The decks' sources, week by week."""
    return sorted(DECKS.glob("*.md"))


def chapters_used(deck: Path) -> list[str]:
    """The chapters that a deck names."""
    source = deck.read_text("utf-8")
    return [name for name in names() if f'"{name}"' in source]


def title(deck: Path) -> str:
    """The heading of a deck's first slide."""
    return re.findall(r"(?m)^# (.*)", deck.read_text("utf-8"))[0]


@cache  # both packs show the deck
def slides(deck: Path) -> list[Slide]:
    """A line `+++` parts the slides, and a line `Notes:` a slide from its speaker's notes."""
    text = _jinja.from_string(deck.read_text("utf-8")).render()
    parts = (own.partition("\nNotes:\n") for own in re.split(r"(?m)^\+\+\+$", text))
    return [Slide(shown.strip(), notes.strip()) for shown, _, notes in parts]


def files(deck: Path, with_notes: bool) -> Files:
    """The deck as a page."""
    pages = [(as_html(own.shown), as_html(own.notes) if with_notes else "") for own in slides(deck)]
    return filled("deck.html", f"slides/{deck.stem}.html", title=title(deck), slides=pages)
