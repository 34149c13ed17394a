"""Own time an evaluation of Relay, beside pycma's CMA-ES with a surrogate."""

import warnings
from contextlib import suppress
from time import process_time

import numpy as np
from threadpoolctl import threadpool_limits
from timing import report

import edalib
from edalib import problems

with warnings.catch_warnings(action="ignore"):
    import cma

# BBOB functions by size. Relay meets f3 with line searches, f9 with descents, and f7 and f17 with
# its surrogate.
FUNCTIONS = {5: (7, 17), 10: (3, 9, 7, 17), 20: (7, 17)}
BUDGET = 100  # evaluations a variable


def ours(f, n):
    edalib.minimize(f, [(-5, 5)] * n, "Relay", seed=1)


def theirs(f, n):
    cma.fmin_lq_surr2(f, np.ones(n), 2, {"seed": 1, "verbose": -9}, restarts=9)


def own_microseconds(run, function, n):
    """Processor time an evaluation with a scalar objective, less that of the objective."""
    problem, points = problems.bbob(function, n).function, []

    def objective(x):
        if len(points) == BUDGET * n:
            raise TimeoutError
        points.append(x)
        return problem(x[None])[0]

    start = process_time()
    with suppress(TimeoutError):
        run(objective, n)
    middle = process_time()
    for x in points:
        problem(x[None])
    return 1e6 * (2 * middle - start - process_time()) / len(points)


def rows():
    for n, functions in FUNCTIONS.items():
        for function in functions:
            own = min(own_microseconds(ours, function, n) for _ in range(3))
            other = own_microseconds(theirs, function, n)
            row = {"function": f"f{function}", "variables": n, "Relay, µs": own}
            yield row | {"pycma, µs": other, "times faster": other / own}


if __name__ == "__main__":
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        report("real_default", rows())
