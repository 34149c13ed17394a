"""What a reader takes from the site: the wheel, the source archive and the notebooks."""

from pathlib import Path

import nbformat
from hatchling.builders.sdist import SdistBuilder
from hatchling.builders.wheel import WheelBuilder

from builder.pages import names
from builder.plain import plain_notebook

SITE = Path("_build/html")


def instructions() -> str:
    """The links and commands of the page "Get the code", which hold the version."""
    version = WheelBuilder(".").metadata.version
    template = Path(__file__).with_name("downloads.md").read_text("utf-8")
    return template.format(wheel=f"edalib-{version}-py3-none-any.whl", source=f"edalib-{version}")


def write() -> None:
    """Add the files to the rendered site."""
    root = str(Path.cwd())
    for builder in WheelBuilder(root), SdistBuilder(root):
        list(builder.build(directory=str(SITE.absolute() / "downloads"), versions=["standard"]))
    for name in names():  # Sphinx put the page's own source where the download button looks
        nbformat.write(plain_notebook(name), SITE / f"_sources/chapters/{name}.ipynb")
