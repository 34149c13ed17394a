"""Summaries, 95% confidence intervals and rank tests for tables of runs."""

from collections.abc import Iterable
from itertools import combinations
from math import floor, log10
from typing import Literal, NamedTuple, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import stats

from edalib.population import Array

Family: TypeAlias = Literal["problem", "table"]

LEVEL = 0.05  # of significance
UPPER_QUANTILE = 0.975  # the upper end of a two-sided 95% interval


class Interval(NamedTuple):
    """An estimate with its confidence limits. As text it has the digits that its width calls for.

    Parameters
    ----------
    estimate
        The point estimate.
    low, high
        The lower and the upper confidence limit.

    Examples
    --------
    >>> print(Interval(0.02026, -0.005383, 0.0459))
    0.020 [-0.005, 0.046]
    """

    estimate: float
    low: float
    high: float

    def __str__(self) -> str:
        width = self.high - self.low
        # Two digits of the width are enough, if they also show how near an end comes to zero.
        scale = min(width, *(abs(end) * 10 for end in (self.low, self.high) if end), 0.1)
        if np.isfinite(self).all() and scale > 1e-4 and max(map(abs, self)) < 10:
            texts = [f"{value:z.{_decimals(scale)}f}" for value in self]
        else:
            texts = [figure(value, width) for value in self]
        return "{} [{}, {}]".format(*texts)


def figure(value: float, error: float = 0.0) -> str:
    """Format a number as the tables print it.

    Parameters
    ----------
    value
        The number. It gets four significant digits, or is rounded to a whole number if its size
        lies between a thousand and a billion.
    error
        Its uncertainty. One that is below 1 and below 1% of the value adds the digits that show it.

    Returns
    -------
    str
        The number, with commas between thousands.

    Examples
    --------
    >>> figure(74163.9), figure(3.14159), figure(3.14159, error=0.002)
    ('74,164', '3.142', '3.1416')
    """
    size = abs(value)
    rounding_error = 1e-12 * size
    if rounding_error < error < min(1, size / 100):
        if size > 1e-3:
            return f"{value:,.{min(9, _decimals(error))}f}"
        return f"{value:.5g}"
    if 1e3 <= size < 1e9:
        return f"{value:,.0f}"
    return f"{value:z.4g}"


def _decimals(number: float) -> int:
    """The decimal places that show two significant digits of a positive number."""
    return 1 - floor(log10(number))


def mean_interval(sample: ArrayLike) -> Interval:
    """Student's 95% confidence interval for a mean.

    Parameters
    ----------
    sample
        Independent values.

    Returns
    -------
    Interval
        The mean and its limits. One value gives infinite limits. With no values, or several of
        which one is not finite, the estimate is NaN as well.

    Examples
    --------
    >>> print(mean_interval([1, 2, 3]))
    2.00 [-0.48, 4.48]
    """
    values = np.asarray(sample, float)
    if len(values) == 1:
        return Interval(values[0], -np.inf, np.inf)
    if not len(values) or not np.isfinite(values).all():
        return Interval(np.nan, -np.inf, np.inf)
    mean = values.mean()
    _, exponent = np.frexp(np.abs(values).max())  # or the squares of 1e-200 would underflow
    error = np.ldexp(stats.sem(np.ldexp(values, -exponent)), exponent)
    margin = stats.t.ppf(UPPER_QUANTILE, len(values) - 1) * error
    return Interval(float(mean), float(mean - margin), float(mean + margin))


def ratio_interval(above: ArrayLike, below: ArrayLike) -> Interval:
    """Welch's 95% confidence interval for the ratio of two geometric means.

    Parameters
    ----------
    above, below
        Independent samples of positive values, for the numerator and the denominator.

    Returns
    -------
    Interval
        The ratio and its limits, which are 0 and infinity unless each sample has two values or
        more. An empty sample makes the ratio NaN.
    """
    a = np.log(np.asarray(above, float))
    b = np.log(np.asarray(below, float))
    sizes = np.array([len(a), len(b)])
    if sizes.min() == 0:
        return Interval(np.nan, 0, np.inf)
    log_ratio = a.mean() - b.mean()
    if sizes.min() == 1:
        return Interval(float(np.exp(log_ratio)), 0, np.inf)
    variances = np.array([a.var(ddof=1), b.var(ddof=1)]) / sizes  # of the two means
    margin = 0.0
    if variances.any():
        degrees_of_freedom = variances.sum() ** 2 / (variances**2 / (sizes - 1)).sum()
        margin = stats.t.ppf(UPPER_QUANTILE, degrees_of_freedom) * np.sqrt(variances.sum())
    return Interval(*np.exp(log_ratio + np.array([0, -margin, margin])).tolist())


