"""Figures of a study's runs."""

from itertools import cycle
from math import ceil
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from edalib.plots.labels import add_legend, entry, grouped, plain
from edalib.plots.style import COLOURS, axes
from edalib.study.runs import traces
from edalib.support.checks import flag, instance


def convergence(runs: pd.DataFrame, *, ax: Axes | None = None, legend: bool = True) -> Axes:
    """Draw the median best value against evaluations, with a band between the quartiles.

    A run that has ended keeps its last value.

    Parameters
    ----------
    runs
        The rows of one problem, from ``study.run(..., trace=k)``.
    legend
        Whether to draw a legend of the algorithms.
    ax
        The axes to draw on. None makes a new figure.

    Returns
    -------
    Axes
        The axes that were drawn on.
    """
    legend = flag("legend", legend)
    title = _only_problem(runs)
    steps = traces(runs)
    ax = axes(ax)
    for i, (algorithm, rows) in enumerate(grouped(steps, "algorithm")):
        curves = rows.pivot_table("best", "evaluations", "run")
        # Each run's points fall elsewhere, so join them up before taking quantiles.
        curves = curves.interpolate("index", limit_area="inside").ffill()
        low, median, high = curves.quantile([0.25, 0.5, 0.75], axis=1).to_numpy()
        (line,) = ax.plot(curves.index, median, label=entry(algorithm), **_line_style(i))
        ax.fill_between(curves.index, low, high, color=line.get_color(), alpha=0.2, linewidth=0)
    ax.set(title=title, xlabel="evaluations", ylabel="best value", yscale=scale_for(steps["best"]))
    ax.locator_params("x", nbins=5)
    if legend:
        add_legend(ax)
    return ax


def solved(runs: pd.DataFrame, budget: float | None = None, *, ax: Axes | None = None) -> Axes:
    """Draw the fraction of runs that have reached their target, against the evaluations spent.

    Parameters
    ----------
    runs
        A table of `study.run`, from runs with a target. All its problems are pooled.
    budget
        The number of evaluations at which the curves end. None is that of the longest run.
    ax
        The axes to draw on. None makes a new figure.

    Returns
    -------
    Axes
        The axes that were drawn on.
    """
    ax = axes(ax)
    end = budget or runs["evaluations"].max()
    hits = runs["evaluations_to_target"].astype(float)
    spent = np.geomspace(np.fmin(hits.min() / 2, end / 10), end, 300)
    for i, (algorithm, rows) in enumerate(grouped(runs, "algorithm")):
        needed = rows["evaluations_to_target"].to_numpy(float, na_value=np.nan)
        fractions = (needed <= spent[:, None]).mean(axis=1)
        ax.semilogx(spent, fractions, label=entry(algorithm), **_line_style(i))
    ax.set(xlabel="evaluations", ylabel="fraction solved", ylim=(-0.03, 1.03))
    return ax


def distributions(runs: pd.DataFrame, column: str = "best", *, ax: Axes | None = None) -> Axes:
    """Draw a strip plot: a row for each algorithm, a dot for each run, and a bar at the median.

    Parameters
    ----------
    runs
        The rows of one problem, from `study.run`.
    column
        The values to draw.
    ax
        The axes to draw on. None makes a new figure.

    Returns
    -------
    Axes
        The axes that were drawn on.
    """
    title = _only_problem(runs)
    samples = grouped(runs, "algorithm")
    ax = axes(ax)
    for level, ((_, rows), colour) in enumerate(zip(samples, cycle(COLOURS))):
        values = rows[column]
        heights = level + np.linspace(-0.2, 0.2, len(values) + 2)[1:-1]
        ax.scatter(values, heights, s=12, color=colour, alpha=0.7, linewidths=0)
        ax.vlines(values.median(), level - 0.35, level + 0.35, color="black", linewidth=1)
    ax.set_yticks(range(len(samples)), [plain(name) for name, _ in samples])
    ax.set(title=title, xlabel=plain(column), xscale=scale_for(runs[column]))
    ax.set_ylim(len(samples) - 0.5, -0.5)
    return ax


def strips(runs: pd.DataFrame, column: str = "best", across: int = 3) -> Figure:
    """Draw one panel of `distributions` for each problem.

    Parameters
    ----------
    runs
        A table of `study.run`.
    column
        The values to draw.
    across
        The most panels in a row.

    Returns
    -------
    Figure
        A new figure.
    """
    groups = grouped(runs, "problem")
    across = min(across, len(groups))
    down = ceil(len(groups) / across)
    size = (7, down * (0.85 + 0.2 * runs["algorithm"].nunique(dropna=False)))
    figure, panels = plt.subplots(down, across, figsize=size, sharey=True, squeeze=False)
    for ax, (_, rows) in zip(panels.flat, groups):
        if distributions(rows, column, ax=ax).get_xscale() == "log":
            ax.locator_params("x", numticks=4)
    for ax in panels.flat[len(groups) :]:
        ax.remove()
    return figure


def _line_style(i: int) -> dict[str, Any]:
    return {"color": COLOURS[i % len(COLOURS)], "linestyle": ("-", "--", "-.")[i % 3]}


def _only_problem(runs: pd.DataFrame) -> str:
    """The name of the table's problem. Refuses a table of several."""
    instance("runs", runs, pd.DataFrame, "the table that study.run returns")
    names = runs["problem"].unique()
    if len(names) != 1:
        raise ValueError(f"these runs are on {len(names)} problems: select the rows of one")
    return plain(names[0])


def scale_for(values: pd.Series) -> str:
    """Logarithmic if positive values span two decades; an exact zero then falls off the axis."""
    positive = values[values > 0]
    return "log" if values.min() >= 0 and positive.max() > 100 * positive.min() else "linear"
