"""The default for real spaces: Relay, or CMA-ES under constraints."""

from edalib.algorithms.registry import REAL, recipe
from edalib.search import CMA, Search, Task
from edalib.search.defaults.real import Relay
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
) -> Relay:
    """The default for real spaces: Brent-STEP, BFGS and lq-CMA-ES, each for as long as it pays.

    `search.Relay` has the schedule. CMA-ES meets only what the probes could not solve, so its
    `population` starts at three times the usual one, and its surrogate has thrice the memory. Above
    100 variables plain sep-CMA-ES takes its place. A noisy objective gets no probes, nor a `batch`
    of over ten points per variable. The settings were tuned on instances 1 to 5 of BBOB.

    Parameters
    ----------
    population
        The first population of CMA-ES. By default it is three times the usual 4 + ⌊3 ln n⌋.
    growth
        The factor by which that population grows at each restart.
    lines
        Open with Brent-STEP if the objective appears to be separable.
    descent
        Alternate CMA-ES with BFGS.
    surrogate
        Use lq-CMA-ES, and not plain CMA-ES.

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
    plain = CMA(population=population, spares=4)
    return Relay(
        lines=BrentSTEP() if lines else None,
        descent=QuasiNewton(trust=0.2) if descent else None,
        explorer=SurrogateCMA(population=population, spares=4, memory=6) if surrogate else plain,
        growth=growth,
    )


def for_reals(task: Task) -> Search:
    """The default for real variables without constraints."""
    return relay()
