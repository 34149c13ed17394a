"""The additive surrogate of ProbingP3: a model of the objective as a sum of small tables."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from edalib.population import Array, Points
from edalib.search.tolerances import rounding
from edalib.support.kernels import jit

MAX_SCOPE = 10  # variables in one table


@dataclass(frozen=True, eq=False)
class Tables:
    """An additively decomposed function, g(x) = Σ_t T_t[x restricted to the scope of table t].

    Calling it on a point gives g(x). The tables are measured around `origin`, so the sum equals the
    objective wherever a point differs from `origin` only within one table's scope.

    Attributes
    ----------
    origin
        Shape (n,): the point around which the tables were measured.
    cardinalities
        Shape (n,): the number of values of each variable.
    scopes
        Shape (tables, MAX_SCOPE): each table's variables, padded with -1.
    starts
        Shape (tables,): the index in `cells` at which each table starts.
    cells
        The entries of all tables. Within a table, the last variable of its scope runs fastest.
    """

    origin: Array
    cardinalities: Array
    scopes: Array
    starts: Array
    cells: Array

    @classmethod
    def separable(cls, origin: Array, cardinalities: Array, values: Array) -> Self:
        """One table per variable. `values` are those of `origin` with each set to each code."""
        scopes = np.full((len(origin), MAX_SCOPE), -1)
        scopes[:, 0] = np.arange(len(origin))
        starts = cardinalities.cumsum() - cardinalities
        # The first table holds values, and the others differences from the origin's value.
        origin_value = values[origin[0]]
        after_first_table = np.arange(len(values)) >= cardinalities[0]
        return cls(origin, cardinalities, scopes, starts, values - origin_value * after_first_table)

    def __call__(self, x: Array) -> float:
        return _sum_of_tables(x, self._arrays)

    @cached_property
    def magnitude(self) -> float:
        """The largest absolute value of a finite cell."""
        return float(abs(self.cells).max(where=np.isfinite(self.cells), initial=0))

    @cached_property
    def tolerance(self) -> float:
        """The error that rounding may cause in the sum."""
        return rounding(self.magnitude, len(self.scopes))

    @cached_property
    def _arrays(self) -> tuple[Any, ...]:
        """What the kernels need: the `starts`, the `cells`, and the result of `_incidence`."""
        return self.starts, self.cells, *_incidence(self.scopes, self.cardinalities)

    def swept(self, x: Array, variables: Array, sideways: bool) -> tuple[Array, bool]:
        """`x` after a sweep of hill climbing over these variables, and whether it has improved."""
        x = x.copy()
        return x, _sweep(x, variables, self.cardinalities, sideways, self.tolerance, self._arrays)

    def mixed(self, x: Array, donors: Points, firsts: Array, order: Array, spans: Array) -> Array:
        """`x` after optimal mixing with the sets ``order[a:b]``, for each row (a, b) of `spans`.

        Each set comes from the first donor that differs in it, counted from its entry in `firsts`.
        """
        x = x.copy()
        _mix(x, donors, firsts, order, spans, self.tolerance, self._arrays)
        return x

    def covers(self, variables: list[int]) -> bool:
        """Whether one table has all of these variables."""
        return bool((self._among(variables).sum(axis=1) == len(variables)).any())

    def _among(self, variables: list[int]) -> Array:
        """Which entries of `scopes` are these variables. It is a faster `np.isin`."""
        chosen = np.zeros(len(self.origin) + 1, bool)
        chosen[variables] = True
        return chosen[self.scopes]

    def clique(self, variables: list[int]) -> list[int]:
        """These variables, extended greedily by any that shares a table with each one so far."""
        scope = []
        waiting = variables.copy()
        candidates = np.ones(len(self.origin) + 1, bool)  # the last entry absorbs the padding, -1
        while waiting or candidates[:-1].any():
            i = waiting.pop() if waiting else int(candidates.argmax())
            scope.append(i)
            tables_of_i = (self.scopes == i).nonzero()[0]
            neighbours = np.zeros_like(candidates)
            neighbours[self.scopes[tables_of_i]] = True
            candidates &= neighbours
            candidates[i] = False
        return scope

    def grid(self, scope: list[int]) -> Points:
        """The origin with these variables set in every way, in the order of a table's cells."""
        codes = np.indices(self.cardinalities[scope].tolist()).reshape(len(scope), -1).T
        points = np.tile(self.origin, (len(codes), 1))
        points[:, scope] = codes
        return points

    def including(self, scope: list[int], values: Array) -> Self:
        """These tables and a new one, which makes the sum equal `values` on the scope's `grid`.

        It replaces the tables whose scopes lie within its own.
        """
        kept = ~self._among([*scope, -1]).all(1)
        others = replace(self, scopes=self.scopes[kept], starts=self.starts[kept])
        residuals = values - [others(x) for x in self.grid(scope)]
        return replace(
            self,
            scopes=np.vstack([others.scopes, scope + [-1] * (MAX_SCOPE - len(scope))]),
            starts=np.append(others.starts, len(self.cells)),
            cells=np.append(self.cells, residuals),
        )


