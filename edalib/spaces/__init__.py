"""Search spaces. A space stores points as flat rows and decodes them for the objective."""

from edalib.spaces.base import Space
from edalib.spaces.discrete import Binary, Categorical, Discrete, Integer, Permutation
from edalib.spaces.mixed import Mixed
from edalib.spaces.programs import Formula, Program
from edalib.spaces.real import Real, as_space
