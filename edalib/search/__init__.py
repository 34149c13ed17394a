"""Searches, the operators that they are made of, and the wrappers that combine them."""

from edalib.search.base import Asking, Search, State, together
from edalib.search.compact_ga import CompactGA, SignificanceGA, SmartRestart
from edalib.search.defaults.constrained import ConstrainedRelay
from edalib.search.defaults.expensive import BayesianOpening
from edalib.search.defaults.front import ScreenedFront
from edalib.search.defaults.mixed import ArchiveEDA
from edalib.search.defaults.multiobjective import Jitter, resample
from edalib.search.defaults.real import GrowingCMA, Relay, ShrinkingDE
from edalib.search.draws import as_draws
from edalib.search.eda import EDA, Variation, sample
from edalib.search.eda import EDA as Episodic  # a Policy finds its environment by itself
from edalib.search.es.cma import CMA, Settled
from edalib.search.es.lq_cma import SurrogateCMA
from edalib.search.es.self_adaptive import EvolutionStrategy
from edalib.search.local.additive import AdditiveDescent
from edalib.search.local.bfgs import QuasiNewton
from edalib.search.local.brent_step import BrentSTEP
from edalib.search.local.real_refinements import (
    DiagonalQuadratic,
    IncompleteSimplex,
    Simplex,
    TwoStage,
)
from edalib.search.local.refinements import Climb, GuidedLocalSearch, Improve, Repair
from edalib.search.local.sqp import SQP
from edalib.search.local.walks import RandomSampling, Walk, one_move
from edalib.search.operators.initialization import (
    AnySize,
    Logarithmic,
    Scaled,
    uniform,
    uniform_array,
    uniform_design,
)
from edalib.search.operators.pareto_ranking import Diverse, Indicator, Pareto, Thinned
from edalib.search.operators.ranking import best_first, by_value
from edalib.search.operators.replacement import (
    Duels,
    Elitist,
    Generational,
    Plus,
    Replacement,
    RestrictedTournament,
    WithoutBest,
)
from edalib.search.operators.selection import (
    Boltzmann,
    LogRank,
    Proportional,
    Selection,
    Tournament,
    Truncation,
    TruncationAndRoulette,
)
from edalib.search.operators.termination import Collapsed, SameTotal, Stalled, Unimproved, levelled
from edalib.search.operators.variation.clipping import halfway, redrawn
from edalib.search.operators.variation.differential import Differential
from edalib.search.operators.variation.folding import folded
from edalib.search.operators.variation.guided_mutation import GuidedMutation, Padded, Templates
from edalib.search.operators.variation.mutants import Mutants
from edalib.search.operators.variation.opposition import Opposed, OpposedSeeding, OppositionEDA
from edalib.search.operators.variation.subsets import AtMost
from edalib.search.steady_state import SteadyState
from edalib.search.wrappers.base import Wrapper
from edalib.search.wrappers.cache import Exhaustive
from edalib.search.wrappers.encodings import Flattened, RandomKeys, Rounded
from edalib.search.wrappers.external import External
from edalib.search.wrappers.guided_jump import GuidedJump
from edalib.search.wrappers.islands import Islands
from edalib.search.wrappers.lagrangian import AugmentedLagrangian
from edalib.search.wrappers.memetic import Hybrid, unchanged
from edalib.search.wrappers.polishing import Polishing
from edalib.search.wrappers.pruning import Pruning
from edalib.search.wrappers.recursive import Recursive
from edalib.search.wrappers.restarts import Restarts, ShakenRestarts
from edalib.task import Capability, Task
