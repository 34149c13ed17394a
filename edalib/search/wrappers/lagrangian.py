"""The augmented Lagrangian: a search without constraints, run on a problem that has them."""

from __future__ import annotations  # or a nested function would evaluate its own at each step

from dataclasses import dataclass, replace
from math import inf, sqrt
from typing import NamedTuple

import numpy as np

from edalib.population import Array, Points, Population, Rng
from edalib.search.base import Asking, State, through
from edalib.search.wrappers.base import TakesNoMigrants, Wrapper, inner_of
from edalib.task import Task

STIFFNESS = 1.5  # √n ρ var(g), as a multiple of the spread of the merits
MAX_SPREAD = 3  # of the merits, in multiples of the values'; or the penalties would feed themselves
MULTIPLIER_RATE = 0.15
PENALTY_RATE = 0.2
NOISE_MARGIN = 0.5  # in standard deviations of a constraint


class Coefficients(NamedTuple):
    """The multiplier λ and the penalty ρ of each constraint.

    Both follow the spreads within a generation, so no output's units matter. The methods take its
    values f, of shape (size,), and its constraints g, of shape (size, m).
    """

    λ: Array
    ρ: Array

    @classmethod
    def first(cls, f: Array, g: Array) -> Coefficients:
        """No multipliers, and penalties that are about as large as the differences in value."""
        squares = g.var(0) + g.mean(0).clip(0) ** 2
        ρ = (f.std() or 1.0) / np.where(squares > 0, squares, 1.0)
        return cls(np.zeros(len(ρ)), ρ)

    def merits(self, f: Array, g: Array) -> Array:
        """f + Σ (λ g + ρ g² / 2), where each g counts as no less than -λ / ρ."""
        g = np.fmax(g, -self.λ / self.ρ)
        return f + (g * (self.λ + self.ρ * g / 2)).sum(1)

    def adapted(self, f: Array, g: Array, n: int) -> Coefficients:
        """The coefficients after this generation, in a space of n variables."""
        spread = min(self.merits(f, g).std(), MAX_SPREAD * f.std()) or 1.0
        wanted = STIFFNESS / sqrt(n) * spread / g.var(0)
        ρ = self.ρ * (wanted / self.ρ) ** PENALTY_RATE
        ρ = np.where((ρ > 0) & (ρ < inf), ρ, self.ρ)  # a constraint may be constant
        return Coefficients(np.maximum(0, self.λ + MULTIPLIER_RATE * ρ * g.mean(0)), ρ)


@dataclass(frozen=True, eq=False)
class AugmentedLagrangian(TakesNoMigrants, Wrapper):
    """A search that minimises the value plus a term for each constraint.

    The terms change with every generation, so the inner search must compare points within one
    request only, as CMA-ES does. The population is the last generation, with its true values.

    Parameters
    ----------
    search
        The inner search.

    Examples
    --------
    >>> from edalib import minimize, search
    >>> on_circle = {"type": "eq", "fun": lambda x: x @ x - 2}
    >>> options = {"constraints": on_circle, "target": -1.999, "seed": 1}
    >>> minimize(sum, [(-2, 2)] * 2, AugmentedLagrangian(search.CMA()), **options).success
    True
    """

    def start(self, task: Task, rng: Rng) -> Asking[State]:
        inner_task = replace(task, constrained=False)
        return self._generation(task, self.search.start(inner_task, rng), None)

    def step(self, state: State, rng: Rng) -> Asking[State]:
        return self._generation(state.task, self.search.step(inner_of(state), rng), state.memory)

    def _generation(
        self, task: Task, asking: Asking[State], coefficients: Coefficients | None
    ) -> Asking[State]:
        last = None

        def answer(points: Points) -> Asking[Population]:
            nonlocal coefficients, last
            last = told = yield points
            outputs = told.outputs()
            valued = np.isfinite(outputs).all(1)
            if valued.sum() < 2:
                return told
            f = outputs[valued, 0]
            g = outputs[valued, 1:]
            if task.noisy:  # or half of all runs would end just outside
                g = g + NOISE_MARGIN * g.std(0)
            if coefficients is None or len(coefficients.λ) != g.shape[1]:
                coefficients = Coefficients.first(f, g)
            merits = told.values.copy()
            merits[valued, 0] = coefficients.merits(f, g)
            coefficients = coefficients.adapted(f, g, task.space.n)
            return Population(told.points, merits, np.where(valued, 0, told.violations))

        inner = yield from through(asking, answer, draws=True)
        return State(
            task, last or inner.population, inner.model, coefficients, inner.stopped, inner
        )
