"""Citations and references as plain text, from references.bib."""

from functools import cache

from pybtex.database import BibliographyData, parse_file
from pylatexenc.latex2text import LatexNodes2Text

_text = LatexNodes2Text().latex_to_text
VENUES = ("journal", "booktitle", "institution", "school", "publisher")


def citation(keys: list[str], in_text: bool) -> str:
    """Such as "Harik (1999)" in the text, or "(Harik, 1999)" beside it."""
    works = [(_authors(key), _entries().entries[key].fields["year"]) for key in keys]
    if in_text:
        return ", ".join(f"{authors} ({year})" for authors, year in works)
    return "({})".format("; ".join(f"{authors}, {year}" for authors, year in works))


def reference(key: str) -> str:
    """The authors, year, title, place and address of a work, as Markdown."""
    fields = _entries().entries[key].fields
    venue = next((f" *{_text(fields[name])}*." for name in VENUES if name in fields), "")
    address = f"https://doi.org/{fields['doi']}" if "doi" in fields else fields.get("url")
    link = f" <{address}>" if address else ""
    return f"{', '.join(_surnames(key))} ({fields['year']}). {_text(fields['title'])}.{venue}{link}"


def _authors(key: str) -> str:
    names = _surnames(key)
    return " and ".join(names) if len(names) <= 2 else f"{names[0]} et al."


def _surnames(key: str) -> list[str]:
    persons = _entries().entries[key].persons
    people = persons.get("author") or persons["editor"]
    return [_text(" ".join(person.prelast_names + person.last_names)) for person in people]


@cache
def _entries() -> BibliographyData:
    return parse_file("book/references.bib")
