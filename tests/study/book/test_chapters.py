import json
import re

import pandas as pd
import pytest

from edalib.study import Claim, Interval, Lab, show
from edalib.study.book.chapters import Chapter, chapters_of


@pytest.fixture
def chapter(tmp_path, monkeypatch):
    cells = [
        {"cell_type": "markdown", "source": ["# Traps\n", "\n", "(task-trap)=\n", "## A trap"]},
        {"cell_type": "code", "source": ["(code)="]},
    ]
    (tmp_path / "data/published").mkdir(parents=True)
    (tmp_path / "notebooks/part").mkdir(parents=True)
    for name in "2_other", "1_traps":
        (tmp_path / f"notebooks/part/{name}.ipynb").write_text(json.dumps({"cells": cells}))
    monkeypatch.chdir(tmp_path)
    return Chapter(tmp_path, "part/1_traps")


def test_a_part_lists_its_chapters_with_their_titles_and_labels(chapter):
    first, second = chapters_of(chapter.root, "part")
    assert first == chapter
    assert second.name == "part/2_other"
    assert chapter.title() == "Traps"
    assert chapter.labels() == ["task-trap"]


def test_a_chapter_gives_what_its_lab_recorded(chapter):
    assert chapter.claims().empty
    lab = Lab(chapter.name, "paper")
    table = lab.compute("sizes", lambda: pd.DataFrame({"n": [10, 20]}))
    lab.judge([Claim("It is quick", "here").within(Interval(1200, 1100, 1300), high=2000)])
    pd.testing.assert_frame_equal(chapter.record("sizes"), table)
    assert chapter.claims()["verdict"].tolist() == ["reproduced"]
    assert chapter.estimate("It is quick") == 1200
    with pytest.raises(LookupError, match="no claim 'It is slow'"):
        chapter.estimate("It is slow")


def test_a_link_to_a_label_that_the_chapter_lacks_is_refused(chapter):
    with pytest.raises(LookupError, match="no label 'task-maze'"):
        chapter.link("mazes", "task-maze")


def test_links_stay_in_their_cells_and_all_text_is_escaped(chapter):
    rows = [["a < b", chapter.link("top")], [chapter.link("k < 5", "task-trap"), 0.123456]]
    shown = show(pd.DataFrame(rows, columns=["left", "right"]))
    cells = re.findall("<td>.*?</td>", shown._repr_html_())
    assert cells == [
        "<td>a &lt; b</td>",
        '<td><a href="../part/1_traps.html">top</a></td>',
        '<td><a href="../part/1_traps.html#task-trap">k &lt; 5</a></td>',
        "<td>0.1235</td>",
    ]
    assert "k < 5" in repr(shown)