@jit
def _incidence(scopes: Array, cardinalities: Array) -> tuple[Array, Array, Array]:
    """Variable i is in the tables ``tables[first[i] : first[i + 1]]``, with these `strides`."""
    first = np.zeros(len(cardinalities) + 1, np.int64)
    for i in scopes.ravel():
        first[i + 1] += i >= 0
    first = first.cumsum()
    free = first.copy()
    tables = np.empty(first[-1], np.uint64)  # unsigned, to spare numba's test for a negative index
    strides = np.empty(first[-1], np.int64)
    for t in range(len(scopes)):
        stride = 1
        for k in range(MAX_SCOPE - 1, -1, -1):
            i = scopes[t, k]
            if i >= 0:
                tables[free[i]] = t
                strides[free[i]] = stride
                free[i] += 1
                stride *= cardinalities[i]
    return first, tables, strides


@jit
def _places(x: Array, arrays: tuple[Any, ...]) -> Array:
    """For each table, the index in `cells` of its entry for the point `x`."""
    starts, _, first, tables, strides = arrays
    places = starts.copy()
    for i in range(len(x)):
        if x[i]:
            for entry in range(first[i], first[i + 1]):
                places[tables[entry]] += strides[entry] * x[i]
    return places


@jit
def _sum_of_tables(x: Array, arrays: tuple[Any, ...]) -> float:
    cells = arrays[1]
    total = 0.0
    for place in _places(x, arrays):
        total += cells[place]
    return total


@jit(inline="always")
def _change(x: Array, places: Array, i: int, code: int, arrays: tuple[Any, ...]) -> float:
    """Give variable i this code, with `x` and its `places` in place. Returns the rise in g(x)."""
    _, cells, first, tables, strides = arrays
    shift = np.int64(code) - np.int64(x[i])
    x[i] = code
    rise = 0.0
    for entry in range(first[i], first[i + 1]):
        old = places[tables[entry]]
        new = places[tables[entry]] = old + strides[entry] * shift
        rise += cells[new] - cells[old]
    return rise


@jit
def _sweep(
    x: Array, variables: Array, cardinalities: Array, sideways: bool, tolerance: float, arrays: Any
) -> bool:
    places = _places(x, arrays)
    improved = False
    for i in variables:
        start = np.int64(x[i])
        for shift in range(1, cardinalities[i]):
            old = x[i]
            rise = _change(x, places, i, (start + shift) % cardinalities[i], arrays)
            if rise < -tolerance:
                improved = True
            elif not (sideways and rise <= tolerance):
                _change(x, places, i, old, arrays)
    return improved


@jit
def _mix(
    x: Array,
    donors: Points,
    firsts: Array,
    order: Array,
    spans: Array,
    tolerance: float,
    arrays: Any,
) -> None:
    places = _places(x, arrays)
    kept = x.copy()
    for s in range(len(spans)):
        variables = order[spans[s, 0] : spans[s, 1]]
        rise = 0.0
        differs = False
        for k in range(firsts[s], firsts[s] + len(donors)):
            donor = k % len(donors)
            for i in variables:
                if donors[donor, i] != x[i]:
                    rise += _change(x, places, i, donors[donor, i], arrays)
                    differs = True
            if differs:
                break
        for i in variables:
            if rise <= tolerance:
                kept[i] = x[i]
            elif x[i] != kept[i]:
                _change(x, places, i, kept[i], arrays)
