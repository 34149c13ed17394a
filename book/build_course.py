"""Write the course's two packs, for students and for the instructor, into _build/course."""

import os
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from builder.pages import execute, for_each, is_fresh
from hatchling.builders.wheel import WheelBuilder
from packs import assignments, documents, exam, folders, front, labs, slides
from packs.documents import Files

PACKS = Path("_build/course")
RECORDED: dict[str, object] = {"profile": "recorded"}


def main() -> None:
    os.chdir(Path(__file__).resolve().parents[1])
    used = {name for deck in slides.decks() for name in slides.chapters_used(deck)}
    stale = sorted(name for name in used if not is_fresh(name, RECORDED))
    for_each(partial(execute, parameters=RECORDED), stale, side_by_side=True)

    shared = documents.assets() | wheel()
    for name, files in {"students": for_students(), "instructor": for_instructor()}.items():
        folders.write(PACKS / name, shared | files | front.page(name, shared | files))
    print(f"Open {PACKS / 'instructor/index.html'}, and hand out {PACKS / 'students'}.")
    if not exam.weeks():
        print("This source has no assignments or exam questions: the repository holds them.")


def for_students() -> Files:
    files = labs.files(with_solutions=False) | assignments.student_files()
    for deck in slides.decks():
        files |= slides.files(deck, with_notes=False)
    return files


def for_instructor() -> Files:
    files = labs.files(with_solutions=True) | assignments.instructor_files() | exam.files()
    for deck in slides.decks():
        files |= slides.files(deck, with_notes=True)
    return files | documents.document("guide.html", Path("course/guide.md").read_text("utf-8"))


def wheel() -> Files:
    with TemporaryDirectory() as folder:
        built = WheelBuilder(str(Path.cwd())).build(directory=folder, versions=["standard"])
        return {path.name: path.read_bytes() for path in map(Path, built)}


if __name__ == "__main__":
    main()
