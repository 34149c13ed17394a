"""The functions of the CEC 2014 and 2017 competitions, through `minionpy`."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from edalib.population import Array
from edalib.problems import Problem
from edalib.spaces import Real

# The second function of 2017 was withdrawn, since it is numerically unstable.
FUNCTIONS = {2014: list(range(1, 31)), 2017: [1, *range(3, 31)]}


def cec(year: int, function: int, n: int) -> Problem:
    """A function of that year's suite on [-100, 100]^n, less its least value."""
    if function not in FUNCTIONS.get(year, []):
        raise ValueError(f"there is no function {function} of CEC {year}")
    name = f"CEC {year} f{function}-{n}"
    excess = _Excess(year, function, n)
    return Problem(excess, Real(-100, 100, n), name=name, vectorized=True, optimum=0.0)


@dataclass(frozen=True)
class _Excess:
    year: int
    function: int
    n: int

    def __call__(self, points: Array) -> Array:
        return np.array(_loaded(self)(points.tolist())) - 100 * self.function


@lru_cache(maxsize=1)
def _loaded(key: _Excess) -> Any:
    """minionpy's function. Its objects do not pickle, so each process makes its own."""
    import minionpy

    return getattr(minionpy, f"CEC{key.year}Functions")(key.function, key.n)
