"""The bank of exam questions. Each question asserts its own answer as it is computed."""

import re

import pytest


@pytest.fixture
def exam(from_book):
    return from_book("packs.exam")


def test_sixty_questions_have_answers_which_the_paper_lacks(exam):
    asked, answered = (page.decode() for page in exam.files().values())
    count = asked.count("<h2>")
    assert count >= 60
    assert (asked.count('class="answer"'), answered.count('class="answer"')) == (0, count)
    assert not re.search(r"np\.(float|int)|\bnan\b|array\(", answered)
