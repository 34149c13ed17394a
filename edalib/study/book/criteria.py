"""The book's tolerances and thresholds, for the kinds of claim that several chapters judge.

Each function takes a `Claim` and our runs, and returns the claim with its verdict.
"""

from dataclasses import replace
from math import inf
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from edalib.study.book.claims import Claim
from edalib.study.book.effects import percentages
from edalib.study.scaling import scaling_exponent
from edalib.study.statistics import Interval, figure, mean_interval, share_interval

EVALUATIONS_TOLERANCE = 0.1  # a fraction of the published mean
POPULATION_TOLERANCE = 0.25  # a fraction of the published critical population
DEVIATIONS = 2  # the tolerance of a best value or a score, in published standard deviations
DISTANCE_FACTOR = 2  # the most by which two distances from the optimum may differ
SCORE_TOLERANCE = 0.03  # three points, as a fraction of a bounded score's range
EFFORT_FACTOR = 1.25  # efforts within this factor of each other are alike
SOLVING_RATE = 0.8  # the least success rate of an algorithm that solves a problem
FAILING_RATE = 0.2  # the greatest success rate of one that fails on it


def same_evaluations(claim: Claim, evaluations: ArrayLike, published: float) -> Claim:
    """Judge whether our mean number of evaluations is within 10% of the published one.

    Parameters
    ----------
    claim : Claim
        The statement and its source.
    evaluations : array_like
        The evaluations of each of our runs.
    published : float
        The published mean.

    Returns
    -------
    Claim
        The claim with its verdict.

    Examples
    --------
    >>> claim = Claim("UMDAc needs 1,000 evaluations", "Table 1")
    >>> print(same_evaluations(claim, [1040, 1050, 1060], 1000).verdict)
    reproduced
    """
    judged = claim.near(evaluations, published, EVALUATIONS_TOLERANCE * published)
    return _by_rule(judged, "evaluations")


def same_population(claim: Claim, populations: ArrayLike, published: float) -> Claim:
    """Judge whether our mean critical population is within 25% of the published one.

    Parameters
    ----------
    claim : Claim
        The statement and its source.
    populations : array_like
        The result of each of our bisections.
    published : float
        The published critical population.

    Returns
    -------
    Claim
        The claim with its verdict.
    """
    judged = claim.near(populations, published, POPULATION_TOLERANCE * published)
    return _by_rule(judged, "population")


def same_best_value(
    claim: Claim,
    values: ArrayLike | Interval,
    published: float,
    deviation: float,
    *,
    optimum: float,
    target: float = 0.0,
    rounding: float = 0.0,
) -> Claim:
    """Judge a mean best value by its distance from the optimum.

    If the published distance is within the paper's target, ours must be too. Otherwise ours must be
    beyond the target, within two published deviations, and within a factor of two.

    Parameters
    ----------
    claim : Claim
        The statement and its source.
    values : array_like or Interval
        The best value of each of our runs, or an interval for their mean that lies on one side of
        the optimum. An interval lets a chapter put both means on another scale first.
    published : float
        The published mean.
    deviation : float
        The published standard deviation. If it is NaN, the factor of two is the tolerance.
    optimum : float
        The optimum, or the best known value.
    target : float, default 0
        The distance from the optimum that the paper counts as solved.
    rounding : float, default 0
        Half of the last printed digit. A value that prints as the published one always agrees.

    Returns
    -------
    Claim
        The claim with its verdict. Its evidence is in distances from the optimum.

    Examples
    --------
    >>> claim = Claim("EGNA's best value on Ackley's function", "Table 1")
    >>> print(same_best_value(claim, [8e-7, 9e-7], 5.229, 4.5, optimum=0).verdict)
    differs
    """
    distance = abs(published - optimum)
    if distance <= target:
        least = 0.0
        most = max(target, distance + rounding)
    else:
        tolerance = DEVIATIONS * deviation
        least = np.nanmax([distance - tolerance, distance / DISTANCE_FACTOR, target])
        most = np.nanmin([distance + tolerance, distance * DISTANCE_FACTOR])
        least = max(0.0, min(least, distance - rounding))
        most = max(most, distance + rounding)
    distances = np.abs(np.asarray(values, float) - optimum)
    if isinstance(values, Interval):
        ours = values
        mean, low, high = distances[0], *sorted(distances[1:])
    else:
        ours = mean_interval(values)
        mean, low, high = mean_interval(distances)
    named = replace(claim, published=claim.published or figure(published))
    judged = named.within(Interval(mean, max(low, 0.0), high), least, most)
    if not np.isnan(mean):
        judged = replace(judged, ours=str(ours))
    numbers = {"deviation": deviation, "rounding": rounding, "optimum": optimum, "target": target}
    return _by_rule(judged, "best value", reference=published, **numbers)


