"""Eight workers, and evaluations whose times are log-normal with σ = 1.

How busy the workers are is measured on the clock, with an objective that sleeps. Times to a target
are simulated, so they leave out every optimiser's own time, which favours Optuna.
"""

import heapq
import random
import sys
import time
from functools import partial

import numpy as np
import optuna
import pandas as pd
from timing import report

from edalib import Binary, Integer, Optimizer, Permutation, Real, minimize, problems, study
from edalib.testing import ellipsoid

WORKERS = 8
MEDIAN_SECONDS = 0.1
VARIABLES = 6
FUNCTIONS = [*range(1, 15), 17, 21]  # of BBOB: those that the default solves within the budget
INSTANCES = range(11, 16)
PRECISION = 1e-2
BUDGET = 5000
PEER_PRECISIONS = np.array([10, 1, PRECISION])
PEER_BUDGET = 600  # TPE's time per point grows with their number


def sleepy(x):
    start = time.monotonic()
    time.sleep(MEDIAN_SECONDS * random.lognormvariate(0, 1))
    numbers = np.hstack(list(x.values())) if isinstance(x, dict) else x
    return {
        "value": ellipsoid(numbers) + numbers[0] * numbers[1],
        "start": start,
        "end": time.monotonic(),
    }


def busy():
    """The fraction of the workers' time in the objective, until the last evaluation has started."""
    mixed = {"a": Real(-5, 5, 4), "b": Integer(0, 50, 2)}
    for name, space, algorithm in [
        ("the default, real", Real(-5, 5, 10), None),
        ("the default, mixed", mixed, None),
        ("the default, bits", Binary(60), None),
        ("the default, permutations", Permutation(20), None),
        ("CMA-ES", Real(-5, 5, 10), "CMA-ES"),
    ]:
        row = {"search": name}
        for label, budget in ("warm-up", 40), ("synchronous", 160), ("asynchronous", 400):
            options = {"workers": WORKERS, "asynchronous": label != "synchronous"}
            result = minimize(
                sleepy, space, algorithm, objectives="value", max_evaluations=budget, **options
            )
            start, end = result.evaluations[["start", "end"]].to_numpy().T
            row[label] = (np.minimum(end, start.max()) - start).sum() / (WORKERS * np.ptp(start))
        del row["warm-up"]
        yield row


def synchronous(problem, seed, target):
    rng = np.random.default_rng(seed)
    optimizer = Optimizer(problem, seed=seed, batch=WORKERS, max_evaluations=BUDGET, target=target)
    now = 0.0
    while not optimizer.done:
        points = optimizer.ask()
        values = problem.function(points)
        free = [now] * WORKERS
        for value, duration in zip(values, rng.lognormal(size=len(points))):
            end = free[0] + duration
            heapq.heapreplace(free, end)
            if problem.sign * value <= problem.sign * target:
                return end
        now = max(free)
        optimizer.tell(values)
    return np.inf


def without_waiting(ask, tell, problem, seed, targets, budget):
    """The time at which each target is reached, if `ask` gives each free worker a point."""
    rng = np.random.default_rng(seed)
    times = np.full(len(targets), np.inf)
    running = []
    now = 0.0
    for number in range(budget + WORKERS):
        if number >= WORKERS:
            now, _, x, handle = heapq.heappop(running)
            value = problem(x)
            times[np.isinf(times) & (problem.sign * value <= problem.sign * targets)] = now
            if np.isfinite(times).all():
                break
            tell(handle, value)
        heapq.heappush(running, (now + rng.lognormal(), number, *ask()))
    return times


def asynchronous(problem, seed, targets, budget):
    options = {"batch": WORKERS, "asynchronous": True, "max_evaluations": budget + WORKERS}
    optimizer = Optimizer(problem, seed=seed, **options)

    def ask():
        (x,) = optimizer.ask(1)
        return x, x

    return without_waiting(ask, optimizer.report, problem, seed, targets, budget)


def with_optuna(sampler, problem, seed, targets, budget):
    trials = optuna.create_study(sampler=sampler(seed=seed))

    def ask():
        trial = trials.ask()
        return np.array([trial.suggest_float(f"x{i}", -5, 5) for i in range(VARIABLES)]), trial

    return without_waiting(ask, trials.tell, problem, seed, targets, budget)


def ratio_row(name, times):
    """The geometric mean of the ratios where both reached the target, with its interval."""
    both = times[np.isfinite(times[["waiting", "not waiting"]]).all(axis=1)]
    logs = np.log(both["not waiting"] / both["waiting"])
    groups = both["problem"] if both["problem"].nunique() > 2 else both.index
    ratio = study.Interval(*np.exp(study.mean_interval(logs.groupby(groups).mean())))
    reached = np.isfinite(times[["waiting", "not waiting"]]).sum()
    return {
        "problems": name,
        "runs": len(times),
        "reached, synchronous": reached["waiting"],
        "reached, asynchronous": reached["not waiting"],
        "ratio of times": "{:.2f} [{:.2f}, {:.2f}]".format(*ratio),
    }


def times_on(cases):
    rows = []
    for name, problem, seed, target in cases:
        # Four times the evaluations take about as much time as the synchronous run has.
        (time_taken,) = asynchronous(problem, seed, np.array([target]), 4 * BUDGET)
        rows.append((name, seed, synchronous(problem, seed, target), time_taken))
    return pd.DataFrame(rows, columns=["problem", "seed", "waiting", "not waiting"])


def against_optuna():
    def times_of(optimiser):
        seed = INSTANCES[0]
        suite = [problems.bbob(f, VARIABLES, seed) for f in FUNCTIONS]
        return np.array([optimiser(own, seed, PEER_PRECISIONS, PEER_BUDGET) for own in suite]).T

    samplers = {
        "TPE": partial(optuna.samplers.TPESampler, constant_liar=True),
        "CMA-ES": optuna.samplers.CmaEsSampler,
    }
    our_times = times_of(asynchronous)
    for name, sampler in samplers.items():
        their_times = times_of(partial(with_optuna, sampler))
        for precision, ours, theirs in zip(PEER_PRECISIONS, our_times, their_times):
            yield {
                "Optuna's sampler": name,
                "target": precision,
                "ours sooner": (ours < theirs).sum(),
                "theirs sooner": (theirs < ours).sum(),
                f"tied, or neither within {PEER_BUDGET} evaluations": (theirs == ours).sum(),
            }


def time_to_target():
    reals = times_on(
        (f, problems.bbob(f, VARIABLES, i), i, PRECISION) for f in FUNCTIONS for i in INSTANCES
    )
    bits = [problems.onemax(60), problems.trap(30, shuffle=1)]
    rows = [
        ratio_row("BBOB, all 16", reals),
        ratio_row("the 5 separable", reals.query("problem <= 5")),
        ratio_row("the other 11", reals.query("problem > 5")),
        ratio_row(
            "bits: OneMax and traps",
            times_on((p.name, p, i, p.optimum) for p in bits for i in INSTANCES),
        ),
    ]
    report("asynchronous_times", rows)
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    report("asynchronous_peers", against_optuna())


if __name__ == "__main__":
    if "times" not in sys.argv:
        report("asynchronous_busy", busy())
    if "busy" not in sys.argv:
        time_to_target()
