"""Running a search's generators, one request for points at a time."""

from collections.abc import Callable
from typing import Any

import numpy as np

from edalib.population import Points, Population, Rng
from edalib.problems.moves import Moves
from edalib.run.threads import BlasThreads
from edalib.search.base import Asking, Search, State
from edalib.search.draws import Draws
from edalib.search.wrappers.keep_feasible import KeepFeasible
from edalib.search.wrappers.warm_start import WarmStart
from edalib.spaces.base import InvalidPoint
from edalib.task import Task

MAX_IDLE_STEPS = 1000  # steps in a row that may ask for no point


class Driver:
    """A search in progress. Unlike a generator, it can be pickled in the middle of a generation.

    A pickle holds the state and the random generator as they were when the generation began, and
    the batches that were told since. Loading it replays those.

    Attributes
    ----------
    state
        The state after the last whole generation; None during the first.
    draws
        The last request, if it was marked as `Draws`.
    picklable
        Whether to keep what a pickle needs, which is a tenth of the cost of a small step.
    """

    def __init__(self, search: Search, task: Task, rng: Rng) -> None:
        self._search = search
        self._task = task
        self._rng = rng
        self.state: State | None = None
        self._generation: Asking[State] | None = None
        self._told: list[Population] = []
        self.draws: Draws | None = None
        self.picklable = True

    def next_request(
        self, told: Population | None, ends_run: Callable[[State], bool], ending: bool = False
    ) -> Points | None:
        """Send the search its last request evaluated, and run it up to its next one.

        The answer is None if `ends_run` says so after a generation, or if the search keeps asking
        for nothing. If the run is `ending`, a request for nothing is returned as it is.
        """
        with np.errstate(all="ignore"), BlasThreads(1):
            try:
                for _ in range(MAX_IDLE_STEPS):
                    points = self.advance(told)
                    if points is None:
                        assert self.state
                        if ends_run(self.state):
                            return None
                        told = None
                    elif points.size or ending:
                        return points
                    else:
                        told = Population(points, np.empty((0, self._task.objectives)), np.empty(0))
            except InvalidPoint as error:
                raise self._outside(error) from None
        return None

    def within_space(self, points: Points) -> Points:
        """The request, moved into the space. OverflowError says that the search has diverged."""
        space = self._task.space
        try:
            if points.shape[1:] != (space.n,):
                raise InvalidPoint(f"points need the shape (size, {space.n}), not {points.shape}")
            return space.repair(points)
        except InvalidPoint as error:
            raise self._outside(error) from None

    def advance(self, told: Population | None) -> Points | None:
        """Send the search its last request evaluated, or None to begin a generation.

        Returns the next request, or None if the generation has ended.
        """
        generation = self._generation or self._begin_generation()
        self._generation = None  # a generator that raises cannot go on
        try:
            points = generation.send(told)  # type: ignore[arg-type]
        except StopIteration as end:
            self.state = end.value
            return None
        self._generation = generation
        if told is not None and self.picklable:
            self._told.append(told)
        self.draws = points if type(points) is Draws else None
        return np.asarray(points)

    def _outside(self, error: InvalidPoint) -> ValueError:
        search = self._search
        while isinstance(search, WarmStart | KeepFeasible):
            search = search.search
        source = type(search).__name__
        if self.state and self.state.model is not None:
            source += f" with the model {type(self.state.model).__name__}"
        return ValueError(f"{source} proposed a point outside the search space: {error}")

    def _begin_generation(self) -> Asking[State]:
        if self.picklable:
            self._rng_at_start = self._rng.bit_generator.state
            self._told = []
        if self.state is None:
            return self._search.start(self._task, self._rng)
        return self._search.step(self.state, self._rng)

    def __getstate__(self) -> dict[str, Any]:
        unfinished = self._generation is not None
        return vars(self) | {"_generation": None, "draws": None, "_unfinished": unfinished}

    def __setstate__(self, state: dict[str, Any]) -> None:
        unfinished = state.pop("_unfinished")
        vars(self).update(state)
        if not unfinished:
            return
        work_so_far = {moves: moves.work for moves in own_moves(self._task)}
        self._rng.bit_generator.state = self._rng_at_start
        with np.errstate(all="ignore"), BlasThreads(1):
            for told in [None, *self._told]:
                self.advance(told)
        for moves, work in work_so_far.items():  # the replay must not be counted
            moves.work = work


def own_moves(task: Task) -> list[Moves]:
    """The capabilities that count their work."""
    return [own for own in task.capabilities.values() if isinstance(own, Moves)]
