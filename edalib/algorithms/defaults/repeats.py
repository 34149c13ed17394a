"""What keeps a default from evaluating a point twice."""

from math import inf

from edalib.search import Search, Task
from edalib.search.defaults.discrete import ProbingPyramid
from edalib.search.defaults.permutation import Screening
from edalib.search.wrappers.cache import Exhaustive
from edalib.search.wrappers.encodings import Flattened
from edalib.spaces import Discrete, Permutation, Subset

FEW_POINTS = 2**16


def without_repeats(search: Search, task: Task) -> Search:
    """The search, behind a cache if the space is finite and nothing else remembers its points."""
    space = task.space
    finite = isinstance(space, Discrete | Permutation | Subset) or space.size < inf
    if task.noisy or not finite or space.kind == "program":
        return search  # the rows of one program differ in nodes that are unused
    if task.asynchronous:
        return search  # such a run has a cache of its own
    # The random points with which P3 begins can coincide in a tiny space.
    if _has_a_cache(search) and (task.batch == 1 or space.size > FEW_POINTS):
        return search
    if task.objectives == 1 and task.capabilities:
        return search  # the problem's own moves may be all that makes a point valid
    return Exhaustive(search)


def _has_a_cache(search: Search) -> bool:
    if isinstance(search, Flattened):
        return _has_a_cache(search.search)
    return isinstance(search, ProbingPyramid | Screening)
