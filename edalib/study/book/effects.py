"""The effects that a claim of comparison rests on, and the runs that would decide a claim."""

from dataclasses import dataclass
from math import inf
from typing import Self

import numpy as np
import pandas as pd
from scipy import stats

from edalib.study.comparisons import POWER, pooled
from edalib.study.statistics import LEVEL, UPPER_QUANTILE, Interval, holm

SUPERIORITY_MARGIN = 0.1  # A = 0.6: a run of the first algorithm wins three pairs in five
SCORE_MARGIN = 0.02  # two points of accuracy
MOST_RIVALS_LISTED = 3
HOPELESS_FACTOR = 100  # beyond so many times the runs, an estimate of the factor means little


@dataclass(frozen=True)
class Effects:
    """The pooled effect of `first` over each rival.

    Parameters
    ----------
    pairs
        One row for each rival, as `pooled` returns.
    single
        The rank tests of the single problems. For gains in a score it is empty.
    name, even, margin, unit
        What the effect is called, its value when neither is better, the least change that
        matters, and what more of would narrow its interval.
    """

    pairs: pd.DataFrame
    single: pd.DataFrame
    name: str
    even: float
    margin: float
    unit: str

    @classmethod
    def of(cls, comparisons: pd.DataFrame, margin: float | None) -> Self:
        """The effects in rows of `compare`, `by_effort` or `holdout.gains`."""
        if margin is not None and not margin > 0:
            raise ValueError(f"margin must be above 0, not {margin}")
        if "gain" in comparisons:
            pairs = holm(comparisons.rename(columns={"gain": "effect"}))
            return cls(pairs, comparisons[:0], "gain", 0.0, margin or SCORE_MARGIN, "data sets")
        pairs = pooled(comparisons)
        return cls(pairs, comparisons, "A", 0.5, margin or SUPERIORITY_MARGIN, "runs")

    def gains(self) -> np.ndarray:
        """For each rival, whether `first` is significantly better."""
        return self._significant() & (self._limits()[:, 0] > self.even)

    def losses(self) -> np.ndarray:
        """For each rival, whether `first` is significantly worse."""
        return self._significant() & (self._limits()[:, 0] < self.even)

    def negligible(self) -> np.ndarray:
        """For each rival, whether a gain is not seen, and one as large as the margin ruled out."""
        _, low, high = self._limits().T
        return (low <= self.even) & (high < self.even + self.margin)

    def all_inside(self, low: float, high: float) -> bool:
        """Whether every pooled interval lies inside the range."""
        return all(low <= own.low and own.high <= high for own in self.pairs["effect"])

    def any_outside(self, low: float, high: float) -> bool:
        """Whether a pooled interval, or the corrected one of a single problem, lies outside it."""
        if any(own.high < low or own.low > high for own in self.pairs["effect"]):
            return True
        if self.single.empty:
            return False
        reach = stats.norm.isf(LEVEL / 2 / len(self.single)) * self.single["error"]
        superiority = self.single["superiority"]
        return bool(((superiority + reach < low) | (superiority - reach > high)).any())

    def weakest(self) -> Interval:
        """The effect with the lowest lower limit."""
        return min(self.pairs["effect"], key=lambda own: own.low)

    def farthest(self, low: float, high: float) -> Interval:
        """The effect whose interval reaches farthest out of the range."""
        return max(self.pairs["effect"], key=lambda own: max(low - own.low, own.high - high))

    def stated(self, rule: str) -> str:
        """The claim as a bound on the effect, in words."""
        low = self.even - self.margin
        high = self.even + self.margin
        if self.name == "gain":
            return {
                "better": "a gain above 0",
                "alike": f"a gain between {low:g} and {high:g}",
                "no gain": f"a gain below {high:g}",
            }[rule]
        bound = {
            "better": f"over {self.even:.0%}",
            "alike": f"{100 * low:g}% to {100 * high:g}%",
            "no gain": f"under {100 * high:g}%",
        }[rule]
        return f"ahead in {bound} of pairs of runs"

    def described(self, deciding: Interval) -> str:
        """In words. Of many rivals only the one with the effect `deciding` is shown."""
        pairs = self.pairs.reset_index(drop=True)
        if len(pairs) <= MOST_RIVALS_LISTED:
            return "; ".join(self._describe(row) for _, row in pairs.iterrows())
        weakest = pairs.loc[list(pairs["effect"]).index(deciding)]
        counts = f"better in {self.gains().sum()} and worse in {self.losses().sum()}"
        lost = dict.fromkeys(problem for own in pairs["losses"] for problem in own)
        text = f"{counts} of {len(pairs)} comparisons; the weakest: {self._effect(weakest)}"
        return f"{text}; losses on {', '.join(map(str, lost))}" if lost else text

    def _describe(self, row: pd.Series) -> str:
        text = self._effect(row)
        if row["problems"] > 1:
            text += f" over {row['problems']} problems"
            if row["losses"]:
                text += f", losing on {', '.join(map(str, row['losses']))}"
        return text

    def _effect(self, row: pd.Series) -> str:
        names = ""
        if self.pairs["first"].nunique() > 1:
            names += f"{row['first']} "
        if self.pairs["second"].nunique() > 1:
            names += f"against {row['second']} "
        if self.name == "gain":
            return f"{names}a gain of {row['effect']}"
        return f"{names}ahead in {percentages(row['effect'])} of pairs of runs"

    def _limits(self) -> np.ndarray:
        return np.array(self.pairs["effect"].tolist())  # (rivals, 3): estimate, low and high

    def _significant(self) -> np.ndarray:
        return (self.pairs["p_holm"] < LEVEL).to_numpy()


def percentages(fraction: Interval) -> str:
    """A fraction and its limits, such as "85% [71, 93]"."""
    return "{:.0f}% [{:.0f}, {:.0f}]".format(*(100 * value for value in fraction))


def to_decide(ours: Interval, low: float, high: float, unit: str, other: float = -inf) -> str:
    """In words, how many times the runs would settle a claim with 80% power, if the estimate holds.

    The claim is settled when the interval lies inside or outside the range from `low` to `high`,
    or wholly below `other`. Its width falls with the square root of the runs.
    """
    estimate = ours.estimate
    if not np.isfinite(ours).all():
        return f"at least two {unit}"
    below = estimate - ours.low
    above = ours.high - estimate
    if estimate < low:
        narrowing = _ratio(above, low - estimate)
    elif estimate > high:
        narrowing = _ratio(below, estimate - high)
    else:
        narrowing = max(_ratio(below, estimate - low), _ratio(above, high - estimate))
    narrowing = min(narrowing, _ratio(above, other - estimate))
    factor = (narrowing * (1 + stats.norm.ppf(POWER) / stats.norm.ppf(UPPER_QUANTILE))) ** 2
    if factor > HOPELESS_FACTOR:
        return f"over {HOPELESS_FACTOR} times the {unit}: our estimate lies almost on the limit"
    return f"about {max(2, float(f'{factor:.2g}')):.0f} times the {unit}, if our estimate holds"


def _ratio(reach: float, room: float) -> float:
    return reach / room if room > 0 else inf
