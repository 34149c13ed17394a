"""Named algorithms. Each is a short recipe over the parts in `search` and `models`."""

from edalib.algorithms.baselines import *
from edalib.algorithms.copula import *
from edalib.algorithms.copula_factorised import *
from edalib.algorithms.discrete import *
from edalib.algorithms.gaussian import *
from edalib.algorithms.hybrids import *
from edalib.algorithms.large import *
from edalib.algorithms.learning import *
from edalib.algorithms.mixed import *
from edalib.algorithms.mixing import *
from edalib.algorithms.pareto import *
from edalib.algorithms.permutation import *
from edalib.algorithms.programs import *
from edalib.algorithms.real_default import *
from edalib.algorithms.real_valued import *
from edalib.algorithms.registry import Loop, catalogue, get, recipe
from edalib.algorithms.strategies import *
from edalib.algorithms.subsets import *
from edalib.algorithms.undirected import *
