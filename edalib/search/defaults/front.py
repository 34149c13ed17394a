"""The default for several objectives: screened offspring, a growing population and scouts."""

from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from edalib.models.base import Model
from edalib.population import Array, Points, Population, Rng
from edalib.search.base import Asking, State
from edalib.search.defaults.front_surrogate import Scale, has_coordinates, margins, most_promising
from edalib.search.defaults.multiobjective import marginal_model, offspring_of
from edalib.search.draws import as_draws, uniform_draws
from edalib.search.operators.pareto_ranking import Indicator, Pareto
from edalib.support.checks import check_fraction, check_nonnegative, whole
from edalib.task import Task

MAX_POPULATION = 60
MIN_OFFSPRING = 20
RECENT = 80  # evaluations from which the surrogate learns, besides the population
MAX_FRONT = 2000  # the newest non-dominated values, over which margins are measured
LARGE_BATCH = 500  # the indicator and the screening take quadratic time, so beyond it they go
# A run has converged if its individuals of a while ago lie so little behind its front.
CONVERGED = 3e-3  # in extents of the population
CHECK_GROWTH = 0.2  # that while, as a fraction of the run's evaluations
MIN_CHECK_INTERVAL = 300


class _Run(NamedTuple):
    population: Population  # best first
    recent: Population  # newest first
    front: Array  # values that nothing dominated when they were found, newest first
    evaluations: int
    checked_at: int
    checked_values: Array  # those of the population at that time
    converged: bool = False


class _Memory(NamedTuple):
    main: _Run
    scout: _Run | None = None
    scouts: int = 0  # that have converged
    credit: float = 0  # the evaluations that scouts may still make


@dataclass(frozen=True, eq=False)
class ScreenedFront:
    """A search for a Pareto front, on a space of any kind.

    The population is ranked by the epsilon indicator, and offspring are made by `resample`. On
    numbers and labels, a surrogate picks each from a pool, by how far it is predicted to lie ahead
    of all that is known. Once the population has converged, fresh runs, the scouts, look for a
    better front, while the main run fills the gaps in its own and takes in all that they find.

    Parameters
    ----------
    population
        The number of individuals at first. A run starts from twice as many random points.
    growth
        The individuals that are added per evaluation, up to 60 in all.
    pool
        The number of candidates for each point that is evaluated.
    scouting
        The evaluations that the first scout gets for each of a main run that has converged. The
        k-th scout gets 1 / k of that.

    Examples
    --------
    >>> from edalib import optimize, problems
    >>> front = optimize(problems.zdt(1, 5), ScreenedFront(), max_evaluations=1000, seed=1).fun
    >>> bool(np.median(front[:, 1] + np.sqrt(front[:, 0])) < 1.001)
    True
    """

    population: int = 30
    growth: float = 0.015
    pool: int = 8
    scouting: float = 0.25

    def __post_init__(self) -> None:
        whole("population", self.population, least=2)
        check_fraction("growth", self.growth, zero=True)
        whole("pool", self.pool)
        check_nonnegative("scouting", self.scouting)

    def start(self, task: Task, rng: Rng) -> Asking[State]:
        model = marginal_model(task.space).prior(task.space)
        main = yield from self._new_run(task, rng)
        return State(replace(task, initial=None), main.population, model, _Memory(main))

    def step(self, state: State, rng: Rng) -> Asking[State]:
        task = state.task
        main, scout, scouts, credit = state.memory
        main = main._replace(population=state.population)  # which may have had migrants
        model = state.model
        if credit <= 0:
            model, told = yield from self._generation(task, model, main, rng)
            credit += main.converged * self.scouting * len(told) / (1 + scouts)
        else:
            if scout is None or scout.converged:
                scout = yield from self._new_run(task, rng)
                told = scout.population
            else:
                _, told = yield from self._generation(task, model, scout, rng)
                scout = self._after(task, scout, told)
                scouts += scout.converged
            credit -= len(told)
            # The main run has no use for the rest, which would crowd out its recent points.
            told = told[_is_ahead(told, main.front, Scale.of(main.population))]
        if len(told):
            main = self._after(task, main, told)
        return State(task, main.population, model, _Memory(main, scout, scouts, credit))

    def _new_run(self, task: Task, rng: Rng) -> Asking[_Run]:
        told = yield uniform_draws(task, max(2 * self.population, task.batch), rng)
        if task.initial:  # the best of them are in `told` already
            told += task.initial[len(told) :]
        nobody = told[:0]
        return self._after(task, _Run(nobody, nobody, nobody.values, 0, 0, nobody.values), told)

    def _generation(
        self, task: Task, model: Model, run: _Run, rng: Rng
    ) -> Asking[tuple[Model, Population]]:
        """The model of the run's better half, and its evaluated offspring."""
        size = len(run.population)
        # Bits and labels soon grow alike, so there the model is one of all individuals.
        selected = size if task.space.kind in ("binary", "categorical") else (size + 1) // 2
        model = model.fit(run.population, (np.arange(size) < selected) * 1.0, rng)
        draw = partial(self._offspring, State(task, run.population, model), run)
        told = yield as_draws(task, draw(max(MIN_OFFSPRING, size // 2, task.batch), rng), draw)
        return model, told

    def _offspring(self, state: State, run: _Run, size: int, rng: Rng) -> Points:
        task = state.task
        population = run.population
        weights = np.arange(len(population), 0, -1.0)  # linear ranking
        if self.pool == 1 or task.noisy or size > LARGE_BATCH or not has_coordinates(task.space):
            return offspring_of(state, weights, size, rng)
        candidates = offspring_of(state, weights, size * self.pool, rng, retries=0)
        known = population[:MAX_POPULATION] + run.recent
        front = np.vstack([population.values[population.violations == 0], run.front])
        return most_promising(task.space, candidates, size, known, front, Scale.of(population))

    def _after(self, task: Task, run: _Run, told: Population) -> _Run:
        """The run with these evaluations taken in."""
        evaluations = run.evaluations + len(told)
        grown = min(self.population + int(self.growth * evaluations), MAX_POPULATION)
        size = max(grown, self.population, task.batch)
        everyone = told + run.population
        scale = Scale.of(run.population or told)
        ahead = told.values[_is_ahead(told, run.front, scale) & (told.violations == 0)]
        front = np.vstack([ahead, run.front])[:MAX_FRONT]
        rank = Indicator("epsilon") if len(told) <= LARGE_BATCH else Pareto()
        population = everyone[rank(everyone).argsort()[:size]]
        recent = (told + run.recent)[:RECENT]
        run = run._replace(
            population=population, recent=recent, front=front, evaluations=evaluations
        )
        if evaluations - run.checked_at < max(MIN_CHECK_INTERVAL, CHECK_GROWTH * evaluations):
            return run
        lags = -margins(scale(run.checked_values), scale(run.front))
        converged = len(lags) > 0 and lags.clip(0).mean() < CONVERGED
        feasible = population.values[population.violations == 0]
        return run._replace(checked_at=evaluations, checked_values=feasible, converged=converged)


def _is_ahead(told: Population, front: Array, scale: Scale) -> Array:
    """Which individuals have all their values, and are dominated by nothing in the front."""
    return (margins(scale(told.values), scale(front)) > 0) & ~np.isnan(told.values).any(axis=1)
