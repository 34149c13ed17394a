"""The population: evaluated points, held as parallel arrays."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from operator import attrgetter
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from edalib.population import ordering, pareto

Array: TypeAlias = NDArray[Any]
Points: TypeAlias = NDArray[Any]  # (size, n): one flat row per point
Rng: TypeAlias = np.random.Generator

_columns = attrgetter("points", "values", "violations")


@dataclass(slots=True, eq=False)  # a frozen one takes four times as long to make
class Population:
    """Individuals: points with their values and constraint violations. Lower is better.

    Neither a population nor its arrays are ever changed. Indexing with an array or a slice gives
    the population of those individuals, and ``+`` joins two populations.

    Parameters
    ----------
    points
        Shape (size, n): the points as they were evaluated.
    values
        Shape (size, objectives): their values, negated if the problem is maximised.
    violations
        Shape (size,): their constraint violations, zero where a point is feasible.
    extras
        Further columns that a search carries along, such as step sizes, by name. Each has one row
        per individual. There are none by default.
    constraints
        Shape (size, m): by how much each limit of each constraint is exceeded, which is negative
        where there is room to spare and NaN where it is unknown. An equality has two limits, its
        tolerance apart on either side. None if no more than the `violations` is known.

    Examples
    --------
    >>> population = Population.of(np.array([[0, 1], [1, 1], [1, 0]]), np.array([2.0, np.nan, 1.0]))
    >>> population.order().tolist()
    [2, 0, 1]
    >>> population[population.order()[:1]].points.tolist()
    [[1, 0]]
    """

    points: Points
    values: Array
    violations: Array
    extras: Mapping[str, Array] = field(default_factory=dict)
    constraints: Array | None = None

    @classmethod
    def of(cls, points: Points, values: Array) -> Population:
        """A population of feasible points with one objective.

        Parameters
        ----------
        points
            Shape (size, n).
        values
            Shape (size,).
        """
        return cls(points, values[:, None], np.zeros(len(points)))

    @classmethod
    def from_rows(cls, points: Points, rows: Array | Sequence[Any], objectives: int) -> Population:
        """The population of these points, from what `rows` gave for them.

        Parameters
        ----------
        points
            Shape (size, n).
        rows
            One row for each point. They may come from several populations.
        objectives
            The number of objectives.
        """
        end = 1 + objectives
        table = stacked(rows, end)
        constraints = table[:, end:] if table.shape[1] > end else None
        return cls(points, table[:, 1:end], table[:, 0], {}, constraints)

    def rows(self) -> Array:
        """One row for each individual: its violation, its values, and any `constraints`."""
        known = [] if self.constraints is None else [self.constraints]
        return np.column_stack([self.violations, self.values, *known])

    def __len__(self) -> int:
        return len(self.points)

    def __getitem__(self, rows: Array | slice) -> Population:
        """A copy of the individuals at the given indices, mask or slice."""
        if not (isinstance(rows, np.ndarray) and rows.dtype.kind == "i"):
            rows = np.arange(len(self))[rows]
        extras = self.extras
        if extras:
            extras = {name: column.take(rows, 0) for name, column in extras.items()}
        return Population(
            self.points.take(rows, 0),
            self.values.take(rows, 0),
            self.violations[rows],
            extras,
            None if self.constraints is None else self.constraints.take(rows, 0),
        )

    def __add__(self, other: Population) -> Population:
        return self.joined([other])

    def joined(self, others: Iterable[Population]) -> Population:
        """These individuals followed by those of other populations.

        Parameters
        ----------
        others
            Populations that have this one's extra columns. Any further columns are dropped.
        """
        parts = [self, *others]
        points, values, violations = map(np.concatenate, zip(*map(_columns, parts)))
        extras = self.extras
        if extras:
            extras = {name: np.concatenate([p.extras[name] for p in parts]) for name in extras}
        for part in parts:
            if part.constraints is not None:
                return Population(points, values, violations, extras, _joined_constraints(parts))
        return Population(points, values, violations, extras)

    def carrying(self, **columns: Array) -> Population:
        """The same individuals with more extra columns.

        Parameters
        ----------
        **columns
            Arrays with one row per individual. Each replaces any column of the same name.
        """
        extras = {**self.extras, **columns}
        return Population(self.points, self.values, self.violations, extras, self.constraints)

    def replacing(self, rows: Array | slice, others: Population) -> Population:
        """A copy in which some individuals are replaced.

        Parameters
        ----------
        rows
            The indices, mask or slice of the individuals that leave.
        others
            One individual for each of them, or one for all.
        """

        def overwritten(column: Array, new: Array) -> Array:
            column = column.copy()
            column[rows] = new
            return column

        constraints = None
        if self.constraints is not None or others.constraints is not None:
            both = _joined_constraints([self, others])
            constraints = overwritten(both[: len(self)], both[len(self) :])
        return Population(
            overwritten(self.points, others.points),
            overwritten(self.values, others.values),
            overwritten(self.violations, others.violations),
            {name: overwritten(old, others.extras[name]) for name, old in self.extras.items()},
            constraints,
        )

    def selected(self, weights: Array) -> tuple[Points, Array]:
        """A copy of the points whose weight is not zero, and those weights.

        Parameters
        ----------
        weights
            One weight per individual, as a selection gives them.
        """
        rows = weights.nonzero()[0]
        return self.points.take(rows, 0), weights[rows]

    def pooled(self, weights: Array | None = None) -> tuple[Population, Array]:
        """Average the repeated evaluations of each point.

        An evaluation with NaN is left out, unless the point has no other.

        Parameters
        ----------
        weights
            The weight of each evaluation in its mean. None gives each the weight 1.

        Returns
        -------
        means : Population
            The distinct points in order of first appearance, with mean values and constraints.
            The violations are those of the mean constraints, or else the mean violations.
        totals : numpy.ndarray
            The total weight behind each mean.
        """
        points = np.ascontiguousarray(self.points)
        keys = points.view(f"V{points.shape[1] * points.itemsize}")[:, 0]
        _, first, groups = np.unique(keys, return_index=True, return_inverse=True)
        valued = np.logical_not(np.isnan(self.values).any(1))
        counts: Array = valued * (1.0 if weights is None else weights)
        totals = np.bincount(groups, counts)
        columns = self.rows()
        with np.errstate(invalid="ignore", over="ignore"):
            # Summing the differences from one evaluation leaves equal values exactly as they are.
            base = np.nan_to_num(columns[first], nan=0, posinf=0, neginf=0)
            differences = (columns - base[groups]) * counts[:, None]
            sums = np.zeros_like(base)
            np.add.at(sums, groups[valued], differences[valued])
            means = np.where(totals[:, None] > 0, base + sums / totals[:, None], columns[first])
        order = first.argsort()
        pooled = Population.from_rows(points[first], means, self.values.shape[1])
        if pooled.constraints is not None:  # the mean excess of a noisy constraint is never 0
            of_means = pooled.constraints.clip(0).sum(1)
            repeated = (totals > 1) & np.isfinite(of_means)
            pooled.violations = np.where(repeated, of_means, pooled.violations)
        return pooled[order], totals[order]

    def costs(self) -> Array:
        """One number per individual: its value or, with several objectives, its Pareto standing.

        The standing is the number of the individual's front, plus up to a half for crowding. It is
        NaN for an infeasible individual.
        """
        if self.values.shape[1] == 1:
            return self.values[:, 0]
        # An infeasible individual must not push a feasible one into a later front.
        return pareto.standing(np.where(self.violations[:, None] > 0, np.nan, self.values))

    def outputs(self) -> Array:
        """For each individual, its values and its `constraints`, or else its violation."""
        known = self.violations if self.constraints is None else self.constraints
        return np.column_stack([self.values, known])

    def walled(self) -> Array:
        """The values of a single objective, with infinity for NaN and for infeasible points.

        This is the "death penalty", for searches that compute with values and not only with ranks.
        """
        return np.where(self.violations > 0, np.inf, np.fmin(self.values[:, 0], np.inf))

    def order(self, *tiebreaks: Array) -> Array:
        """The indices from best to worst: by violation, then by cost, where NaN is the worst cost.

        Parameters
        ----------
        *tiebreaks
            Arrays that decide ties in turn, lower being better.
        """
        return ordering.best_to_worst(self.violations, self.costs(), *tiebreaks)

    def beats(self, other: Population) -> Array:
        """Whether each individual is strictly better: by violation, then by value or dominance.

        Parameters
        ----------
        other
            One opponent for each individual, or one for all.
        """
        if self.values.shape[1] == 1:
            return ordering.beats(
                self.violations, self.values[:, 0], other.violations, other.values[:, 0]
            )
        dominates = pareto.dominates(self.values, other.values)
        return ordering.violation_first(self.violations, other.violations, dominates)


def stacked(rows: Array | Sequence[Any], width: int = 0) -> Array:
    """The rows as a table at least so wide. NaN fills the short ones, as of a failed evaluation."""
    if isinstance(rows, np.ndarray) and rows.shape[1] >= width:
        return rows
    lengths = set(map(len, rows))
    width = max(width, *lengths, 0)
    if lengths == {width}:
        return np.array(rows, float)
    table = np.full((len(rows), width), np.nan)
    for own, row in zip(table, rows):
        own[: len(row)] = row
    return table


def _joined_constraints(parts: Sequence[Population]) -> Array:
    tables = [np.empty((len(p), 0)) if p.constraints is None else p.constraints for p in parts]
    width = max(table.shape[1] for table in tables)
    return np.concatenate([stacked(table, width) for table in tables])


def population_of(x: Array, cost: ordering.Cost) -> Population:
    """The population of one point with its (violation, value)."""
    violation, value = cost
    return Population(x[None], np.array([[value]]), np.array([violation]))