def share_interval(successes: ArrayLike) -> Interval:
    """Wilson's 95% confidence interval for a probability of success.

    Parameters
    ----------
    successes
        One truth value for each independent trial.

    Returns
    -------
    Interval
        The fraction of successes and its limits. With no trials they are NaN, 0 and 1.
    """
    flags = np.asarray(successes, bool)
    if not flags.size:
        return Interval(np.nan, 0, 1)
    limits = stats.binomtest(int(flags.sum()), len(flags)).proportion_ci(method="wilson")
    return Interval(float(flags.mean()), *map(float, limits))


def rank_test(*samples: ArrayLike) -> float:
    """The two-sided Mann-Whitney test for two samples, and the Kruskal-Wallis test for more.

    Parameters
    ----------
    *samples
        Two or more independent samples. NaN ranks worst.

    Returns
    -------
    float
        The p-value. It is 1 if all values are tied, and NaN if a sample is empty.
    """
    if len(samples) < 2:
        raise ValueError("a rank test needs the runs of at least two algorithms")
    ranks = _ranks(samples)
    if not all(map(len, ranks)):
        return np.nan
    if np.ptp(np.concatenate(ranks)) == 0:
        return 1.0
    test = stats.mannwhitneyu if len(ranks) == 2 else stats.kruskal
    return float(test(*ranks).pvalue)


def summary(runs: pd.DataFrame) -> pd.DataFrame:
    """Summarise the runs of each algorithm on each problem.

    Parameters
    ----------
    runs
        A table such as `run` returns.

    Returns
    -------
    DataFrame
        By problem and algorithm: the numbers of runs and successes, the mean and the standard
        deviation of the best values and of the evaluations, and the median seconds. One best value
        that is NaN makes its mean and deviation NaN.
    """
    return runs.groupby(["problem", "algorithm"], sort=False).agg(
        runs=("run", "size"),
        successes=("success", "sum"),
        best_mean=("best", lambda best: best.mean(skipna=False)),
        best_sd=("best", lambda best: best.std(skipna=False)),
        evaluations_mean=("evaluations", "mean"),
        evaluations_sd=("evaluations", "std"),
        seconds=("seconds", "median"),
    )


def kruskal(runs: pd.DataFrame, column: str = "cost") -> pd.DataFrame:
    """The Kruskal-Wallis test on each problem: whether any of the algorithms differ.

    Parameters
    ----------
    runs
        A table with the columns problem and algorithm, such as `run` returns.
    column
        The values to compare.

    Returns
    -------
    DataFrame
        A table of problem, epsilon_squared, p and p_holm, which is corrected over the problems.
        ε² is the fraction of the ranks' variance that lies between the algorithms.
    """
    rows = []
    for problem, samples in _samples(runs, column).items():
        ranks = _ranks(samples.values())
        pooled = np.concatenate(ranks)
        between = sum(len(group) * (group.mean() - pooled.mean()) ** 2 for group in ranks)
        effect = between / (len(pooled) * pooled.var()) if between else 0.0
        rows.append((problem, effect, rank_test(*ranks)))
    return holm(pd.DataFrame(rows, columns=["problem", "epsilon_squared", "p"]))


