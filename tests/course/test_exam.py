"""The bank of exam questions. Each question asserts its own answer as it is computed."""

import re
from importlib import import_module
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


@pytest.fixture
def exam(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "book")
    monkeypatch.chdir(ROOT)
    return import_module("packs.exam")


def test_sixty_questions_have_answers_which_the_paper_lacks(exam):
    asked, answered = (page.decode() for page in exam.files().values())
    count = asked.count("<h2>")
    assert count >= 60
    assert (asked.count('class="answer"'), answered.count('class="answer"')) == (0, count)
    assert not re.search(r"np\.(float|int)|\bnan\b|array\(", answered)
