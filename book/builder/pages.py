"""From a notebook to its page of the book."""

import os
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from hashlib import sha256
from pathlib import Path
from time import monotonic
from typing import TypeVar

import nbformat
import papermill
import yaml
from joblib import cpu_count

from builder.layout import arranged, tags
from edalib.study import Records
from edalib.study.book.chapters import Chapter
from edalib.study.book.lab import parameters_among
from edalib.support.fingerprints import source_fingerprint

T = TypeVar("T")
NOTEBOOKS = Path("notebooks")
RESULTS = Path("data/results")
CHAPTERS = Path("book/chapters")
# Figures have twice the pixels that they take on a page, for phones and for the slides.
KERNEL = ["--log-level=CRITICAL", "--InlineBackend.figure_formats=retina"]
QUIET = {"progress_bar": False, "extra_arguments": KERNEL}
MADE_BY = {
    "quick": "with few runs and without the largest sizes; a *recorded verdict* is the full run's",
    "paper": "at full protocol",
    "recorded": "from the records of the full protocol",
    "update": "at full protocol, from the records where they matched",
    "revise": "at full protocol, from the records where they matched",
}
ABRIDGED = """```{container} provenance
This page was built with the `quick` profile, so its tables and figures show only a few small runs.
`make book PROFILE=recorded` shows the full experiments.
```"""


def names() -> list[str]:
    """Every notebook, as PART/NAME, in the order of the table of contents."""
    parts = yaml.safe_load(Path("book/_toc.yml").read_text("utf-8"))["parts"]
    globs = [entry.get("glob", "") for part in parts for entry in part["chapters"]]
    order = [glob.split("/")[1] for glob in globs if glob.startswith("chapters/")]
    paths = [path for part in order for path in sorted((NOTEBOOKS / part).glob("*.ipynb"))]
    return [f"{path.parent.name}/{path.stem}" for path in paths]


def chosen(only: list[str]) -> list[str]:
    """The notebooks that these parts or names stand for. With none, all."""
    aliases = {name: {name, *name.split("/")} for name in names()}
    if unknown := set(only).difference(*aliases.values()):
        sys.exit(f"no part or notebook is named {min(unknown)!r}; there are {', '.join(aliases)}")
    return [name for name, own in aliases.items() if not only or own & set(only)]


def for_each(work: Callable[[str], T], wanted: list[str], side_by_side: bool) -> list[T]:
    """Short notebooks run faster side by side, on a core each, than in turn on all cores."""
    at_once = min(cpu_count(), len(wanted) or 1) if side_by_side else 1
    os.environ["TQDM_DISABLE"] = "1"
    if at_once > 1:
        os.environ |= dict.fromkeys(["LOKY_MAX_CPU_COUNT", "OMP_NUM_THREADS"], "1")
    with ThreadPoolExecutor(at_once) as pool:
        return list(pool.map(work, wanted))


@cache
def title(name: str) -> str:
    return Chapter(Path(), name).title()


def is_fresh(name: str, parameters: dict[str, object]) -> bool:
    page = CHAPTERS / f"{name}.ipynb"
    return page.exists() and nbformat.read(page, 4).metadata.get("stamp") == stamp(name, parameters)


def execute(name: str, parameters: dict[str, object]) -> None:
    source = NOTEBOOKS / f"{name}.ipynb"
    known = papermill.inspect_notebook(source)
    if unknown := parameters.keys() - known.keys():  # papermill would only warn
        sys.exit(f"{source} has no parameter {min(unknown)!r}; it has {', '.join(known)}")
    start = monotonic()
    try:
        notebook = papermill.execute_notebook(source, None, parameters, **QUIET)
    except papermill.PapermillExecutionError as error:
        sys.exit(f"{source} failed:\n{error}")
    seconds = monotonic() - start
    print(f"{name}: {seconds:.0f} s", flush=True)

    write_page(notebook, name, parameters, seconds)


def write_page(
    notebook: nbformat.NotebookNode, name: str, parameters: dict[str, object], seconds: float
) -> None:
    profile = str(parameters["profile"])
    for cell in notebook.cells:
        if "parameters" in tags(cell):
            cell.source = cell.source.replace('profile = "quick"', f'profile = "{profile}"')
        if "injected-parameters" in tags(cell) and len(parameters) == 1:
            cell.metadata.tags.append("remove-cell")
        if "finish" in tags(cell):
            print(*(output.text for output in cell.outputs), sep="", end="", flush=True)
    note = provenance(name, profile, seconds, has_recorded_parameters(name, parameters))
    notebook.cells = arranged(notebook.cells, name, note, Chapter(Path(), name).claims())
    if profile == "quick" and not Records(RESULTS / name).index().empty:
        notebook.cells.insert(1, nbformat.v4.new_markdown_cell(ABRIDGED))
    notebook.metadata["stamp"] = stamp(name, parameters)
    _save(notebook, name)


