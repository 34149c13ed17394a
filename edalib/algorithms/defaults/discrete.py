"""The default for binary and categorical spaces: ProbingP3, or an EDA with restarts."""

from math import prod

from edalib.algorithms.registry import DISCRETE, get, recipe
from edalib.search import Restarts, Search, Task, levelled
from edalib.search.defaults.discrete import ProbingPyramid
from edalib.search.mixing.neighbourhood import neighbourhood
from edalib.search.wrappers.cache import CAPACITY
from edalib.spaces import Discrete
from edalib.support.checks import MAX_CELLS

__all__ = ["probing_p3"]

NETWORK_VALUES = 1000  # beyond this many values in all, learning a network takes too long
LEAST_POPULATION = 50


@recipe("ProbingP3", "mixing", "this library", DISCRETE)
def probing_p3(
    *,
    cache: int = CAPACITY,
    sideways: bool = True,
    singles: bool = False,
    probing: float = 0.5,
    mutation: float = 0.4,
) -> ProbingPyramid:
    """The default for discrete spaces: P3 with a cache, mutation, and linkage learned by probing.

    Up to a fraction `probing` of the evaluations goes to finding variables that interact and
    tabulating their effects. While those tables predict new values exactly, they answer the
    pyramid's trials; if the objective is no sum of small tables, probing soon ends. With
    constraints there is no probing, and with noise no cache or mutation either.

    Parameters
    ----------
    cache
        The greatest number of evaluated points whose values are remembered.
    sideways
        Let the hill climber also take moves that leave the value as it is.
    singles
        Also mix the sets of one variable.
    probing
        The greatest fraction of the evaluations that goes to finding interactions.
    mutation
        The greatest fraction that goes to mutants of the best point, while none improves on it.
        They are heavy-tailed, and prefer the variables whose change does the least harm.

    References
    ----------
    This library.

    Examples
    --------
    >>> from edalib import Binary, maximize
    >>> search = probing_p3(mutation=0.1)
    >>> maximize(sum, Binary(12), search, target=12, seed=1).fun
    12.0
    """
    return ProbingPyramid(
        cache=cache,
        sideways=sideways,
        singles=singles,
        growth=0.1,
        probing=probing,
        mutation=mutation,
    )


def for_strings(task: Task, space: Discrete) -> Search:
    """ProbingP3, or an EDA if the space is vast or there is noise, which a population averages."""
    if not task.noisy and prod(neighbourhood(space)) <= MAX_CELLS:
        return probing_p3()
    values = int(space.cardinalities.sum())
    # With fewer points than values, a network fits noise, and its prior outweighs the data.
    size = max(LEAST_POPULATION, values)
    name = "EBNA_BIC"
    if values > NETWORK_VALUES:
        size = LEAST_POPULATION
        name = "UMDA"
    return Restarts(get(name, population=max(size, 2 * task.batch), stop=levelled))
