"""The API: an index by module, and a page for each public function and class."""

import ast
from doctest import DocTestParser
from functools import cache
from importlib import import_module
from inspect import getdoc, getmodule, isclass, ismodule
from pathlib import Path
from typing import Any

from edalib import algorithms
from edalib.algorithms.registry import lookup

MODULES = {
    "edalib": "Running, spaces and problems",
    "edalib.algorithms": "Looking up algorithms",
    "edalib.search": "Searches and their parts",
    "edalib.models": "Models",
    "edalib.models.copulas": "Copulas",
    "edalib.problems": "Test problems",
    "edalib.study": "Studies and statistics",
    "edalib.plots": "Plots",
    "edalib.ml": "Learning tasks and estimators",
    "edalib.theory": "Limit models",
    "edalib.designs": "Experimental designs",
    "edalib.testing": "Testing an algorithm of your own",
}
PAGE = """\
:orphan:

{title}
{rule}

From ``{module}``, in the :doc:`API <../manual/api>`.

.. currentmodule:: {module}

{directive}
"""


def index() -> str:
    """A section for each module, with a line for each of its objects."""
    sections = []
    for module, heading in MODULES.items():
        lines = [f"## {heading}\n", f"| `{module}.` | What it is |", "| --- | --- |"]
        for name, thing in _objects()[module].items():
            summary = " ".join((getdoc(thing) or "").split("\n\n")[0].split()).replace("|", r"\|")
            lines.append(f"| {{doc}}`{name} </{_page_of(module, name)}>` | {summary} |")
        sections.append("\n".join(lines))
    return "\n\n".join(sections) + "\n"


def pages() -> dict[Path, str]:
    """The text of each object's page, by its path in the book."""
    return {
        Path(f"{_page_of(module, name)}.rst"): _page(module, name, thing)
        for module, objects in _objects().items()
        for name, thing in objects.items()
    }


def missing_imports(docstring: str, thing: Any) -> list[str]:
    """What a copied example lacks. As a doctest, it sees all the names of its own module."""
    source = "".join(example.source for example in DocTestParser().get_examples(docstring))
    nodes = list(ast.walk(ast.parse(source)))
    names = [node for node in nodes if isinstance(node, ast.Name)]
    defined = {node.id for node in names if isinstance(node.ctx, ast.Store)}
    defined |= {node.asname or node.name for node in nodes if isinstance(node, ast.alias)}
    defined |= {node.arg for node in nodes if isinstance(node, ast.arg)}
    defined |= {node.name for node in nodes if isinstance(node, ast.FunctionDef | ast.ClassDef)}
    home = getmodule(getattr(thing, "fget", thing))
    known = vars(home) if home else {}
    missing = sorted({node.id for node in names} & known.keys() - defined)
    return [_import(name, known[name], home) for name in missing]


def _import(name: str, thing: Any, home: Any) -> str:
    if ismodule(thing):
        return f"import {thing.__name__} as {name}".removesuffix(f" as {thing.__name__}")
    homes = [module for module in MODULES if getattr(import_module(module), name, None) is thing]
    return (
        f"from {homes[0] if homes else getattr(thing, '__module__', home.__name__)} import {name}"
    )


def _page(module: str, name: str, thing: Any) -> str:
    directive = f".. autofunction:: {name}"
    if isclass(thing):
        foreign = "set_fit_request, dumps"  # scikit-learn's and pickle's
        directive = f".. autoclass:: {name}\n   :members:\n   :exclude-members: {foreign}"
    title = f"{module}.{name}".removeprefix("edalib.")
    return PAGE.format(title=title, rule="=" * len(title), module=module, directive=directive)


def _page_of(module: str, name: str) -> str:
    # Some file systems would take the class Trap and the function trap for one file.
    clashes = name != name.lower() and name.lower() in _objects()[module]
    return f"api/{module}.{name}{'-class' if clashes else ''}"


@cache
def _objects() -> dict[str, dict[str, Any]]:
    """By module, the objects that it is the first to offer. Recipes have pages of their own."""
    seen = {lookup(name).make for name in algorithms.catalogue()["name"]}
    found: dict[str, dict[str, Any]] = {}
    for module in MODULES:
        members = vars(import_module(module))
        home = "edalib" if "__path__" in members else module
        found[module] = {
            name: thing
            for name, thing in sorted(members.items(), key=lambda item: item[0].casefold())
            if not name.startswith("_") and _is_from(home, thing) and thing not in seen
        }
        seen.update(found[module].values())
    return found


def _is_from(home: str, thing: Any) -> bool:
    defined = callable(thing) and hasattr(thing, "__qualname__") and not ismodule(thing)
    return defined and thing.__module__.startswith(home)
