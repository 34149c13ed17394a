from dataclasses import FrozenInstanceError
from itertools import combinations_with_replacement, product

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from edalib.study import Claim, Interval, compare, mean_interval

CLAIM = Claim("a claim", "a source")


def cells(claim):
    return claim.published, claim.ours, claim.verdict


def comparisons(*shifts, runs=60, rivals=("b",)):
    """On each problem "a" is better by a shift, in deviations. Samples are normal quantiles."""
    sample = stats.norm.ppf((np.arange(runs) + 0.5) / runs)
    rows = [
        {"problem": f"p{k}", "algorithm": name, "cost": value - (shift if name == "a" else 0)}
        for k, shift in enumerate(shifts)
        for name in ("a", *rivals)
        for value in sample
    ]
    return compare(pd.DataFrame(rows), pairs=[("a", rival) for rival in rivals])


def test_a_range_is_judged_as_a_set_of_numbers():
    spans = list(combinations_with_replacement(range(4), 2))
    for (a, b), (low, high) in product(spans, spans):
        ours = set(range(a, b + 1))
        common = ours & set(range(low, high + 1))
        expected = "reproduced" if common == ours else "inconclusive" if common else "differs"
        assert CLAIM.within(Interval(a, a, b), low, high).verdict == expected


def test_a_range_shows_its_finite_ends():
    ours = Interval(20, 15, 25)
    assert cells(CLAIM.within(ours, 10, 30)) == ("between 10 and 30", "20 [15, 25]", "reproduced")
    assert cells(CLAIM.within(ours, low=10)) == ("at least 10", "20 [15, 25]", "reproduced")
    assert cells(CLAIM.within(ours, high=30)) == ("at most 30", "20 [15, 25]", "reproduced")


def test_a_mean_is_near_once_the_tolerance_covers_students_interval():
    sample = [990, 1000, 1020]
    limits = stats.ttest_1samp(sample, 0).confidence_interval()
    for published in 950, 1050:
        needed = max(abs(limit - published) for limit in limits)
        assert CLAIM.near(sample, published, needed + 0.01).verdict == "reproduced"
        assert CLAIM.near(sample, published, needed - 0.01).verdict == "inconclusive"


def test_the_published_figure_is_filled_in_only_if_it_was_not_given():
    assert CLAIM.near([1, 2], 1500, 1).published == "1,500"
    assert Claim("a", "b", "about 1500").near([1, 2], 1500, 1).published == "about 1500"


def test_a_repeated_test_shows_its_p_values_and_the_level_is_not_significant():
    significant = CLAIM.repeats(True, [0.0009, 0.001, 0.049])
    assert cells(significant) == ("p < 0.05", "< 0.001, 0.001, 0.049", "reproduced")
    assert cells(CLAIM.repeats(False, [0.05])) == ("p ≥ 0.05", "0.050", "reproduced")
    assert cells(CLAIM.repeats(True, [])) == ("p < 0.05", "not measured", "inconclusive")


@pytest.mark.parametrize(
    ("shifts", "runs", "beats", "alike", "no_gain"),
    [
        ([1], 60, "reproduced", "differs", "differs"),
        ([-1], 60, "differs", "differs", "reproduced"),
        ([0], 10, "inconclusive", "inconclusive", "inconclusive"),  # no evidence is not "alike"
        ([0], 200, "differs", "reproduced", "reproduced"),
        ([0] * 10, 20, "differs", "reproduced", "reproduced"),
        ([9], 2, "inconclusive", "inconclusive", "inconclusive"),
        ([1, 1, 1, 1, 1, 0], 20, "reproduced", "differs", "differs"),
        ([0.4] * 8, 15, "reproduced", "inconclusive", "inconclusive"),  # no single one is decided
        ([2, -2] * 3, 60, "differs", "differs", "differs"),  # opposite effects are not "alike"
    ],
)
def test_comparisons_are_judged_by_their_pooled_effect(shifts, runs, beats, alike, no_gain):
    rows = comparisons(*shifts, runs=runs)
    judged = CLAIM.beats(rows), CLAIM.alike(rows), CLAIM.no_gain(rows)
    assert [claim.verdict for claim in judged] == [beats, alike, no_gain]
    assert all(bool(claim.needs) == (claim.verdict == "inconclusive") for claim in judged)


def test_a_pooled_win_names_the_problem_that_it_loses():
    claim = CLAIM.beats(comparisons(2, 2, -1, 2))
    assert claim.holds
    assert claim.ours.endswith("over 4 problems, losing on p2")


@pytest.mark.parametrize("rivals", ["b", "bcde"])
def test_rivals_are_not_pooled_so_one_that_wins_refutes_the_claim(rivals):
    rows = pd.concat([comparisons(3, rivals=rivals), comparisons(-1, rivals="z")])
    assert CLAIM.beats(rows).fails
    assert "against z" in CLAIM.beats(rows).ours


def test_a_win_must_survive_holms_correction_over_the_rivals():
    alone = comparisons(0.4)
    assert 0.025 < alone.loc[0, "p"] < 0.05
    assert CLAIM.beats(alone).holds
    assert CLAIM.beats(comparisons(0.4, rivals="bc")).verdict == "inconclusive"


def test_runs_that_all_tie_are_alike_only_if_there_are_enough():
    def ties(runs):
        table = pd.DataFrame({"algorithm": ["a", "b"] * runs, "problem": "p", "cost": 0})
        return CLAIM.alike(compare(table)).verdict

    assert [ties(5), ties(30)] == ["inconclusive", "reproduced"]


def test_our_own_claims_are_met_or_missed_and_never_calibrated():
    own = Claim.own("an aim")
    assert [own.exactly(holds, "").verdict for holds in (True, False)] == ["met", "missed"]
    assert own.beats(comparisons(-1)).verdict == "missed"
    for refused in own.calibrated, lambda: own.untestable("why"):
        with pytest.raises(ValueError, match="only a published claim"):
            refused()


def test_a_range_that_nothing_can_miss_is_refused():
    with pytest.raises(ValueError, match="a range that it can miss"):
        CLAIM.within(Interval(1, 0, 2))


def test_the_runs_that_a_claim_says_it_needs_decide_it_four_times_in_five(rng):
    first = CLAIM.within(Interval(0.2, 0.2 - 1.96 / 5, 0.2 + 1.96 / 5), low=0)  # 25 runs, σ = 1
    factor = int(first.needs.split()[1])
    samples = rng.normal(0.2, 1, (400, 25 * factor))
    decided = [CLAIM.within(mean_interval(sample), low=0).holds for sample in samples]
    assert 0.74 < np.mean(decided) < 0.87
    assert first.needing("other data").needs == "other data"
    assert CLAIM.exactly(True, "").needing("other data").needs == ""


def test_exact_untestable_and_calibrated_claims():
    holds = CLAIM.exactly(True, "7")
    assert cells(holds) == ("holds", "7", "reproduced")
    assert cells(CLAIM.exactly(False, "8")) == ("holds", "8", "differs")
    assert cells(CLAIM.untestable("no data")) == ("", "no data", "untestable")
    assert holds.calibrated().verdict == "calibrated"
    assert holds.calibrated(used=False) == holds
    assert CLAIM.exactly(False, "8").calibrated().verdict == "differs"
    assert CLAIM.near([], 1, 1).calibrated().verdict == "inconclusive"


def test_a_verdict_cannot_be_overwritten():
    with pytest.raises(FrozenInstanceError):
        Claim("a", "b").verdict = "reproduced"
