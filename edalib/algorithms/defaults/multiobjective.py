"""The default for several objectives."""

from edalib.search import ScreenedFront, Search, Task


def for_fronts(task: Task) -> Search:
    """The default for several objectives, on every kind of space."""
    return ScreenedFront()
