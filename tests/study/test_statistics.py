from itertools import product

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from statsmodels.stats.multitest import multipletests

from edalib import study
from edalib.study import Claim, Interval

CLAIM = Claim("a claim", "a source")


def runs(**samples):
    rows = [(name, "f", value) for name, values in samples.items() for value in values]
    return pd.DataFrame(rows, columns=["algorithm", "problem", "cost"])


def test_comparisons_match_scipy_and_a_count_of_pairs(rng):
    a, b, c = (rng.integers(10, size=size) + shift for size, shift in [(12, 0), (9, 2), (15, 5)])
    table = study.compare(runs(a=a, b=b, c=c))
    assert table["p"][0] == pytest.approx(stats.mannwhitneyu(a, b).pvalue)
    assert table["superiority"][0] == pytest.approx(np.mean(np.sign(b - a[:, None]) + 1) / 2)
    np.testing.assert_allclose(table["p_holm"], multipletests(table["p"], method="holm")[1])

    overall, expected = study.kruskal(runs(a=a, b=b, c=c)), stats.kruskal(a, b, c)
    assert overall["p"][0] == pytest.approx(expected.pvalue)
    assert overall["epsilon_squared"][0] == pytest.approx(expected.statistic / 35)


def separated(problems, algorithms, count):
    """Every run of an algorithm is ahead of every run of the next."""
    rows = product(range(problems), range(algorithms), range(count))
    table = pd.DataFrame(rows, columns=["problem", "algorithm", "run"])
    cost = table["algorithm"] * count + table["run"]
    return table.assign(cost=cost, evaluations=cost, success=True)


@pytest.mark.parametrize("compare", [study.compare, study.by_effort])
def test_holm_covers_each_problem_unless_the_table_is_asked_for(compare):
    table = separated(24, 6, 10)
    tests, whole = compare(table), compare(table, family="table")
    assert (tests["p_holm"] < 0.05).all()
    assert (whole["p_holm"] > 0.05).all()
    for family in [whole, *(own for _, own in tests.groupby("problem"))]:
        np.testing.assert_allclose(family["p_holm"], len(family) * family["p"])
    with pytest.raises(ValueError, match="family must be"):
        compare(table, family="all")


def test_wins_on_several_problems_are_corrected_over_them_all():
    tests = study.compare(separated(10, 2, 5))  # p = 2 / 252 on each
    assert study.share_won(tests[:6]).estimate == 1
    assert study.share_won(tests[:7]).estimate == 0
    assert study.share_won(study.holm(tests)[:1]).estimate == 0


def test_a_claim_without_data_says_so():
    nothing = study.compare(runs(a=range(9)), pairs=[])
    claims = [
        CLAIM.beats(nothing),
        CLAIM.alike(nothing),
        CLAIM.no_gain(nothing),
        CLAIM.within(study.share_won(nothing), low=0),
        CLAIM.within(study.ratio_interval([], [1, 2]), low=0),
        CLAIM.within(study.share_interval([]), high=1),
        CLAIM.near([], published=1, tolerance=1e9),
        CLAIM.repeats(False, []),
        CLAIM.repeats(False, [np.nan]),
        CLAIM.repeats(False, [study.rank_test([], [1, 1])]),
    ]
    assert {(claim.ours, claim.verdict) for claim in claims} == {("not measured", "inconclusive")}


def test_ties_throughout_are_no_evidence_and_nan_is_worst():
    assert study.kruskal(runs(a=[1, 1], b=[1, 1], c=[1])).iloc[0, 1:].tolist() == [0, 1, 1]
    assert study.compare(runs(a=[np.inf] * 3, b=[np.nan] * 3))["superiority"][0] == 1


