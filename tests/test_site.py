"""The builder of the site: a page's layout, plain notebooks, and the generated pages."""

import re
from doctest import DocTestParser
from importlib import import_module
from inspect import getdoc
from pathlib import Path

import pandas as pd
import pytest
from nbformat import v4

from edalib import algorithms
from edalib.algorithms.registry import lookup
from edalib.study.book.display import claim_anchor

ROOT = Path(__file__).parents[1]
NAMES = [f"{path.parent.name}/{path.stem}" for path in sorted(ROOT.glob("notebooks/*/*.ipynb"))]
CLAIMS = pd.read_csv(ROOT / "data/results/claims.csv", dtype=str, keep_default_na=False)


@pytest.fixture
def builder(from_book):
    return lambda module: from_book(f"builder.{module}")


def code(source, *tags, outputs=()):
    return v4.new_code_cell(source, metadata={"tags": list(tags)}, outputs=list(outputs))


def prose(source, *tags):
    return v4.new_markdown_cell(source, metadata={"tags": list(tags)})


def test_a_page_opens_with_its_answer_and_ends_with_its_parameters(builder):
    answer = v4.new_output(
        "display_data", {"text/markdown": "It does."}, metadata={"finding": "in_short"}
    )
    cells = [
        prose("# Title\n\nDoes it work?\n\nRead this first."),
        code("runs = 3", "parameters"),
        code("conclude()", outputs=[answer]),
    ]
    opening, conclusion, *_, last = builder("layout").arranged(cells, "a/b", "", pd.DataFrame())
    assert re.search(r"In short.*Does it work\?\s+It does\.\s+:+\s+Read", opening.source, re.DOTALL)
    assert (conclusion.outputs, last.source) == ([], "runs = 3")


def test_hidden_code_shares_a_fold_until_it_has_an_output(builder):
    printed = v4.new_output("stream", text="1")
    cells = [
        prose("# Title"),
        code("shown"),
        code("a = 1", "hide-input"),
        code("print(a)", "hide-input", outputs=[printed]),
        code("b = 2", "hide-input"),
    ]
    _, *body, _ = builder("layout").arranged(cells, "a/b", "", pd.DataFrame())
    assert [cell.source.split() for cell in body] == [
        ["shown"],
        ["a", "=", "1", "print(a)"],
        ["b", "=", "2"],
    ]
    assert body[1].outputs == [printed]


def test_a_recorded_claim_that_a_run_lacks_still_has_a_row(builder):
    claims = CLAIMS.head(2)
    shown, lacking = map(claim_anchor, claims["claim"])
    table = v4.new_output("display_data", {"text/html": f'<tr id="{shown}">'})
    cells = builder("layout").arranged([prose("# T"), code("", outputs=[table])], "a/b", "", claims)
    added = "".join(cell.source for cell in cells)
    assert lacking in added and shown not in added


def test_markup_becomes_what_jupyter_shows(builder):
    text = (
        "{cite:t}`pelikan2002` link {term}`bits <linkage>` in {doc}`../../glossary`; see {eq}`b`.\n"
        "$$\nx\n$$ (a)\n$$\ny\n$$ (b)\n"
        ":::{prf:algorithm} UMDA\n:label: one\n\n1. Count.\n:::"
    )
    notebook = v4.new_notebook(cells=[prose(text)])
    body, references = builder("plain").in_plain_markdown(notebook, "part/one").cells
    assert body.source.splitlines()[0] == (
        "Pelikan et al. (2002a) link bits in “Notation and glossary”; see (2)."
    )
    assert "y\n\\tag{2} $$\n**Algorithm: UMDA**\n\n1. Count." in body.source
    assert "A survey of optimization" in references.source


@pytest.mark.parametrize("name", NAMES)
def test_a_downloaded_notebook_has_its_code_and_none_of_the_books_markup(builder, name):
    def sources(notebook, kind):
        return [cell.source for cell in notebook.cells if cell.cell_type == kind]

    plain = builder("plain").plain_notebook(name)
    written = v4.reads((ROOT / f"notebooks/{name}.ipynb").read_text("utf-8"))
    assert sources(plain, "code") == sources(written, "code")
    markup = r"\{[a-z:]+\}`|^[:`]{3,}\{|^:::|^:label:|^\([\w-]+\)=$"
    assert re.findall(markup, "\n".join(sources(plain, "markdown")), re.MULTILINE) == []


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("hBOA beats BOA, and BOA's graph", ["hBOA", "BOA"]),
        ("sep-CMA-ES, DE/EDA and UMDAc", ["sep-CMA-ES", "DE/EDA", "UMDAc"]),
        ("the compact GA and the (1+1) GA", []),
    ],
)
def test_only_whole_names_are_recognised(builder, text, names):
    assert builder("catalogue_names").mentioned(text) == names


def test_every_algorithm_is_taught_in_a_chapter(builder):
    taught = {name for own in builder("algorithm_pages").taught().values() for name in own}
    assert taught == set(import_module("edalib.algorithms.sources").sources())


@pytest.mark.parametrize("name", ["UMDA", "hBOA", "CMA-ES"])
def test_an_example_runs_alone_with_the_imports_that_its_page_adds(builder, name):
    make = lookup(name).make
    imports = builder("api_pages").missing_imports(getdoc(make), make)
    assert f"from edalib.algorithms import {make.__name__}" in imports
    lines = [example.source for example in DocTestParser().get_examples(getdoc(make))]
    exec("\n".join([*imports, *lines]), {})


def test_no_two_generated_pages_differ_only_in_case(builder):
    paths = [*builder("api_pages").pages(), *builder("algorithm_pages").pages(CLAIMS)]
    assert len({str(path).lower() for path in paths}) == len(paths) > len(algorithms.catalogue())


def test_every_verdict_has_a_reason_that_fits_it(builder):
    reasons = pd.Series(map(builder("scoreboard").reason, CLAIMS.itertuples()))
    assert reasons.str.endswith(".").all() and not reasons.str.contains(r"\bnan\b").any()
    verdicts = CLAIMS["verdict"]
    assert set(verdicts[reasons.str.contains("wholly inside")]) == {"reproduced", "met"}
    assert set(verdicts[reasons.str.contains("wholly outside")]) == {"differs", "missed"}
    assert set(verdicts[reasons.str.contains("To decide it")]) == {"inconclusive"}
