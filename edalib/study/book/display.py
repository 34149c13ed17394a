"""Tables and findings as the book shows them."""

from collections.abc import Mapping
from dataclasses import dataclass
from hashlib import sha256
from html import escape
from typing import Any

import pandas as pd

from edalib.study.book.claims import SHOWN, Verdict
from edalib.study.paper.improvements import COLUMN
from edalib.study.statistics import figure

FROM_THE_RECORDS = "*From the full experiment, not from the few runs on this page:*"
UNSUPPORTED = (
    "*The book draws a conclusion here that these runs do not support. "
    "Read their verdicts in its place.*"
)
CLAIM_HEADINGS = {
    "published": "claimed",
    "ours": "our result [95% interval]",
    "recorded verdict": "verdict of the full experiment",
    "to decide it": "what would decide it",
}
_VERDICTS = frozenset(Verdict)
_FORMULA = r"^(?=[=@\t\r]|[-+][^\d.])"  # how a spreadsheet recognises one


@dataclass(frozen=True)
class Link:
    """A cell of a table that `show` makes into a link.

    Parameters
    ----------
    text : str
        What the cell says.
    address : str
        Where it leads.
    """

    text: str
    address: str

    def __str__(self) -> str:
        return self.text


@dataclass(frozen=True, repr=False)
class Shown:
    """A table as a notebook displays it: in full, with its caption, and with its data as CSV."""

    data: pd.DataFrame
    caption: str = ""
    folded: bool = False

    @property
    def table(self) -> pd.DataFrame:
        """The text of each cell."""
        return self.data.astype(object).map(_text)

    def __repr__(self) -> str:
        return "\n".join(filter(None, [self.caption, self.table.to_string(index=False)]))

    def _repr_mimebundle_(self, **_: Any) -> dict[str, str]:
        return {"text/csv": csv_text(self.data)}

    def _repr_html_(self) -> str:
        headings = [_heading(column) for column in self.data.columns]
        has_claims = set(SHOWN) <= set(headings)
        if has_claims:
            headings = [CLAIM_HEADINGS.get(heading, heading) for heading in headings]
        rows = []
        for row in self.data.astype(object).itertuples(index=False):
            anchor = f' id="{claim_anchor(row[headings.index("claim")])}"' if has_claims else ""
            labels = headings if has_claims else [""] * len(headings)
            rows.append(f"<tr{anchor}>{''.join(map(_cell, row, labels))}</tr>")
        head = "".join(f"<th>{escape(heading)}</th>" for heading in headings)
        body = "\n".join(rows)
        table = (
            f'<div class="{"results claims" if has_claims else "results"}">'
            f'<table class="dataframe"><thead><tr>{head}</tr></thead><tbody>\n{body}\n</tbody>'
            "</table></div>"
        )
        if self.folded:
            count = "1 row" if len(rows) == 1 else f"{len(rows)} rows"
            summary = f"{escape(self.caption)} ({count})"
            return f'<details><summary class="table-caption">{summary}</summary>{table}</details>'
        if self.caption:
            return f'<p class="table-caption">{escape(self.caption)}</p>{table}'
        return table


def show(
    table: pd.DataFrame,
    caption: str = "",
    *,
    columns: Mapping[Any, str] | None = None,
    folded: bool = False,
) -> Shown:
    """Display a whole table in a notebook, with short numbers, marked verdicts and escaped text.

    Parameters
    ----------
    table
        Any table. A named index is shown as columns, and a missing value as a dash.
    caption
        Plain text, shown above the table.
    columns
        The columns to show, in order, each with its heading. By default all, under their own names.
        The index is shown in any case, and may be given headings too.
    folded
        Whether only the caption is shown until the reader clicks on it.

    Returns
    -------
    Shown
        An object that displays as HTML in a notebook, and as plain text elsewhere.

    Examples
    --------
    >>> runs = pd.DataFrame({"best_mean": [0.123456], "seconds": [2.0]}, index=["UMDA"])
    >>> show(runs.rename_axis("algorithm"), "Lower is better.", columns={"best_mean": "mean error"})
    Lower is better.
    algorithm mean error
         UMDA     0.1235
    """
    index = [name for name in table.index.names if name]
    table = table.reset_index(drop=not index).rename_axis(columns=[None] * table.columns.nlevels)
    if columns is None:
        table = table.loc[:, [column != COLUMN for column in table.columns]]
    else:
        table = table[list(dict.fromkeys([*index, *columns]))].rename(columns=columns)
    return Shown(table, " ".join(caption.split()), folded)


def paragraph(markdown: str, **metadata: str) -> None:
    """Display text as part of the notebook's prose."""
    from IPython.display import display

    display({"text/markdown": markdown, "text/plain": markdown}, metadata=metadata, raw=True)


def claim_anchor(claim: str) -> str:
    """The identifier of a claim's row on its chapter's page."""
    return f"claim-{sha256(claim.encode()).hexdigest()[:8]}"


def csv_text(table: pd.DataFrame) -> str:
    """The table with all its digits. An apostrophe keeps text from being read as a formula."""
    rows = pd.DataFrame([map(_heading, table.columns), *table.astype(object).to_numpy()])
    rows = rows.map(lambda cell: str(cell) if isinstance(cell, Link | tuple) else cell)
    guarded = rows.replace(_FORMULA, "'", regex=True)
    return guarded.to_csv(index=False, header=False, lineterminator="\n")


def _heading(column: object) -> str:
    return ", ".join(filter(None, map(str, column))) if isinstance(column, tuple) else str(column)


def _cell(cell: object, label: str) -> str:
    """One cell as HTML. On a narrow screen, its label stands in for the column's heading."""
    text = _text(cell)
    attributes = f' class="{text}"' if text in _VERDICTS else ""
    if label and text not in ("", "–"):
        attributes += f' data-label="{escape(label)}"'
    if isinstance(cell, Link):
        return f'<td{attributes}><a href="{escape(cell.address)}">{escape(text)}</a></td>'
    return f"<td{attributes}>{escape(text)}</td>"


def _text(cell: object) -> str:
    if pd.isna(cell) is True:
        return "–"
    if isinstance(cell, int | float) and not isinstance(cell, bool):
        return figure(cell)
    return str(cell)
