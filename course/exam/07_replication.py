"""Week 7: replication."""

import numpy as np
from packs.exam import Question
from scipy import stats

from edalib import study


def _verdict(low: float, high: float, least: float, most: float) -> str:
    if least <= low and high <= most:
        return "reproduced"
    return "differs" if high < least or low > most else "inconclusive"


def _scientific(number: float) -> str:
    digits, exponent = f"{number:.1e}".split("e")
    factor = "" if digits == "1.0" else rf"{float(digits):g} \times "
    return f"${factor}10^{{{int(exponent)}}}$"


def evaluations() -> Question:
    """A verdict on evaluations."""
    published = 20_000
    runs = np.array([20_400, 22_000, 21_200, 22_800, 20_600])
    mean, deviation = runs.mean(), runs.std(ddof=1)
    t = stats.t.ppf(0.975, len(runs) - 1)
    margin = t * deviation / np.sqrt(len(runs))
    low, high = mean - margin, mean + margin
    assert np.allclose(study.mean_interval(runs), [mean, low, high])
    least, most = 0.9 * published, 1.1 * published
    verdict = _verdict(low, high, least, most)
    assert verdict == "inconclusive" and mean < most
    needed = (2 * deviation / (most - mean)) ** 2
    return Question(
        8,
        text=rf"""
        A paper reports a mean of {published:,} evaluations to reach its target. Your
        {len(runs)} runs all reach it, after {"; ".join(f"{run:,}" for run in runs)} evaluations.
        The tolerance is 10%.

        1. Find the 95% confidence interval of your mean. Use $t = {t:.3f}$. (3 marks)
        2. Give the verdict, with its reason. (2 marks)
        3. If the mean and standard deviation stayed as they are, about how many runs would decide
           the matter? Take $t = 2$. (2 marks)
        4. Why should you not add one run at a time until the cell is reproduced? (1 mark)
        """,
        answer=rf"""
        1. The mean is {mean:,.0f} (1 mark), and the standard deviation, with the divisor
           {len(runs) - 1}, is {deviation:,.0f} (1 mark). The margin is
           ${t:.3f} \times {deviation:.0f} / \sqrt{{{len(runs)}}} = {margin:.0f}$, so the interval
           runs from {low:,.0f} to {high:,.0f} (1 mark).
        2. The allowed range is {least:,.0f} to {most:,.0f} (1 mark). The interval crosses its
           upper limit, so the cell is {verdict}, although the mean is inside (1 mark).
        3. The margin must fall to {most - mean:.0f} (1 mark). That needs
           $R \ge (2 \times {deviation:.0f} / {most - mean:.0f})^2 = {needed:.1f}$, so about
           {np.ceil(needed):.0f} runs (1 mark).
        4. Each look is another opportunity for luck to give the wanted verdict, so the interval
           at which we stop no longer has its 95% confidence (1 mark).
        """,
    )


def best_values() -> Question:
    """The allowed range of a best value."""
    optimum, mean, deviation = 500, 492, 3
    intervals = {"A": (489, 494), "B": (496.5, 497.5), "C": (484, 488)}
    distance = optimum - mean
    by_deviation = distance - 2 * deviation, distance + 2 * deviation
    by_factor = distance / 2, distance * 2
    least, most = max(by_deviation[0], by_factor[0]), min(by_deviation[1], by_factor[1])
    verdicts = {
        name: _verdict(optimum - high, optimum - low, least, most)
        for name, (low, high) in intervals.items()
    }
    assert verdicts["B"] == "differs" and intervals["B"][0] > mean
    listed = "; ".join(f"{name}, {low} to {high}" for name, (low, high) in intervals.items())
    return Question(
        7,
        text=f"""
        A maximised function has the optimum {optimum}. A paper's runs all miss their target, with
        a mean best value of {mean} and a standard deviation of {deviation}. A replication must lie
        within two published standard deviations, and within a factor of two in distance from the
        optimum.

        1. Find the allowed range of mean best values. (3 marks)
        2. Three programs also miss the target. Their 95% intervals are: {listed}. Give each
           verdict. (3 marks)
        3. The author of B says that beating the paper must count as reproducing it. Reply.
           (1 mark)
        """,
        answer=f"""
        1. The published distance is {distance}. Two deviations allow distances from
           {by_deviation[0]} to {by_deviation[1]} (1 mark), and the factor of two from
           {by_factor[0]:g} to {by_factor[1]} (1 mark). Both hold from {least:g} to {most:g}, which
           are the values {optimum - most:g} to {optimum - least:g} (1 mark).
        2. A: {verdicts["A"]}. B: {verdicts["B"]}. C: {verdicts["C"]} (1 mark each).
        3. A replication asks whether the described experiment gives the printed result. A much
           better result is as much a sign of a different program as a much worse one (1 mark).
        """,
    )


