"""What a part's closing page shows: its chapters' conclusions, and their verdicts counted."""

from pathlib import Path

import pandas as pd

from edalib.study.book.chapters import chapters_of
from edalib.study.book.claims import Verdict

PUBLISHED = [verdict.value for verdict in Verdict if verdict not in (Verdict.MET, Verdict.MISSED)]


def conclusions(root: Path, part: str) -> str:
    """Each chapter's title and its recorded finding `in_short`, as Markdown.

    Parameters
    ----------
    root : Path
        The root of the clone, such as `Lab.root`.
    part : str
        The part's folder, such as "linkage".

    Returns
    -------
    str
        A paragraph for each chapter that has judged a claim.
    """
    paragraphs = []
    for chapter in chapters_of(root, part):
        if not chapter.claims().empty:
            link = f"[{chapter.title()}]({Path(chapter.name).name}.ipynb)"
            paragraphs.append(f"**{link}.** {chapter.findings()['in_short']}")
    return "\n\n".join(paragraphs)


def published_verdicts(root: Path, part: str) -> pd.DataFrame:
    """How many published claims have each verdict, under the protocols that their sources print.

    Parameters
    ----------
    root, part
        As in `conclusions`.

    Returns
    -------
    DataFrame
        A row for each chapter that has such claims, indexed by a link to it, and a column for each
        verdict.
    """
    rows = {}
    for chapter in chapters_of(root, part):
        claims = chapter.claims()
        if not claims.empty:
            printed = claims.query("kind == 'published' and protocol == 'printed'")
            rows[chapter.link(chapter.title())] = printed["verdict"].value_counts()
    table = pd.DataFrame(rows, index=PUBLISHED).T.fillna(0).astype(int)
    return table[table.any(axis=1)].rename_axis("chapter")
