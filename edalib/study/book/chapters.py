"""One chapter as the others see it: its title, labels, records and claims, and links to it."""

import json
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from edalib.study.book.display import Link
from edalib.study.book.records import Records

_LABEL = re.compile(r"\(([\w-]+)\)=")  # MyST's target of a cross-reference, alone on its line
_ROLE = re.compile(r"\{(?:term|doc|ref)\}`([^`<]+?)(?: <[^>]+>)?`")


@dataclass(frozen=True)
class Chapter:
    """A notebook of the book, and what it has recorded.

    The records are read as they are, whatever the profile: no fingerprint is checked.

    Parameters
    ----------
    root : Path
        The root of the clone, such as `Lab.root`.
    name : str
        The part and the notebook, such as "today/1_real".
    """

    root: Path
    name: str

    def title(self) -> str:
        """The heading of the notebook's first cell."""
        return self._markdown_lines()[0].removeprefix("# ")

    def question(self) -> str:
        """The paragraph under that heading, without its links."""
        opening = "\n".join(self._markdown_lines()).split("\n\n")[1]
        return _ROLE.sub(r"\1", " ".join(opening.split()))

    def teaches(self) -> list[str]:
        """The catalogue names of the algorithms that it explains, from the notebook's metadata."""
        return self._notebook()["metadata"].get("teaches", [])

    def labels(self) -> list[str]:
        """The labels that cross-references can point to."""
        matches = map(_LABEL.fullmatch, self._markdown_lines())
        return [match[1] for match in matches if match]

    def link(self, text: str, label: str = "") -> Link:
        """A link from another chapter's page to this one's.

        Parameters
        ----------
        text : str
            What the link says.
        label : str, optional
            The place on the page, which must be one of `labels`. By default the top.

        Returns
        -------
        Link
            A cell for `study.show`.
        """
        address = f"../{self.name}.html"
        if not label:
            return Link(text, address)
        if label not in self.labels():
            raise LookupError(f"{self.name} has no label {label!r}")
        return Link(text, f"{address}#{label}")

    def record(self, experiment: str) -> pd.DataFrame:
        """The recorded table of an experiment.

        Parameters
        ----------
        experiment : str
            Its name in the chapter's call of `Lab.run` or `Lab.compute`.

        Returns
        -------
        DataFrame
            The table as its file holds it, without the runs' histories.
        """
        return pd.read_csv(self._results() / f"{experiment}.csv")

    def findings(self) -> dict[str, str]:
        """The recorded findings, as Markdown, by name."""
        return Records(self._results()).findings()

    def claims(self) -> pd.DataFrame:
        """The recorded claims and their verdicts, as text. A chapter may have none."""
        path = self._results() / "claims.csv"
        if not path.exists():
            return pd.DataFrame()
        return pd.read_csv(path, dtype=str, keep_default_na=False)

    def estimate(self, claim: str) -> float:
        """Our number behind a recorded verdict, without its interval.

        Parameters
        ----------
        claim : str
            The text of a claim that was judged by an interval.

        Returns
        -------
        float
            The estimate.
        """
        ours = {row.claim: row.estimate for row in self.claims().itertuples()}
        if claim not in ours:
            raise LookupError(f"{self.name} has recorded no claim {claim!r}")
        return float(ours[claim])

    def _results(self) -> Path:
        return self.root / "data/results" / self.name

    def _notebook(self) -> dict[str, Any]:
        return json.loads((self.root / "notebooks" / f"{self.name}.ipynb").read_text("utf-8"))

    def _markdown_lines(self) -> list[str]:
        cells = self._notebook()["cells"]
        texts = ["".join(cell["source"]) for cell in cells if cell["cell_type"] == "markdown"]
        return "\n".join(texts).splitlines()


def chapters_of(root: Path, part: str) -> list[Chapter]:
    """The chapters of one part of the book.

    Parameters
    ----------
    root : Path
        The root of the clone.
    part : str
        The part's folder, such as "learning".

    Returns
    -------
    list of Chapter
        The chapters, in their order.
    """
    paths = sorted((root / "notebooks" / part).glob("*.ipynb"))
    return [Chapter(root, f"{part}/{path.stem}") for path in paths]
