"""The default for permutations: ScreenedAnnealing."""

from edalib.algorithms.registry import PERMUTATIONS, get, recipe
from edalib.search import GuidedJump, Hybrid, Improve, Search, Task
from edalib.search.defaults.permutation import Screening
from edalib.task import Capability

__all__ = ["screened_annealing"]


@recipe("ScreenedAnnealing", "permutation", "this library", PERMUTATIONS)
def screened_annealing(
    *,
    candidates: int = 5,
    optimism: float = 1.0,
    exploration: float = 0.12,
    acceptance: float = 0.1,
) -> Screening:
    """The default for permutations: annealing that learns to evaluate only the promising moves.

    It chooses among swaps, reversals, insertions and exchanges of two stretches by their recent
    success, and steers its temperature by the fraction of worse moves that it takes, in cycles of
    which the last ends with the budget. Without noise it evaluates no order twice.

    Parameters
    ----------
    candidates
        The number of random moves that are rated for each one that is evaluated.
    optimism
        The bonus for a move of unknown effect, in typical errors of the model.
    exploration
        The fraction of the moves whose kind is uniform, and not chosen by recent success.
    acceptance
        The fraction of worse moves to take at the start of a cycle.

    References
    ----------
    This library.

    Examples
    --------
    >>> from edalib import Permutation, maximize
    >>> search = screened_annealing(candidates=6)
    >>> maximize(lambda order: order @ range(5), Permutation(5), search, target=30, seed=1).x
    array([0, 1, 2, 3, 4])
    """
    return Screening(
        candidates=candidates, optimism=optimism, exploration=exploration, acceptance=acceptance
    )


def for_permutations(task: Task) -> Search:
    """ScreenedAnnealing, or a hybrid of histograms if the problem has its own local search."""
    if Capability.IMPROVE not in task.capabilities:
        return screened_annealing()
    name = "EHBSA" if Capability.DISTANCES in task.capabilities else "NHBSA"
    eda = get(name, population=max(6, task.batch))
    return Hybrid(GuidedJump(eda, patience=20), Improve())
