"""The default under constraints."""

from collections.abc import Callable
from dataclasses import replace

from edalib.models import AdaptedGaussian
from edalib.search import CMA, Restarts, Rounded, Search, Task
from edalib.search.defaults.constrained import ConstrainedRelay
from edalib.search.defaults.real.explorers import affordable
from edalib.search.es.cma import usual_size
from edalib.search.local.additive import AdditiveDescent, single_changes
from edalib.search.local.sqp import SQP, Variables
from edalib.search.wrappers.lagrangian import AugmentedLagrangian
from edalib.spaces import Discrete, Integer, Real

POPULATION_FACTOR = 4  # a large one sees past local optima, and the descents add the precision
MAX_DESCENT_SIZE = 1000  # variables or single changes; beyond that, a subproblem takes too long
MAX_DESCENT_BATCH = 10  # points per variable; a descent would leave most of a larger batch unused


def for_constraints(task: Task, usual: Callable[[Task], Search]) -> Search:
    """The default for one objective under constraints, given the `usual` one for its space."""
    space = task.space
    if isinstance(space, Real):
        explorer = _lagrangian_cma(task)
    elif isinstance(space, Integer):
        explorer = Rounded(_lagrangian_cma(task))
    else:
        explorer = usual(task)
    relaxed = usual(replace(task, constrained=False))
    return ConstrainedRelay(relaxed=relaxed, explorer=explorer, descent=_descent(task))


def _lagrangian_cma(task: Task) -> Search:
    n = task.space.n
    model = affordable(AdaptedGaussian(), n)
    size = max(POPULATION_FACTOR * usual_size(n), task.batch)
    cma = CMA(model=model, population=size, spares=4)
    return Restarts(AugmentedLagrangian(cma))


def _descent(task: Task) -> Search | None:
    """The local search that models each constraint, if one suits the task."""
    space = task.space
    if task.noisy or task.batch > MAX_DESCENT_BATCH * space.n:
        return None
    if isinstance(space, Discrete):
        changes, _ = single_changes(space, space.cardinalities // 2)
        return AdditiveDescent() if 0 < len(changes) <= MAX_DESCENT_SIZE else None
    columns = Variables.of(space).columns
    return SQP() if 0 < len(columns) <= MAX_DESCENT_SIZE else None
