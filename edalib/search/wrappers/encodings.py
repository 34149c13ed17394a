"""Encodings: a search of one kind of space, run on another."""

from __future__ import annotations  # or a nested function would evaluate its own at each step

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from edalib.population import Points, Population, Rng
from edalib.search.base import Asking, State, through
from edalib.search.draws import derived
from edalib.search.wrappers.base import Wrapper, inner_of
from edalib.spaces import Integer, Permutation, Real, Space
from edalib.task import Task


@dataclass(frozen=True, eq=False)
class Recoded(Wrapper, ABC):
    """A search of genotypes, which are decoded into the points of the task's own space.

    The population holds the decoded points, and the model is one of genotypes.

    Parameters
    ----------
    search
        A search that works on the space of genotypes.
    """

    @abstractmethod
    def _genotypes(self, space: Space) -> Space:
        """The space that the inner search works on."""

    @abstractmethod
    def _decoded(self, space: Any, genotypes: Points) -> Points:
        """The points that the genotypes stand for."""

    @abstractmethod
    def _encoded(self, space: Any, points: Points, near: Points | None = None) -> Points:
        """Genotypes for these points. A point that was improved gets one `near` its old one."""

    def start(self, task: Task, rng: Rng) -> Asking[State]:
        genotypes = self._genotypes(task.space)
        initial = task.initial and self._as_genotypes(task.space, task.initial)
        inner_task = replace(task, space=genotypes, capabilities={}, initial=initial)
        return self._decoding(task, genotypes, self.search.start(inner_task, rng))

    def step(self, state: State, rng: Rng) -> Asking[State]:
        inner = inner_of(state)
        return self._decoding(state.task, inner.task.space, self.search.step(inner, rng))

    def holding(self, task: Task, inner: State, memory: Any = None) -> State:
        points = self._decoded(task.space, inner.population.points)
        population = replace(inner.population, points=points)
        recommended = inner.recommended
        if recommended is not None:
            recommended = self._decoded(task.space, recommended)
        return State(task, population, inner.model, memory, inner.stopped, inner, recommended)

    def receive(self, state: State, migrants: Population, rng: Rng) -> State:
        return super().receive(state, self._as_genotypes(state.task.space, migrants), rng)

    def _as_genotypes(self, space: Space, population: Population) -> Population:
        return replace(population, points=self._encoded(space, population.points))

    def _decoding(self, task: Task, genotype_space: Space, asking: Asking[State]) -> Asking[State]:
        def convert(genotypes: Points) -> Points:
            return self._decoded(task.space, genotype_space.repair(genotypes))

        def answer(request: Points) -> Asking[Population]:
            genotypes = genotype_space.repair(np.asarray(request))
            told = yield derived(task, self._decoded(task.space, genotypes), request, convert)
            return replace(told, points=self._encoded(task.space, told.points, genotypes))

        return self.holding(task, (yield from through(asking, answer, draws=True)))


class RandomKeys(Recoded):
    """The random-key encoding: each item has a real key in [0, 1], and sorting gives the order.

    The population holds the permutations, and the model is one of keys.

    Parameters
    ----------
    search
        Any search of real variables.
    """

    def _genotypes(self, space: Space) -> Space:
        return Real(0, 1, space.expect(Permutation, self).n)

    def _decoded(self, space: Permutation, genotypes: Points) -> Points:
        return np.argsort(genotypes, kind="stable")

    def _encoded(self, space: Permutation, points: Points, near: Points | None = None) -> Points:
        ascending = (np.arange(space.n) + 0.5) / space.n if near is None else np.sort(near)
        keys = np.empty(points.shape)
        np.put_along_axis(keys, points, ascending, axis=1)
        return keys


class Rounded(Recoded):
    """A search of real variables, run on integers by rounding, so that it uses their order.

    The population holds the integers, and the model is one of their steps from `low`, or of their
    logarithms.

    Parameters
    ----------
    search
        Any search of real variables.
    """

    def _genotypes(self, space: Space) -> Space:
        return Real(*space.expect(Integer, self).real_bounds())

    def _decoded(self, space: Integer, genotypes: Points) -> Points:
        return space.nearest(genotypes)

    def _encoded(self, space: Integer, points: Points, near: Points | None = None) -> Points:
        if near is None:
            return space.as_reals(points)
        if space.log:  # its steps differ in length, so only an unchanged value keeps its genotype
            return np.where(space.nearest(near) == points, near, space.as_reals(points))
        return points + (near - self._decoded(space, near))


@dataclass(frozen=True, eq=False)
class Flattened(Recoded):
    """A search of one plain space, run on a space whose rows are the same numbers.

    The default uses it for a mixed space whose parts are all of one kind.

    Parameters
    ----------
    search
        Any search that works on `space`.
    space
        The plain space.
    """

    space: Space

    def _genotypes(self, space: Space) -> Space:
        return self.space

    def _decoded(self, space: Space, genotypes: Points) -> Points:
        return genotypes.astype(space.dtype)

    def _encoded(self, space: Space, points: Points, near: Points | None = None) -> Points:
        return points.astype(self.space.dtype)
