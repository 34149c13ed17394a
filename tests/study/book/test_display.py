from io import StringIO

import pandas as pd

from edalib.study import Claim, Lab, show
from edalib.study.book.display import claim_anchor


def csv_of(shown):
    return pd.read_csv(StringIO(shown._repr_mimebundle_()["text/csv"]))


def test_columns_are_chosen_ordered_and_renamed_and_the_index_stays():
    table = pd.DataFrame({"a": [1], "b": [2], "c": [3]}, index=pd.Index(["x"], name="name"))
    shown = show(table, columns={"c": "third", "a": "first", "name": "algorithm"})
    assert shown.table.to_dict("records") == [{"algorithm": "x", "third": "3", "first": "1"}]


def test_the_csv_keeps_every_digit_and_makes_no_formula():
    table = pd.DataFrame({"=name": ["=1+1", "-x", "-2 [-3, -1]"], "value": [1 / 3, -2.5, None]})
    read = csv_of(show(table))
    assert read["'=name"].tolist() == ["'=1+1", "'-x", "-2 [-3, -1]"]
    pd.testing.assert_series_equal(read["value"], table["value"])


def test_a_folded_table_shows_its_caption_and_its_length():
    html = show(pd.DataFrame({"a": range(3)}), "All <cells>.", folded=True)._repr_html_()
    assert html.startswith('<details><summary class="table-caption">All &lt;cells&gt;. (3 rows)')


def test_headings_on_two_levels_are_joined():
    table = pd.DataFrame({"k": ["x"], "v": [1.0]}).groupby("k").agg(["min", "max"])
    assert csv_of(show(table)).columns.tolist() == ["k", "v, min", "v, max"]


def test_a_claims_row_can_be_linked_to_and_its_headings_are_words():
    judged = Lab("part/none").judge([Claim("It holds", "§1").exactly(True, "yes")])
    html = show(judged)._repr_html_()
    assert f'<tr id="{claim_anchor("It holds")}">' in html
    assert "<th>our result [95% interval]</th>" in html
