"""The hybrids whose time goes into a problem's own compiled moves."""

from functools import partial

from threadpoolctl import threadpool_limits
from timing import report, side_by_side

import edalib
from edalib import problems
from edalib.study import data


def moves():
    graphs = [problems.planted_clique(1000, 0.9, 0)]
    graphs += [data.load("C1000.9")] if data.available("C1000.9") else []
    runs = [(graph, "EA/G", 20_000) for graph in graphs]
    runs += [(problems.random_qap(n), "EDA/GLS", count) for n, count in ((30, 300), (100, 20))]
    for problem, name, evaluations in runs:
        run = partial(edalib.optimize, problem, name, max_evaluations=evaluations, seed=1)
        seconds = side_by_side({name: run})[name]
        yield {
            "algorithm": name,
            "problem": problem.name,
            "evaluations": evaluations,
            "seconds": seconds,
            "work a nanosecond": run().work / seconds / 1e9,
        }


if __name__ == "__main__":
    with threadpool_limits(1):
        report("hybrids_moves", moves())
