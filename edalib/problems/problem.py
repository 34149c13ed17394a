"""An objective together with all that is known of it."""

from collections.abc import Callable, Mapping
from dataclasses import KW_ONLY, dataclass, field, replace
from typing import Any, Self

import numpy as np

from edalib.checks import whole
from edalib.problems.constraints import listed
from edalib.spaces import Mixed, Space, as_space


def itself(x: Any) -> Any:
    return x


@dataclass(frozen=True, eq=False)
class Problem:
    """A function on a space, with its direction.

    Attributes
    ----------
    vectorized
        whether `function` takes many points, one a row, and gives a value for each
    objectives, constraints
        as in `Options`
    optimum
        the best value, if it is known; only studies read it, to set their targets
    capabilities
        what a search may use besides values, such as a ``"factorisation"``
    decode
        turns a point into the thing that it stands for, such as a fitted model

    Examples
    --------
    >>> problem = Problem(lambda x: sum(x), [(0, 1)] * 2, name="sum", maximize=True, optimum=2)
    >>> problem([0.5, 1.0])
    1.5
    """

    function: Callable[[Any], Any]
    space: Space
    _: KW_ONLY
    name: str = ""
    maximize: bool = False
    vectorized: bool = False
    objectives: int = 1
    constraints: Any = ()
    optimum: float | None = None
    capabilities: Mapping[str, Any] = field(default_factory=dict, repr=False)
    decode: Callable[[Any], Any] = field(default=itself, repr=False)

    def __post_init__(self) -> None:
        if not callable(self.function):
            raise TypeError(f"the objective must be a function, not {self.function!r}")
        space = Mixed(self.space) if isinstance(self.space, Mapping) else as_space(self.space)
        object.__setattr__(self, "space", space)
        object.__setattr__(self, "objectives", whole("objectives", self.objectives))
        object.__setattr__(self, "constraints", listed(self.constraints))
        if not self.name:
            object.__setattr__(self, "name", getattr(self.function, "__name__", "objective"))

    def __call__(self, x: Any) -> Any:
        """The value at one point, or an array of them with several objectives."""
        if not self.vectorized:
            value = self.function(x)
        elif isinstance(self.space, Mixed):
            value = self.function(self.space.batch(self.space.encode([x])))[0]
        else:
            value = self.function(np.asarray(x)[None])[0]
        return float(value) if self.objectives == 1 else np.asarray(value, float)

    def amended(self, objectives: int | None, constraints: Any) -> Self:
        """The problem with this many objectives, and with these constraints beside its own."""
        if objectives is None and constraints is None:
            return self
        objectives = self.objectives if objectives is None else objectives
        constraints = self.constraints + listed(constraints)
        return replace(self, objectives=objectives, constraints=constraints)
