"""Replacement makes the next population from the parents (`old`) and the offspring (`new`)."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, TypeAlias

import numpy as np

from edalib.population import Array, Points, Population, Rng
from edalib.search.operators.ranking import Ranking, best_first
from edalib.support.checks import check_flags, whole
from edalib.support.kernels import jit, popcount

if TYPE_CHECKING:
    from edalib.search.eda import EDA

Replacement: TypeAlias = Callable[[Population, Population, Ranking, Rng], Population]

POPULATION_PER_WINDOW = 20  # a default window holds at most a twentieth of the population
_ONE_TO_ONE = "duels need one child for each parent, so as many offspring as parents"


@dataclass(frozen=True)
class Generational:
    """Generational replacement: the offspring replace all the parents."""

    def __call__(self, old: Population, new: Population, rank: Ranking, rng: Rng) -> Population:
        return new


@dataclass(frozen=True)
class Elitist:
    """Elitist replacement: the best parents stay, and the best offspring replace the others.

    If there are too few offspring for that, they replace the worst parents.

    Parameters
    ----------
    k
        The number of elites: parents that stay however good the offspring are.
    """

    k: int = 1

    def __post_init__(self) -> None:
        object.__setattr__(self, "k", whole("the number of elites", self.k, least=0))

    def __call__(self, old: Population, new: Population, rank: Ranking, rng: Rng) -> Population:
        places = len(old) - self.k
        if places < 1:
            raise ValueError(f"{self.k} elites fill a population of {len(old)}: keep fewer")
        if len(new) > places:
            new = new[best_first(rank(new))[:places]]
        elites = best_first(rank(old))[: len(old) - len(new)]
        return new + old[elites]


@dataclass(frozen=True)
class Plus:
    """(μ + λ) replacement: the best of the parents and the offspring together stay.

    Offspring win ties, so a plateau can be crossed.
    """

    def __call__(self, old: Population, new: Population, rank: Ranking, rng: Rng) -> Population:
        both = new + old
        return both[best_first(rank(both))[: len(old)]]


@dataclass(frozen=True)
class WithoutBest:
    """`Plus` replacement, except that the very best leave, as they do in EDA/L once polished.

    Parameters
    ----------
    count
        The number of best individuals that leave. There must be at least as many offspring.
    """

    count: int = 2

    def __post_init__(self) -> None:
        whole("count", self.count)

    def __call__(self, old: Population, new: Population, rank: Ranking, rng: Rng) -> Population:
        if len(new) < self.count:
            raise ValueError(
                f"{self.count} individuals leave in each generation, so offspring must be "
                f"at least {self.count}, not {len(new)}"
            )
        both = old + new  # in the order in which `Polishing` breaks ties
        return both[best_first(rank(both))[self.count :][: len(old)]]


def keep_better(old: Population, new: Population) -> Population:
    """Row by row, the better of two populations of one size. `new` wins a tie."""
    wins = ~old.beats(new)
    return old.replacing(wins, new[wins])


@dataclass(frozen=True)
class Duels:
    """One-to-one replacement, as in differential evolution.

    Offspring i replaces parent i unless it is worse, so there must be as many of each.

    Parameters
    ----------
    strict
        The offspring must be strictly better, so the parent wins a tie.
    """

    strict: bool = False

    def __post_init__(self) -> None:
        check_flags(self)

    def __call__(self, old: Population, new: Population, rank: Ranking, rng: Rng) -> Population:
        if len(new) != len(old):
            raise ValueError(f"{_ONE_TO_ONE}: leave offspring at {len(old)}")
        return keep_better(new, old) if self.strict else keep_better(old, new)


def check_duels(eda: "EDA") -> "EDA":
    """Return the EDA, or refuse it if it has `Duels` and not as many offspring as parents."""
    if isinstance(eda.replace, Duels) and eda.offspring not in (None, eda.population):
        raise ValueError(f"{_ONE_TO_ONE}: leave out offspring, or change replace")
    return eda


@dataclass(frozen=True)
class RestrictedTournament:
    """Restricted tournament replacement, the niching method of hBOA, for discrete variables.

    Each offspring in turn meets the most similar individual, by Hamming distance, in a random
    window of the population, and replaces it if strictly better.

    Parameters
    ----------
    window
        The number of individuals in a window. None is the number of variables, but at most a
        twentieth of the population.
    """

    window: int | None = None

    def __post_init__(self) -> None:
        if self.window is not None:
            object.__setattr__(self, "window", whole("window", self.window))

    def __call__(self, old: Population, new: Population, rank: Ranking, rng: Rng) -> Population:
        size, n = old.points.shape
        default_window = max(1, min(n, size // POPULATION_PER_WINDOW))
        window = min(self.window or default_window, size)
        # In a shuffled population, a run of neighbours is a random window.
        both = old[rng.permutation(size)] + new
        starts = rng.integers(size, size=len(new))
        survivors = np.arange(size)
        _hold_tournaments(_bit_planes(both.points), rank(both), starts, window, survivors)
        return both[survivors]


def _bit_planes(points: Points) -> Array:
    """(digits, words, points): each binary digit of the codes, packed 64 variables to a word."""
    if points.dtype.kind not in "ui":
        raise ValueError("RestrictedTournament needs discrete variables: use Plus() for real ones")
    size, n = points.shape
    digits = max(1, int(points.max()).bit_length())
    words = (n + 63) // 64
    used_bytes = (n + 7) // 8
    planes = np.zeros((digits, size, 8 * words), np.uint8)
    for digit, plane in enumerate(planes):
        plane[:, :used_bytes] = np.packbits(points & (1 << digit), axis=1)
    return np.ascontiguousarray(planes.view(np.uint64).transpose(0, 2, 1))


@jit
def _hold_tournaments(
    planes: Array, costs: Array, starts: Array, window: int, survivors: Array
) -> None:
    """Let each offspring replace the nearest individual in its window, if it is better.

    `planes` (digits, words, size + offspring) and `costs` (size + offspring,) hold the parents and
    then the offspring. `starts` (offspring,) is where each window begins; it wraps round the end.
    `survivors` (size,) and the first `size` columns of `planes` are updated in place.
    """
    size = len(survivors)
    digits, words, _ = planes.shape
    distances = np.empty(window, np.int64)
    differing = np.empty(window, np.uint64)  # one bit per variable
    for child in range(size, len(costs)):
        start = starts[child - size]
        before_end = min(window, size - start)

        # Hamming distances. Unsigned indices spare numba its test for negative ones.
        for k in range(window):
            distances[k] = 0
        for word in range(words):
            for k in range(window):
                differing[k] = 0
            for digit in range(digits):
                own = planes[digit, word, child]
                for k in range(before_end):
                    differing[k] |= own ^ planes[digit, word, np.uint64(start + k)]
                for k in range(window - before_end):
                    differing[np.uint64(before_end + k)] |= own ^ planes[digit, word, k]
            for k in range(window):
                distances[k] += popcount(differing[k])  # type: ignore[call-arg]

        nearest = distances[0] * window  # the distance and the position, in one number
        for k in range(window):
            nearest = min(nearest, distances[k] * window + k)
        rival = (start + nearest % window) % size

        # A NaN never wins, and always loses to a number.
        if costs[child] == costs[child] and not costs[child] >= costs[survivors[rival]]:
            survivors[rival] = child
            for digit in range(digits):
                for word in range(words):
                    planes[digit, word, rival] = planes[digit, word, child]
