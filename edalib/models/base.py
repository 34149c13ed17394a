"""What the loop asks of a model."""

from dataclasses import field, replace
from typing import Any, Protocol, Self, TypeVar

from edalib.population import Array, Points, Population, Rng
from edalib.spaces import Space

M = TypeVar("M")


class Model(Protocol):
    """An immutable distribution. It may also offer ``graph()`` and ``log_density(points)``."""

    def prior(self, space: Space) -> Self:
        """The model before any data. Raises ValueError if the space is of the wrong kind."""

    def fit(self, population: Population, weights: Array, rng: Rng) -> Self:
        """The next model. Member i counts `weights[i]` times; `self` is the previous model."""

    def sample(self, size: int, rng: Rng) -> Points:
        """New points, one a row."""


def learned() -> Any:
    """A dataclass field that `prior` and `fit` fill in, as opposed to a setting."""
    return field(default=None, repr=False)


def updated(model: M, /, **learned: Any) -> M:
    """The model with other `learned` fields.

    `dataclasses.replace` would check the settings again, which takes longer than a small fit.
    It is left to a subclass that has slots, or that keeps something derived from the old fields.
    """
    state, fields = vars(model), model.__dataclass_fields__  # type: ignore[attr-defined]
    if not state or not state.keys() <= fields.keys():
        return replace(model, **learned)  # type: ignore[type-var]
    copy = object.__new__(type(model))
    vars(copy).update(state, **learned)
    return copy