def leave_out(name: str) -> None:
    """A page that only says that it was not built keeps links whole, and shows nothing stale."""
    notebook = nbformat.read(NOTEBOOKS / f"{name}.ipynb", 4)
    labels = [f"({label})=" for label in Chapter(Path(), name).labels()]
    text = f"# {title(name)}\n\nThis build left the chapter out. `make book ONLY={name}` makes it."
    notebook.cells = [nbformat.v4.new_markdown_cell("\n".join([*labels, text]))]
    _save(notebook, name)


def remove_former_pages() -> None:
    """Delete the pages whose notebooks are gone, which Sphinx would still publish."""
    for page in set(CHAPTERS.glob("*/*.ipynb")) - {CHAPTERS / f"{own}.ipynb" for own in names()}:
        page.unlink()


def _save(notebook: nbformat.NotebookNode, name: str) -> None:
    page = CHAPTERS / f"{name}.ipynb"
    page.parent.mkdir(parents=True, exist_ok=True)
    nbformat.write(notebook, page)


def written_parameters(name: str) -> dict[str, object]:
    """The variables that the notebook's parameters cell sets."""
    variables: dict[str, object] = {}
    for cell in nbformat.read(NOTEBOOKS / f"{name}.ipynb", 4).cells:
        if "parameters" in cell.metadata.get("tags", ()):
            exec(cell.source, variables)
    return variables


def has_recorded_parameters(name: str, overrides: dict[str, object]) -> bool:
    parameters = parameters_among(written_parameters(name) | overrides)
    return Records(RESULTS / name).parameters() in (None, parameters)


def provenance(name: str, profile: str, seconds: float, as_recorded: bool) -> str:
    note = f"This page was made by the `{profile}` profile in {duration(seconds)}"
    if not as_recorded:
        note += ", with other parameters than the recorded ones"
    elif len(index := Records(RESULTS / name).index()):
        times = index.get("processor", index["seconds"]).fillna(index["seconds"])
        recording = duration(times.astype(float).sum())
        note += f", {MADE_BY[profile]}. The full experiments take about {recording} on one core"
    repository = yaml.safe_load(Path("_config.yml").read_text("utf-8"))["repository"]
    return f"{note}.{launchers(name, **repository)}"


def launchers(name: str, url: str, branch: str) -> str:
    """Links to the notebook's source, which the theme's own buttons would not find."""
    if not url:
        return ""
    project = url.removeprefix("https://github.com/").removesuffix("/").removesuffix(".git")
    path = f"{NOTEBOOKS.name}/{name}.ipynb"
    binder = f"https://mybinder.org/v2/gh/{project}/{branch}?labpath={path}"
    colab = f"https://colab.research.google.com/github/{project}/blob/{branch}/{path}"
    return (
        f"\n\nLaunch it on [Binder]({binder}), or on [Colab]({colab}) with the first cell "
        f'`%pip install "edalib[book] @ git+{url}"`.'
    )


def stamp(name: str, parameters: dict[str, object]) -> str:
    """A digest of all that the page depends on."""
    source = NOTEBOOKS / f"{name}.ipynb"
    data = [*Path("data/published").glob("*.csv"), *(RESULTS / name).glob("[!.]*")]
    if "lab.root" in source.read_text("utf-8"):  # it reads other chapters, or the benchmarks
        data += [*RESULTS.glob("*/*/[!.]*"), *NOTEBOOKS.glob("*/*.ipynb")]
        data += Path("benchmarks/results").glob("*.csv")
    builder = [Path(__file__), Path(__file__).with_name("layout.py"), Path("_config.yml")]
    files = [source, *builder, *sorted(data)]
    setting = f"{parameters} {cached_source()} {os.environ.get('EDALIB_DATA')}"
    return sha256(b"".join([setting.encode(), *map(Path.read_bytes, files)])).hexdigest()


def duration(seconds: float) -> str:
    if seconds < 1.5:
        return "a second"
    return f"{seconds:.0f} seconds" if seconds < 100 else f"{seconds / 60:.0f} minutes"


cached_source = cache(source_fingerprint)