def same_score(
    claim: Claim, ours: Interval, published: float, deviation: float, *, unit: str = "runs"
) -> Claim:
    """Judge a bounded score, such as an accuracy or a rate of success.

    The tolerance is the narrower of two published deviations and three points.

    Parameters
    ----------
    claim : Claim
        The statement and its source.
    ours : Interval
        Our score, on a scale from 0 to 1.
    published, deviation : float
        The published score on that scale, and its standard deviation, or NaN if there is none.
    unit : str, default "runs"
        As in `Claim.within`.

    Returns
    -------
    Claim
        The claim with its verdict.
    """
    if not 0 <= published <= 1:
        raise ValueError(f"a score is on a scale from 0 to 1, and {published} is not")
    tolerance = np.fmin(DEVIATIONS * deviation, SCORE_TOLERANCE)
    named = replace(claim, published=claim.published or figure(published))
    judged = named.within(ours, published - tolerance, published + tolerance, unit=unit)
    return _by_rule(judged, "score", reference=published, deviation=deviation)


def similar_effort(claim: Claim, ratio: Interval) -> Claim:
    """Judge by an equivalence test whether two efforts are within a factor of 1.25.

    Parameters
    ----------
    claim : Claim
        The statement and its source.
    ratio : Interval
        The ratio of the two algorithms' evaluations, populations or times.

    Returns
    -------
    Claim
        The claim with its verdict.
    """
    return _by_rule(claim.within(ratio, 1 / EFFORT_FACTOR, EFFORT_FACTOR), "similar effort")


def similar_error(claim: Claim, ratio: Interval) -> Claim:
    """Judge by an equivalence test whether two errors are within a factor of two.

    Parameters
    ----------
    claim : Claim
        The statement and its source.
    ratio : Interval
        The ratio of the two algorithms' distances from the optimum.

    Returns
    -------
    Claim
        The claim with its verdict.
    """
    return _by_rule(claim.within(ratio, 1 / DISTANCE_FACTOR, DISTANCE_FACTOR), "similar error")


def solves(claim: Claim, successes: ArrayLike) -> Claim:
    """Judge whether an algorithm succeeds in at least 80% of its runs.

    Parameters
    ----------
    claim : Claim
        The statement and its source.
    successes : array_like of bool
        Whether each of our runs reached the target.

    Returns
    -------
    Claim
        The claim with its verdict.
    """
    return _by_successes(claim, successes, f"at least {SOLVING_RATE:.0%}", low=SOLVING_RATE)


def fails(claim: Claim, successes: ArrayLike) -> Claim:
    """Judge whether an algorithm succeeds in at most 20% of its runs.

    Parameters
    ----------
    claim : Claim
        The statement and its source.
    successes : array_like of bool
        Whether each of our runs reached the target.

    Returns
    -------
    Claim
        The claim with its verdict.
    """
    return _by_successes(claim, successes, f"at most {FAILING_RATE:.0%}", high=FAILING_RATE)


def subquadratic(claim: Claim, sizes: ArrayLike, evaluations: ArrayLike) -> Claim:
    """Judge whether the evaluations grow no faster than the square of the problem's size.

    Parameters
    ----------
    claim : Claim
        The statement and its source.
    sizes, evaluations : array_like
        The problem's size and the evaluations needed, for each of our measurements.

    Returns
    -------
    Claim
        The claim with its verdict.
    """
    return claim.within(scaling_exponent(sizes, evaluations), high=2)


def _by_successes(
    claim: Claim, successes: ArrayLike, bound: str, low: float = -inf, high: float = inf
) -> Claim:
    """The claim, judged by a range for the rate of success, with both figures in words."""
    flags = np.asarray(successes, bool)
    rate = share_interval(flags)
    named = replace(claim, published=claim.published or f"succeeds in {bound} of runs")
    judged = named.within(rate, low, high)
    if not flags.size:
        return judged
    return replace(judged, ours=f"{flags.sum()} of {flags.size} runs, or {percentages(rate)}")


def _by_rule(claim: Claim, rule: str, **numbers: float) -> Claim:
    """The claim, with the rule and the published numbers entered in its evidence."""
    changes: dict[str, Any] = {"rule": rule, **numbers}
    return replace(claim, evidence=claim.evidence._replace(**changes))
