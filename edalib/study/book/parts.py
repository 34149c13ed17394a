"""A part of the book, as its first and last pages show it: its contents and its verdicts."""

import re
from dataclasses import dataclass
from pathlib import Path
from textwrap import fill

import matplotlib.pyplot as plt
import pandas as pd
from matplotlib.axes import Axes

from edalib.plots.style import GREEN, GREY, ORANGE, RED, SKY
from edalib.study.book.chapters import Chapter, chapters_of
from edalib.study.book.claims import Verdict

# The verdicts on a published claim.
COLOURS = {
    Verdict.REPRODUCED: GREEN,
    Verdict.DIFFERS: RED,
    Verdict.INCONCLUSIVE: GREY,
    Verdict.CALIBRATED: SKY,
    Verdict.UNTESTABLE: ORANGE,
}
OUTER_PAGES = ("overview", "verdicts")  # how the names of a part's first and last pages end


@dataclass(frozen=True)
class Part:
    """The chapters in one folder of notebooks, and what they have recorded.

    Parameters
    ----------
    root : Path
        The root of the clone, such as `Lab.root`.
    name : str
        The folder, such as "linkage".
    """

    root: Path
    name: str

    def chapters(self) -> list[Chapter]:
        """Its chapters, without its first and last pages."""
        chapters = chapters_of(self.root, self.name)
        return [chapter for chapter in chapters if not chapter.name.endswith(OUTER_PAGES)]

    def contents(self) -> str:
        """A list of its chapters and of the algorithms that each explains, as Markdown."""
        items = []
        for chapter in self.chapters():
            taught = f" ({', '.join(chapter.teaches())})" if chapter.teaches() else ""
            items.append(f"- {_link(chapter)}{taught}")
        return "\n".join(items)

    def conclusions(self) -> str:
        """Each chapter that judges claims: its question and its finding `in_short`, as Markdown."""
        return "\n\n".join(
            f"**{_link(chapter)}**\\\n{chapter.question()}\n\n{chapter.findings()['in_short']}"
            for chapter in self.chapters()
            if "in_short" in chapter.findings() and not chapter.claims().empty
        )

    def published(self) -> pd.DataFrame:
        """Its published claims, under the printed protocols, each with its chapter."""
        tables = [chapter.claims().assign(chapter=chapter) for chapter in self.chapters()]
        claims = pd.concat([table for table in tables if len(table)], ignore_index=True)
        return claims.query("kind == 'published' and protocol == 'printed'")

    def verdicts(self, *patterns: str) -> set[str]:
        """The verdicts on the published claims that match regular expressions.

        Parameters
        ----------
        *patterns : str
            Each must match a part of at least one claim.

        Returns
        -------
        set of str
            The verdicts that occur among all those claims.
        """
        claims = self.published()
        verdicts: set[str] = set()
        for pattern in patterns:
            found = {row.verdict for row in claims.itertuples() if re.search(pattern, row.claim)}
            if not found:
                raise LookupError(f"no published claim of {self.name} matches {pattern!r}")
            verdicts |= found
        return verdicts

    def tally(self, chapter: str) -> pd.Series:
        """The number of published claims with each verdict in one chapter.

        Parameters
        ----------
        chapter : str
            Its name within the part, such as "2_tables".
        """
        claims = self.published()
        own = claims[claims["chapter"] == Chapter(self.root, f"{self.name}/{chapter}")]
        if own.empty:
            raise LookupError(f"{self.name}/{chapter} judges no published claim")
        return own["verdict"].value_counts().reindex([*map(str, COLOURS)], fill_value=0)

    def counts(self) -> pd.DataFrame:
        """The number of published claims with each verdict, indexed by a link to their chapter."""
        rows = {
            chapter.link(chapter.title()): claims["verdict"].value_counts()
            for chapter, claims in self.published().groupby("chapter", sort=False)
        }
        table = pd.DataFrame(rows, index=[*map(str, COLOURS)]).T
        return table.fillna(0).astype(int).rename_axis("chapter")

    def bars(self) -> Axes:
        """A new figure of the `counts`, with a bar for each chapter."""
        counts = self.counts().rename(index=lambda link: fill(link.text, 48))
        ax = plt.figure(figsize=(7, 1 + 0.46 * len(counts))).add_subplot()
        colours = list(COLOURS.values())
        counts.iloc[::-1].plot.barh(stacked=True, color=colours, ax=ax, legend=False, width=0.7)
        ax.set(xlabel="published claims and table cells", ylabel="")
        ax.figure.legend(loc="outside upper center", ncols=len(COLOURS), columnspacing=1)
        return ax


def _link(chapter: Chapter) -> str:
    """A link from another notebook of the part, which works on the site and in Jupyter."""
    return f"[{chapter.title()}]({Path(chapter.name).name}.ipynb)"
