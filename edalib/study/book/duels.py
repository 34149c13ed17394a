"""Two optimisers side by side on a suite: wins, ties and losses, and evaluations to the same value.

A table of *progress* has one row for each run: algorithm, problem, run, budget, and the best cost
at each of the `CHECKPOINTS`. Each side can be recorded apart, and the tables joined.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from edalib.population import Array
from edalib.problems import Problem
from edalib.study.book.intervals import percentile_interval
from edalib.study.book.targets import MISS_PENALTY
from edalib.study.paper.improvements import Improvements
from edalib.study.runs import KEYS, Algorithms, run
from edalib.study.sampling import sampled_groups
from edalib.study.statistics import Interval

# Fractions of the budget, from 1/4096 to all of it, each √2 times the last.
FRACTIONS = 2 ** (np.arange(-24, 1) / 2)
CHECKPOINTS = [f"at_{step}" for step in range(len(FRACTIONS))]
SOLVED = 1e-8  # errors below this are equal
DIGITS = 8  # costs that agree to so many digits are equal
RESAMPLES = 2000


def checkpoints(evaluations: ArrayLike, costs: ArrayLike, budget: int) -> dict[str, float]:
    """The columns of one run in a table of progress.

    Parameters
    ----------
    evaluations : array_like
        Increasing counts of evaluations.
    costs : array_like
        The best cost after each of them. Lower is better.
    budget : int
        The evaluations that the run was allowed.

    Returns
    -------
    dict
        The budget, and the cost at each checkpoint. Before the first count it is infinite.
    """
    known = np.searchsorted(np.asarray(evaluations), FRACTIONS * budget, side="right")
    reached = np.append(np.inf, costs)[known]
    return {"budget": budget} | {
        name: float(f"{cost:.{DIGITS}g}") for name, cost in zip(CHECKPOINTS, reached)
    }


def progress(
    algorithms: Algorithms,
    problems: Mapping[str, Problem],
    runs: int,
    *,
    budget: int = 0,
    per_variable: int = 0,
    **options: Any,
) -> pd.DataFrame:
    """An experiment for `Lab.compute` that makes a table of progress with `study.run`.

    Where a problem knows its optimum, the cost is the error, and a run ends once it is `SOLVED`.
    Only feasible points count.

    Parameters
    ----------
    algorithms, problems : dict
        As in `study.run`. Other libraries' optimisers are plain functions.
    runs : int
        The number of runs of each algorithm on each problem.
    budget, per_variable : int
        A run may make `budget` evaluations, and `per_variable` more for each variable.
    **options
        Passed on to `study.run`.

    Returns
    -------
    DataFrame
        The table of progress, with each run's evaluations and seconds.
    """
    rows = []
    with sampled_groups(problems.items()) as chosen:
        for label, problem in chosen:
            allowed = budget + per_variable * problem.space.n
            tolerance = None if problem.optimum is None else SOLVED
            settings: dict[str, Any] = {"tolerance": tolerance, "max_evaluations": allowed}
            table = run(algorithms, {label: problem}, runs, **settings | options)
            kept = table[[*KEYS, "evaluations", "seconds"]].to_dict("records")
            for row, own in zip(kept, Improvements.of(table)):
                costs = np.array(own.costs)
                if own.optimum is not None:
                    costs = np.maximum(costs - own.sign * own.optimum, SOLVED)
                rows.append(row | checkpoints(own.evaluations, costs, allowed))
    return pd.DataFrame(rows)


@dataclass(frozen=True)
class Duel:
    """How one algorithm fares against a rival, with intervals over problems as well as seeds.

    Parameters
    ----------
    problems : DataFrame
        For each problem: both median final costs, the outcome, and the speed-up.
    speed_up : Interval
        The geometric mean over the problems of the rival's evaluations divided by ours, to the
        cost that both reach: the worse of the two median final costs.
    winning : Interval
        The wins as a fraction of the wins and losses. Twice as many wins as losses is 2/3.
    """

    problems: pd.DataFrame
    speed_up: Interval
    winning: Interval

    @classmethod
    def of(cls, table: pd.DataFrame, ours: str, rival: str) -> Self:
        """The duel of two algorithms, on the problems of a table of progress that both ran."""
        by_algorithm = dict(iter(table.groupby("algorithm")))
        sides = [
            dict(iter(by_algorithm[name].groupby("problem", sort=False))) for name in (ours, rival)
        ]
        labels = [label for label in sides[0] if label in sides[1]]
        if not labels:
            raise LookupError(f"{ours!r} and {rival!r} have run on no problem in common")
        rng = np.random.default_rng(0)
        rows = []
        resampled = []  # (problems, 2, resamples): the sign of the outcome, and the log speed-up
        for label in labels:
            pair = [side[label][CHECKPOINTS].to_numpy(float) for side in sides]
            first, second, sign, gain = (own.item() for own in _outcome(*pair))
            outcome = {1: "win", 0: "tie", -1: "loss"}[sign]
            rows.append([label, first, second, outcome, np.exp(gain)])
            drawn = [own[rng.integers(len(own), size=(RESAMPLES, len(own)))] for own in pair]
            resampled.append(_outcome(*drawn)[2:])
        problems = pd.DataFrame(rows, columns=["problem", "ours", "rival", "outcome", "speed-up"])

        chosen = rng.integers(len(labels), size=(len(labels), RESAMPLES))
        signs, gains = np.take_along_axis(np.array(resampled), chosen[:, None], 0).swapaxes(0, 1)
        outcomes = problems["outcome"].map({"win": 1, "tie": 0, "loss": -1}).to_numpy()
        speed_up = np.exp(np.log(problems["speed-up"]).mean())
        return cls(
            problems,
            percentile_interval(speed_up, np.exp(gains.mean(axis=0))),
            percentile_interval(float(_winning(outcomes)), _winning(signs)),
        )

    def count(self, outcome: str) -> int:
        """The number of problems with this outcome: "win", "tie" or "loss"."""
        return int((self.problems["outcome"] == outcome).sum())

    def row(self) -> dict[str, Any]:
        """The duel as a row of a table, with headings in words."""
        return {
            "wins": self.count("win"),
            "ties": self.count("tie"),
            "losses": self.count("loss"),
            "speed-up (above 1: we need fewer evaluations)": str(self.speed_up),
        }


def _outcome(ours: Array, rival: Array) -> tuple[Array, Array, Array, Array]:
    """Both median final costs, who leads, and the log speed-up, from (..., runs, checkpoints)."""
    first, second = (
        np.quantile(own[..., -1], 0.5, axis=-1, method="higher") for own in (ours, rival)
    )
    common = np.maximum(first, second)[..., None, None]
    sign = (first < second).astype(int) - (first > second)
    return first, second, sign, _log_effort(rival, common) - _log_effort(ours, common)


def _log_effort(costs: Array, target: Array) -> Array:
    """The mean logarithm of the fraction of the budget that the runs needed to reach the target."""
    # Where one side is never feasible, the target is any feasible point.
    reached = (costs <= target) & np.isfinite(costs)
    fractions = np.where(reached.any(axis=-1), FRACTIONS[reached.argmax(axis=-1)], MISS_PENALTY)
    return np.log(fractions).mean(axis=-1)


def _winning(signs: Array) -> Array:
    """The fraction of wins among the decided problems, along the first axis. With none it is ½."""
    decided = (signs != 0).sum(axis=0)
    return np.where(decided, (signs > 0).sum(axis=0) / np.maximum(decided, 1), 0.5)