def compare(
    runs: pd.DataFrame,
    column: str = "cost",
    pairs: Iterable[tuple[str, str]] | None = None,
    *,
    family: Family = "problem",
) -> pd.DataFrame:
    """Mann-Whitney tests on each problem, for the given pairs of algorithms or for all.

    Parameters
    ----------
    runs
        A table with the columns problem and algorithm, such as `run` returns.
    column
        The values to compare, of which lower is better. "best" stands for "cost" if the table has
        that column, so that it is right for maximised problems too.
    pairs
        The labels of the algorithms to compare, as (first, second). None compares all pairs.
    family
        The tests that Holm's correction covers: those of each "problem", or the whole "table".

    Returns
    -------
    DataFrame
        A table of problem, first, second, superiority, p, p_holm and error. `superiority` is Vargha
        and Delaney's A: the probability that a run of `first` is lower, and so better, than one of
        `second`, ties counting half. `error` is a cautious standard error of A.
    """
    if family not in ("problem", "table"):
        raise ValueError(f'family must be "problem" or "table", not {family!r}')
    if pairs is not None:
        pairs = list(pairs)
        absent = {name for pair in pairs for name in pair} - set(runs["algorithm"])
        if absent:
            raise ValueError(f"the table has no runs of {min(absent)!r}")
    rows = []
    errors = []
    for problem, samples in _samples(runs, column).items():
        for first, second in combinations(samples, 2) if pairs is None else pairs:
            if first in samples and second in samples:
                a, b = _ranks([samples[first], samples[second]])
                superiority = (b.mean() - (len(b) + 1) / 2) / len(a)  # U / (len(a) len(b))
                rows.append((problem, first, second, superiority, rank_test(a, b)))
                errors.append(_superiority_error(a, b))
    tests = pd.DataFrame(rows, columns=["problem", "first", "second", "superiority", "p"])
    if family == "table":
        return holm(tests).assign(error=errors)
    adjusted = tests.groupby("problem", sort=False)["p"].transform(_holm_adjusted)
    return tests.assign(p_holm=adjusted, error=errors)


def _superiority_error(a: Array, b: Array) -> float:
    """The standard error of A, from two samples' pooled ranks: the largest of three estimates.

    DeLong's allows for unequal spreads, but is 0 when the samples do not overlap. That of the
    Mann-Whitney test is 0 when all runs tie. One run in n can always have been missed.
    """
    least = min(len(a), len(b))
    if least < 2:
        return np.inf
    total = len(a) + len(b)
    null_variance = np.concatenate([a, b]).var(ddof=1) / (len(a) * len(b) * total)
    delong_variance = 0.0
    for own, other in (a, b), (b, a):
        placements = (own - stats.rankdata(own)) / len(other)
        delong_variance += placements.var(ddof=1) / len(own)
    return float(max(np.sqrt(null_variance), np.sqrt(delong_variance), 1 / least))


def holm(tests: pd.DataFrame) -> pd.DataFrame:
    """Holm's step-down correction for multiple tests.

    Parameters
    ----------
    tests
        A table with one row for each test, and its p-value in the column `p`.

    Returns
    -------
    DataFrame
        A copy with the adjusted p-values in the column `p_holm`.

    Examples
    --------
    >>> holm(pd.DataFrame({"p": [0.01, 0.04]}))["p_holm"].tolist()
    [0.02, 0.04]
    """
    return tests.assign(p_holm=_holm_adjusted(tests["p"]))


def jointly_significant(comparisons: pd.DataFrame) -> pd.Series:
    """Which tests are significant both in the family that they came from, and taken together."""
    return (comparisons["p_holm"] < LEVEL) & (holm(comparisons)["p_holm"] < LEVEL)


def _holm_adjusted(p_values: ArrayLike) -> Array:
    # statsmodels' version collects garbage on every call, which takes most of a page's time.
    p = np.asarray(p_values, float)
    order = p.argsort()
    tests_left = np.arange(len(p), 0, -1)
    adjusted = np.empty(len(p))
    adjusted[order] = np.maximum.accumulate(p[order] * tests_left).clip(max=1)
    return adjusted


def _samples(runs: pd.DataFrame, column: str) -> dict[str, dict[str, pd.Series]]:
    """The column's values by problem, and then by algorithm."""
    if column == "best" and "cost" in runs:  # lower must be better, also where we maximise
        column = "cost"
    return {
        problem: dict(iter(rows.groupby("algorithm", sort=False)[column]))
        for problem, rows in runs.groupby("problem", sort=False)
    }


def _ranks(samples: Iterable[ArrayLike]) -> list[Array]:
    """Each sample's ranks in the pooled values, from 1. Ties get their mean rank, NaN the last."""
    arrays = [np.asarray(sample, float) for sample in samples]
    ranks = pd.Series(np.concatenate(arrays)).rank(na_option="bottom").to_numpy()
    return np.split(ranks, np.cumsum([len(array) for array in arrays])[:-1])
