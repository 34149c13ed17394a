"""The points that are out for evaluation, and the values that have come back."""

import numpy as np
from numpy.typing import ArrayLike

from edalib.population import Array, Points, Population, stacked


class Batch:
    """Collects values that arrive in any order and in parts."""

    def __init__(self, points: Points, objectives: int) -> None:
        size = len(points)
        self.all = Population(points, np.empty((size, objectives)), np.empty(size))
        self.missing = np.ones(size, bool)

    def rows(self, indices: ArrayLike) -> Array:
        """The indices as an array, provided that each names a point that has no value yet."""
        rows = np.array(indices, ndmin=1)
        size = len(self.missing)
        if not rows.size:
            return np.empty(0, int)
        if rows.ndim > 1 or rows.dtype.kind not in "iu" or rows.min() < 0 or rows.max() >= size:
            raise ValueError(
                f"indices are places in the batch asked, from 0 to {size - 1}, not {indices!r}; "
                "tell takes the values first, and not the points"
            )
        if not self.missing[rows].all() or len(set(rows.tolist())) < len(rows):
            raise ValueError(f"a point of {indices!r} is told twice: `waiting` lists those left")
        return rows

    def fill(self, rows: Array, told: Population) -> None:
        """Enter the values, violations and constraints of these rows."""
        self.all.values[rows] = told.values
        self.all.violations[rows] = told.violations
        if told.constraints is not None:
            before = self.all.constraints
            if before is None:
                before = np.empty((len(self.missing), 0))
            table = self.all.constraints = stacked(before, told.constraints.shape[1])
            table[rows] = stacked(told.constraints, table.shape[1])
        self.missing[rows] = False

    def told(self) -> Population:
        """The points that have their values."""
        return self.all[~self.missing]
