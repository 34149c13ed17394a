"""The large Gaussians and the algorithms for several objectives, against their peers.

With the argument `speda` it runs SPEDA's race instead. EDAspy's SPEDA needs an OpenCL driver, such
as Debian's pocl-opencl-icd.
"""

from argparse import ArgumentParser
from functools import partial

from catalogue import fastest, interfaces
from pymoo.algorithms.moo.nsga2 import NSGA2
from pymoo.optimize import minimize
from pymoo.problems import get_problem
from threadpoolctl import threadpool_limits
from timing import report, side_by_side

import edalib
from edalib import algorithms, problems, search
from edalib.algorithms.registry import recipe

SHRUNK = "RegularizedEGNA, shrinkage"
recipe(SHRUNK, "", "", ("real",))(partial(algorithms.regularized_egna, estimator="shrinkage"))
DIAGONAL = ["pateda GaussianUMDA", "EDAspy UMDAc"]
FULL = ["pateda GaussianEDA", "EDAspy EMNA"]
USUAL = [(10, 100, 20), (50, 2000, 15)]  # variables, population, generations
SPEDA = ("SPEDA", ["EDAspy SPEDA"], [(10, 100, 3)])
RACES = [  # only the first two have a peer with the same kind of model; the others meet a plain one
    ("RegularizedEGNA", ["pateda GMRFEDA"], [(10, 100, 3), (50, 200, 2)]),
    ("rBOA", ["pateda MixtureGaussianEDA"], [(10, 100, 20), (50, 2000, 5)]),
    ("BUMDA", DIAGONAL, USUAL),
    *((name, FULL, USUAL) for name in ("EDA2", "AMaLGaM")),
    *((name, FULL, [*USUAL, (500, 200, 5)]) for name in ("EDA-MCC", SHRUNK, "PPCA-EDA")),
]


def gaussians(races):
    """Own microseconds an evaluation with a scalar objective, as the catalogue measures them."""
    for name, peers, sizes in races:
        for size in sizes:
            own, (peer, theirs) = interfaces(name, *size)["scalar"], fastest(peers, "real", size)
            row = {"algorithm": name, "size": f"{size[0]} x {size[1]}", "µs": own, "peer": peer}
            yield row | {"its µs": theirs, "times faster": theirs / own}


def fronts(budget=10_000):
    """Whole runs on a vectorised ZDT1."""
    run = partial(edalib.optimize, problems.zdt(1), max_evaluations=budget, seed=1)
    names = [None, "MIDEA", "MOPED", "MBN-EDA", "RM-MEDA"]
    jobs = {name or "default": partial(run, name) for name in names}
    jobs["default, without screening"] = partial(run, search.ScreenedFront(pool=1))
    peer = partial(minimize, get_problem("zdt1"), NSGA2(100), ("n_eval", budget), seed=1)
    seconds = side_by_side(jobs | {"pymoo NSGA-II": peer}, rounds=3)
    for name, own in seconds.items():
        faster = seconds["pymoo NSGA-II"] / own
        yield {"algorithm": name, "µs an evaluation": 1e6 * own / budget, "times faster": faster}


def many_objectives():
    """Whole runs of the default on DTLZ2 with ten objectives, with and without an idle callback."""
    run = partial(edalib.optimize, problems.dtlz(2, 10), seed=1)
    run(max_evaluations=3000)  # which compiles
    for budget in 10_000, 20_000, 40_000:
        plain = partial(run, max_evaluations=budget)
        jobs = {"µs an evaluation": plain, "with a callback": partial(plain, callback=id)}
        seconds = side_by_side(jobs, rounds=1, warm=False)
        yield {"evaluations": budget} | {name: 1e6 * own / budget for name, own in seconds.items()}


if __name__ == "__main__":
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("race", nargs="?", choices=["speda"])
    with threadpool_limits(1):
        if parser.parse_args().race:
            report("speda_peer", gaussians([SPEDA]))
        else:
            report("large_peers", gaussians(RACES))
            report("front_peers", fronts())
            report("front_many", many_objectives())
