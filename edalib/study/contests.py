"""Comparing algorithms of which some reach the target and some do not."""

import pandas as pd

from edalib.study.claims import LEVEL
from edalib.study.statistics import Interval, compare, ratio_interval


def by_effort(runs: pd.DataFrame, *pairs: tuple[str, str]) -> pd.DataFrame:
    """`compare`, with the successful runs ranked first, by evaluations, and the others by cost.

    With no `pairs`, all are compared. The runs need a target: without one, all count as successes.
    """
    failures = runs["evaluations"].max() + runs["cost"].rank(na_option="bottom")
    effort = runs["evaluations"].astype(float).where(runs["success"], failures)
    return compare(runs.assign(effort=effort), "effort", pairs or None)


def share_won(comparisons: pd.DataFrame) -> Interval:
    """From the share of rows that `first` clearly wins to the share it does not clearly lose."""
    clear, ahead = comparisons["p_holm"] < LEVEL, comparisons["superiority"] > 0.5
    won = round(float((clear & ahead).mean()), 3)
    return Interval(won, won, round(1 - float((clear & ~ahead).mean()), 3))


def ratios(runs: pd.DataFrame, column: str, above: str, below: str) -> dict[str, Interval]:
    """For each problem, the ratio of two algorithms' geometric means of a positive column."""
    return {
        problem: ratio_interval(*(own[column][own["algorithm"] == name] for name in (above, below)))
        for problem, own in runs.groupby("problem", sort=False)
    }
