"""The default for a budget so small that each evaluation must be expensive."""

from edalib.search import BayesianOpening, Search, Task
from edalib.spaces import Mixed, Program, Real, Space

SMALL_BUDGET = 100
FEW_VARIABLES = 20


def within_budget(search: Search, task: Task) -> Search:
    """The search or, if the budget is small, Bayesian optimisation with the search to follow."""
    space = task.space
    is_small = task.budget <= SMALL_BUDGET and space.n <= FEW_VARIABLES
    is_plain = task.objectives == 1 and not (task.constrained or task.noisy or task.asynchronous)
    if is_small and is_plain and space.kind in ("real", "integer", "mixed") and _is_bounded(space):
        return BayesianOpening(search, SMALL_BUDGET)
    return search


def _is_bounded(space: Space) -> bool:
    """Whether no part is a real without bounds, or a program."""
    if isinstance(space, Mixed):
        return all(map(_is_bounded, space.parts.values()))
    return space.bounded if isinstance(space, Real) else not isinstance(space, Program)