def first_range() -> Question:
    """Inferring a protocol from a table."""
    population, bound, printed_target = 500, 100, 1e-8
    first_best, factor = 8000, 2
    final_values, published = [7.1e-7, 8.3e-7, 6.6e-7], 14_000
    target = 10 ** np.ceil(np.log10(max(final_values)))
    descents = np.log([first_best / printed_target, first_best / target]) / np.log(factor)
    as_printed, corrected = np.ceil(descents).astype(int)
    theirs = published // population - 1
    saved = corrected - theirs
    assert saved > 0
    narrower = factor ** (saved / 2)
    return Question(
        10,
        text=rf"""
        A paper runs an EDA on Sphere, $\sum_i x_i^2$, from the range ±{bound}, with a target of
        {_scientific(printed_target)}. It evaluates {population} solutions at first, and in each
        later generation. In your copy, the first population's best value is about {first_best:,},
        and each generation divides the best value by {factor}.

        1. How many evaluations should the printed protocol take? (3 marks)
        2. The paper's mean final values in three cells are
           {", ".join(map(_scientific, final_values))}. What target do they suggest, and
           how many generations after the first population should that take? (2 marks)
        3. The paper reports {published:,} evaluations on Sphere. What first range would explain
           the rest of the difference? (3 marks)
        4. With both changes your program matches this cell. What is its verdict, and how would
           you get evidence for your protocol? (2 marks)
        """,
        answer=rf"""
        1. The value must fall by a factor of {_scientific(first_best / printed_target)} (1 mark),
           whose logarithm to base {factor} is {descents[0]:.1f}. That takes {as_printed}
           generations (1 mark), or {population * (as_printed + 1):,} evaluations with the first
           population (1 mark).
        2. Runs end just below their target, which suggests {_scientific(target)} (1 mark). The
           logarithm is now {descents[1]:.1f}, so it takes {corrected} generations (1 mark).
        3. The published runs have {theirs} generations after the first population, which is
           {saved} fewer (1 mark). That is a factor of {factor**saved} in the value (1 mark), and
           so of {narrower:g} in the distance. The range would be about ±{bound / narrower:.3g}
           (1 mark).
        4. It is calibrated, since the range was fitted to it (1 mark). Keep the settings fixed,
           and predict cells that played no part in the fit, preferably ones on which rival
           explanations disagree (1 mark).
        """,
    )


def welch() -> Question:
    """Close, but not equal."""
    published, published_deviation, published_runs = 40_000, 900, 10
    mean, deviation, runs = 41_500, 1200, 30
    variances = published_deviation**2 / published_runs, deviation**2 / runs
    error = np.sqrt(sum(variances))
    t = (mean - published) / error
    test = stats.ttest_ind_from_stats(
        mean, deviation, runs, published, published_deviation, published_runs, equal_var=False
    )
    assert np.isclose(t, test.statistic) and test.pvalue < 0.05 and t > 2.1
    quantile = stats.t.ppf(0.975, runs - 1)
    margin = quantile * deviation / np.sqrt(runs)
    verdict = _verdict(mean - margin, mean + margin, 0.9 * published, 1.1 * published)
    assert verdict == "reproduced"
    other_t = (mean - published) / np.sqrt(published_deviation**2 + variances[1])
    assert other_t < 1.96
    return Question(
        9,
        text=rf"""
        A paper gives {published:,} ± {published_deviation} evaluations, from {published_runs} runs.
        Your {runs} runs have a mean of {mean:,} and a standard deviation of {deviation:,}.

        1. Give the verdict under a tolerance of 10%. Use $t = {quantile:.3f}$. (2 marks)
        2. Take the paper's ± as a standard deviation. Compute Welch's statistic, and compare it
           with a critical value of about 2.1. (3 marks)
        3. Do the two results contradict each other? (2 marks)
        4. What does the test say if the paper's ± is the standard error of its mean? (2 marks)
        """,
        answer=rf"""
        1. The interval is {mean:,} ± {margin:.0f} (1 mark). It lies inside {0.9 * published:,.0f}
           to {1.1 * published:,.0f}, so the cell is {verdict} (1 mark).
        2. The variances of the means are {variances[0]:,.0f} and {variances[1]:,.0f} (1 mark), so
           their difference has the standard error {error:.0f} (1 mark). The statistic is
           ${mean - published} / {error:.0f} = {t:.2f}$, and equal means are rejected (1 mark).
        3. No. The tolerance asks whether the means are close, and the test whether they could be
           equal (1 mark). They differ by about {mean / published - 1:.0%}, which is small but
           real, so the programs probably differ in some detail (1 mark).
        4. The standard error is now $\sqrt{{{published_deviation}^2 + {variances[1]:.0f}}}$
           (1 mark). The statistic is {other_t:.2f}, and the difference is not significant (1 mark).
        """,
    )


