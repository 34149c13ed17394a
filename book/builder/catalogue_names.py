"""The catalogue's names: their pages, and where a text mentions them."""

import re
from functools import cache

from edalib import algorithms
from edalib.algorithms.registry import lookup


def page_of(name: str) -> str:
    """The page of an algorithm, from the top of the site and without its suffix."""
    return f"algorithms/{lookup(name).make.__name__}"


@cache
def pattern() -> re.Pattern[str]:
    """Matches a whole name: BOA, but not the end of hBOA, nor the start of BOA-like or GA/EDA."""
    names = sorted(algorithms.catalogue()["name"], key=len, reverse=True)
    others = r"(?<!compact )(?<!\) )"  # the compact GA and the (1+1) GA are not the catalogue's GA
    alternatives = (others * (len(name) == 2) + re.escape(name) for name in names)
    return re.compile(rf"(?<![\w/-])({'|'.join(alternatives)})(?![\w/-])")


def mentioned(text: str) -> list[str]:
    """The algorithms that the text names, each once."""
    return list(dict.fromkeys(pattern().findall(text)))
