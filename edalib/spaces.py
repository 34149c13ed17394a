"""Search spaces. A space stores points as flat rows and decodes them for the objective."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from math import inf, prod
from typing import Any, ClassVar, TypeVar

import numpy as np
from numba import njit
from numpy.typing import ArrayLike

from edalib.checks import whole
from edalib.population import Array, Points, Rng

LARGEST = 1e100  # sums of squared coordinates stay finite
S = TypeVar("S", bound="Space")


class Space(ABC):
    """The set that a search draws from, with `n` columns a point."""

    kind: ClassVar[str]
    n: int
    dtype: Any = float  # of the stored rows
    scalar = False  # no `n` was given, so as a part of `Mixed` it is one plain value

    @abstractmethod
    def sample(self, size: int, rng: Rng) -> Points:
        """Uniform random points."""

    @abstractmethod
    def decode(self, points: Points) -> Any:
        """The points as the objective gets them, sharing no memory with `points`."""

    @property
    def size(self) -> float:
        """How many different rows there are; infinite if more than can be counted."""
        return inf

    def batch(self, points: Points) -> Any:
        """The points as a vectorised objective gets them."""
        return self.decode(points)

    def encode(self, xs: Sequence[Any]) -> Points:
        """The rows that `decode` turns into these points. Raises ValueError if one is outside."""
        raise TypeError(f"{type(self).__name__} has no `encode`, so it cannot take given points")

    def is_point(self, x: Any) -> bool:
        """Whether `x` looks like one point, as opposed to several."""
        return _sized(x) and len(x) > 0 and not any(np.iterable(value) for value in x)

    def repair(self, points: Points) -> Points:
        """The points moved into the space. The argument is left as it is."""
        return points

    def expect(self, kind: type[S], user: object) -> S:
        """This space, provided that it is of the kind on which `user` works."""
        if not isinstance(self, kind):
            raise ValueError(
                f"{type(user).__name__} works on {kind.kind} spaces, and this one is {self.kind}: "
                f"choose an algorithm that algorithms.catalogue() lists for {self.kind!r}"
            )
        return self


@dataclass(init=False, eq=False)
class Real(Space):
    """A box of `n` real variables; `low == high` fixes one.

    A sample outside is reflected back. With ``bounded=False`` the box only seeds the search.
    With ``log=True`` the search is of logarithms, which rows, `low` and `high` then hold.

    >>> Real(-5, 5, 3).n, Real([0, 0], [1, 10]).n
    (3, 2)
    """

    kind = "real"
    low: Array
    high: Array
    bounded: bool
    log: bool = False

    def __init__(
        self,
        low: ArrayLike,
        high: ArrayLike,
        n: int | None = None,
        *,
        bounded: bool = True,
        log: bool = False,
    ) -> None:
        self.low, self.high = self._ends = _limits(low, high, n)
        if log and (self.low <= 0).any():
            raise ValueError(f"log=True needs bounds above 0, not {self.low.min():g}")
        if log:
            self.low, self.high = np.log(self._ends)
        self.n, self.bounded, self.log = len(self.low), bounded, log
        self.width, self.scalar = self.high - self.low, _is_scalar(low, high, n)

    @property
    def size(self) -> float:
        return inf if self.width.any() else 1

    def sample(self, size: int, rng: Rng) -> Points:
        return np.minimum(self.low + self.width * rng.random((size, self.n)), self.high)

    def decode(self, points: Points) -> Array:
        if not self.log:
            return points.copy()
        values = np.exp(points.clip(-700, 700))
        # exp(log(x)) may round to just outside.
        return np.where(
            (self.low <= points) & (points <= self.high), values.clip(*self._ends), values
        )

    def encode(self, xs: Sequence[Any]) -> Points:
        least = np.finfo(float).tiny if self.log else -LARGEST
        loose = (not self.bounded) & (self.width > 0)
        low, high = np.where(loose, [[least], [LARGEST]], self._ends)
        values = _within(xs, low, high)
        return np.log(values) if self.log else values

    def repair(self, points: Points) -> Points:
        return _reflect(points, self.low, self.high, self.bounded)


class Discrete(Space):
    """Variable i is stored as a code from 0 to ``cardinalities[i] - 1``."""

    kind = "binary, categorical or integer"

    def __init__(self, cardinalities: ArrayLike) -> None:
        self.cardinalities = np.array(cardinalities, np.int64)
        self.n = len(self.cardinalities)
        widest = self.cardinalities.max()
        self.dtype = np.min_scalar_type(widest - 1)
        # Sampling with one bound for all columns is several times faster than with one each.
        self._highs = widest if self.cardinalities.min() == widest else self.cardinalities

    @property
    def size(self) -> float:
        return prod(self.cardinalities.astype(float).tolist())

    def sample(self, size: int, rng: Rng) -> Points:
        return rng.integers(self._highs, size=(size, self.n), dtype=self.dtype)


@dataclass(init=False, eq=False)
class Binary(Discrete):
    """Strings of `n` bits. The objective gets signed integers, so ``2 * x - 1`` is safe."""

    kind = "binary"
    n: int

    def __init__(self, n: int | None = None) -> None:
        self.scalar = n is None
        super().__init__(np.full(1 if n is None else whole("n", n), 2))

    def decode(self, points: Points) -> Array:
        return points.astype(np.int64)

    def encode(self, xs: Sequence[Any]) -> Points:
        return _whole_within(xs, np.zeros(self.n), np.ones(self.n)).astype(self.dtype)


@dataclass(init=False, eq=False)
class Integer(Discrete):
    """`n` ordered whole numbers from `low` to `high`, both included."""

    kind = "integer"
    low: Array
    high: Array

    def __init__(self, low: ArrayLike, high: ArrayLike, n: int | None = None) -> None:
        limits = np.array(_limits(low, high, n))
        if (limits % 1).any() or np.abs(limits).max() >= 2**53:
            raise ValueError("the bounds of Integer must be whole numbers below 2**53 in size")
        self.low, self.high = limits.astype(np.int64)
        self.scalar = _is_scalar(low, high, n)
        super().__init__(self.high - self.low + 1)

    def decode(self, points: Points) -> Array:
        return self.low + points.astype(np.int64)

    def encode(self, xs: Sequence[Any]) -> Points:
        return (_whole_within(xs, self.low, self.high) - self.low).astype(self.dtype)


@dataclass(init=False, eq=False)
class Categorical(Discrete):
    """`n` unordered variables that each take one of `labels`; a number k stands for 0 to k - 1.

    >>> Categorical("ACGT", 20).n
    20
    >>> Categorical.each([["on", "off"], 3]).cardinalities.tolist()
    [2, 3]
    """

    kind = "categorical"
    labels: tuple[tuple[Any, ...], ...]

    def __init__(self, labels: Iterable[Any] | int, n: int | None = None) -> None:
        self.scalar = n is None
        self._label([_labels(labels)] * (1 if n is None else whole("n", n)))

    @classmethod
    def each(cls, labels: Iterable[Iterable[Any] | int]) -> Categorical:
        """One variable for each set of labels."""
        space = cls.__new__(cls)
        space._label([_labels(own) for own in labels])
        return space

    def _label(self, labels: list[tuple[Any, ...]]) -> None:
        whole("the number of variables", len(labels))
        super().__init__([len(own) for own in labels])
        self.labels = tuple(labels)
        flat = [label for own in labels for label in own]
        # NumPy would turn a mixture of labels into strings, and tuples into rows.
        plain = len(set(map(type, flat))) == 1 and np.isscalar(flat[0])
        self._flat = np.array(flat) if plain else np.fromiter(flat, object)
        self._starts = np.cumsum(self.cardinalities) - self.cardinalities

    def decode(self, points: Points) -> Array:
        return self._flat[self._starts + points]

    def encode(self, xs: Sequence[Any]) -> Points:
        rows = np.asarray(xs) if hasattr(xs, "shape") else xs
        for x in rows:
            if len(x) != self.n or any(label not in own for label, own in zip(x, self.labels)):
                raise ValueError(f"{x!r} is not in the space, which has {self.n} labels a point")
        codes = [[own.index(label) for label, own in zip(x, self.labels)] for x in rows]
        return np.array(codes, self.dtype).reshape(-1, self.n)

    def is_point(self, x: Any) -> bool:
        flat = _sized(x) and len(x) == self.n and getattr(x, "ndim", 1) == 1
        return flat and all(
            not isinstance(label, np.ndarray) and label in own for label, own in zip(x, self.labels)
        )


@dataclass(eq=False)
class Permutation(Space):
    """Orderings of 0 to n - 1."""

    kind = "permutation"
    dtype = np.int64
    n: int

    def __post_init__(self) -> None:
        self.n = whole("n", self.n)

    @property
    def size(self) -> float:
        return prod(map(float, range(1, self.n + 1)))

    def sample(self, size: int, rng: Rng) -> Points:
        return rng.permuted(np.tile(np.arange(self.n), (size, 1)), axis=1)

    def decode(self, points: Points) -> Array:
        return points.copy()

    def encode(self, xs: Sequence[Any]) -> Points:
        points = _whole_within(xs, np.zeros(self.n), np.full(self.n, self.n - 1))
        if (repeats := (np.sort(points) != np.arange(self.n)).any(1)).any():
            raise ValueError(f"{points[repeats][0]} is no permutation: an item occurs twice")
        return points


def as_space(space: Any) -> Space:
    """A space from itself, from (low, high) pairs or from `scipy.optimize.Bounds`."""
    if isinstance(space, Space):
        return space
    if hasattr(space, "lb"):
        return Real(space.lb, space.ub)
    pairs = np.array(space, object)
    if pairs.ndim != 2 or pairs.shape[1] != 2:
        raise ValueError(
            "the space must be a list with one (low, high) pair a variable, such as "
            f"[(-5, 5)] * 10, or an object such as Real(-5, 5, 10) or Binary(10), not {space!r}"
        )
    return Real(*pairs.T)


def _limits(low: ArrayLike, high: ArrayLike, n: int | None) -> tuple[Array, Array]:
    ends = [np.array(end, float, ndmin=1) for end in (low, high)]
    n = whole("n", max(end.size for end in ends) if n is None else n)
    if any(end.shape not in {(1,), (n,)} for end in ends):
        shapes = " and ".join(str(end.shape) for end in ends)
        raise ValueError(f"low and high must be one number or {n} each, not of shapes {shapes}")
    lows, highs = (np.full(n, end) for end in ends)
    if not (np.abs([lows, highs]) <= LARGEST).all():
        raise ValueError(
            f"bounds must be finite and within ±{LARGEST:g}; to search without bounds, "
            "give the box to start in as Real(low, high, n, bounded=False)"
        )
    if (lows > highs).any():
        i = np.argmax(lows > highs)
        raise ValueError(f"variable {i} has low {lows[i]:g} above high {highs[i]:g}: swap them")
    return lows, highs


def _sized(x: Any) -> bool:
    return hasattr(x, "__len__") and np.iterable(x)


def _is_scalar(low: ArrayLike, high: ArrayLike, n: int | None) -> bool:
    return n is None and np.ndim(low) == np.ndim(high) == 0


def _within(xs: Sequence[Any], low: Array, high: Array) -> Array:
    values = np.array(list(xs) if np.ndim(xs) == 1 else xs, float, order="C")
    if len(values) and values.shape[1:] != low.shape:
        raise ValueError(f"a point has {len(low)} variables, and these have shape {values.shape}")
    values = values.reshape(-1, len(low))
    for row, i in np.argwhere(~((low <= values) & (values <= high))):
        raise ValueError(
            f"variable {i} of point {row} is {values[row, i]:g}, "
            f"which is not within [{low[i]:g}, {high[i]:g}]"
        )
    return values


def _whole_within(xs: Sequence[Any], low: Array, high: Array) -> Array:
    values = _within(xs, low, high)
    if (values % 1).any():
        raise ValueError(f"{values[values % 1 > 0][0]:g} is not a whole number")
    return values.astype(np.int64)


def _labels(labels: Iterable[Any] | int) -> tuple[Any, ...]:
    if isinstance(labels, set | frozenset):
        raise ValueError("a set's order changes between runs: give the labels as a list")
    own = tuple(labels if isinstance(labels, Iterable) else range(whole("labels", labels)))
    whole("the number of labels", len(own))
    return own


@njit(cache=True)
def _reflect(points: Array, low: Array, high: Array, bounded: bool) -> Array:
    wild = outside = False
    for row in range(len(points)):
        for i in range(len(low)):
            x = points[row, i]
            wild |= not abs(x) <= LARGEST
            outside |= (x < low[i]) | (x > high[i])
    if wild:
        raise OverflowError("the search diverged: a coordinate passed 1e100 or became NaN")
    if not (outside and (bounded or (low == high).any())):
        return points
    points = points.copy()
    for row in range(len(points)):
        for i in range(len(low)):
            x, width = points[row, i], high[i] - low[i]
            if (bounded or width == 0) and (x < low[i] or x > high[i]):
                # Measured from the bound that was crossed, a small overshoot keeps its digits.
                near, inward = (low[i], 1) if x < low[i] else (high[i], -1)
                depth = abs(x - near) % (2 * width) if width > 0 else 0.0
                x = near + inward * min(depth, 2 * width - depth)
                points[row, i] = min(max(x, low[i]), high[i])
    return points