def digits() -> Question:
    """What the digits reveal."""
    generations = np.array([12, 12, 12, 13])
    population, rival = 250, 100
    count = len(generations)
    mean = population * generations.mean()
    deviation = population * generations.std(ddof=1)
    total = count * mean / population
    squares = ((count - 1) * deviation**2 + count * mean**2) / population**2
    assert np.allclose([total, squares], [generations.sum(), (generations**2).sum()])
    rival_total = count * mean / rival
    assert rival_total % 1
    return Question(
        7,
        text=rf"""
        A paper reports that {count} runs took {mean:,.1f} ± {deviation:.1f} evaluations (mean and
        standard deviation, with the divisor $R - 1$). It counts whole generations, each of which
        evaluates the whole population. Its text gives the population as {rival}, but its table of
        settings says {population}.

        1. Show that the squares of $R$ numbers with the mean $m$ and the standard deviation $s$
           sum to $(R - 1) s^2 + R m^2$. (2 marks)
        2. For each population, test whether the runs' lengths in generations have a whole sum, and
           a whole sum of squares. Which population fits the results? (3 marks)
        3. Recover the length of each run, in generations. (1 mark)
        4. Does this prove what the population was? (1 mark)
        """,
        answer=rf"""
        1. By definition $(R - 1) s^2 = \sum_k (g_k - m)^2 = \sum_k g_k^2 - 2m \sum_k g_k + R m^2$
           (1 mark). Putting $\sum_k g_k = R m$ gives the result (1 mark).
        2. With {rival}, the runs would total {rival_total:g} generations, which is not whole
           (1 mark). With {population}, $m = {mean / population:g}$ and
           $s = {deviation / population:g}$, so the total is {total:g} (1 mark) and the sum of
           squares is {squares:g}. Both are whole, so {population} fits (1 mark).
        3. They are {", ".join(map(str, generations))}. Any other whole numbers with this total are
           more widely spread (1 mark).
        4. No. It rules out {rival}, but any divisor of {population} would fit as well (1 mark).
        """,
    )


def many_guesses() -> Question:
    """The best of many guesses."""
    guesses, luck, held_out = 12, 0.15, 3
    some_fit = 1 - (1 - luck) ** guesses
    survives = luck**held_out
    p_values = np.array([0.004, 0.020, 0.300])
    assert len(p_values) == held_out and (np.diff(p_values) > 0).all()
    adjusted = np.maximum.accumulate(p_values * np.arange(held_out, 0, -1))
    assert (adjusted < 0.05).tolist() == [True, True, False]
    return Question(
        9,
        text=f"""
        A student cannot reproduce a cell. She tries {guesses} changes to her program, and one of
        them fits. Suppose that a wrong change fits any one cell with probability {luck},
        independently of other changes and cells.

        1. If all {guesses} are wrong, how probable is it that at least one fits? (2 marks)
        2. She fixes her choice, and tests it on {held_out} other cells. If it is wrong, how
           probable is it that it fits them all? Why might the true figure be higher? (2 marks)
        3. On those cells Welch's test gives the p-values
           {", ".join(f"{p:.3f}" for p in p_values)}. Apply Holm's correction at the level 0.05.
           (3 marks)
        4. What should her report say? (2 marks)
        """,
        answer=rf"""
        1. None fits with probability ${1 - luck:g}^{{{guesses}}} = {1 - some_fit:.3f}$ (1 mark), so
           at least one does with probability {some_fit:.3f} (1 mark).
        2. It is ${luck}^{held_out} = {survives:.4f}$ (1 mark). Cells are seldom independent: a
           wrong change that fits one is likely to fit a similar one too (1 mark).
        3. Multiply the sorted values by {held_out}, {held_out - 1} and so on, never letting the
           results fall (1 mark). That gives {", ".join(f"{p:.3f}" for p in adjusted)} (1 mark), so
           the change is rejected in the first two cells (1 mark).
        4. The published cell is not reproduced. She tried {guesses} guesses, of which one fitted
           the cell that was used to choose it (1 mark). That guess was rejected on
           {(adjusted < 0.05).sum()} of {held_out} held-out cells, so by itself it does not explain
           the table (1 mark).
        """,
    )


QUESTIONS = [evaluations, best_values, first_range, welch, digits, many_guesses]
