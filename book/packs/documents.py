"""Markdown as a page that opens offline, with its mathematics and its code."""

from pathlib import Path

from jinja2 import Environment, FileSystemLoader
from markdown_it import MarkdownIt
from markupsafe import Markup, escape
from mdit_py_plugins.dollarmath import dollarmath_plugin
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import get_lexer_by_name

Files = dict[str, bytes]  # contents, by their path in a pack
TEMPLATES = Path(__file__).with_name("templates")
_templates = Environment(loader=FileSystemLoader(TEMPLATES), autoescape=True)


def as_html(markdown: str) -> Markup:
    """The course's own Markdown, which may hold HTML, tables and mathematics."""
    parser = MarkdownIt("commonmark", {"highlight": _highlighted}).enable("table")
    parser.use(dollarmath_plugin, double_inline=True, renderer=_for_mathjax)
    return Markup(parser.render(markdown))


def filled(template: str, path: str, **values: object) -> Files:
    """The file at `path` in a pack, from a template."""
    assets = "../" * path.count("/") + "assets"
    return {path: _templates.get_template(template).render(assets=assets, **values).encode()}


def document(path: str, markdown: str) -> Files:
    """A page to read or to print. Its first line is its title."""
    title = markdown.partition("\n")[0].removeprefix("# ")
    return filled("document.html", path, title=title, body=as_html(markdown))


def assets() -> Files:
    """The scripts and styles that the pages of a pack share."""
    paths = [*Path("book/_mathjax").iterdir(), *TEMPLATES.glob("*.css"), *TEMPLATES.glob("*.js")]
    code_style = HtmlFormatter(style="friendly").get_token_style_defs("pre")
    files = {f"assets/{path.name}": path.read_bytes() for path in paths}
    return files | {"assets/code.css": "\n".join(code_style).encode()}


def _highlighted(code: str, language: str, _attributes: str) -> str:
    return highlight(code, get_lexer_by_name(language or "text"), HtmlFormatter(nowrap=True))


def _for_mathjax(formula: str, options: dict[str, bool]) -> str:
    return (r"\[{}\]" if options["display_mode"] else r"\({}\)").format(escape(formula))
