"""Two large runs of BOA, with their objective."""

import resource
from functools import partial

from timing import report, side_by_side

import edalib
from edalib import algorithms, problems


def large_runs():
    problem, results = problems.trap(200, shuffle=1), []

    def solve():
        results.append(edalib.optimize(problem, "BOA", target=problem.optimum, seed=len(results)))

    seconds = side_by_side({"BOA": solve}, rounds=1)["BOA"]
    yield {"run": f"BOA on {problem.name}, to {results[-1].fun:g}", "seconds": seconds}
    problem = problems.trap(1000, shuffle=1)
    search = algorithms.boa(population=10_000, offspring=10_000)
    job = partial(edalib.optimize, problem, search, max_evaluations=20_000, seed=1)
    seconds = side_by_side({"BOA": job}, rounds=1)["BOA"]
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e3  # kilobytes on Linux
    run = "BOA, one generation of 10,000 at 1,000 bits"
    yield {"run": run, "seconds": seconds, "peak MB of the process": megabytes}


if __name__ == "__main__":
    report("discrete_large", large_runs())
