"""The scoreboard: every claim with its verdict, the reason for it, and a link to its table."""

from functools import cache
from html import escape
from typing import Any
from urllib.parse import urlencode

import pandas as pd

from builder.catalogue_names import mentioned
from builder.filters import Row, filtered_table, link
from builder.pages import CHAPTERS, title
from edalib.study import show
from edalib.study.book.claims import range_in_words
from edalib.study.book.display import Link, claim_anchor

SURVEYS = {
    "linkage": "Linkage (Pelikan, Goldberg and Lobo)",
    "gaussian": "Gaussian models (Bengoetxea et al.)",
    "copula": "Copulas (González-Fernández and Soto)",
    "hybrids": "Theory and hybrids (Zhang)",
    "learning": "Machine learning (Larrañaga and Bielza)",
    "today": "Where EDAs stand today",
}
PUBLISHED = ["reproduced", "differs", "inconclusive", "calibrated", "untestable"]
# The groups of claims that are counted apart, with their names and their verdicts.
KINDS = {"published": "published", "inferred": "published, inferred protocol", "own": "our own"}
VERDICTS = {"published": PUBLISHED, "inferred": PUBLISHED, "own": ["met", "missed", "inconclusive"]}
TOLERANCES = {
    "evaluations": "which is within 10% of the published evaluations",
    "population": "which is within 25% of the published population",
    "best value": "as a distance from the optimum",
    "score": "which is within three points or two published deviations, whichever is less",
    "similar effort": "as a ratio of efforts",
    "similar error": "as a ratio of errors",
}
# By rule: the reason if the claim holds, if it fails, and if it is inconclusive.
REASONS = {
    "better": (
        "The lead is significant against each rival.",
        "A rival is significantly ahead, or any lead is shown to be too small to matter.",
        "The runs neither establish a lead against each rival nor rule one out.",
    ),
    "alike": (
        "The interval of the difference lies within the margin.",
        "The interval of the difference lies beyond the margin, overall or on one problem.",
        "The interval of the difference crosses the margin.",
    ),
    "no gain": (
        "The interval rules out a gain as large as the margin.",
        "The interval shows a gain beyond the margin, overall or on one problem.",
        "The interval does not rule out a gain as large as the margin.",
    ),
    "repeated test": (
        "The published test gave the published outcome on each of our sets of runs.",
        "The published test gave the opposite outcome on each of our sets of runs.",
        "The outcome of the published test changed between our sets of runs.",
    ),
    "exact": ("An exact computation confirms it.", "An exact computation contradicts it.", ""),
}
OUTCOME = {"reproduced": 0, "met": 0, "differs": 1, "missed": 1, "inconclusive": 2}


def groups(claims: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """The three groups of claims that are counted apart."""
    return {
        "published": claims.query("kind == 'published' and protocol == 'printed'"),
        "inferred": claims.query("kind == 'published' and protocol == 'inferred'"),
        "own": claims.query("kind == 'own'"),
    }


def counts(claims: pd.DataFrame, kind: str) -> str:
    """A table of one group's verdicts by survey. Each number leads to its rows."""
    own = groups(claims)[kind]
    parts = {SURVEYS[part]: rows for part, rows in own.groupby("part", sort=False)}
    table = {}
    for survey, rows in (parts | {"all": own}).items():
        filters = {"kind": KINDS[kind]} | ({"survey": survey} if survey in parts else {})
        table[survey] = {
            verdict: Link(str((rows["verdict"] == verdict).sum()), address(filters, verdict))
            for verdict in VERDICTS[kind]
        }
    return show(pd.DataFrame(table).T.rename_axis("survey"))._repr_html_()


def address(filters: dict[str, str], verdict: str = "") -> str:
    """The scoreboard with these filters chosen, from the top of the site."""
    query = urlencode(filters | ({"verdict": verdict} if verdict else {}))
    return f"scoreboard.html?{query}#all-claims"


def table(claims: pd.DataFrame) -> str:
    """All the claims, with their filters."""
    kinds = pd.concat([rows.assign(group=KINDS[kind]) for kind, rows in groups(claims).items()])
    rows = [_row(claim) for claim in kinds.sort_index().itertuples()]
    headings = ["claim", "claimed", "our result [95% interval]", "verdict, and why"]
    return filtered_table(headings, rows, "claims", page=25)


def reason(claim: Any) -> str:
    """Why a row of claims.csv has its verdict."""
    if claim.verdict == "untestable":
        return "It cannot be tested here, for the reason given in place of our result."
    if claim.verdict == "calibrated":
        return "We inferred or tuned a setting on this very result, so agreement shows nothing."
    outcome = OUTCOME[claim.verdict]
    why = REASONS[claim.rule][outcome] if claim.rule in REASONS else _by_range(claim, outcome)
    return f"{why} To decide it: {claim.needs}." if claim.needs else why


def _by_range(claim: Any, outcome: int) -> str:
    place = ("lies wholly inside", "lies wholly outside", "crosses an end of")[outcome]
    needed = range_in_words(float(claim.least), float(claim.most))
    tolerance = f", {TOLERANCES[claim.rule]}" if claim.rule in TOLERANCES else ""
    return f"Our interval {place} the range that would confirm it: {needed}{tolerance}."


def _row(claim: Any) -> Row:
    name = f"{claim.part}/{claim.notebook}"
    anchor = claim_anchor(claim.claim)
    place = f"chapters/{name}.html" + (f"#{anchor}" if anchor in _page(name) else "")
    origin = f"{claim.source}; in “{title(name)}”"
    verdict = f'<span class="verdict {claim.verdict}">{claim.verdict}</span>'
    cells = [
        f"{link(claim.claim, place)}<small>{escape(origin)}</small>",
        escape(claim.published or "–"),
        escape(claim.ours),
        f"{verdict}<small>{escape(reason(claim))}</small>",
    ]
    choices = {
        "survey": [SURVEYS[claim.part]],
        "chapter": [title(name)],
        "table": [claim.source],
        "algorithm": mentioned(claim.claim),
        "kind": [claim.group],
        "verdict": [claim.verdict],
    }
    return Row(cells, choices)


@cache
def _page(name: str) -> str:
    """The chapter's page, which has no tables if this build left it out."""
    return (CHAPTERS / f"{name}.ipynb").read_text("utf-8")
