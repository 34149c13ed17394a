"""Copula models against pyvinecopulib and copulae, and the cost of each copula EDA."""

from functools import partial

import copulae
import numpy as np
import pyvinecopulib as pv
from scipy.special import ndtr
from threadpoolctl import threadpool_limits
from timing import report, side_by_side

import edalib
from edalib import algorithms, problems
from edalib.models.copulas import CVine, DVine, NormalCopula, PairChoice
from edalib.models.copulas.normal_scores import from_probability

FITTED, DRAWN = 1000, 2000
SIZES = [(4, 100), (4, 600), (4, 3000), (8, 100), (8, 600), (8, 3000), (25, 100), (25, 600)]
FAMILIES = {"normal": "gaussian", "clayton": "clayton", "gumbel": "gumbel", "frank": "frank"}


def data(n, size=FITTED):
    """Uniforms with a dense correlation, so that few pairs are independent."""
    rng = np.random.default_rng(0)
    points = rng.standard_normal((size, 2 * n)) @ rng.standard_normal((2 * n, n))
    return ndtr(points / points.std(axis=0))


def ours(copula, u, drawn=DRAWN):
    """From uniforms to uniforms, as the peers work."""
    rng = np.random.default_rng(0)
    return ndtr(copula.fit(from_probability(u), rng).sample(drawn, rng))


def their_vine(structure, u):
    families = [getattr(pv.families, name) for name in FAMILIES.values()]
    controls = pv.FitControlsVinecop(
        family_set=families, parametric_method="itau", selection_criterion="loglik", num_threads=1
    )
    return pv.Vinecop.from_data(u, controls=controls, structure=structure).sample(DRAWN, seeds=[1])


def their_normal(u):
    copula = copulae.NormalCopula(u.shape[1])
    copula.fit(u, method="itau", verbose=0)
    return copula.random(DRAWN, seed=1)


def against_peers():
    """Both sides fit every pair of every tree, in one order, and take the likeliest family."""
    choice = PairChoice(list(FAMILIES), criterion="likelihood", level=1, rotations="all")
    for n in 10, 50:
        u, order = data(n), list(range(n, 0, -1))
        for name, copula, peer, job in [
            (
                "C-vine",
                CVine(choice, None, range(n)),
                "pyvinecopulib",
                partial(their_vine, pv.CVineStructure(order)),
            ),
            (
                "D-vine",
                DVine(choice, None, range(n)),
                "pyvinecopulib",
                partial(their_vine, pv.DVineStructure(order)),
            ),
            ("normal copula", NormalCopula(), "copulae", their_normal),
        ]:
            jobs = {"ours": partial(ours, copula, u), "theirs": partial(job, u)}
            mine, theirs = side_by_side(jobs, rounds=5 if n == 10 else 1).values()
            row = {"model": name, "variables": n, "edalib, ms": 1e3 * mine, "peer": peer}
            yield row | {"peer, ms": 1e3 * theirs, "times faster": theirs / mine}


def their_selection(u):
    names = ["indep", *FAMILIES.values()]
    controls = pv.FitControlsVinecop(
        family_set=[getattr(pv.families, name) for name in names],
        parametric_method="itau",
        num_threads=1,
    )
    return pv.Vinecop.from_data(u, controls=controls).sample(2 * len(u), seeds=[1])


def over_sizes():
    """Each side chooses its structure and families in its default way, and draws twice the data."""
    vine = CVine(PairChoice(list(FAMILIES)))
    for n, size in SIZES:
        u = data(n, size)
        jobs = {"ours": partial(ours, vine, u, 2 * size), "theirs": partial(their_selection, u)}
        mine, theirs = side_by_side(jobs, rounds=5 if n * size < 5000 else 2).values()
        row = {"variables": n, "points": size, "edalib, ms": 1e3 * mine}
        yield row | {"pyvinecopulib, ms": 1e3 * theirs, "times faster": theirs / mine}


def published_runs():
    """Summation cancellation in 10 variables, beside the seconds of arXiv:1209.5429v1, Table 6."""
    ridge = problems.summation_cancellation(10, bounded=False)
    for name, population, published in (
        ("GCEDA", 355, 9.3),
        ("CVEDA", 325, 537.2),
        ("DVEDA", 965, 2367.3),
    ):
        algorithm = algorithms.get(name, population=population)
        run = partial(
            edalib.optimize, ridge, algorithm, target=1e5 - 1e-6, max_evaluations=300_000, seed=0
        )
        seconds = side_by_side({name: run}, rounds=2)[name]
        row = {"algorithm": name, "population": population, "solved": run().success}
        yield row | {"edalib, s": seconds, "published, s": published}


if __name__ == "__main__":
    with threadpool_limits(1):
        report("copula_peers", list(against_peers()))
        report("copula_sizes", list(over_sizes()))
        report("copula_published", list(published_runs()))
