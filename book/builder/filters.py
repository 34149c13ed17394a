"""A long table with menus and a search box above it, which filters.js brings to life."""

from collections.abc import Iterable, Mapping, Sequence
from html import escape
from typing import NamedTuple


class Row(NamedTuple):
    """The cells of a row as HTML, and for each menu the choices that keep the row."""

    cells: Sequence[str]
    choices: Mapping[str, Sequence[str]]


def filtered_table(headings: Sequence[str], rows: Sequence[Row], noun: str, page: int) -> str:
    """The table as HTML. It shows `page` rows at first, and counts them as `noun`."""
    menus = [_menu(name, (row.choices[name] for row in rows)) for name in rows[0].choices]
    search = '<label>Text <input type="search" name="text"></label>'
    head = "".join(f"<th>{escape(heading)}</th>" for heading in headings)
    body = "\n".join(_row(row, headings) for row in rows)
    return (
        f'<div class="filtered" data-noun="{noun}" data-page="{page}">'
        f'<form>{"".join(menus)}{search}<button type="reset">Clear</button></form>'
        '<p class="count" role="status"></p>'
        '<div class="results claims"><table class="dataframe">'
        f"<thead><tr>{head}</tr></thead><tbody>\n{body}\n</tbody></table></div>"
        '<button type="button" class="more" hidden>Show more</button></div>'
    )


def link(text: str, address: str) -> str:
    return f'<a href="{escape(address)}">{escape(text)}</a>'


def _menu(name: str, choices: Iterable[Sequence[str]]) -> str:
    values = sorted({value for own in choices for value in own}, key=str.casefold)
    options = "".join(f"<option>{escape(value)}</option>" for value in values)
    select = f'<select name="{name}"><option value="">all</option>{options}</select>'
    return f"<label>{name.title()} {select}</label>"


def _row(row: Row, headings: Sequence[str]) -> str:
    data = "".join(f' data-{name}="{escape("|".join(own))}"' for name, own in row.choices.items())
    cells = (f'<td data-label="{label}">{cell}</td>' for label, cell in zip(headings, row.cells))
    return f"<tr{data}>{''.join(cells)}</tr>"
