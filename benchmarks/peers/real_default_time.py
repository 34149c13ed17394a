"""Own time per evaluation of the default for reals, in whichever version of edalib is installed."""

import json
import sys
from time import process_time

import ioh
import minionpy

import edalib


def objective_and_bound(suite, function, n):
    if suite == "BBOB":
        return ioh.get_problem(function, 11, n), 5
    problem = minionpy.CEC2017Functions(function, n)
    return lambda x: problem([x.tolist()])[0], 100


def own_microseconds(suite, function, n, budget):
    """Processor time per evaluation with a scalar objective, less that of the objective."""
    objective, bound = objective_and_bound(suite, function, n)
    points = []

    def kept(x):
        points.append(x)
        return objective(x)

    start = process_time()
    edalib.minimize(kept, [(-bound, bound)] * n, max_evaluations=budget, seed=1)
    middle = process_time()
    for x in points:
        objective(x)
    return 1e6 * (2 * middle - start - process_time()) / len(points)


if __name__ == "__main__":
    cases = json.loads(sys.argv[1])
    print(json.dumps([min(own_microseconds(*case) for _ in range(2)) for case in cases]))
