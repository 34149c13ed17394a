"""The front page of a pack: how to begin, and a link to each week's material."""

from pathlib import Path

from packs import slides
from packs.documents import Files, document

INTRODUCTION = """\
# Estimation of distribution algorithms: {audience}

Everything here opens without a network. The notebooks need Python 3.11, 3.12 or 3.13 and the
library, which you install from this folder. The name `edalib` on PyPI belongs to another project.

```console
$ python3 -m venv .venv
$ . .venv/bin/activate
$ pip install "{wheel}[lab]"
$ jupyter lab
```

On Windows, use `py` for `python3`, and activate with `.venv\\Scripts\\activate`.
Open the notebooks from within JupyterLab. The first use of an algorithm compiles it, which takes
some seconds.

| Slides | Lab notebook |
| --- | --- |
{weeks}
"""
AUDIENCES = {"students": "the course", "instructor": "the instructor's pack"}
FOR_THE_INSTRUCTOR = {
    "guide.html": "The instructor's guide: read this first",
    "exam/questions.html": "Exam questions",
    "exam/answers.html": "Exam questions with worked answers",
}


def page(pack: str, files: Files) -> Files:
    """The page `index.html` of the pack that has these files."""
    wheel = next(name for name in files if name.endswith(".whl"))
    weeks = [
        f"| [{slides.title(deck)}](slides/{deck.stem}.html) | `labs/{deck.stem}.ipynb` |"
        for deck in slides.decks()
    ]
    text = INTRODUCTION.format(audience=AUDIENCES[pack], wheel=wheel, weeks="\n".join(weeks))
    further = [
        f"- [{title}]({name})" for name, title in FOR_THE_INSTRUCTOR.items() if name in files
    ]
    further += [
        f"- Assignment `{name}`"
        for name in sorted(files)
        if Path(name).is_relative_to("assignments") and name.endswith(".ipynb")
    ]
    return document("index.html", "\n".join([text, *further]))
