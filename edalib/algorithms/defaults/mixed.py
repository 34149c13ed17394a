"""The default for mixed spaces: MixedEDA."""

from edalib.algorithms.registry import recipe
from edalib.models.mixed.gaussian_process import Screened
from edalib.models.mixed.kernel_density import MixedKernels
from edalib.search import Restarts, Search, Task
from edalib.search.defaults.mixed import ArchiveEDA
from edalib.search.operators.initialization import Size

__all__ = ["mixed_eda"]


@recipe("MixedEDA", "default", "this library", ("mixed",))
def mixed_eda(
    *,
    population: Size = 16,
    pool: int = 30,
    optimism: float = 3.5,
    rate: float = 0.4,
    kernels: MixedKernels = MixedKernels(),
    restarts: bool = True,
) -> Search:
    """The default for mixed spaces: a kernel density whose draws a Gaussian process screens.

    Our own design; see `models.Screened`. Each point evaluated is the most promising of `pool`
    draws. The archive is bounded, so the cost of a point does not grow with the budget.

    Parameters
    ----------
    population
        The number of best points that are selected. A quarter as many are drawn at each step.
    pool
        The number of draws that are screened for each point that is evaluated.
    optimism
        The number of standard errors that are taken from a draw's predicted value.
    rate
        The greatest step of the Gaussian process's log parameters at each fit.
    kernels
        The kernel density that makes the draws.
    restarts
        Start again when a run stalls. The first two restarts double the population.

    References
    ----------
    This library.

    Examples
    --------
    >>> from edalib import Categorical, Mixed, Real, minimize
    >>> space = Mixed({"x": Real(-3, 5), "kind": Categorical(["good", "bad"])})
    >>> def cost(point):
    ...     return point["x"] ** 2 + (point["kind"] == "bad")
    >>> minimize(cost, space, mixed_eda(pool=10), target=0.01, seed=1).x["kind"]
    'good'
    """
    search = ArchiveEDA(Screened(kernels, pool, optimism, rate), population)
    return Restarts(search, growths=2) if restarts else search


def for_mixed(task: Task) -> Search:
    """The default for a space of several kinds of variable."""
    return mixed_eda()
