"""The recorded verdicts keep to the book's rules, and the README quotes the records.

The rules are written out again here, so that a slip in the package's version cannot pass.
"""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

ROOT = Path(__file__).parents[1]
CLAIMS = pd.read_csv(ROOT / "data/results/claims.csv", dtype={"published": str})
NUMBER_RULES = ["evaluations", "population", "best value", "score"]
DIGITS = 1e-9  # claims.csv has ten significant digits


def allowed(row):
    """The range that its rule gives a published number."""
    match row.rule:
        case "evaluations":
            return 0.9 * row.reference, 1.1 * row.reference
        case "population":
            return 0.75 * row.reference, 1.25 * row.reference
        case "score":
            tolerance = np.fmin(2 * row.deviation, 0.03)
            return row.reference - tolerance, row.reference + tolerance
    distance = abs(row.reference - row.optimum)
    if distance <= row.target:
        return 0, max(row.target, distance + row.rounding)
    least = max(np.fmax(distance - 2 * row.deviation, distance / 2), row.target)
    most = np.fmin(distance + 2 * row.deviation, 2 * distance)
    return min(least, distance - row.rounding), max(most, distance + row.rounding)


def off(claims):
    """The reproduced numbers whose interval leaves the range that their rule allows."""
    found = []
    for row in claims.query("verdict == 'reproduced' and rule in @NUMBER_RULES").itertuples():
        least, most = allowed(row)
        slack = DIGITS * np.nanmax(np.abs([row.reference, row.optimum]))
        if not least - slack <= row.low <= row.high <= most + slack:
            found.append(row.claim)
    return found


def test_no_reproduced_number_is_off_by_more_than_its_rule_allows():
    assert off(CLAIMS) == []


def test_that_check_notices_a_number_that_is_off():
    numbers = CLAIMS.query("verdict == 'reproduced' and rule in @NUMBER_RULES")
    far = 3 * numbers["most"] + 1
    assert off(numbers.assign(low=far, high=far)) == numbers["claim"].tolist() != []


def test_a_published_number_has_one_of_the_rules_for_numbers():
    judged = CLAIMS.query("kind == 'published' and rule in ['near', 'range']")
    is_number = judged["published"].str.fullmatch(r"[-−\d.,e+]+(\s*±.*| of \d+)?")
    # A success in all runs or in none is judged as solved or unsolved.
    solved = (judged["published"] == "30 of 30") & (judged["least"] == 0.8)
    unsolved = judged["published"].str.startswith("0 of ") & (judged["most"] == 0.2)
    is_number &= ~solved & ~unsolved
    assert judged["claim"][is_number | (judged["rule"] == "near")].tolist() == []


def test_a_verdict_on_a_range_follows_from_its_interval():
    rules = ["range", "similar effort", "similar error", *NUMBER_RULES]
    ranges = CLAIMS[CLAIMS["rule"].isin(rules)]
    inside = ranges.eval("least <= low and high <= most")
    outside = ranges.eval("high < least or low > most")
    assert inside[ranges["verdict"].isin(["reproduced", "met"])].all()
    assert outside[ranges["verdict"].isin(["differs", "missed"])].all()


def test_each_kind_of_claim_has_its_own_verdicts():
    published = {"reproduced", "differs", "inconclusive", "calibrated", "untestable"}
    allowed = {"published": published, "own": {"met", "missed", "inconclusive"}}
    for kind, verdicts in CLAIMS.groupby("kind")["verdict"]:
        assert set(verdicts) <= allowed[kind]
    ours = CLAIMS["source"].str.contains(r"\bours?\b|implied", case=False)
    assert CLAIMS["claim"][ours & (CLAIMS["kind"] == "published")].tolist() == []


def test_an_inconclusive_claim_says_what_would_decide_it_and_none_lacks_data():
    assert CLAIMS.query("verdict == 'inconclusive'")["needs"].notna().all()
    assert "not measured" not in set(CLAIMS["ours"])


@pytest.fixture
def headlines(from_book):
    return from_book("headlines")


def test_the_scoreboard_gathers_the_chapters_claims(headlines):
    gathered = pd.read_csv("data/results/claims.csv", dtype=str, keep_default_na=False)
    pd.testing.assert_frame_equal(gathered, headlines.gathered_claims())


def test_the_readme_quotes_the_records(headlines):
    assert headlines.README.read_text("utf-8") == headlines.readme(), "run book/headlines.py"


def test_the_readme_has_no_figure_of_its_own_but_the_size_of_the_catalogue(headlines):
    from edalib.algorithms.registry import _RECIPES

    prose = headlines.BLOCK.sub("", headlines.README.read_text("utf-8"))
    prose = re.sub(r"```.*?```|Python [\d., or]+|x86-64", "", prose, flags=re.DOTALL)
    ours = [own for own in _RECIPES.values() if own.make.__module__.startswith("edalib.")]
    assert re.findall(r"\d+", prose) == [str(len(ours))]
