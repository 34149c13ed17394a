"""The frames of the explorer: runs of the library, generation by generation, for explorer.js."""

import json
from base64 import b64encode
from io import BytesIO
from typing import Any

import numpy as np
from contourpy import contour_generator
from matplotlib.image import imsave
from scipy.stats import rankdata

from builder.catalogue_names import page_of
from edalib import Problem, Real, Result, algorithms, problems
from edalib.plots.spaces import snapshots

GENERATIONS = 30
SEED = 0
BOUND = 5.0
GRID = 81  # points a side, on which a density or a landscape is drawn
SAMPLES = 400  # from a model, to find the levels of its density
ROWS = 48  # individuals shown of a population of bits
LEAST_ERROR = 1e-12
POPULATIONS = {"real": 60, "bits": 800}
ALGORITHMS = {
    "real": {
        "UMDAc": "a normal distribution for each variable, so its ellipse cannot tilt",
        "EMNA_global": "one normal distribution with a full covariance matrix",
        "AMaLGaM": "a full normal distribution that is widened while it finds improvements",
        "CMA-ES": "a full normal distribution that is adapted a little in each generation",
        "GCEDA": "a margin for each variable, joined by a normal copula",
        "IDEA_mixture": "a normal distribution for each cluster of selected solutions",
        "IDEA_kernel": "a small normal distribution around each selected solution",
        "DE": "no model: offspring come from differences between individuals",
    },
    "bits": {
        "UMDA": "a probability for each bit, and no links",
        "MIMIC": "a chain, in which each bit depends on one other",
        "COMIT": "a tree, in which each bit depends on its parent",
        "BMDA": "a forest of the pairs that a test finds dependent",
        "ECGA": "separate groups of bits, with a table for each",
        "BOA": "a Bayesian network",
        "hBOA": "a Bayesian network of decision trees, with niching",
        "GA": "no model: offspring come from crossover and mutation",
    },
}


def bowl(x: np.ndarray) -> np.ndarray:
    return ((x - [2, 1]) ** 2).sum(axis=1)


def slanted_valley(x: np.ndarray) -> np.ndarray:
    return 400 * (x[:, 0] - x[:, 1]) ** 2 + (x[:, 0] + x[:, 1] - 7) ** 2


def two_basins(x: np.ndarray) -> np.ndarray:
    wide = 1 + ((x - [-2, -2]) ** 2).sum(axis=1) / 4
    narrow = 3 * ((x - [3, 3]) ** 2).sum(axis=1)
    return np.minimum(wide, narrow)


def script() -> str:
    """All frames, as a script: a page that is opened from a file cannot fetch JSON."""
    data = {"real": _real_runs(), "bits": _bit_runs()}
    for space, described in ALGORITHMS.items():
        data[space]["population"] = POPULATIONS[space]
        data[space]["algorithms"] = {
            name: {"model": model, "page": f"{page_of(name)}.html"}
            for name, model in described.items()
        }
    return f"const EXPLORER = {json.dumps(data, separators=(',', ':'), allow_nan=False)};\n"


def _real_runs() -> dict[str, Any]:
    def plane(function: Any) -> Problem:
        return Problem(function, Real(-BOUND, BOUND, 2), vectorized=True, optimum=0)

    described = {
        "Slanted valley": (
            plane(slanted_valley),
            "A narrow valley along the diagonal. The variables must change together to follow it.",
        ),
        "Bowl": (plane(bowl), "A round bowl, in which the variables do not interact."),
        "Curved valley": (
            problems.rosenbrock(2, BOUND),
            "Rosenbrock's function. No single ellipse fits its curved floor.",
        ),
        "Two basins": (
            plane(two_basins),
            "A wide basin at the lower left, and a narrow but deeper one at the upper right.",
        ),
        "Many hollows": (
            problems.rastrigin(2, BOUND),
            "Rastrigin's function: a bowl with a local optimum near every pair of whole numbers.",
        ),
    }
    shown = {
        name: {"about": about, "runs": _runs(problem, "real")} | _landscape(problem)
        for name, (problem, about) in described.items()
    }
    return {"bound": BOUND, "problems": shown}


