"""The default under constraints."""

from edalib.models import AdaptedGaussian
from edalib.search import CMA, Restarts, Search, Task
from edalib.search.defaults.real import affordable
from edalib.search.es.cma import usual_size


def for_constrained_reals(task: Task) -> Search:
    """CMA-ES, since Relay's probes and surrogate cannot see past a constraint."""
    n = task.space.n
    model = affordable(AdaptedGaussian(), n)
    return Restarts(CMA(model=model, population=max(usual_size(n), task.batch), spares=4))
