"""Distributions that can be fitted to weighted points and sampled."""

from edalib.models import copulas
from edalib.models.base import Model, learned
from edalib.models.bayesian_network import BayesianNetwork
from edalib.models.classifier import Augmented, Classifier
from edalib.models.cma import AdaptedGaussian
from edalib.models.decision_trees import DecisionTrees
from edalib.models.fitness import FitnessNetwork
from edalib.models.fronts import LeaderMixture, ObjectiveNetwork, Parzen
from edalib.models.gaussian import Gaussian, IndependentGaussian
from edalib.models.gaussian_network import (
    BIC,
    BGe,
    EdgeExclusion,
    EntropyChain,
    FreshBIC,
    GaussianNetwork,
    Moments,
)
from edalib.models.histogram import Histogram
from edalib.models.joined import Joined
from edalib.models.lasso import LassoSearch
from edalib.models.markov import MarkovNetwork, Neighbours
from edalib.models.mating import MatingPool
from edalib.models.mixed_kernels import MixedKernels
from edalib.models.mixtures import AdaptiveMixture, Clustered, Kernels
from edalib.models.multivariate import (
    BayesianDirichlet,
    Factorisation,
    Partition,
    PenalisedLikelihood,
)
from edalib.models.neural import BoltzmannMachine, Denoiser
from edalib.models.pairwise import Chain, DecayingTree, Forest, Tree
from edalib.models.pc import PC
from edalib.models.permutation import EdgeHistogram, Mallows, NodeHistogram
from edalib.models.policy import Policy
from edalib.models.prototype_tree import PrototypeTree
from edalib.models.real_pbil import Intervals, RelaxedGaussian, ShrinkingGaussian
from edalib.models.regularised import ShrunkGaussian, SparseGaussian
from edalib.models.remembering import AnticipatingGaussian, ArchiveGaussian, BoltzmannGaussian
from edalib.models.screened import Screened
from edalib.models.semiparametric import SemiparametricNetwork
from edalib.models.structure import Links
from edalib.models.subspaces import BlockGaussian, PrincipalGaussian
from edalib.models.univariate import Compact, Univariate
from edalib.models.widening import EigenspaceGaussian, VarianceScaled
