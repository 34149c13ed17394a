"""The default for ordered integers."""

from edalib.search import Rounded, Search, Task


def for_integers(task: Task, continuous: Search) -> Search:
    """The default for real variables, `continuous`, with its points rounded."""
    return Rounded(continuous)
