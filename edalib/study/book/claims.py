"""Claims, published or our own, and the rules that give them a verdict."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from enum import StrEnum
from math import inf, isnan, nan
from typing import NamedTuple, Self

import pandas as pd
from numpy.typing import ArrayLike

from edalib.study.book import effects
from edalib.study.statistics import LEVEL, Interval, figure, mean_interval

NOT_MEASURED = "not measured"


class Verdict(StrEnum):
    """What our evidence says of a claim.

    Attributes
    ----------
    REPRODUCED
        The evidence supports a published claim.
    DIFFERS
        The evidence contradicts a published claim.
    INCONCLUSIVE
        The evidence does neither, or there is none.
    UNTESTABLE
        A published claim cannot be tested here, for a stated reason.
    CALIBRATED
        A setting was inferred from the published figure itself, so it cannot be reproduced.
    MET
        The evidence supports a claim of our own.
    MISSED
        The evidence contradicts a claim of our own.
    """

    REPRODUCED = "reproduced"
    DIFFERS = "differs"
    INCONCLUSIVE = "inconclusive"
    UNTESTABLE = "untestable"
    CALIBRATED = "calibrated"
    MET = "met"
    MISSED = "missed"


# By the kind of claim: its verdict if it holds, and if it fails.
OUTCOMES = {
    "published": (Verdict.REPRODUCED, Verdict.DIFFERS),
    "own": (Verdict.MET, Verdict.MISSED),
}


class Evidence(NamedTuple):
    """The numbers behind a verdict, from which it can be checked. What does not apply is NaN.

    Parameters
    ----------
    rule
        The name of the rule that was applied.
    estimate, low, high
        Our figure and its 95% interval. With several rivals, it is the least favourable.
    least, most
        The range in which the interval had to lie.
    reference, deviation, rounding
        The published number, its standard deviation, and half of its last printed digit.
    optimum, target
        For a best value: the optimum, and the distance from it that the paper counts as solved.
    """

    rule: str = ""
    estimate: float = nan
    low: float = nan
    high: float = nan
    least: float = nan
    most: float = nan
    reference: float = nan
    deviation: float = nan
    rounding: float = nan
    optimum: float = nan
    target: float = nan


@dataclass(frozen=True)
class Claim:
    """A statement and its source. Each method returns a copy with a verdict.

    Without evidence, such as a comparison of algorithms that did not run, it is inconclusive.

    Parameters
    ----------
    claim
        The statement, in words.
    source
        Where it was published.
    published
        The published figure, as text. If empty, the method that judges the claim fills it in.
    ours
        Our own figure, as text, which that method fills in.
    verdict
        The outcome, which that method sets.
    kind
        "published", or "own" for our aim, our question, a check of our code, or something that a
        source only implies. `own` makes such a claim.
    protocol
        "printed", or "inferred" for a published result that is judged a second time, under a
        protocol that we inferred. The two are counted apart.
    needs
        For an inconclusive claim, what it would take to decide it. The method estimates this.
    evidence
        The numbers that the method judged.

    Examples
    --------
    >>> claim = Claim("UMDAc needs 1,000 evaluations", "Table 1")
    >>> print(claim.near([990, 1000, 1020], published=1000, tolerance=100).verdict)
    reproduced
    """

    claim: str
    source: str
    published: str = ""
    ours: str = ""
    verdict: Verdict = Verdict.INCONCLUSIVE
    kind: str = "published"
    protocol: str = "printed"
    needs: str = ""
    evidence: Evidence = field(default=Evidence(), repr=False)

    def __post_init__(self) -> None:
        if self.kind not in OUTCOMES:
            raise ValueError(f'kind must be "published" or "own", not {self.kind!r}')
        if self.protocol not in ("printed", "inferred"):
            raise ValueError(f'protocol must be "printed" or "inferred", not {self.protocol!r}')

    @classmethod
    def own(cls, claim: str, source: str = "our question") -> Self:
        """A claim of our own, which is met or missed, and never counts with the published ones.

        Parameters
        ----------
        claim
            The statement, in words.
        source
            Why we make it: "our aim", "our question", "a check of our code" or "§2, implied".

        Returns
        -------
        Claim
            The claim, not yet judged.
        """
        return cls(claim, source, kind="own")

    @property
    def holds(self) -> bool:
        """Whether it is reproduced or met."""
        return self.verdict in (Verdict.REPRODUCED, Verdict.MET)

    @property
    def fails(self) -> bool:
        """Whether it differs or is missed. An inconclusive claim neither holds nor fails."""
        return self.verdict in (Verdict.DIFFERS, Verdict.MISSED)

    @property
    def interval(self) -> Interval:
        """Our figure with its limits, if an interval decided the claim."""
        return Interval(self.evidence.estimate, self.evidence.low, self.evidence.high)

    def within(
        self, ours: Interval, low: float = -inf, high: float = inf, *, unit: str = "runs"
    ) -> Self:
        """Judge by a range: it holds if our interval lies inside, and fails if it lies outside.

        Parameters
        ----------
        ours
            Our estimate, with its confidence limits.
        low, high
            The claimed range, with its ends. At least one is finite.
        unit
            What more of would narrow the interval, such as "runs" or "data sets".

        Returns
        -------
        Claim
            The judged claim.
        """
        if (low, high) == (-inf, inf) or not low <= high:
            raise ValueError(f"{self.claim!r} needs a range that it can miss, not {low} to {high}")
        published = range_in_words(low, high)
        if isnan(ours.estimate):
            return self._unmeasured(published)
        inside = low <= ours.low and ours.high <= high
        outside = ours.high < low or ours.low > high
        needs = effects.to_decide(ours, low, high, unit)
        evidence = Evidence("range", *ours, low, high)
        return self._judged(published, str(ours), inside, outside, needs, evidence)

    def near(self, sample: ArrayLike, published: float, tolerance: float) -> Self:
        """Judge a published mean by the confidence interval of our own, as `within` does.

        Parameters
        ----------
        sample
            One value for each of our runs.
        published
            The published mean.
        tolerance
            How far to either side of it the claimed range reaches.

        Returns
        -------
        Claim
            The judged claim.
        """
        named = replace(self, published=self.published or figure(published))
        judged = named.within(mean_interval(sample), published - tolerance, published + tolerance)
        return replace(judged, evidence=judged.evidence._replace(rule="near", reference=published))

    def repeats(self, significant: bool, p_values: Iterable[float]) -> Self:
        """Judge a published test by repeating it: reproduced if all agree, and differs if none do.

        Parameters
        ----------
        significant
            Whether the published test found a difference at the 5% level.
        p_values
            The test's p-value on each of our sets of runs.

        Returns
        -------
        Claim
            The judged claim.
        """
        p_values = list(p_values)
        published = f"p {'<' if significant else '≥'} {LEVEL}"
        if not p_values or any(map(isnan, p_values)):
            return self._unmeasured(published)
        agree = [(p < LEVEL) == significant for p in p_values]
        ours = ", ".join("< 0.001" if p < 0.001 else f"{p:.3f}" for p in p_values)
        needs = "a larger test than the published one, whose outcome changes with the seeds"
        evidence = Evidence("repeated test")
        return self._judged(published, ours, all(agree), not any(agree), needs, evidence)

    def beats(self, comparisons: pd.DataFrame, margin: float | None = None) -> Self:
        """Judge that `first` is better than each rival, by the effect pooled over the problems.

        It holds if every pooled effect is a significant gain, after Holm's correction over the
        rivals. It fails if one is a significant loss, or is shown to be less than `margin`. Our
        figure names each problem on which `first` loses significantly.

        Parameters
        ----------
        comparisons
            Rows of `compare`, `by_effort` or `holdout.gains`.
        margin
            The least gain that matters. By default it is 0.1 in A, so that A = 0.6, and 0.02 in
            the score of `holdout.gains`, which is two points of accuracy.

        Returns
        -------
        Claim
            The judged claim.
        """
        if comparisons.empty:
            return self._unmeasured("better")
        found = effects.Effects.of(comparisons, margin)
        holds = all(found.gains())
        fails = any(found.losses() | found.negligible())
        weakest = found.weakest()
        needs = effects.to_decide(weakest, found.even, inf, found.unit, found.even + found.margin)
        evidence = Evidence("better", *weakest, found.even, inf)
        ours = found.described(weakest)
        return self._judged(found.stated("better"), ours, holds, fails, needs, evidence)

    def alike(self, comparisons: pd.DataFrame, margin: float | None = None) -> Self:
        """Judge by an equivalence test that `first` and each rival differ by less than `margin`.

        It holds if every pooled interval lies within the margin, and no single problem shows a
        significant difference beyond it. It fails if an interval lies beyond the margin, pooled
        or, with Bonferroni's correction, on one problem.

        Parameters
        ----------
        comparisons, margin
            As in `beats`.

        Returns
        -------
        Claim
            The judged claim.
        """
        return self._equivalent(comparisons, margin, "alike")

    def no_gain(self, comparisons: pd.DataFrame, margin: float | None = None) -> Self:
        """Judge that `first` gains less than `margin` over each rival: `alike`, on one side.

        Parameters
        ----------
        comparisons, margin
            As in `beats`.

        Returns
        -------
        Claim
            The judged claim.
        """
        return self._equivalent(comparisons, margin, "no gain")

    def exactly(self, holds: bool, ours: str) -> Self:
        """Judge a claim that a deterministic computation settles.

        Parameters
        ----------
        holds
            Whether the computation confirms it.
        ours
            What the computation gave, as text.

        Returns
        -------
        Claim
            The judged claim.
        """
        return self._judged("holds", ours, holds, not holds, "", Evidence("exact"))

    def untestable(self, reason: str) -> Self:
        """Mark a published claim as one that cannot be tested here.

        Parameters
        ----------
        reason
            Why not. It takes the place of our figure.

        Returns
        -------
        Claim
            The judged claim.
        """
        self._require_published("untestable")
        return replace(self, ours=reason, verdict=Verdict.UNTESTABLE, needs="")

    def calibrated(self, used: bool = True) -> Self:
        """Mark a published figure from which a setting was inferred: it cannot be reproduced.

        A figure that differs even so keeps that verdict.

        Parameters
        ----------
        used
            Whether a setting was inferred from this very figure. If not, the verdict stays.

        Returns
        -------
        Claim
            The judged claim.
        """
        if not used:
            return self
        self._require_published("calibrated")
        if self.fails or self.ours in ("", NOT_MEASURED):
            return self
        return replace(self, verdict=Verdict.CALIBRATED, needs="")

    def needing(self, needs: str) -> Self:
        """Say in words what it would take to decide the claim, if it is inconclusive.

        Parameters
        ----------
        needs
            It takes the place of the estimate that the judging method made.

        Returns
        -------
        Claim
            The claim, unchanged if it is decided.
        """
        return replace(self, needs=needs) if self.verdict == Verdict.INCONCLUSIVE else self

    def _equivalent(self, comparisons: pd.DataFrame, margin: float | None, rule: str) -> Self:
        if comparisons.empty:
            return self._unmeasured(rule)
        found = effects.Effects.of(comparisons, margin)
        low = found.even - found.margin if rule == "alike" else -inf
        high = found.even + found.margin
        fails = found.any_outside(low, high)
        holds = found.all_inside(low, high) and not fails
        farthest = found.farthest(low, high)
        needs = effects.to_decide(farthest, low, high, found.unit)
        evidence = Evidence(rule, *farthest, low, high)
        ours = found.described(farthest)
        return self._judged(found.stated(rule), ours, holds, fails, needs, evidence)

    def _require_published(self, verdict: str) -> None:
        if self.kind != "published":
            raise ValueError(f"only a published claim can be {verdict}, and {self.claim!r} is ours")

    def _unmeasured(self, published: str) -> Self:
        return self._judged(published, NOT_MEASURED, False, False, "runs to judge it", Evidence())

    def _judged(
        self, published: str, ours: str, holds: bool, fails: bool, needs: str, evidence: Evidence
    ) -> Self:
        if_holds, if_fails = OUTCOMES[self.kind]
        if holds:
            verdict = if_holds
        elif fails:
            verdict = if_fails
        else:
            verdict = Verdict.INCONCLUSIVE
        return replace(
            self,
            published=self.published or published,
            ours=ours,
            verdict=verdict,
            needs="" if holds or fails else needs,
            evidence=evidence,
        )


def range_in_words(low: float, high: float) -> str:
    """Such as "at least 2". At most one end is infinite."""
    if high == inf:
        return f"at least {figure(low)}"
    if low == -inf:
        return f"at most {figure(high)}"
    return f"between {figure(low)} and {figure(high)}"


SHOWN = ["claim", "source", "published", "ours", "verdict"]
WORDS = [*SHOWN, "kind", "protocol", "needs"]
COLUMNS = [*WORDS, *Evidence._fields]


def claims_table(claims: Iterable[Claim]) -> pd.DataFrame:
    """One row of text for each claim, as claims.csv holds it."""
    rows = []
    for claim in claims:
        rule, *numbers = claim.evidence
        words = [str(getattr(claim, name)) for name in WORDS]
        rows.append([*words, rule, *("" if isnan(x) else f"{x:.10g}" for x in numbers)])
    return pd.DataFrame(rows, columns=COLUMNS)
