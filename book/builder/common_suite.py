"""An algorithm's results in the chapter that runs the whole catalogue on the same problems."""

from functools import cache
from math import inf
from pathlib import Path

import pandas as pd

from edalib.study import show
from edalib.study.book.chapters import Chapter
from edalib.study.book.targets import fraction_reached

CHAPTER = "today/5_catalogue"
SUITES = {"real": "real variables", "binary": "bits", "permutation": "permutations"}


def results(name: str) -> str:
    """A paragraph and a table, as Markdown."""
    rows = [
        {"suite": suite} | _standings(record).loc[name].to_dict()
        for record, suite in SUITES.items()
        if name in _standings(record).index
    ]
    chapter = f"{{doc}}`../chapters/{CHAPTER}`"
    if not rows:
        return f"It needs more than a plain objective, or another space, so it is not in {chapter}."
    table = show(pd.DataFrame(rows))._repr_html_()
    return (
        f"{chapter} runs every algorithm with its default options on the same small problems, each "
        "with ten targets of rising difficulty. The more targets are reached, the better. Defaults "
        "mostly follow a paper that had other problems and a larger budget, so a low figure here "
        f"does not contradict that paper.\n\n```{{raw}} html\n{table}\n```"
    )


@cache
def _standings(record: str) -> pd.DataFrame:
    runs = Chapter(Path(), CHAPTER).record(record).set_index("algorithm")
    reached = fraction_reached(runs.filter(like="target")).groupby("algorithm").mean()
    halfway = runs["target 5"].fillna(inf).groupby("algorithm").median()
    columns = {
        "targets reached": reached.map("{:.0%}".format),
        "algorithms that reach more": reached.map(
            lambda own: f"{(reached > own).sum()} of {len(reached) - 1}"
        ),
        "random search reaches": f"{reached['RandomSearch']:.0%}",
        "median evaluations to the fifth target": halfway.map(
            lambda own: f"{own:,.0f}" if own < inf else "mostly not reached"
        ),
    }
    return pd.DataFrame(columns)
