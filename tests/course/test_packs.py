"""The builder of the course: excerpts, decks, labs, and folders in which someone has worked."""

import re
from importlib import import_module
from pathlib import Path

import pytest
from nbformat import v4

ROOT = Path(__file__).parents[2]
LABS = sorted(ROOT.glob("course/labs/*.ipynb"))
DECKS = sorted(ROOT.glob("course/slides/*.md"))


@pytest.fixture
def packs(from_book):
    return lambda module: from_book(f"packs.{module}")


def test_each_of_twelve_weeks_has_a_deck_and_a_lab():
    assert [deck.stem for deck in DECKS] == [lab.stem for lab in LABS]
    assert [int(deck.stem[:2]) for deck in DECKS] == list(range(1, 13))


def test_a_folder_is_updated_but_keeps_what_was_changed_or_added(packs, tmp_path, capsys):
    write = packs("folders").write
    write(tmp_path, dict.fromkeys(["a/updated", "edited", "dropped", "edited and dropped"], b"old"))
    for name in "edited", "edited and dropped", "added":
        (tmp_path / name).write_bytes(b"mine")
    for _ in range(2):
        write(tmp_path, dict.fromkeys(["a/updated", "edited", "added"], b"new"))
    found = {path.name: path.read_bytes() for path in tmp_path.rglob("[!.]*") if path.is_file()}
    assert found.pop("updated") == b"new"
    assert found == dict.fromkeys(["edited", "edited and dropped", "added"], b"mine")
    assert "edited was changed and is kept" in capsys.readouterr().out


def test_a_slide_takes_a_chapters_number_and_fails_once_that_is_gone(packs, monkeypatch, tmp_path):
    excerpts = packs("excerpts")
    prose = v4.new_markdown_cell("The {term}`entropy` is\n0.81, so we merge. It is 2, or it is 3,")
    (tmp_path / "one.ipynb").write_text(v4.writes(v4.new_notebook(cells=[prose])))
    monkeypatch.setattr(excerpts, "CHAPTERS", tmp_path)
    assert excerpts.said("one", "The entropy is ..., so") == "0.81"
    for missing_or_ambiguous in "The score is ..., so", "t is ...,":
        with pytest.raises(LookupError, match="in one way"):
            excerpts.said("one", missing_or_ambiguous)
    with pytest.raises(LookupError, match="0 figures of one"):
        excerpts.figure("one", "entropy")


def test_only_the_instructors_deck_has_notes(packs, tmp_path):
    deck = tmp_path / "01_week.md"
    deck.write_text(
        "# Title\n\nNotes:\nSay hello.\n\n+++\n\n## Sum\n\n$a<<1 + 1>>b$\n\nNotes:\nAdd."
    )
    instructors, students = (
        packs("slides").files(deck, notes)["slides/01_week.html"].decode()
        for notes in (True, False)
    )
    assert "Say hello" in instructors and "Say hello" not in students
    assert students.count("<section") == 2 and r"\(a2b\)" in students


@pytest.mark.parametrize("deck", DECKS, ids=lambda path: path.stem)
def test_every_slide_has_notes(deck):
    slides = re.split(r"(?m)^\+\+\+$", deck.read_text("utf-8"))
    assert len(slides) >= 20
    assert all(slide.partition("\nNotes:\n")[2].strip() for slide in slides)


@pytest.mark.parametrize("lab", LABS, ids=lambda path: path.stem)
def test_a_students_lab_has_its_checks_and_no_solution_or_markup(packs, lab):
    written = "\n".join(cell.source for cell in v4.reads(lab.read_text("utf-8")).cells)
    cells = packs("labs").unsolved(lab).cells
    given = "\n".join(cell.source for cell in cells)
    solutions = re.findall(r"BEGIN SOLUTION.*?\n(.*?)\n[^\n]*END SOLUTION", written, re.DOTALL)
    assert given.count("# Your code here\n") + given.count("*Your answer here.*") == len(solutions)
    assert not re.search(r"SOLUTION|\{[a-z:]+\}`", given)
    assert sum("check" in cell.metadata.get("tags", ()) for cell in cells) >= 4
    assert not any(cell.get("outputs") for cell in cells)


def test_a_students_chapter_lacks_a_solution_and_the_check_that_would_reveal_it(packs):
    def cell(source, *tags):
        return v4.new_code_cell(source, metadata={"tags": list(tags)})

    cells = [
        cell("ask", "exercise"),
        cell("answer = 42", "solution"),
        cell("assert answer == 42", "remove-cell"),
        cell("lab.finish()", "finish", "remove-cell"),
    ]
    left = import_module("students").without_solutions(v4.new_notebook(cells=cells)).cells
    assert [own.source for own in left] == ["ask", "# Your answer", "lab.finish()"]