def test_intervals_match_scipy(rng):
    a, b = rng.lognormal(size=8), rng.lognormal(1, 2, size=13)
    assert study.mean_interval(a)[1:] == pytest.approx(
        stats.ttest_1samp(a, 0).confidence_interval()
    )
    welch = stats.ttest_ind(np.log(a), np.log(b), equal_var=False).confidence_interval()
    assert study.ratio_interval(a, b)[1:] == pytest.approx(np.exp(welch))
    assert study.share_interval([True] * 30)[:2] == pytest.approx((1, 30 / (30 + 1.96**2)), 1e-4)


@pytest.mark.parametrize(
    ("claim", "verdict"),
    [
        (CLAIM.within(Interval(1, 0.9, 1.1), 0.9, 1.1), "reproduced"),
        (CLAIM.within(Interval(1, 0.8, 1.1), 0.9, 1.1), "inconclusive"),
        (CLAIM.within(Interval(3, 2.5, 3.5), high=np.float64(2)), "differs"),
        (CLAIM.near([100], 100, 10), "inconclusive"),
        (CLAIM.near([np.nan, 100], 100, 10), "inconclusive"),
        (CLAIM.near([99, 100, 101], 100, 10).calibrated(), "calibrated"),
        (CLAIM.near([49, 50, 51], 100, 10).calibrated(), "differs"),
        (CLAIM.repeats(True, [0.01, 0.04]), "reproduced"),
        (CLAIM.repeats(False, [0.01, 0.5]), "inconclusive"),
        (CLAIM.repeats(False, [0.01]), "differs"),
        (CLAIM.beats(study.compare(runs(a=range(9), b=range(9, 18)))), "reproduced"),
        (CLAIM.beats(study.compare(runs(a=range(9), b=range(1, 10)))), "inconclusive"),
        (CLAIM.beats(study.compare(runs(a=range(9, 18), b=range(9)))), "differs"),
        (CLAIM.beats(study.compare(runs(a=range(9)))), "inconclusive"),
    ],
)
def test_verdicts(claim, verdict):
    assert claim.verdict == verdict


def test_shown_text_stays_text():
    html = study.show(pd.DataFrame({"<i>": ["<script>", "differs"]}))._repr_html_()
    assert "<script>" not in html
    assert "<i>" not in html
    assert '<td class="differs">' in html


def test_an_interval_shows_enough_digits():
    assert str(Interval(48.8971, 48.895, 48.8992)) == "48.8971 [48.8950, 48.8992]"
    assert str(Interval(74163.9, 73000.2, np.inf)) == "74,164 [73,000, inf]"
    assert str(Interval(0.02026, -0.005383, 0.0459)) == "0.020 [-0.005, 0.046]"
    assert str(Interval(0.1, -0.00031, 0.2)) == "0.1000 [-0.0003, 0.2000]"
    assert str(Interval(0, 0, 0)) == "0 [0, 0]"


def test_best_values_are_compared_in_the_problems_direction():
    table = runs(a=[-9, -8], b=[-2, -1])
    assert study.compare(table.assign(best=-table["cost"]), "best")["superiority"][0] == 1


@pytest.mark.parametrize(
    ("interval", "text"),
    [
        ((3, 2, 4), "3.00 [2.00, 4.00]"),
        ((0.5, 0.45, 0.53), "0.500 [0.450, 0.530]"),
        ((0.5, 0, 1), "0.50 [0.00, 1.00]"),
        ((9, 8, 10), "9 [8, 10]"),
        ((1.5, 1.49992, 1.50007), "1.50000 [1.49992, 1.50007]"),
        ((2e-6, 1e-6, 3e-6), "2e-06 [1e-06, 3e-06]"),
    ],
)
def test_a_small_interval_shows_two_digits_of_its_width(interval, text):
    assert str(Interval(*interval)) == text


