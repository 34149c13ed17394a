"""The catalogue, and a page for each of its algorithms."""

from functools import cache
from html import escape
from pathlib import Path
from typing import Any

import pandas as pd

from builder import bibliography, common_suite, scoreboard
from builder.catalogue_names import mentioned, page_of
from builder.filters import Row, filtered_table, link
from builder.pages import names
from edalib import algorithms
from edalib.algorithms.registry import lookup
from edalib.algorithms.sources import source_of
from edalib.study.book.chapters import Chapter

FIDELITIES = {
    "paper": "it was read against its authors' own account or code, and checked against a result",
    "described": "it follows a description, and was not checked against a published result",
    "simplified": "it leaves out part of the published method",
    "ours": "it is this library's own design",
}
PAGE = """\
---
orphan: true
---

# {name}

{summary}

{facts}

## Options and an example

Give the name to `minimize`, as in `edalib.minimize(f, space, "{name}")`, or call the function below
to change an option. The defaults shown are those that it really uses.

```{{eval-rst}}
.. currentmodule:: edalib.algorithms
.. autofunction:: {function}(**options)
```

## How closely it follows its source

Its fidelity is **{fidelity}**: {meaning}. {checked}

## On the common suite

{results}
"""


def catalogue() -> str:
    """The table of all algorithms, with its filters."""
    rows = []
    for entry in sorted(algorithms.catalogue().itertuples(), key=lambda own: own.name.casefold()):
        name = link(entry.name, f"../{page_of(entry.name)}.html")
        cells = [
            f"{name}<small>{escape(entry.reference)}</small>",
            escape(entry.summary.replace("`", "")),
            escape(", ".join(entry.spaces)),
            entry.fidelity,
        ]
        choices = {"space": entry.spaces, "family": [entry.family], "fidelity": [entry.fidelity]}
        rows.append(Row(cells, choices))
    return filtered_table(["algorithm", "what it is", "spaces", "fidelity"], rows, "algorithms", 30)


def pages(claims: pd.DataFrame) -> dict[Path, str]:
    """The text of each algorithm's page, by its path in the book."""
    named = claims.assign(algorithm=claims["claim"].map(mentioned)).explode("algorithm")
    return {
        Path(f"{page_of(entry.name)}.md"): _page(entry, named[named["algorithm"] == entry.name])
        for entry in algorithms.catalogue().itertuples()
    }


@cache
def taught() -> dict[str, list[str]]:
    """By chapter, the algorithms that its notebook says that it explains."""
    return {name: Chapter(Path(), name).teaches() for name in names()}


def _page(entry: Any, claims: pd.DataFrame) -> str:
    source = source_of(entry.name)
    teaching = [name for name, own in taught().items() if entry.name in own]
    testing = (claims["part"] + "/" + claims["notebook"]).unique()
    facts = {
        "Family": f"{entry.family}, in the {{doc}}`catalogue <../manual/catalogue>`",
        "Spaces": ", ".join(entry.spaces),
        "Needs of the problem": ", ".join(entry.needs),
        "Paper": bibliography.reference(source.citation) if source.citation else "",
        "Taught in": _links(teaching),
        "Tested in": _links(testing),
        "Verdicts": _verdicts(entry.name, claims),
    }
    return PAGE.format(
        name=entry.name,
        summary=entry.summary,
        facts="\n".join(f"- **{fact}:** {text}" for fact, text in facts.items() if text),
        function=lookup(entry.name).make.__name__,
        fidelity=entry.fidelity,
        meaning=FIDELITIES[entry.fidelity],
        checked=_with_chapters_linked(source.checked),
        results=common_suite.results(entry.name),
    )


def _links(chapters: Any) -> str:
    return "; ".join(f"{{doc}}`../chapters/{name}`" for name in chapters)


def _verdicts(name: str, claims: pd.DataFrame) -> str:
    if claims.empty:
        return ""
    text = "the claim" if len(claims) == 1 else f"the {len(claims)} claims"
    address = "../" + scoreboard.address({"algorithm": name})
    return f"{link(f'{text} about it', address)} on the scoreboard"


def _with_chapters_linked(text: str) -> str:
    for name in sorted(names(), key=len, reverse=True):
        text = text.replace(f" {name}", f" {_links([name])}")
    return text
