import json

import pandas as pd
import pytest
from nbformat import v4

from edalib.study.book.parts import Part

CLAIMS = {
    "0_overview": [],
    "1_first": [
        ("published", "printed", "reproduced"),
        ("published", "printed", "reproduced"),
        ("published", "printed", "differs"),
        ("published", "inferred", "reproduced"),
        ("own", "printed", "inconclusive"),
    ],
    "2_second": [("own", "printed", "met")],
}


@pytest.fixture
def part(tmp_path):
    (tmp_path / "notebooks/part").mkdir(parents=True)
    for name, claims in CLAIMS.items():
        opening = f"# {name[2:].title()}\n\nDo {{term}}`EDAs <EDA>`\nwork?\n\nRead on."
        notebook = v4.new_notebook(cells=[v4.new_markdown_cell(opening)])
        notebook.metadata["teaches"] = ["UMDA", "PBIL"] if name == "1_first" else []
        (tmp_path / f"notebooks/part/{name}.ipynb").write_text(v4.writes(notebook))
        results = tmp_path / "data/results/part" / name
        results.mkdir(parents=True)
        (results / "findings.json").write_text(json.dumps({"in_short": f"Of {name}."}))
        if claims:
            table = pd.DataFrame(claims, columns=["kind", "protocol", "verdict"])
            table["claim"] = [f"claim {number}" for number in table.index]
            table.to_csv(results / "claims.csv", index=False)
    return Part(tmp_path, "part")


def test_each_chapter_with_claims_gives_its_conclusion(part):
    assert part.conclusions().split("\n\n") == [
        "**[First](1_first.ipynb)**\\\nDo EDAs work?",
        "Of 1_first.",
        "**[Second](2_second.ipynb)**\\\nDo EDAs work?",
        "Of 2_second.",
    ]


def test_only_published_claims_under_printed_protocols_are_counted(part):
    table = part.counts()
    assert [link.address for link in table.index] == ["../part/1_first.html"]
    assert table.iloc[0][lambda counts: counts > 0].to_dict() == {"reproduced": 2, "differs": 1}


def test_the_contents_leave_out_the_overview_and_name_the_algorithms(part):
    assert part.contents() == "- [First](1_first.ipynb) (UMDA, PBIL)\n- [Second](2_second.ipynb)"


def test_a_pattern_that_matches_no_published_claim_supports_nothing(part):
    assert part.verdicts("claim [01]") == {"reproduced"}
    assert part.verdicts("claim 0", "claim 2") == {"reproduced", "differs"}
    with pytest.raises(LookupError, match="claim 3"):
        part.verdicts("claim 0", "claim 3")


def test_a_tally_counts_one_chapter_and_refuses_one_without_published_claims(part):
    assert part.tally("1_first")[["reproduced", "differs", "inconclusive"]].tolist() == [2, 1, 0]
    with pytest.raises(LookupError, match="2_second"):
        part.tally("2_second")
