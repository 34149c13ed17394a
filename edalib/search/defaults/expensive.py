"""The default for a small budget: Bayesian optimisation, and another search if the run goes on."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from edalib.models.mixed.kernel_density import HIGH, KIND, LABEL, LOW, MixedKernels
from edalib.models.mixed.warped_process import WarpedProcess
from edalib.models.sampling import universal_sample
from edalib.population import Array, Points, Population, Rng
from edalib.search.base import Asking, State
from edalib.search.wrappers.base import Wrapper, grown, with_migrants
from edalib.search.wrappers.warm_start import start_from
from edalib.spaces import Integer, Mixed, Real
from edalib.support.checks import whole
from edalib.task import Task

FIRST_POINTS = 5
# The EDA that maximises the expected improvement
ROUNDS = 5
DRAWS = 80  # in each round
SELECTED = 6
LONGEST_STEP = 0.5  # the greatest scale of a step, as a fraction of a number's range
STEP_RATIO = 0.006  # of the least scale to that


@dataclass(frozen=True, eq=False)
class BayesianOpening(Wrapper):
    """Bayesian optimisation for the first evaluations, and then another search from all of them.

    After the centre and four random points, each point maximises the expected improvement under a
    Gaussian process on warped values. A small EDA finds that maximum, so the space may be real,
    integer or mixed. It is for one objective, without noise or constraints.

    Parameters
    ----------
    search
        The search that takes over.
    evaluations
        The number of known points at which it does.

    Examples
    --------
    >>> from edalib import algorithms, minimize
    >>> search = BayesianOpening(algorithms.umdac())
    >>> minimize(lambda x: x @ x, [(-3, 5)] * 2, search, max_evaluations=30, seed=1).fun < 0.01
    True
    """

    evaluations: int = 100

    def __post_init__(self) -> None:
        super().__post_init__()
        whole("evaluations", self.evaluations)

    def start(self, task: Task, rng: Rng) -> Asking[State]:
        task.need_one_objective(self)
        cube = _Cube.of(task)
        points = cube.space.sample(max(FIRST_POINTS, task.batch), rng)
        # Starting points of the user's take the place of the first ones, so the centre is last.
        points[-1:] = cube.centred(points[-1:])
        told = yield points.astype(task.space.dtype)
        if task.initial:  # the best of them are in `told` already
            told += task.initial[len(told) :]
        return State(replace(task, initial=None), told, WarpedProcess.prior(cube.is_label), cube)

    def step(self, state: State, rng: Rng) -> Asking[State]:
        task = state.task
        known = state.population
        if state.inner:
            return self.holding(task, (yield from self.search.step(state.inner, rng)))
        if len(known) >= self.evaluations:
            return self.holding(task, (yield from start_from(known, self.search, task, rng)))

        cube: _Cube = state.memory
        model = state.model.fit(cube.coordinates(known.points), known.walled())
        process = model
        points: list[Points] = []
        for _ in range(task.batch):
            if points:  # the points of a batch keep away from one another
                process = process.believing(cube.coordinates(points[-1]))
            points.append(self._most_promising(process, cube, known, rng))
        told = yield np.vstack(points).astype(task.space.dtype)
        return State(task, known + told, model, cube)

    def grown(self, state: State, factor: float) -> Self:
        return replace(self, search=grown(self.search, state.inner or state, factor))

    def receive(self, state: State, migrants: Population, rng: Rng) -> State:
        if state.inner:
            return super().receive(state, migrants, rng)
        return with_migrants(state, migrants)

    def _most_promising(
        self, process: WarpedProcess, cube: "_Cube", known: Population, rng: Rng
    ) -> Points:
        """The new point, of shape (1, n), whose expected improvement is greatest."""
        seen = {row.tobytes() for row in process.points}

        def rated(points: Points) -> Population:
            """The points with costs: minus the log improvement, or infinity if they are not new."""
            rows = cube.coordinates(points)
            costs = -process.log_improvement(rows)
            for i, key in enumerate(map(np.ndarray.tobytes, rows)):
                costs[i] = np.inf if key in seen else costs[i]
                seen.add(key)
            return Population.of(points, costs)

        candidates = rated(cube.space.sample(DRAWS, rng))
        parents = known
        for _ in range(ROUNDS):
            candidates += rated(cube.near_the_best(parents, rng))
            parents = candidates = candidates[candidates.order()[:SELECTED]]
        return candidates.points[:1]


@dataclass(frozen=True, eq=False)
class _Cube:
    """A space of any kind, as a mixed one whose numbers have coordinates with a range of 1."""

    kernels: MixedKernels
    is_label: Array
    widths: Array

    @classmethod
    def of(cls, task: Task) -> "_Cube":
        space = task.space if isinstance(task.space, Mixed) else Mixed({"x": task.space})
        kernels = MixedKernels().prior(space)
        count = kernels.coordinates(np.empty((0, space.n))).shape[1]
        is_label = np.ones(count, bool)  # as the indicators of a subset's items are
        is_label[: space.n] = kernels.columns[KIND] == LABEL
        widths = np.ones(count)
        widths[: space.n] = kernels.columns[HIGH] - kernels.columns[LOW]
        return cls(kernels, is_label, np.where(widths > 0, widths, 1))

    @property
    def space(self) -> Mixed:
        return self.kernels.space

    def coordinates(self, points: Points) -> Array:
        return self.kernels.coordinates(points.astype(float)) / self.widths

    def centred(self, points: Points) -> Points:
        """The points with their numbers in the middle of their ranges."""
        middle = self.kernels.columns[[LOW, HIGH]].mean(axis=0)
        return self._with_numbers(points, middle[None])

    def near_the_best(self, population: Population, rng: Rng) -> Points:
        """Draws from a kernel density on the best points, and as many plain steps from them.

        The kernels shrink with the points' spread, and are reflected at the bounds. The steps have
        every scale, change some of the numbers, and are clipped, so that they reach the bounds.
        """
        population = replace(population, points=population.points.astype(float))
        ranks = population.order().argsort() + 1
        weights = np.log((SELECTED + 0.5) / ranks).clip(0)
        half = DRAWS // 2
        n = self.space.n
        starts = population.points[universal_sample(weights, half, rng)]
        scales = LONGEST_STEP * STEP_RATIO ** rng.random((half, 1)) * self.widths[:n]
        moves = rng.random((half, n)) < n ** -rng.random((half, 1))
        steps = moves * scales * rng.standard_normal((half, n))
        stepped = self._with_numbers(starts, self.kernels.coordinates(starts)[:, :n] + steps)
        return np.vstack([self.kernels.fit(population, weights, rng).sample(half, rng), stepped])

    def _with_numbers(self, points: Points, numbers: Array) -> Points:
        """The points with the reals and integers that are nearest to `numbers`."""
        points = points.copy()
        for part, columns in self.kernels.parts:
            own = numbers[:, columns]
            if isinstance(part, Integer):
                points[:, columns] = part.nearest(own)
            elif isinstance(part, Real):
                points[:, columns] = own.clip(part.low, part.high) if part.bounded else own
        return self.space.repair(points) if self.space.conditional else points
