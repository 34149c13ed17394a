"""The journal's file format, and reading it: a run's settings and evaluations in SQLite."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from sqlite3 import Connection
from typing import TYPE_CHECKING, Any

import numpy as np

from edalib.population import Array
from edalib.run.journal.database import Format, reading
from edalib.run.table.columns import Layout, default_names, paths_in
from edalib.support.checks import flag

if TYPE_CHECKING:
    import pandas as pd

# `stored` is the space's own row as little-endian doubles; `setting`, `x` and `fun` are JSON,
# in which null is NaN and 1e999 is infinity.
SCHEMA = """
    CREATE TABLE run (name TEXT PRIMARY KEY, setting TEXT NOT NULL);
    CREATE TABLE evaluations (number INTEGER NOT NULL, stored BLOB NOT NULL, x TEXT NOT NULL,
        fun TEXT NOT NULL, violation REAL NOT NULL, error TEXT, time REAL NOT NULL);
    CREATE INDEX by_number ON evaluations (number)
"""
# An objective that returns a dict adds a column, with the other entries as JSON.
# Constraints add one too, with a row of `Population.constraints` as little-endian doubles.
OPTIONAL = {"outputs": "TEXT", "constraints": "BLOB"}
# A run that hands points out one by one adds a table, with how many evaluations came before each.
REQUESTS = "CREATE TABLE IF NOT EXISTS requests (after INTEGER NOT NULL, stored BLOB NOT NULL)"
FORMAT = Format("journal", int.from_bytes(b"edaJ"), 1, SCHEMA)


@dataclass(frozen=True)
class Journal:
    """The option `journal` in full.

    Parameters
    ----------
    path
        The file.
    edited
        Accept an objective or constraints whose name or source has changed, provided that the
        points which are evaluated again give their recorded values to six digits.
    """

    path: str | PathLike[str]
    edited: bool = False

    def __post_init__(self) -> None:
        flag("edited", self.edited)


def read_journal(path: str | PathLike[str]) -> "pd.DataFrame":
    """A journal's evaluations in the order of the run, which may still be going on.

    Parameters
    ----------
    path
        The journal's file.

    Returns
    -------
    DataFrame
        The columns of `Result.evaluations`, and also x (the whole point) and time (when the
        evaluation finished). If a variable or an output has such a name, ours gets an underscore.
    """
    import pandas as pd

    with reading(Path(path).expanduser(), FORMAT) as db:
        settings = settings_in(db)
        names = settings.get("named objectives")
        columns = f"number + 1, x, fun, {'outputs' if names else 'NULL'}, violation, error, time"
        query = f"SELECT {columns} FROM evaluations ORDER BY 1, rowid"
        rows = db.execute(query).fetchall() if db else []
    numbers, texts, funs, outputs, violations, errors, times = zip(*rows) if rows else [()] * 7
    xs = json.loads(f"[{','.join(texts)}]")
    m = settings.get("objectives", 1)
    paths = settings.get("variables") or (paths_in(xs[0]) if xs else [])  # 0.3.0 noted none
    maximize = [own == "maximize" for own in settings.get("direction", "").split(", ")]
    return Layout(paths, names or default_names(m), maximize).table(
        numbers,
        xs,
        values_in(funs, m),
        [outputs_in(text) for text in outputs] if names else (),
        violations,
        errors,
        x=pd.Series(xs, dtype=object),
        time=pd.to_datetime(np.array(times), unit="s", utc=True),
    )


def outputs_in(text: str | None) -> dict[str, Any]:
    """A cell of the column `outputs`."""
    outputs = json.loads(text or "{}")
    return {name: np.nan if value is None else value for name, value in outputs.items()}


def settings_in(db: Connection | None) -> dict[str, Any]:
    """The table `run`."""
    rows = db.execute("SELECT name, setting FROM run") if db else ()
    return {name: json.loads(setting) for name, setting in rows}


def values_in(texts: Iterable[str], objectives: int) -> Array:
    """Cells of the column `fun`, one row per evaluation."""
    return np.array(json.loads(f"[{','.join(texts)}]"), float).reshape(-1, objectives)