def _bit_runs() -> dict[str, Any]:
    described = {
        "Traps": (
            problems.trap(24, 4),
            "Six blocks of four bits. A block is best at 1111, but otherwise prefers zeros.",
        ),
        "Scattered traps": (
            problems.trap(24, 4, shuffle=1),
            "The same six traps, with their bits scattered along the string.",
        ),
        "Overlapping traps": (
            problems.trap(25, 4, overlap=1),
            "Traps of four bits, each of which shares a bit with the next.",
        ),
        "OneMax": (problems.onemax(24), "The number of ones. No bits interact."),
        "Spin glass": (
            problems.spin_glass(5),
            "Bits on a grid. Each pair of neighbours is rewarded for being alike, or unlike.",
        ),
    }
    shown = {
        name: {"about": about, "runs": _runs(problem, "bits"), "links": _links(problem.function)}
        for name, (problem, about) in described.items()
    }
    return {"problems": shown}


def _runs(problem: Problem, space: str) -> dict[str, list[dict[str, Any]]]:
    draw = _real_frame if space == "real" else _bit_frame
    runs = {}
    for name in ALGORITHMS[space]:
        search = algorithms.get(name, population=POPULATIONS[space])
        results = snapshots(problem, search, GENERATIONS, SEED).values()
        runs[name] = [_progress(problem, result) | draw(result) for result in results]
    return runs


def _progress(problem: Problem, result: Result) -> dict[str, Any]:
    error = abs(result.fun - problem.optimum)
    least = LEAST_ERROR if problem.space.kind == "real" else 0
    return {"evaluations": result.nfev, "error": float(f"{max(error, least):.3g}")}


def _real_frame(result: Result) -> dict[str, Any]:
    has_density = result.nit > 0 and hasattr(result.model, "log_density")
    return {
        "points": result.population.points.round(2).tolist(),
        "contours": _contours(result.model) if has_density else [],
    }


def _contours(model: Any) -> list[list[list[float]]]:
    """The lines that hold 50% and 95% of the model, found on a grid that is fitted around it."""
    sample = model.sample(SAMPLES, np.random.default_rng(0))
    margin = np.ptp(sample, axis=0) / 4
    ends = np.clip([sample.min(axis=0) - margin, sample.max(axis=0) + margin], -BOUND, BOUND)
    if np.ptp(ends, axis=0).max() < 0.05:  # smaller than a point of the picture
        return []
    x, y = np.meshgrid(*np.linspace(*ends, GRID).T)
    density = model.log_density(np.column_stack([x.ravel(), y.ravel()])).reshape(x.shape)
    lines = contour_generator(x, y, np.ma.masked_invalid(density))
    levels = np.quantile(model.log_density(sample), [0.05, 0.5])
    thinned = [np.vstack([line[::3], line[-1:]]) for level in levels for line in lines.lines(level)]
    return [line.round(2).tolist() for line in thinned]


def _landscape(problem: Problem) -> dict[str, str]:
    """A picture in bands of equal area, darker where the value is lower."""
    x, y = np.meshgrid(*[np.linspace(-BOUND, BOUND, 4 * GRID)] * 2)
    ranks = rankdata(problem.function(np.column_stack([x.ravel(), y.ravel()]))) / x.size
    file = BytesIO()
    bands = np.ceil(12 * np.sqrt(ranks)).reshape(x.shape)
    imsave(file, bands, vmin=-14, vmax=12, cmap="gray", origin="lower", format="png")
    return {"landscape": f"data:image/png;base64,{b64encode(file.getvalue()).decode()}"}


def _bit_frame(result: Result) -> dict[str, Any]:
    population = result.population
    by_rank = population.points[np.argsort(population.values.ravel(), kind="stable")]
    shown = by_rank[np.linspace(0, len(by_rank) - 1, ROWS).astype(int)]
    return {
        "rows": ["".join(map(str, row)) for row in shown.astype(int)],
        "links": _links(result.model) if result.nit else [],
    }


def _links(linked: Any) -> list[list[int]]:
    """The pairs of bits that a model or an objective links."""
    edges = linked.graph().edges if hasattr(linked, "graph") else []
    return [[int(i), int(j)] for i, j in edges]
