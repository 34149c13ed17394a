"""What keeps a default from evaluating a point twice."""

from edalib.search import Search, Task
from edalib.search.wrappers.cache import Exhaustive

FEW_POINTS = 5040  # in a space of at most this many points, none is evaluated twice


def without_repeats(search: Search, task: Task) -> Search:
    """The search, which remembers every point if the space is small."""
    kind = task.space.kind
    if task.noisy or kind == "program" or task.space.size > FEW_POINTS:
        return search  # the rows of one program differ in nodes that are unused
    # With one objective, ProbingP3 has its own cache, and a problem's own moves come first.
    if task.objectives == 1 and (kind in ("binary", "categorical") or task.capabilities):
        return search
    return Exhaustive(search)
