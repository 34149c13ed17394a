"""Outside optimisers for fronts and for expensive problems, as plain functions.

`make progress` runs it in an environment with PyTorch and pygmo. It keeps their tables of progress.
"""

import warnings
from itertools import chain
from pathlib import Path

import numpy as np

from edalib import Integer, Mixed, Real
from edalib.study.book import duels
from edalib.study.book.suites import expensive, fronts

RESULTS = Path(__file__).parents[1] / "results"


def suggested(trial, name, part):
    """A part's row, from Optuna. A logarithmic variable is suggested as its logarithm."""
    names = [f"{name}{i}" for i in range(part.n)]
    if isinstance(part, Real):
        return [trial.suggest_float(*each) for each in zip(names, part.low, part.high)]
    if isinstance(part, Integer):
        return [trial.suggest_int(key, 0, int(k) - 1) for key, k in zip(names, part.cardinalities)]
    return [trial.suggest_categorical(key, range(k)) for key, k in zip(names, part.cardinalities)]


def gp_sampler(objective, space, budget, seed):
    """Optuna's GPSampler with its defaults. It is told a failure as infinity."""
    import optuna

    optuna.logging.set_verbosity(optuna.logging.ERROR)
    space = space.searched
    parts = space.parts if isinstance(space, Mixed) else {"x": space}
    study = optuna.create_study(sampler=optuna.samplers.GPSampler(seed=seed))
    for _ in range(budget):
        trial = study.ask()
        row = np.hstack([suggested(trial, *part) for part in parts.items()], dtype=float)
        study.tell(trial, objective(space.decode(row[None])[0]))


def sms_emoa(objective, space, budget, seed):
    """pymoo's SMS-EMOA with its defaults."""
    from pymoo.algorithms.moo.sms import SMSEMOA
    from pymoo.core.problem import Problem
    from pymoo.optimize import minimize

    class Wrapped(Problem):
        def _evaluate(self, x, out):
            out["F"] = objective(x)

    problem = Wrapped(space.n, objective.objectives, xl=space.low, xu=space.high)
    minimize(problem, SMSEMOA(), ("n_eval", budget), seed=seed)


def moead_de(objective, space, budget, seed):
    """pygmo's MOEA/D-DE with its defaults, and the grid of weights that is nearest to 100."""
    import pygmo

    class Wrapped:
        def fitness(self, x):
            return objective(x[None])[0]

        def get_bounds(self):
            return space.low, space.high

        def get_nobj(self):
            return objective.objectives

    size = {2: 100, 3: 105}[objective.objectives]
    population = pygmo.population(Wrapped(), size, seed=seed)
    pygmo.algorithm(pygmo.moead(gen=budget // size, seed=seed)).evolve(population)


def on_fronts():
    suite = list(chain(*fronts.held_out_suites().values()))
    return fronts.front_progress({"SMS-EMOA": sms_emoa, "MOEA/D-DE": moead_de}, suite, 5, 5000)


def on_expensive():
    suite = {problem.name: problem for problem in chain(*expensive.held_out_suites().values())}
    return duels.progress({"GPSampler": gp_sampler}, suite, 3, budget=60, workers=1)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    on_fronts().to_csv(RESULTS / "front_progress.csv", index=False)
    on_expensive().to_csv(RESULTS / "expensive_progress.csv", index=False)
