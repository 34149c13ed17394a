"""Tables of data as the tasks take them."""

from typing import Any

import numpy as np
import pandas as pd

from edalib.population import Array


def numbered(columns: int) -> list[str]:
    """The names of columns that have none of their own."""
    return [f"x{i}" for i in range(columns)]


def checked(X: Any, y: Any = None) -> tuple[Array, Any, list[str]]:
    """Copies of X, as floats, and of y, with the columns' names: a DataFrame's, or x0, x1, ..."""
    try:
        table = np.array(X, float, order="C")
    except (TypeError, ValueError) as error:
        raise ValueError(f"X must be a table of numbers ({error}): encode its labels") from None
    if table.ndim != 2 or not table.size:
        raise ValueError(f"X must have rows and columns, not the shape {table.shape}")
    if not np.isfinite(table).all():
        raise ValueError("X holds NaN or an infinity: fill those cells, or drop their rows")
    if y is not None:
        if (y := np.array(y)).shape != table.shape[:1]:
            raise ValueError(f"y must have one value for each of {len(table)} rows, not {y.shape}")
        if pd.Series(y).isin([np.inf, -np.inf]).any() or pd.isna(y).any():
            raise ValueError("y holds NaN or an infinity: drop those rows")
    names = getattr(X, "columns", numbered(table.shape[1]))
    return table, y, [*map(str, names)]


def matching(X: Any, names: list[str]) -> Array:
    """New rows for a model of these columns: by name if both have names, and else by place."""
    table, _, given = checked(X)
    if len(given) != len(names):
        raise ValueError(f"the model was fitted to {len(names)} columns, and X has {len(given)}")
    if given == names or numbered(len(names)) in (given, names):
        return table
    if absent := set(names) - set(given):
        raise ValueError(f"X lacks the column {min(absent)!r}, to which the model was fitted")
    return table[:, [given.index(name) for name in names]]
