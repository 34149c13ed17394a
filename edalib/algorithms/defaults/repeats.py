"""What keeps a default from evaluating a point twice."""

from math import inf

from edalib.search import Search, Task
from edalib.search.defaults.discrete import ProbingPyramid
from edalib.search.defaults.permutation import Screening
from edalib.search.wrappers.cache import Exhaustive
from edalib.search.wrappers.encodings import Flattened
from edalib.spaces import Discrete, Permutation, Subset


def without_repeats(search: Search, task: Task) -> Search:
    """The search, behind a cache if the space is finite and nothing else remembers its points."""
    space = task.space
    finite = isinstance(space, Discrete | Permutation | Subset) or space.size < inf
    if task.noisy or not finite or space.kind == "program":
        return search  # the rows of one program differ in nodes that are unused
    if task.asynchronous or _never_repeats(search, task):  # such a run has a cache of its own
        return search
    if task.objectives == 1 and task.capabilities:
        return search  # the problem's own moves may be all that makes a point valid
    return Exhaustive(search)


def _never_repeats(search: Search, task: Task) -> bool:
    if isinstance(search, Flattened):
        return _never_repeats(search.search, task)
    if isinstance(search, ProbingPyramid):
        return task.batch == 1  # solutions that climb side by side may ask for the same point
    return isinstance(search, Screening)
