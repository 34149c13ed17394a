"""Small real and mixed problems that stand in for expensive ones."""

from dataclasses import replace
from functools import cache, partial
from typing import Any

import numpy as np
import scipy

from edalib import problems
from edalib.population import Array
from edalib.problems import Problem
from edalib.spaces import Categorical, Integer, Mixed, Real
from edalib.study.book.suites import designs_with_fronts

LAYOUTS = [(2, 1, 1), (4, 3, 3), (1, 2, 3), (3, 2, 0)]  # reals, integers, categories
SIZES = [2, 4, 6, 10]  # of the real problems
Point = dict[str, Any]


def _disguised_value(function: Any, levels: Array, x: Point) -> float:
    labelled = levels[np.arange(len(levels)), x.get("label", np.zeros(0, int))]
    return function(np.concatenate([x["real"], x["whole"] / 2 - 5, labelled])[None])[0]


def disguised(number: int, layout: tuple[int, int, int], instance: int) -> Problem:
    """A BBOB function with some variables on a grid, and some as labels of five shuffled levels."""
    reals, integers, labels = layout
    space = {"real": Real(-5, 5, reals), "whole": Integer(0, 20, integers)}
    if labels:
        space["label"] = Categorical(5, labels)
    levels = np.tile(np.linspace(-4, 4, 5), (labels, 1))
    levels = np.random.default_rng(number).permuted(levels, axis=1)
    value = partial(_disguised_value, problems.bbob(number, sum(layout), instance).function, levels)
    return Problem(value, Mixed(space), name=f"f{number}, {reals}+{integers}+{labels}")


def _vessel(x: Point) -> float:
    row = np.hstack([x["plates"], x["radius"], x["length"]])
    cost, violation = designs_with_fronts.pressure_vessel(row[None])[0]
    return 1e7 + violation if violation else cost


def _beam(x: Array) -> float:
    cost, deflection, violation = designs_with_fronts.welded_beam(x[None])[0]
    return cost + violation / 100 + 100 * max(deflection - 0.25, 0)


def _gears(x: Point) -> float:
    a, b, c, d = x["teeth"]
    return abs(1 / 6.931 - a * b / (c * d)) + 1e-4 * max(a, b, c, d)


@cache
def _diabetes() -> tuple[Array, Array]:
    from sklearn.datasets import load_diabetes

    table, target = load_diabetes(return_X_y=True)
    return scipy.stats.zscore(table)[:200], scipy.stats.zscore(target)[:200]


def _kernel_ridge(x: Point) -> float:
    table, target = _diabetes()
    distances = x["gamma"] * scipy.spatial.distance.cdist(table, table[:80], x["metric"])
    kernel = np.exp(-(distances ** (x["power"] / 2)))
    weights = np.linalg.solve(kernel[:80] + x["alpha"] * np.eye(80), target[:80])
    return np.mean((kernel[80:] @ weights - target[80:]) ** 2).round(10)


def _descent(x: Point) -> float:
    curvatures = np.geomspace(1, 300, 8)
    position = np.ones(8)
    velocity = np.zeros(8)
    for step in range(30):
        rate = x["rate"] * min(1, (step + 1) / x["warm-up"]) * x["decay"] ** step
        slope = curvatures * position
        slope = {"plain": slope, "sign": np.sign(slope), "clip": slope.clip(-1, 1)}[x["rule"]]
        velocity = x["momentum"] * velocity - rate * slope
        position = position + velocity
    loss = curvatures @ position**2
    return float(loss) if loss < curvatures.sum() else np.nan


def applied() -> list[Problem]:
    """Three engineering designs, and the settings of a regression and of a gradient descent."""
    rate = Real(1e-4, 100, log=True)
    tank = {"plates": Integer(1, 99, 2), "radius": Real(10, 200), "length": Real(10, 200)}
    metric = Categorical(["cityblock", "euclidean", "sqeuclidean"])
    ridge = {"gamma": rate, "alpha": rate, "power": Integer(1, 2), "metric": metric}
    steps = {"rate": rate, "momentum": Real(0, 1), "decay": Real(0.7, 1), "warm-up": Integer(1, 20)}
    steps["rule"] = Categorical(["plain", "sign", "clip"])
    return [
        Problem(_vessel, Mixed(tank), name="pressure vessel"),
        Problem(_beam, Real([0.125, 0.1, 0.1, 0.125], [5, 10, 10, 5]), name="welded beam"),
        Problem(_gears, Mixed({"teeth": Integer(12, 60, 4)}), name="gear train"),
        Problem(_kernel_ridge, Mixed(ridge), name="kernel ridge"),
        Problem(_descent, Mixed(steps), name="gradient descent"),
    ]


def _cec_2017(number: int, points: Array) -> Array:
    import minionpy

    return np.array(minionpy.CEC2017Functions(number, 10)(points.tolist())) - 100 * number


def _reals(numbers: range, instance: int) -> list[Problem]:
    """BBOB functions, on bounds that are shifted, since some of them favour the origin."""
    suite = []
    for i, number in enumerate(numbers):
        problem = problems.bbob(number, SIZES[i % 4], instance)
        shift = np.resize([1, -1], problem.space.n)
        suite.append(replace(problem, space=Real(shift - 5, shift + 5)))
    return suite


def held_out_suites() -> dict[str, list[Problem]]:
    """Three groups of problems that had no part in the default's design."""
    space = Real(-100, 100, 10)
    cec = [
        Problem(partial(_cec_2017, k), space, name=f"CEC 2017 F{k}", vectorized=True)
        for k in (4, 14, 24)
    ]
    mixed = [disguised(f, LAYOUTS[i % 4], 7) for i, f in enumerate(range(2, 25, 3))]
    return {"real": _reals(range(1, 25, 3), 7) + cec, "mixed": mixed, "applied": applied()}


def tuning_suite(instance: int = 1) -> list[Problem]:
    """The problems on which the default's settings were chosen."""
    mixed = [disguised(f, LAYOUTS[(i + 1) % 4], instance) for i, f in enumerate(range(1, 25, 2))]
    return _reals(range(2, 25, 2), instance) + mixed
