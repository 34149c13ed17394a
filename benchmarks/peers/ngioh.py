"""nevergrad's NgIohTuned on one function. It prints the error of each evaluation of each run."""

import json
import sys
import warnings

import ioh
import minionpy
import nevergrad as ng
import numpy as np


def error_function(suite, function, n):
    """The function less its least value, and its bound."""
    if suite == "BBOB":
        problem = ioh.get_problem(function, 11, n)
        return lambda x: problem(x) - problem.optimum.y, 5.0
    problem = minionpy.CEC2017Functions(function, n)
    return lambda x: problem([x.tolist()])[0] - 100 * function, 100.0


def errors(suite, function, n, budget, seed):
    error, bound = error_function(suite, function, n)
    np.random.seed(seed)  # noqa: NPY002 (some of its parts use the global generator)
    space = ng.p.Array(shape=(n,), lower=-bound, upper=bound)
    space.random_state.seed(seed)
    seen = []

    def objective(x):
        seen.append(error(x))
        return seen[-1]

    ng.optimizers.registry["NgIohTuned"](space, budget=budget).minimize(objective)
    return seen[:budget]


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    jobs = json.loads(sys.argv[1])
    print(json.dumps([errors(*job) for job in jobs]))
