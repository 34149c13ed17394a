"""Objectives that return a dict: which entries are optimised, bounded or only kept."""

from collections.abc import Iterable, Mapping
from copy import deepcopy
from math import inf
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from edalib.population import Array, stacked
from edalib.problems.constraints import Feasibility, beyond, total_violation
from edalib.problems.equalities import tolerance_of_value
from edalib.problems.values import as_numbers
from edalib.spaces.base import is_sized

Limits: TypeAlias = Mapping[str, tuple[Any, Any]]


class Reading(NamedTuple):
    """What some dicts say: (count, objectives) values, how they meet the limits, and the rest."""

    values: Array
    feasibility: Feasibility
    kept: list[dict[Any, Any]]


def checked_names(objectives: str | Iterable[str]) -> tuple[str, ...]:
    """The names of the objectives, from one or a list."""
    if isinstance(objectives, set | frozenset | Mapping):
        raise TypeError("give the names of the objectives as a list, so that they have an order")
    names = (objectives,) if isinstance(objectives, str) else tuple(objectives)
    if not names or len(set(names)) < len(names) or not all(isinstance(n, str) for n in names):
        raise ValueError(f"objectives takes a number, a name or distinct names, not {objectives!r}")
    return names


def checked_limits(limits: Limits) -> dict[str, tuple[Any, Any]]:
    """The limits as pairs of floats or of lists, with an infinity in place of None."""
    example = "such as {'stress': (None, 250)}"
    if not isinstance(limits, Mapping):
        raise TypeError(f"limits takes a dict of (low, high) pairs, {example}, not {limits!r}")
    checked = {}
    for name, pair in limits.items():
        try:
            low, high = pair
            low = as_numbers(-inf if low is None else low)
            high = as_numbers(inf if high is None else high)
            ordered = (low <= high).all()
        except (TypeError, ValueError):
            raise ValueError(
                f"the limits of {name!r} must be a pair (low, high), {example}, not {pair!r}"
            ) from None
        if not ordered:
            raise ValueError(f"the limits of {name!r} are {pair!r}: the low one must come first")
        checked[name] = low.tolist(), high.tolist()
    return checked


def has_names(values: Any) -> bool:
    """Whether this is a dict, a DataFrame or a list of dicts, as opposed to plain numbers."""
    if isinstance(values, list | tuple) or getattr(values, "ndim", 0) == 1:
        return any(isinstance(value, Mapping) for value in values)
    return isinstance(values, Mapping) or hasattr(values, "columns")


class Outputs:
    """Reads the dicts that a problem's objective returns. It is false if that returns numbers."""

    def __init__(self, problem: Any) -> None:
        self.objectives = problem.objective_names
        self._ranges = {}
        for name, (low, high) in (problem.limits or {}).items():
            tolerance = problem.equality_tolerance
            if tolerance is None:
                tolerance = tolerance_of_value(np.where(np.isfinite(low), low, 0))
            slack = np.equal(low, high) * tolerance
            self._ranges[name] = np.ravel(low - slack), np.ravel(high + slack)

    def __bool__(self) -> bool:
        return bool(self.objectives)

    def read(self, outputs: Any, count: int, none_is_nan: bool = False) -> Reading:
        """Read a list of `count` dicts, a dict of columns or a DataFrame."""
        rows = self._rows(outputs, count)
        values = np.empty((count, len(self.objectives)))
        excesses = np.zeros((count, max(1, len(self._ranges))))
        distances: list[list[float]] = [[] for _ in rows]
        for i, row in enumerate(rows):
            for j, name in enumerate(self.objectives):
                value = self._numbers(row, name, none_is_nan)
                if value.size != 1:
                    raise ValueError(f"the objective {name!r} must be one number, not {value}")
                values[i, j] = value.item()
            for j, (name, (low, high)) in enumerate(self._ranges.items()):
                failed = np.isnan(values[i]).any() and hasattr(row, "keys") and name not in row
                level = np.nan if failed else self._numbers(row, name, none_is_nan).ravel()
                if np.size(low) > 1 and np.size(level) not in (1, np.size(low)):
                    raise ValueError(f"{name!r} has {np.size(level)} values and {len(low)} limits")
                excess, signed = beyond(np.reshape(level, (1, -1)), low, high)
                excesses[i, j] = excess.sum()
                distances[i] += signed[0].tolist()
        feasibility = Feasibility(total_violation([excesses]), stacked(distances))
        return Reading(values, feasibility, [self._others(row) for row in rows])

    def _rows(self, outputs: Any, count: int) -> list[Any]:
        if hasattr(outputs, "columns"):
            outputs = outputs.to_dict("records")
        elif isinstance(outputs, Mapping):
            for name, column in outputs.items():
                if np.ndim(column) == 0 or len(column) != count:
                    raise ValueError(f"{name!r} needs one entry for each of the {count} points")
            outputs = [dict(zip(outputs, row)) for row in zip(*outputs.values())]
        if not is_sized(outputs) or len(outputs) != count:
            raise ValueError(f"expected {count} dicts of outputs, one for each point")
        return list(outputs)

    def _numbers(self, row: Any, name: str, none_is_nan: bool) -> Array:
        if not hasattr(row, "keys"):
            if isinstance(row, float) and row != row:  # a failure
                return np.array(row)
            raise TypeError(f"the objective must return a dict with {name!r}, not {row!r}")
        if name not in row:
            raise ValueError(f"there is no output named {name!r}; there are {list(row.keys())}")
        try:
            return as_numbers(row[name], none_is_nan)
        except TypeError:
            raise TypeError(
                f"the output {name!r} must be a number (NaN for a failure), not {row[name]!r}"
            ) from None

    def _others(self, row: Any) -> dict[Any, Any]:
        """The entries that are no objectives. Containers are copied, as they may be used again."""
        entries = row.items() if hasattr(row, "keys") else ()
        return {
            name: deepcopy(value) if isinstance(value, np.ndarray | list | dict) else value
            for name, value in entries
            if name not in self.objectives
        }
