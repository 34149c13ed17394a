"""The bank of exam questions, as a paper of questions and a book of worked answers."""

from collections.abc import Callable
from dataclasses import dataclass
from inspect import cleandoc
from pathlib import Path
from runpy import run_path

from packs.documents import Files, document

BANK = Path("course/exam")


@dataclass(frozen=True)
class Question:
    """A question with its worked answer, in Markdown. A mark is about a minute and a half."""

    marks: int
    text: str
    answer: str


def questions(week: Path) -> dict[str, Question]:
    """A week's file lists, in `QUESTIONS`, functions whose docstrings are the questions' titles."""
    functions: list[Callable[[], Question]] = run_path(str(week))["QUESTIONS"]
    return {str(function.__doc__).removesuffix("."): function() for function in functions}


def weeks() -> list[Path]:
    """The bank's files, week by week."""
    return sorted(BANK.glob("*.py"))


def files() -> Files:
    """The questions alone, and the questions with their answers."""
    if not weeks():
        return {}
    asked, answered = ["# Exam questions"], ["# Exam questions with worked answers"]
    for week in weeks():
        number = int(week.stem.partition("_")[0])
        for place, (title, question) in enumerate(questions(week).items(), 1):
            heading = f"## {number}.{place} {title} ({question.marks} marks)"
            answer = f'<div class="answer">\n\n{cleandoc(question.answer)}\n\n</div>'
            asked += [heading, cleandoc(question.text)]
            answered += [heading, cleandoc(question.text), answer]
    pages = {"exam/questions.html": asked, "exam/answers.html": answered}
    return {path: document(path, "\n\n".join(parts))[path] for path, parts in pages.items()}
