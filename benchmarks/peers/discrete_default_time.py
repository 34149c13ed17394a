"""Own time per evaluation on bits and permutations, in whichever version of edalib is installed."""

import json
import sys
from time import process_time

import ioh
import numpy as np

import edalib


def order_objective(name, n):
    rng = np.random.default_rng(0)
    cities = rng.random(n) + 1j * rng.random(n)
    hours, due, weights = rng.integers(1, 100, (3, n))
    return {
        "tour": lambda x: abs(np.diff(cities[x])).sum(),
        "tardiness": lambda x: weights[x] @ np.maximum(hours[x].cumsum() - due[x] * n / 3, 0),
        "two machines": lambda x: (hours[x].cumsum() + due[x][::-1].cumsum()[::-1]).max(),
    }[name]


def own_microseconds(kind, name, n, budget):
    """Processor time per evaluation with a scalar objective, less that of the objective."""
    if kind == "bits":
        problem = ioh.get_problem(name, 2, n, ioh.ProblemClass.PBO)
        space = edalib.Binary(n)

        def objective(x):
            return -problem(x.tolist())
    else:
        objective = order_objective(name, n)
        space = edalib.Permutation(n)
    points = []

    def kept(x):
        points.append(x)
        return objective(x)

    start = process_time()
    edalib.minimize(kept, space, max_evaluations=budget, seed=1)
    middle = process_time()
    for x in points:
        objective(x)
    return 1e6 * ((middle - start) - (process_time() - middle)) / len(points)


def least_of_two(cases):
    """The first run of a case may compile."""
    return [min(own_microseconds(*case) for _ in range(2)) for case in cases]


if __name__ == "__main__":
    print(json.dumps(least_of_two(json.loads(sys.argv[1]))))
