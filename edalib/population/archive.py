"""The non-dominated points of a run, filtered only when they are wanted."""

import numpy as np

from edalib.population import Population
from edalib.population.pareto import undominated

MIN_UNFILTERED = 2000  # individuals; filtering a few costs about as much as filtering many


class Archive:
    """All the individuals that it was given and that no other dominates. Their values are not NaN.

    What an archive stands for never changes, so a result may hold one while the run goes on.
    New batches wait until they outnumber the front. All the filtering of a run then costs a small
    multiple of that of its last front, however many objectives there are.
    """

    def __init__(self, batches: tuple[Population, ...], filtered: int = 0, size: int = 0) -> None:
        self._batches = batches
        self._filtered = filtered  # so many individuals at the start are a front
        self._size = size or sum(map(len, batches))

    def added(self, batch: Population) -> "Archive":
        """The archive of these individuals too."""
        archive = Archive((*self._batches, batch), self._filtered, self._size + len(batch))
        if archive._size > 2 * self._filtered + MIN_UNFILTERED:
            archive.front()
        return archive

    def front(self) -> Population:
        """The non-dominated individuals in order of their values, with the first of equal ones."""
        oldest, *newer = self._batches
        if self._filtered == self._size:
            return oldest
        everyone = oldest.joined(newer)
        rows = np.flatnonzero(undominated(everyone.values, self._filtered))
        front = everyone[rows[np.lexsort(everyone.values[rows].T[::-1])]]
        self._batches = (front,)
        self._filtered = self._size = len(front)
        return front