@pytest.mark.parametrize(
    ("value", "error", "text"),
    [
        (0, 0, "0"),
        (999.44, 0, "999.4"),
        (1000, 0, "1,000"),
        (-999_999_999, 0, "-999,999,999"),
        (1e9, 0, "1e+09"),
        (-0.0, 0, "0"),
        (12.34567, 0.12, "12.35"),
        (123.4567, 0.012, "123.457"),
        (2.5, 0.03, "2.5"),  # the error is over 1%
        (1234.567, 0.9, "1,234.57"),
        (1234.567, 1, "1,235"),
        (1, 1e-12, "1"),  # rounding error
        (1, 1.5e-12, "1.000000000"),
        (0.0015, 2e-7, "0.00150000"),
        (0.001, 2e-7, "0.001"),
        (0.000712345, 2e-7, "0.00071234"),
    ],
)
def test_a_figure_has_four_digits_or_those_of_its_error(value, error, text):
    assert study.figure(value, error) == text


def test_intervals_of_samples_that_are_too_small_or_have_no_spread():
    assert_equal = np.testing.assert_array_equal
    assert_equal(study.mean_interval([3]), (3, -np.inf, np.inf))
    for sample in [], [1, np.inf], [1, np.nan]:
        assert_equal(study.mean_interval(sample), (np.nan, -np.inf, np.inf))
    assert_equal(study.ratio_interval([], [1, 2]), (np.nan, 0, np.inf))
    assert study.ratio_interval([6], [1, 4]) == pytest.approx((3, 0, np.inf))
    assert study.ratio_interval([6, 6], [2, 2]) == pytest.approx((3, 3, 3))
    assert_equal(study.share_interval([]), (np.nan, 0, 1))


def test_the_ratio_is_that_of_the_geometric_means():
    ratio = study.ratio_interval([2, 8, 9], [1, 3]).estimate
    assert ratio == pytest.approx(stats.gmean([2, 8, 9]) / stats.gmean([1, 3]))


def test_a_pair_is_compared_only_on_the_problems_where_both_ran():
    table = pd.concat([runs(a=[1, 2], b=[3, 4]), runs(a=[1, 2]).assign(problem="g")])
    tests = study.compare(table, pairs=[("a", "b"), ("b", "a")])
    assert tests[["problem", "superiority"]].to_numpy().tolist() == [["f", 1], ["f", 0]]
    with pytest.raises(ValueError, match="no runs of 'c'"):
        study.compare(table, pairs=[("a", "c")])
    with pytest.raises(ValueError, match="at least two"):
        study.rank_test([1, 2])


def test_tables_keep_the_order_in_which_problems_and_algorithms_appear():
    table = pd.concat([runs(b=[1, 2], a=[3, 4]).assign(problem=name) for name in "gf"])
    tests = study.compare(table)
    assert tests[["problem", "first"]].to_numpy().tolist() == [["g", "b"], ["f", "b"]]


def test_holm_matches_statsmodels_also_where_it_reaches_one():
    p = [0.7, 0.01, 0.6, 0.011, 0.04]
    adjusted = study.holm(pd.DataFrame({"p": p}))["p_holm"]
    np.testing.assert_allclose(adjusted, multipletests(p, method="holm")[1])


def test_a_summary_does_not_hide_a_run_without_a_value():
    table = runs(b=[1, 2, 6], a=[1, 2, np.nan]).rename(columns={"cost": "best"})
    effort = [10, 20, 60] * 2
    table = table.assign(run=0, success=table["best"] < 3, evaluations=effort, seconds=effort)
    expected = [
        [3, 2, 3, 7**0.5, 30, 700**0.5, 20],
        [3, 2, np.nan, np.nan, 30, 700**0.5, 20],
    ]
    np.testing.assert_allclose(study.summary(table), expected)


@pytest.mark.parametrize("scale", [1e-250, 1e250])
def test_an_interval_of_a_mean_scales_with_its_values(scale):
    sample = np.array([1.0, 2.0, 4.0])
    scaled = np.divide(study.mean_interval(scale * sample), scale)
    np.testing.assert_allclose(scaled, study.mean_interval(sample))
