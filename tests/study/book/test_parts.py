import json

import pandas as pd
import pytest
from nbformat import v4

from edalib.study.book.parts import conclusions, published_verdicts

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
def root(tmp_path):
    (tmp_path / "notebooks/part").mkdir(parents=True)
    for name, claims in CLAIMS.items():
        notebook = v4.new_notebook(cells=[v4.new_markdown_cell(f"# {name[2:].title()}")])
        (tmp_path / f"notebooks/part/{name}.ipynb").write_text(v4.writes(notebook))
        results = tmp_path / "data/results/part" / name
        results.mkdir(parents=True)
        (results / "findings.json").write_text(json.dumps({"in_short": f"Of {name}."}))
        if claims:
            table = pd.DataFrame(claims, columns=["kind", "protocol", "verdict"])
            table.to_csv(results / "claims.csv", index=False)
    return tmp_path


def test_each_chapter_with_claims_gives_its_conclusion(root):
    assert conclusions(root, "part").split("\n\n") == [
        "**[First](1_first.ipynb).** Of 1_first.",
        "**[Second](2_second.ipynb).** Of 2_second.",
    ]


def test_only_published_claims_under_printed_protocols_are_counted(root):
    table = published_verdicts(root, "part")
    assert [link.address for link in table.index] == ["../part/1_first.html"]
    assert table.iloc[0][lambda counts: counts > 0].to_dict() == {"reproduced": 2, "differs": 1}
