"""Searches, and the parts that they are made of."""

from edalib.search.archive import ArchiveEDA
from edalib.search.base import Asking, Search, State, Task, together
from edalib.search.cma import CMA, Settled
from edalib.search.compact import CompactGA
from edalib.search.continuous import DiagonalQuadratic, Simplex, TwoStage
from edalib.search.coordinates import BrentSTEP
from edalib.search.differential import Differential
from edalib.search.duels import Duels
from edalib.search.eda import EDA, Scaled, Variation, sample, uniform
from edalib.search.evolution_strategy import EvolutionStrategy, Stalled
from edalib.search.finite import Exhaustive
from edalib.search.guided import GuidedMutation, Padded, Templates
from edalib.search.hybrid import Flattened, Hybrid, RandomKeys, Rounded, unchanged
from edalib.search.indicators import Diverse, Indicator, Pareto
from edalib.search.informed import Episodic
from edalib.search.islands import Islands
from edalib.search.jump import GuidedJump
from edalib.search.local import Climb, GuidedLocalSearch, Improve, Repair
from edalib.search.niching import RestrictedTournament
from edalib.search.opposition import Opposed, OppositionEDA
from edalib.search.quasi_newton import QuasiNewton
from edalib.search.ranking import best_first, by_value
from edalib.search.recursive import Recursive
from edalib.search.relay import Relay
from edalib.search.replacement import *
from edalib.search.resampling import Jitter, resample
from edalib.search.restarts import Restarts
from edalib.search.seeding import uniform_design
from edalib.search.selection import *
from edalib.search.steady import SteadyState
from edalib.search.stopping import Collapsed, levelled
from edalib.search.subsets import AnySize, AtMost, Pruning
from edalib.search.surrogate import SurrogateCMA
from edalib.search.walks import RandomSampling, Walk, one_move
