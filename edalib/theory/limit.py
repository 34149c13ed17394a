"""The limit model of UMDA and FDA: a deterministic map of distributions."""

from collections.abc import Iterable, Sequence
from functools import reduce
from math import prod
from typing import NamedTuple

import numpy as np
import scipy
from numpy.typing import ArrayLike

from edalib.checks import fits, whole
from edalib.population import Array
from edalib.problems import Problem
from edalib.spaces import Discrete
from edalib.theory.selection import Scheme, tournament

NUDGE = 1e-9  # the probability that is moved off a point, to see whether it comes back


class FixedPoint(NamedTuple):
    """A distribution that the map leaves as it is, and the factor by which a small disturbance
    grows in a generation."""

    distribution: Array
    growth: float

    @property
    def stable(self) -> bool:
        """Whether disturbances die out. A growth within 1e-6 of 1 counts as not."""
        return self.growth < 1 - 1e-6


class LimitModel:
    """Select from p exactly, and rebuild it from the marginals on the `factors`.

    Parameters
    ----------
    fitness
        a table with one axis a variable, to be maximised, or a `Problem` on strings, whose table is
        made for you; distributions have its shape
    selection
        `proportional()`, `truncation()` or `tournament()`
    factors
        FDA's sets of variables, each meeting the earlier ones inside just one of them (the running
        intersection property); by default each variable is alone, which is UMDA

    Examples
    --------
    >>> umda, fda = LimitModel([[2, 0], [0, 3]]), LimitModel([[2, 0], [0, 3]], factors=[(0, 1)])
    >>> umda.vertex((0, 0)).stable, fda.vertex((0, 0)).stable
    (True, False)
    """

    def __init__(
        self,
        fitness: ArrayLike | Problem,
        selection: Scheme = tournament(),
        factors: Iterable[Iterable[int]] | None = None,
    ) -> None:
        if isinstance(fitness, Problem):
            fitness = _tabulated(fitness)
        _check_size(np.size(fitness))
        self.fitness, self.selection = np.array(fitness, float), selection
        if not np.isfinite(self.fitness).all():
            raise ValueError("every fitness must be finite")
        self._levels, self._level = np.unique(self.fitness, return_inverse=True)
        variables = set(range(self.fitness.ndim))
        self.factors = [{i} for i in variables] if factors is None else [*map(set, factors)]
        if set().union(*self.factors) != variables:
            raise ValueError(f"the factors must hold the variables 0 to {len(variables) - 1}")
        self._sums = []  # for each factor, the axes outside it, and its new ones
        for k, factor in enumerate(self.factors):
            shared = factor & set().union(*self.factors[:k])
            if shared and not any(shared <= earlier for earlier in self.factors[:k]):
                raise ValueError(
                    f"factor {sorted(factor)} shares {sorted(shared)} with the earlier ones, and "
                    "no one of them holds all these: reorder the factors, or merge some"
                )
            self._sums.append((tuple(variables - factor), tuple(factor - shared)))

    def select(self, p: Array) -> Array:
        """The distribution of the parents."""
        mass = np.bincount(self._level.ravel(), p.ravel())
        parents = p * self.selection(self._levels, mass)[self._level]
        return parents / parents.sum()

    def project(self, p: Array) -> Array:
        """The product, over the factors, of p(its new variables | those that it shares)."""
        product = np.ones((1,) * p.ndim)
        for outside, new in self._sums:
            marginal = p.sum(axis=outside, keepdims=True)
            given = marginal.sum(axis=new, keepdims=True)
            product = product * (marginal / np.where(given, given, 1))
        return product

    def step(self, p: Array) -> Array:
        """The next generation."""
        return self.project(self.select(p))

    def trajectory(self, generations: int, start: ArrayLike | None = None) -> Array:
        """The distributions from `start`, by default the uniform one, stacked on a first axis."""
        generations = whole("generations", generations, least=0)
        fits("the trajectory", generations, self.fitness.size, "call step in a loop")
        p = np.ones_like(self.fitness) if start is None else np.asarray(start, float)
        if p.shape != self.fitness.shape or not (p.min() >= 0 and 0 < p.sum() < np.inf):
            raise ValueError(f"start must be a distribution of shape {self.fitness.shape}")
        path = [p / p.sum()]
        for _ in range(generations):
            path.append(self.step(path[-1]))
        return np.array(path)

    def local_optima(self) -> list[tuple[int, ...]]:
        """The points that are fitter than all that differ from them in one variable."""
        strict = np.ones(self.fitness.shape, bool)
        for axis, values in enumerate(self.fitness.shape):
            for shift in range(1, values):
                strict &= self.fitness > np.roll(self.fitness, shift, axis)
        return [*map(tuple, np.argwhere(strict).tolist())]

    def vertex(self, point: Sequence[int], generations: int = 40) -> FixedPoint:
        """All probability on one point, which every selection leaves as it is.

        FDA's map has no derivative there, so the growth is found by power iteration: spread a
        little probability everywhere, take a step, scale what is off the point back, and repeat.
        The wrong value whose probability grows fastest decides.
        """
        if len(point) != self.fitness.ndim:
            raise ValueError(f"a point has {self.fitness.ndim} variables, not {len(point)}")
        certain = np.zeros_like(self.fitness)
        certain[tuple(point)] = 1
        stray = elsewhere = 1 - certain
        growths: list[float] = []
        while stray.any() and len(growths) < generations:
            p = self.project((1 - NUDGE) * certain + NUDGE * (stray / stray.sum()))
            stray = self.step(p) * elsewhere
            before, after = _margins(p * elsewhere, point), _margins(stray, point)
            first_order = before > NUDGE**1.5
            growths.append((after[first_order] / before[first_order]).max())
        late = np.array(growths[len(growths) // 2 :] or [0])
        return FixedPoint(certain, float(np.prod(late ** (1 / len(late)))))

    def equilibrium(self, guess: ArrayLike) -> FixedPoint:
        """For UMDA on bits: the fixed point that Newton's method finds from these probabilities
        of a one. The growth is the spectral radius of the map's derivative."""
        if set(self.fitness.shape) != {2} or max(map(len, self.factors)) > 1:
            raise ValueError("equilibrium is for UMDA on bits: use vertex or trajectory")

        def image(ones: Array) -> Array:
            return self.ones(self.select(self.independent(ones)))

        root = scipy.optimize.root(lambda ones: image(ones) - ones, guess)
        if not root.success or (np.abs(root.x - 0.5) > 0.5 + 1e-9).any():
            raise ValueError(f"no fixed point was found from {guess!r}: try another guess")
        derivative = np.atleast_2d(scipy.optimize.approx_fprime(root.x, image))
        growth = np.abs(np.linalg.eigvals(derivative)).max()
        return FixedPoint(self.independent(root.x.clip(0, 1)), float(growth))

    @staticmethod
    def independent(ones: ArrayLike) -> Array:
        """The distribution of independent bits with these probabilities of a one."""
        return reduce(np.multiply.outer, [np.array([1 - one, one]) for one in np.ravel(ones)])

    @staticmethod
    def ones(p: Array) -> Array:
        """The probability that each variable is 1."""
        return np.array([p.take(1, axis).sum() for axis in range(p.ndim)])


def _margins(p: Array, point: Sequence[int]) -> Array:
    """For each variable in turn, the probabilities of the values that `point` does not have."""
    totals = (np.moveaxis(p, axis, 0).reshape(size, -1).sum(1) for axis, size in enumerate(p.shape))
    return np.concatenate([*map(np.delete, totals, point)])


def _check_size(cells: int) -> None:
    mend = "use at most 24 bits, or run the algorithm itself with a large population"
    fits("the table and its copies", 10, cells, mend)


def _tabulated(problem: Problem) -> Array:
    space = problem.space.expect(Discrete, problem)  # type: ignore[type-abstract]
    if problem.constraints or problem.objectives > 1:
        raise ValueError(
            "a limit model takes one objective and no constraints: fold them into one fitness"
        )
    shape = space.cardinalities.tolist()
    _check_size(prod(shape))
    xs = space.decode(np.indices(shape, space.dtype).reshape(space.n, -1).T)
    values = problem.function(xs) if problem.vectorized else [*map(problem, xs)]
    return np.reshape(values, shape) * (1 if problem.maximize else -1)
