"""The book's Sphinx extension: names become links, and each page loads its own scripts, once."""

import json
import re
from pathlib import Path
from typing import Any

from docutils import nodes
from sphinx.application import Sphinx

from builder import api_pages, catalogue_names

PAGE_SCRIPTS = {
    "explorer": ["explorer-frames.js", "explorer.js"],
    "manual/catalogue": ["filters.js"],
    "scoreboard": ["filters.js"],
    "search": ["search-texts.js", "search.js"],
}
# Jupyter Book would load these on every page, if _config.yml named their folders.
SCRIPT_FOLDERS = ["_scripts", "_mathjax", "_generated/static"]
NOT_PROSE = (
    nodes.reference,
    nodes.title,
    nodes.literal,
    nodes.math,
    nodes.raw,
    nodes.FixedTextElement,
)
NAME_IN_A_CELL = re.compile(r"<td>([^<>]+)</td>")


def setup(app: Sphinx) -> dict[str, Any]:
    texts: dict[str, list[str]] = {}
    app.connect("builder-inited", lambda app: app.config.html_static_path.extend(SCRIPT_FOLDERS))
    app.connect("autodoc-process-docstring", complete_example)
    app.connect("doctree-resolved", link_algorithms)
    app.connect("doctree-resolved", link_objects)
    app.connect("doctree-resolved", lambda app, page, name: texts.update({name: paragraphs(page)}))
    app.connect("html-page-context", choose_scripts, priority=900)  # after MathJax adds its own
    app.connect("build-finished", lambda app, error: write_texts(app, texts))
    return {"parallel_read_safe": True}


def complete_example(
    app: Sphinx, kind: str, name: str, thing: Any, options: Any, lines: list[str]
) -> None:
    """Begin a docstring's examples with the imports that they need when they are copied."""
    for place, line in enumerate(lines):
        indent, prompt, _ = line.partition(">>> ")
        if prompt:
            imports = api_pages.missing_imports("\n".join(lines), thing)
            lines[place:place] = [indent + prompt + own for own in imports]
            return


def link_algorithms(app: Sphinx, page: nodes.document, name: str) -> None:
    """Link a catalogue name where a section first mentions it, and where it fills a cell."""

    def address(algorithm: str) -> str:
        return app.builder.get_relative_uri(name, catalogue_names.page_of(algorithm))

    def linked_cell(cell: re.Match[str]) -> str:
        if not catalogue_names.pattern().fullmatch(cell[1]):
            return cell[0]
        return f'<td><a href="{address(cell[1])}">{cell[1]}</a></td>'

    linked = set()
    for text in list(page.findall(nodes.Text)):
        if isinstance(text.parent, nodes.raw):
            text.parent.replace(text, nodes.Text(NAME_IN_A_CELL.sub(linked_cell, text)))
        elif catalogue_names.pattern().search(text) and (section := _section_of_prose(text)):
            pieces: list[nodes.Node] = []
            for index, piece in enumerate(catalogue_names.pattern().split(text)):
                is_name = index % 2 and catalogue_names.page_of(piece) != name
                if is_name and (section, piece) not in linked:
                    linked.add((section, piece))
                    pieces.append(nodes.reference("", piece, refuri=address(piece), internal=True))
                else:
                    pieces.append(nodes.Text(piece))
            text.parent.replace(text, pieces)


def link_objects(app: Sphinx, page: nodes.document, name: str) -> None:
    """Link inline code that names a public object, such as `study.run`, to its page."""
    objects = app.env.get_domain("py").objects
    for code in list(page.findall(nodes.literal)):
        full_name = "edalib." + code.astext().removeprefix("edalib.").removesuffix("()")
        entry = objects.get(full_name)
        if entry and entry.docname != name and _section_of_prose(code):
            address = f"{app.builder.get_relative_uri(name, entry.docname)}#{entry.node_id}"
            code.replace_self(
                nodes.reference("", "", code.deepcopy(), refuri=address, internal=True)
            )


def choose_scripts(
    app: Sphinx, name: str, template: str, context: dict[str, Any], page: Any
) -> None:
    """Add the page's own scripts, and drop repeats: the theme sets some extensions up twice."""
    for script in PAGE_SCRIPTS.get(name, ()):
        app.add_js_file(script, loading_method="defer")
    scripts = context["script_files"]
    scripts[:] = {own.filename or own.attributes["body"]: own for own in scripts}.values()


def paragraphs(page: nodes.document) -> list[str]:
    return [" ".join(node.astext().split()) for node in page.findall(nodes.paragraph)]


def write_texts(app: Sphinx, texts: dict[str, list[str]]) -> None:
    """The text for excerpts. Sphinx's own search fetches pages for them, which a file cannot do."""
    script = f"const PAGE_TEXTS = {json.dumps(texts, ensure_ascii=False)};\n"
    Path(app.outdir, "_static/search-texts.js").write_text(script, "utf-8")


def _section_of_prose(node: nodes.Node) -> nodes.Node | None:
    """The section of a piece of running text. A heading, link, formula or signature has none."""
    in_paragraph = False
    while (node := node.parent) is not None and not isinstance(node, NOT_PROSE):
        in_paragraph |= isinstance(node, nodes.paragraph)
        if isinstance(node, nodes.section):
            return node if in_paragraph else None
    return None
