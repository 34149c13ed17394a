"""Problems with several objectives, and the progress of optimisers on them by hypervolume."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from edalib import problems
from edalib.population import Array
from edalib.problems import Problem
from edalib.run.minimize import minimize
from edalib.spaces import Real
from edalib.study.book.duels import FRACTIONS, checkpoints
from edalib.study.book.experiments import race
from edalib.study.book.suites.designs_with_fronts import DESIGNS

REFERENCE = 1.1  # of the hypervolume, where the front's best values are 0 and its worst are 1
BIOBJ_FUNCTIONS = (1, 2, 6, 8, 13, 14, 15, 17, 20, 21)  # those that bbob-biobj pairs


class Scored(NamedTuple):
    """A problem, with the best and the worst value of each objective on its front."""

    problem: Problem
    ideal: ArrayLike
    nadir: ArrayLike

    def cost(self, values: Array) -> float:
        """Minus the hypervolume or, if there is none, the distance from having any."""
        import moocore

        scaled = (values - self.ideal) / np.subtract(self.nadir, self.ideal)
        volume = moocore.hypervolume(scaled, REFERENCE)
        return -volume or np.linalg.norm((scaled - REFERENCE).clip(0), axis=1).min()


def _side_by_side(first: Problem, second: Problem, points: Array) -> Array:
    return np.column_stack([first.function(points), second.function(points)])


def bbob_pair(first: int, second: int, n: int, instance: int) -> Scored:
    """Two BBOB functions as objectives, with instances numbered as in bbob-biobj."""
    import ioh

    keys = [(first, 2 * instance + 1), (second, 2 * instance + 2)]
    one, other = (problems.bbob(f, n, i) for f, i in keys)
    function = partial(_side_by_side, one, other)
    optima = np.array([ioh.get_problem(f, i, n).optimum.x for f, i in keys])
    name = f"f{first} and f{second}, {n} variables"
    problem = Problem(function, Real(-5, 5, n), name=name, vectorized=True, objectives=2)
    return Scored(problem, 0, function(optima).max(axis=0).round(6))


def bbob_pairs(instance: int, offset: int) -> list[Scored]:
    """Every fourth of bbob-biobj's 55 pairs, from `offset` on, in 3, 5, 10 or 20 variables."""
    pairs = [(a, b) for a in BIOBJ_FUNCTIONS for b in BIOBJ_FUNCTIONS if a <= b][offset::4]
    return [bbob_pair(*pair, (3, 5, 10, 20)[i % 4], instance) for i, pair in enumerate(pairs)]


def tuning_suite() -> list[Scored]:
    """The problems on which the default's settings were chosen."""
    zdts = [(1, False), (2, True), (3, True), (4, True), (6, False)]
    suite = [Scored(problems.zdt(k, shifted=shifted), 0, 1) for k, shifted in zdts]
    suite += [Scored(problems.dtlz(k), 0, 1) for k in (1, 2, 4, 5)]
    suite.append(Scored(problems.dtlz(7), [0, 0, 2.6], [0.86, 0.86, 6]))
    return suite + bbob_pairs(instance=1, offset=0)


def held_out_suites() -> dict[str, list[Scored]]:
    """Three groups of problems that had no part in the default's design."""
    designs = []
    for function, (low, high, ideal, nadir) in DESIGNS.items():
        name = function.__name__.replace("_", " ")
        space = Real(low, high)
        problem = Problem(function, space, name=name, vectorized=True, objectives=len(ideal))
        designs.append(Scored(problem, ideal, nadir))
    return {
        "engineering designs": designs,
        "other pairs of BBOB functions": bbob_pairs(instance=7, offset=2),
        "linked variables": [Scored(problems.zzj(k, 10), 0, 1) for k in (1, 4, 6, 7, 8, 9)],
    }


@dataclass
class Watched:
    """A vectorised objective that keeps its values, and tells an optimiser how many a point has."""

    problem: Problem
    seen: list[Array]

    @property
    def objectives(self) -> int:
        """The number of objectives."""
        return self.problem.objectives

    def __call__(self, points: Array) -> Array:
        self.seen.append(self.problem.function(points))
        return self.seen[-1]


def ours(objective: Watched, space: Real, budget: int, seed: int, search: Any = None) -> None:
    """This library as a plain function, with its default or with another search."""
    options: dict[str, Any] = {"objectives": objective.objectives, "vectorized": True}
    minimize(objective, space, search, max_evaluations=budget, seed=seed, **options)


def _trial(optimiser: Callable[..., Any], task: Scored, seed: int, budget: int) -> dict[str, float]:
    objective = Watched(task.problem, [])
    optimiser(objective, task.problem.space, budget, seed % 2**31)
    values = np.vstack(objective.seen)
    counts = np.unique((FRACTIONS * budget).astype(int).clip(1))
    return checkpoints(counts, [task.cost(values[:count]) for count in counts], budget)


def front_progress(
    optimisers: Mapping[str, Callable[..., Any]], suite: list[Scored], runs: int, budget: int
) -> pd.DataFrame:
    """A table of progress, as `Duel` reads it, by the `Scored.cost` of all points evaluated.

    An optimiser is a function of (objective, space, budget, seed), whose objective is `Watched`.
    """
    return race(_trial, optimisers, {own.problem.name: own for own in suite}, runs, budget=budget)
