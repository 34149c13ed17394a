"""The default for real spaces without constraints: Relay, or a growing CMA-ES under noise."""

from edalib.algorithms.registry import REAL, recipe
from edalib.search import CMA, Search, Task
from edalib.search.defaults.real import GrowingCMA, Relay, ShrinkingDE
from edalib.search.es.lq_cma import SurrogateCMA
from edalib.search.local.bfgs import QuasiNewton
from edalib.search.local.brent_step import BrentSTEP
from edalib.search.operators.initialization import Size

__all__ = ["relay"]


@recipe("Relay", "hybrid", "this library", REAL)
def relay(
    *,
    population: Size | None = None,
    growth: float = 2.0,
    lines: bool = True,
    descent: bool = True,
    surrogate: bool = True,
    evolution: bool = True,
    groups: bool = True,
) -> Relay:
    """The default for real spaces: Brent-STEP, BFGS, CMA-ES and differential evolution in turn.

    `search.Relay` has the schedule, which plans by the budget and gives more of it to the search
    that finds better values. The settings were tuned on instances 1 to 5 of BBOB and on CEC 2014.

    Parameters
    ----------
    population
        The first population of CMA-ES. By default it is 4 + ⌊3 ln n⌋ if the budget is at most 300
        evaluations per variable, and otherwise three times that.
    growth
        The factor by which that population grows at each restart.
    lines
        Open with Brent-STEP if the objective appears to be separable.
    descent
        Make descents by BFGS.
    surrogate
        Use lq-CMA-ES, and not plain CMA-ES, on such a small budget, and else for its first 1,000
        evaluations.
    evolution
        Make runs of adaptive differential evolution with a shrinking population.
    groups
        Look for groups of variables whose effects add up, and search each by itself.

    References
    ----------
    This library.

    Examples
    --------
    >>> from edalib import minimize
    >>> search = relay(lines=False)
    >>> minimize(lambda x: x @ x, [(-3, 5)] * 3, search, target=0.01, seed=1).success
    True
    """
    return Relay(
        lines=BrentSTEP() if lines else None,
        descent=QuasiNewton(trust=0.2) if descent else None,
        explorer=_explorer(population, surrogate),
        evolution=ShrinkingDE() if evolution else None,
        groups=groups,
        growth=growth,
    )


def for_reals(task: Task) -> Search:
    """The default for real variables without constraints."""
    return GrowingCMA(explorer=_explorer(None, surrogate=True)) if task.noisy else relay()


def _explorer(population: Size | None, surrogate: bool) -> CMA:
    if surrogate:
        return SurrogateCMA(population=population, spares=4, memory=6)
    return CMA(population=population, spares=4)
