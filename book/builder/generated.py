"""Everything in the book's folder that is generated, apart from the chapters."""

import shutil
from pathlib import Path

import headlines
import pandas as pd

from builder import algorithm_pages, api_pages, downloads, explorer, scoreboard
from builder.pages import RESULTS
from edalib.study import show
from edalib.study.book.records import write_csv

BOOK = Path("book")
FOLDERS = ["_generated", "algorithms", "api"]


def record() -> None:
    """Bring the gathered claims and the README up to date with the chapters' records."""
    write_csv(headlines.gathered_claims(), RESULTS / "claims.csv")
    headlines.write_readme()


def generate() -> None:
    claims = headlines.gathered_claims()
    included = {
        "api.md": api_pages.index(),
        "catalogue.html": algorithm_pages.catalogue(),
        "downloads.md": downloads.instructions(),
        "findings.md": headlines.front_page(),
        "missed_aims.md": headlines.missed_aims(),
        "scoreboard.html": scoreboard.table(claims),
        "static/explorer-frames.js": explorer.script(),
    }
    for kind in scoreboard.KINDS:
        included[f"verdicts_{kind}.html"] = scoreboard.counts(claims, kind)
    for path in Path("benchmarks/results").glob("*.csv"):
        included[f"{path.stem}.html"] = show(pd.read_csv(path))._repr_html_()
    files = {Path("_generated", name): text for name, text in included.items()}
    files |= algorithm_pages.pages(claims) | api_pages.pages()

    for folder in FOLDERS:
        shutil.rmtree(BOOK / folder, ignore_errors=True)
    for path, text in files.items():
        (BOOK / path).parent.mkdir(parents=True, exist_ok=True)
        (BOOK / path).write_text(text, "utf-8")
