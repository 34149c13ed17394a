"""The Gaussian algorithms against the cost of their normal deviates, and the cost of an import."""

import subprocess
import sys
from functools import partial
from time import perf_counter

import numpy as np
from threadpoolctl import threadpool_limits
from timing import report, side_by_side

import edalib
from edalib import algorithms, problems

N, POPULATION, GENERATIONS = 50, 2000, 50
NAMES = ["UMDAc", "MIMICc", "EGNA_BIC", "EGNA_BGe", "EGNA_ee", "EMNA_global", "CMA-ES"]


def against_sampling():
    """A vectorised generation, its objective included, over the drawing of its normal deviates."""
    rng = np.random.default_rng(0)

    def draw():
        for _ in range(GENERATIONS):
            rng.standard_normal((POPULATION, N))

    for name in NAMES:
        algorithm = algorithms.get(name, population=POPULATION)
        run = partial(edalib.optimize, max_evaluations=POPULATION * GENERATIONS, seed=1)
        tasks = {"Sphere": problems.sphere(N), "ridge": problems.summation_cancellation(N)}
        jobs = {label: partial(run, task, algorithm) for label, task in tasks.items()}
        seconds = side_by_side(jobs | {"draw": draw})
        yield {
            "algorithm": name,
            "ms on Sphere": 1e3 * seconds["Sphere"] / GENERATIONS,
            "ratio on Sphere": seconds["Sphere"] / seconds["draw"],
            "ratio on Summation cancellation": seconds["ridge"] / seconds["draw"],
        }


def overheads():
    start = partial(subprocess.run, [sys.executable, "-c", "import edalib"], check=True)
    seconds = side_by_side({"": start}, clock=perf_counter)[""]
    yield {"what": "starting Python and importing edalib, s", "time": seconds}


if __name__ == "__main__":
    with threadpool_limits(1):
        report("gaussian_sampling", against_sampling())
        report("overheads", overheads())
