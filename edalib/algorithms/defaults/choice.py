"""The choice of the algorithm: the one that the caller names or gives, or else a default."""

from dataclasses import replace
from inspect import signature
from typing import Any

import numpy as np

from edalib.algorithms.defaults.constrained import for_constraints
from edalib.algorithms.defaults.discrete import for_strings
from edalib.algorithms.defaults.expensive import within_budget
from edalib.algorithms.defaults.integer import for_integers
from edalib.algorithms.defaults.mixed import for_mixed
from edalib.algorithms.defaults.multiobjective import for_fronts
from edalib.algorithms.defaults.permutation import for_permutations
from edalib.algorithms.defaults.real import for_reals
from edalib.algorithms.defaults.repeats import without_repeats
from edalib.algorithms.defaults.subset import for_subsets
from edalib.algorithms.registry import get, lookup
from edalib.search import External, Restarts, Search, Task
from edalib.search.wrappers.encodings import Flattened
from edalib.spaces import Categorical, Discrete, Integer, Mixed, Real, Space
from edalib.task import Capability

FEW_VALUES = 3  # among this many values of an integer, their order tells nothing
LEAST_POPULATION = 10  # the default population of EA/G, EDA/GLS and PIPE
# A problem that offers its own moves gets the hybrid that was made for them.
SPECIALISTS = {
    ("binary", Capability.REPAIR): "EA/G",
    ("permutation", Capability.GUIDED_SEARCH): "EDA/GLS",
}


def resolve(algorithm: Any, task: Task) -> Search:
    """The search that `algorithm` stands for on this task."""
    kind = task.space.kind
    if algorithm is None:
        return without_repeats(within_budget(_default(task), task), task)
    if isinstance(algorithm, str):
        entry = lookup(algorithm)
        if kind not in entry.spaces:
            raise ValueError(
                f"{entry.name} works on {' and '.join(entry.spaces)} spaces, and this one is "
                f"{kind}: choose an algorithm that algorithms.catalogue() lists for {kind!r}"
            )
        return entry.make()
    has_methods = hasattr(algorithm, "start") and hasattr(algorithm, "step")  # isinstance is slow
    if not has_methods and _is_outside_optimiser(algorithm):
        return External(algorithm)
    if isinstance(algorithm, type) or not has_methods:
        raise TypeError(
            "the algorithm must be a catalogue name such as 'UMDAc', a search such as "
            "algorithms.umdac(), or a function of (objective, space, budget, seed), "
            f"not {algorithm!r}"
        )
    return algorithm


def _is_outside_optimiser(algorithm: Any) -> bool:
    """Whether it is a function that takes an objective, a space, a budget and a seed."""
    try:
        signature(algorithm).bind("objective", "space", "budget", "seed")
    except (TypeError, ValueError):
        return False
    return not isinstance(algorithm, type)


def _default(task: Task) -> Search:
    """The default for the task's objectives, its space and the moves that the problem offers."""
    space = task.space
    if task.objectives > 1:
        return for_fronts(task)
    for (kind, capability), name in SPECIALISTS.items():
        if space.kind == kind and capability in task.capabilities:
            return _sized(name, task)
    if isinstance(space, Integer) and space.cardinalities.max() <= FEW_VALUES:
        return _flattened(task, [space])
    if isinstance(space, Mixed) and _of_one_kind(space):
        return _flattened(task, list(space.parts.values()))
    if task.constrained and isinstance(space, Real | Discrete | Mixed):
        return for_constraints(task, _usual)
    return _usual(task)


def _usual(task: Task) -> Search:
    """The default for the kind of space, which knows of constraints only their total violation."""
    space = task.space
    match space.kind:
        case "real":
            return for_reals(task)
        case "integer":
            return for_integers(task, for_reals(task))
        case "binary" | "categorical" if isinstance(space, Discrete):
            return for_strings(task, space)
        case "permutation":
            return for_permutations(task)
        case "subset":
            return for_subsets(task)
        case "mixed":
            return for_mixed(task)
        case "program":
            return Restarts(_sized("PIPE", task), growth=1)
    raise ValueError(f"{space.kind} spaces have no default algorithm: pass one")


def _of_one_kind(space: Mixed) -> bool:
    """Whether the parts are all bounded reals, or all binary or categorical."""
    parts = space.parts.values()
    reals = all(isinstance(part, Real) and part.bounded for part in parts)
    return reals or all(part.kind in ("binary", "categorical") for part in parts)


def _flattened(task: Task, parts: list[Any]) -> Search:
    """The default for the one real or categorical space that these spaces make side by side."""
    flat: Space
    if isinstance(parts[0], Real):
        flat = Real(np.hstack([own.low for own in parts]), np.hstack([own.high for own in parts]))
    else:
        flat = Categorical.each(np.hstack([own.cardinalities for own in parts]).tolist())
    return Flattened(_default(replace(task, space=flat, capabilities={})), flat)


def _sized(name: str, task: Task) -> Search:
    """The recipe with its usual population, or with one so large that half of it fills a batch."""
    return get(name, population=max(LEAST_POPULATION, 2 * task.batch))
