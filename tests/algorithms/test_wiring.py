"""What each recipe is made of, stated apart from its code.

A promise takes the recipe's own options, with their documented defaults, and gives the search: its
model, learner, population, selection, replacement and wrappers. ``**locals()`` passes all the
options on under their own names. No search is run.
"""

from functools import partial
from inspect import signature

import numpy as np
import pytest

from edalib import Binary, Categorical, Integer, Mixed, Permutation, Program, Real, algorithms
from edalib import models as m
from edalib import search as s
from edalib.algorithms.defaults.choice import resolve
from edalib.algorithms.programs import _from_prior
from edalib.algorithms.real.high_dimensional import _mostly_old
from edalib.algorithms.registry import lookup
from edalib.models import copulas as c
from edalib.models.programs import NodeChoices
from edalib.population import Population
from edalib.search import Scaled, Task
from edalib.search.defaults.discrete import ProbingPyramid
from edalib.search.defaults.permutation import Screening
from edalib.search.defaults.subset import Swapping
from edalib.search.mixing.dsmga import RestrictedMixing
from edalib.search.mixing.gomea import GenePool
from edalib.search.mixing.p3 import GenePoolPyramid, Pyramid
from edalib.search.operators.linear_ranking import linear
from edalib.search.operators.size_ranking import SmallerFirst
from edalib.search.operators.termination import alike, fixed
from edalib.search.operators.variation.clipping import clipped
from edalib.search.operators.variation.differential import NoModel
from edalib.search.operators.variation.fitness_approximation import Approximated, Controlled
from edalib.search.operators.variation.subsets import targeted
from edalib.support.fingerprints import fingerprint

described = fingerprint.describe
best = s.Truncation
HALF = best(0.5)
EVERYONE = best(1)
NEW_ONLY = s.Generational()
BEST_OF_BOTH = s.Plus()
ONE_ELITE = s.Elitist(1)
WORST_GO = s.Elitist(0)
FREE = m.Links()

USUAL = Scaled(50, 10)
PAIRS = Scaled(100, 10)
BLOCKS = Scaled(100, 80)
DENSE = Scaled(100, 15, 1.5)
AMPLE = Scaled(100, 40)


def eda(model, population, select, replace, **parts):
    return s.EDA(model, population=population, select=select, replace=replace, **parts)


def network(learn, links, smoothing=0.0):
    return m.BayesianNetwork(learn, links=links, smoothing=smoothing)


def restarted(search, restarts, growth=2):
    return s.Restarts(search, growth=growth) if restarts else search


def truncating(model, population):
    return eda(model, population, HALF, BEST_OF_BOTH)


def like_boa(model, population=BLOCKS):
    return eda(model, population, HALF, WORST_GO, offspring=0.5)


def like_hboa(model, window=None):
    return eda(model, BLOCKS, s.Tournament(2), s.RestrictedTournament(window))


def like_idea(model, population):
    return eda(model, population, best(0.3), WORST_GO, offspring=0.7)


def like_copulaedas(model, population=DENSE):
    return eda(model, population, best(0.3), NEW_ONLY)


def ebna(learn, links):
    return truncating(network(learn, links, smoothing=1), BLOCKS)


def egna(learn, links):
    return truncating(m.GaussianNetwork(learn, links=links), DENSE)


def ample(copula, margins):
    return truncating(c.CopulaModel(copula, margins=margins), AMPLE)


def exchangeable(family, theta, margins):
    return ample(c.Exchangeable(family=family, theta=theta), margins)


def likeliest(families):
    return c.PairChoice(
        families, fit="likelihood", criterion="likelihood", level=1, rotations="none"
    )


def with_templates(model, cuts):
    return eda(model, Scaled(10, 2), EVERYONE, s.Duels(), vary=s.Templates(cuts=cuts))


def differential(model, vary, strict=False):
    return eda(model, Scaled(20, 5), HALF, s.Duels(strict), vary=vary)


def eda_l(
    bins=100,
    local=s.IncompleteSimplex(evaluations=1.5, edge=0.01),
    polish=s.DiagonalQuadratic(first=0.01, last=1e-8, absolute=True),
    polished=2,
    patience=5,
):
    parts = {"offspring": 12, "seeding": s.uniform_array, "stop": None}
    loop = eda(m.Histogram(bins), Scaled(1, 1, least=31), HALF, s.WithoutBest(polished), **parts)
    return s.Polishing(loop, local, polish, polished, patience, warm_up=30)


def vine(
    kind,
    families=("normal",),
    level=0.01,
    criterion="distance",
    rotations="negative",
    truncation="AIC",
    structure="greedy",
    margins="normal",
):
    pairs = c.PairChoice(families, fit="tau", criterion=criterion, level=level, rotations=rotations)
    copula = kind(pairs, truncation=truncation, structure=structure)
    return like_copulaedas(c.CopulaModel(copula, margins=margins))


def gceda(margins="normal", variance_scaling=False):
    copula = c.NormalCopula("pearson" if margins == "normal" else "tau")
    model = c.CopulaModel(copula, margins=margins)
    return like_copulaedas(m.VarianceScaled(model) if variance_scaling else model)


def deum(interactions=(), cooling=None, sweeps=50, rescale=True):
    usual = 2.0 if interactions else 0.05
    model = m.FitnessNetwork(interactions, cooling=cooling or usual, sweeps=sweeps, rescale=rescale)
    return eda(model, Scaled(20 + 2 * len(interactions), 2), EVERYONE, ONE_ELITE)


def ea_g(rate=0.7, guidance=0.9, drop=0.05):
    vary = s.Padded(s.GuidedMutation(rate=guidance), margin=3, drop=drop)
    run = eda(m.Univariate(rate=rate), 10, HALF, BEST_OF_BOTH, offspring=0.5, vary=vary, stop=alike)
    return s.Hybrid(s.Restarts(run, growth=1), s.Repair())


def eda_gls(guidance=0.5, local=s.GuidedLocalSearch(), patience=10, avoidance=1.0):
    model = m.NodeHistogram(bias=0.1, rate=0.7)
    run = eda(model, 10, EVERYONE, BEST_OF_BOTH, vary=s.GuidedMutation(rate=guidance), stop=None)
    return s.Hybrid(s.GuidedJump(run, patience=patience, avoidance=avoidance), local)


def reda(keys=True, generations=6, nested=True, cache=True):
    model = m.IndependentGaussian() if keys else m.NodeHistogram(0.1 if cache else 0.0002)
    inner = eda(model, 100, best(0.24), NEW_ONLY)
    return s.Recursive(s.RandomKeys(inner) if keys else inner, generations, nested, cache)


def pipe(rate=0.01, mutation=0.4, mutation_step=0.4, elitism=0.01, terminal=0.6):
    model = m.PrototypeTree(**locals())
    return eda(model, 10, EVERYONE, NEW_ONLY, seeding=partial(_from_prior, model), stop=None)


def relay(
    population=None,
    growth=2.0,
    lines=True,
    descent=True,
    surrogate=True,
    evolution=True,
    groups=True,
):
    strategy = partial(s.SurrogateCMA, memory=6) if surrogate else s.CMA
    return s.Relay(
        explorer=strategy(population=population, spares=4),
        descent=s.QuasiNewton(trust=0.2) if descent else None,
        lines=s.BrentSTEP() if lines else None,
        evolution=s.ShrinkingDE() if evolution else None,
        groups=groups,
        growth=growth,
    )


def mixed_eda(
    population=16, pool=30, optimism=3.5, rate=0.4, kernels=m.MixedKernels(), restarts=True
):
    model = m.Screened(kernels=kernels, pool=pool, optimism=optimism, rate=rate)
    run = s.ArchiveEDA(model, population=population)
    return s.Restarts(run, growth=2, growths=2) if restarts else run


def gomea(
    first=2,
    turns=4,
    interleaved=True,
    climb=True,
    exhaustive=True,
    filtered=True,
    tournament=True,
    smallest_first=True,
    side_by_side=True,
):
    return GenePool(**locals())


def dae_eda(hidden=None, updates=100, rate=0.02, steps=10, corruption=0.3, from_selected=False):
    return like_boa(m.Denoiser(**locals()))


def moa(neighbours=4, significance=1.5, cooling=0.5, sweeps=4.0, links=FREE):
    local = network(m.Neighbours(most=neighbours, significance=significance), links)
    return like_boa(m.MarkovNetwork(local, cooling=cooling, sweeps=sweeps), Scaled(100, 30))


def regularized_egna(estimator="lasso", penalty=None, standardised=False, unbiased=True):
    lasso = m.SparseGaussian(penalty=penalty, standardised=standardised, unbiased=unbiased)
    model = lasso if estimator == "lasso" else m.ShrunkGaussian(unbiased=unbiased)
    return eda(model, s.Logarithmic(1, 10, 24), HALF, BEST_OF_BOTH, offspring=0.5, vary=s.redrawn)


def clayton_eda(theta=1.0, margins="jittered"):
    model = c.CopulaModel(c.Exchangeable("clayton", theta), margins)
    select = s.TruncationAndRoulette(fraction=0.2, truncated=1 / 3)
    mutants = s.Mutants(rate=0.05, radius=1.0)
    return eda(model, Scaled(250, 50), select, WORST_GO, offspring=0.8, vary=mutants)


def like_chang(family, theta, margins):
    model = c.CopulaModel(c.Exchangeable(family, theta), margins)
    select = s.TruncationAndRoulette(fraction=0.5, truncated=0.3)
    return eda(model, Scaled(500, 50), select, WORST_GO, offspring=0.5)


def copula_mimic(families=("normal",), margins="likeliest beta", links=FREE, information="entropy"):
    chain = c.PairChain(likeliest(families), links, information=information)
    return eda(c.CopulaModel(chain, margins), 100, HALF, ONE_ELITE, offspring=0.99)


def copula_islands(thetas=(1.0, 1.05), margins="jittered", interval=5, migrants=0.2):
    clayton = like_chang("clayton", thetas[0], margins)
    gumbel = like_chang("gumbel", thetas[1], margins)
    return s.Islands([clayton, gumbel], interval=interval, migrants=migrants)


def annealing(population=1, neighbour=s.one_move, temperature=None, cooling=0.98, patience=10):
    return s.Walk(**locals())


def nested(family="clayton", theta=1.0, outer=None, survival=False, margins="empirical"):
    return ample(c.Nested(family=family, theta=theta, outer=outer, survival=survival), margins)


SIX_FAMILIES = ("amh", "clayton", "fgm", "frank", "normal", "gumbel")

PROMISES = {
    # Baselines
    "GA": lambda crossover="uniform", rate=1.0, mutations=1.0: eda(
        m.MatingPool(crossover=crossover, rate=rate, mutations=mutations),
        Scaled(50, 20, 0.5),
        s.Tournament(2),
        ONE_ELITE,
    ),
    "RandomSearch": lambda population=100: s.RandomSampling(population=population),
    "HillClimbing": lambda population=1, neighbour=s.one_move, patience=10, restarts=True: (
        restarted(
            s.Walk(population=population, neighbour=neighbour, temperature=0, patience=patience),
            restarts,
            growth=1,
        )
    ),
    "SimulatedAnnealing": annealing,
    "BFGS": lambda restarts=True: restarted(s.QuasiNewton(), restarts, growth=1),
    "Brent-STEP": lambda patience=50, restarts=True: restarted(
        s.BrentSTEP(patience=patience), restarts, growth=1
    ),
    # Discrete variables
    "UMDA": lambda smoothing=0.0: eda(
        m.Univariate(rate=1, smoothing=smoothing), Scaled(50, 20, 0.5), HALF, NEW_ONLY
    ),
    "PBIL": lambda rate=0.1, mutation=0.0: eda(
        m.Univariate(rate=rate, mutation=mutation), 100, best(0.1), NEW_ONLY
    ),
    "cGA": lambda population=Scaled(20, 10, 0.5), stop=fixed: s.CompactGA(**locals()),
    "sig-cGA": lambda epsilon=2.5: s.SignificanceGA(m.Significance(epsilon)),
    "SmartRestartCGA": lambda population=2, growth=2.0, budget=8.0: s.SmartRestart(**locals()),
    "CEM": lambda rate=0.7, deviation_rate=None: eda(
        m.CrossEntropy(unbiased=True, **locals()), 100, best(0.1), NEW_ONLY
    ),
    "xNES": lambda rate=None, mean_rate=1.0: eda(
        m.ExponentialGaussian(**locals()), s.Logarithmic(4, 3), s.LogRank(), NEW_ONLY, vary=s.folded
    ),
    "SNES": lambda rate=None, mean_rate=1.0: eda(
        m.SeparableGaussian(**locals()), s.Logarithmic(4, 3), s.LogRank(), NEW_ONLY, vary=s.folded
    ),
    "HyperCubeACO": lambda evaporation=0.3: eda(
        m.Univariate(rate=evaporation), 100, s.Proportional(), NEW_ONLY
    ),
    "MIMIC": lambda smoothing=0.0, links=FREE: truncating(
        network(m.Chain(), links, smoothing), PAIRS
    ),
    "COMIT": lambda decay=0.9, links=FREE: eda(
        m.DecayingTree(decay=decay, links=links), 200, best(0.1), NEW_ONLY
    ),
    "BMDA": lambda level=0.05, links=FREE: like_boa(network(m.Forest(level=level), links), PAIRS),
    "ECGA": lambda links=FREE: eda(
        network(m.Partition(), links), BLOCKS, s.Tournament(8), NEW_ONLY
    ),
    "FDA": lambda factorisation=None, smoothing=0.0, links=FREE: eda(
        network(m.Factorisation(factorisation), links, smoothing),
        Scaled(100, 20),
        best(0.3),
        ONE_ELITE,
    ),
    "BOA": lambda max_parents=4, prior=None, kappa=0.01, links=FREE: like_boa(
        network(
            m.BayesianDirichlet(max_parents=max_parents, prior=prior, kappa=kappa, warm=False),
            links,
        )
    ),
    "hBOA": lambda weight=0.5, window=None, links=FREE: like_hboa(
        m.DecisionTrees(weight=weight, links=links), window
    ),
    "EBNA_BIC": lambda max_parents=None, links=FREE: ebna(
        m.PenalisedLikelihood(weight=0.5, max_parents=max_parents, warm=True), links
    ),
    "EBNA_K2": lambda penalty=1.0, max_parents=None, links=FREE: ebna(
        m.BayesianDirichlet(penalty=penalty, max_parents=max_parents, warm=True), links
    ),
    "EBNA_PC": lambda level=0.01, depth=2, links=FREE: ebna(m.PC(level=level, depth=depth), links),
    "LFDA": lambda weight=0.25, max_parents=8, links=FREE: eda(
        network(m.PenalisedLikelihood(weight=weight, max_parents=max_parents, warm=False), links),
        BLOCKS,
        best(0.3),
        ONE_ELITE,
    ),
    "L1BOA": lambda penalty=0.5, max_parents=4, links=FREE: like_boa(
        network(m.LassoSearch(penalty=penalty, max_parents=max_parents), links)
    ),
    "MOA": moa,
    "DEUM": deum,
    "EBCOA": lambda tree=True, worst=True, links=FREE: eda(
        m.Classifier(network(m.Augmented(tree=tree), links), worst=worst),
        PAIRS,
        best(1 / 3),
        BEST_OF_BOTH,
    ),
    "RBM-EDA": lambda hidden=None, updates=100, rate=1.0, steps=25: like_hboa(
        m.BoltzmannMachine(**locals())
    ),
    "DAE-EDA": dae_eda,
    "UEBNA": lambda clusters=4, links=FREE: eda(
        m.ClusteringNetwork(**locals()),
        4000,
        best(0.75),
        WORST_GO,
        offspring=0.75,
        stop=s.SameTotal(),
    ),
    "GOMEA": gomea,
    "GOMEA-P3": lambda: GenePoolPyramid(cache=0, sideways=False, singles=True),
    "DSMGA-II": lambda population=Scaled(100, 0.5), generations=200: RestrictedMixing(**locals()),
    "P3": lambda: Pyramid(cache=0, sideways=False, singles=True),
    "TEDA": lambda: eda(
        m.Univariate(), 100, best(0.2), BEST_OF_BOTH, seeding=s.AnySize(), vary=targeted
    ),
    "FEDA": lambda promising=0.1, novel=None: eda(
        network(m.PenalisedLikelihood(warm=True), FREE, smoothing=1),
        2000,
        HALF,
        ONE_ELITE,
        vary=Controlled(promising) if novel is None else Approximated(promising, novel),
    ),
    "EDA-RL": lambda deviation=1.0, stepwise=False: eda(
        m.Policy(**locals()), 100, best(0.2), BEST_OF_BOTH
    ),
    # Real variables
    "UMDAc": lambda unbiased=False: truncating(m.IndependentGaussian(unbiased=unbiased), USUAL),
    "MIMICc": lambda links=FREE: truncating(m.GaussianNetwork(m.EntropyChain(), links), USUAL),
    "EGNA_BIC": lambda max_parents=None, links=FREE: egna(m.BIC(max_parents=max_parents), links),
    "EGNA_BGe": lambda max_parents=None, links=FREE: egna(m.BGe(max_parents=max_parents), links),
    "EGNA_ee": lambda level=0.05, links=FREE: egna(m.EdgeExclusion(level=level), links),
    "EMNA_global": lambda unbiased=False: truncating(m.Gaussian(unbiased=unbiased), DENSE),
    "EMNA_a": lambda population=DENSE, select=HALF, stop=s.Collapsed(): s.SteadyState(
        m.Gaussian(), **locals()
    ),
    "EEDA": lambda: truncating(m.EigenspaceGaussian(), DENSE),
    "BUMDA": lambda: eda(m.BoltzmannGaussian(), Scaled(200, 10), HALF, ONE_ELITE),
    "EDA2": lambda generations=10: eda(
        m.ArchiveGaussian(generations=generations), Scaled(20, 4), best(0.35), ONE_ELITE
    ),
    "AMaLGaM": lambda: eda(m.AnticipatingGaussian(), Scaled(17, 3, 1.5), best(0.35), ONE_ELITE),
    "EDA-MCC": lambda threshold=0.3, capacity=None: eda(
        m.BlockGaussian(**locals()), 200, HALF, ONE_ELITE
    ),
    "RegularizedEGNA": regularized_egna,
    "PPCA-EDA": lambda explained=0.9: eda(
        m.PrincipalGaussian(explained=explained), 200, EVERYONE, _mostly_old
    ),
    "RP-EDA": lambda dimension=3, projections=None: eda(
        m.ProjectedGaussian(**locals()), 300, best(0.25), ONE_ELITE
    ),
    "SPEDA": lambda generations=15, scored=100, max_parents=3: eda(
        m.SemiparametricNetwork(**locals()), 300, best(0.4), NEW_ONLY
    ),
    "SHCLVND": lambda rate=0.2, step=0.25, decay=0.98: eda(
        m.ShrinkingGaussian(**locals()), 50, best(3 / 50), NEW_ONLY
    ),
    "PBILc": lambda rate=0.05: eda(m.RelaxedGaussian(rate=rate), 50, best(10 / 50), NEW_ONLY),
    "IntervalPBIL": lambda rate=0.1, certainty=0.9: eda(
        m.Intervals(**locals()), 50, best(5 / 50), NEW_ONLY
    ),
    "MixturePBIL": lambda rate=0.2, components=10: eda(
        m.AdaptiveMixture(**locals()), 100, best(20 / 100), NEW_ONLY
    ),
    "IDEA_normal": lambda max_parents=None, links=FREE: like_idea(
        m.GaussianNetwork(m.FreshBIC(max_parents), links), DENSE
    ),
    "rBOA": lambda threshold=0.3, penalty=1.0, max_parents=None, links=FREE: like_boa(
        m.SubproblemMixtures(threshold, m.FamilyBIC(max_parents, penalty), links), Scaled(0, 100)
    ),
    "IDEA_kernel": lambda bandwidth=0.6: like_idea(m.Kernels(bandwidth=bandwidth), Scaled(100, 10)),
    "IDEA_mixture": lambda clusters=5, max_parents=None, links=FREE: like_idea(
        m.Clustered(m.GaussianNetwork(m.FreshBIC(max_parents), links), clusters=clusters),
        Scaled(300, 15, 1.5),
    ),
    "HistogramEDA": lambda bins=None, heights=100: eda(
        m.Histogram(bins=bins, heights=heights), Scaled(100, 30), EVERYONE, BEST_OF_BOTH
    ),
    "DE": lambda scale=0.5, crossover=0.9, to_better=False: differential(
        NoModel(), s.Differential(**locals())
    ),
    "DE/EDA": lambda scale=0.5, delta=0.9: differential(
        m.IndependentGaussian(),
        s.Differential(scale=scale, crossover=delta, to_better=True, from_model=True),
        strict=True,
    ),
    "ES": lambda population=15, offspring=100, first_step=0.1, stop=s.Stalled(): (
        s.EvolutionStrategy(**locals())
    ),
    "CMA-ES": lambda population=None, step=0.2, active=True, restarts=True, stop=s.Settled(): (
        restarted(
            s.CMA(
                model=m.AdaptedGaussian(step=step, active=active), population=population, stop=stop
            ),
            restarts,
        )
    ),
    "sep-CMA-ES": lambda population=None, restarts=True: restarted(
        s.CMA(model=m.AdaptedGaussian(diagonal=True), population=population), restarts
    ),
    "lq-CMA-ES": lambda population=None, restarts=True: restarted(
        s.SurrogateCMA(population=population, spares=4), restarts
    ),
    # Copulas
    "ProductCEDA": lambda margins="normal": like_copulaedas(
        c.CopulaModel(c.Independence(), margins), USUAL
    ),
    "GCEDA": gceda,
    "OppositionGCEDA": lambda margins="normal", mirror="box": eda(
        c.CopulaModel(c.NormalCopula("tau"), margins),
        50,
        HALF,
        NEW_ONLY,
        seeding=s.OpposedSeeding(),
        vary=s.Opposed(mirror=mirror),
    ),
    "ClaytonEDA": clayton_eda,
    "GumbelEDA": lambda theta=1.05, margins="jittered": like_chang("gumbel", theta, margins),
    "FrankEDA": lambda theta=3.3, margins="normal": exchangeable("frank", theta, margins),
    "EDALTAC": lambda family="clayton", margins="kernel": exchangeable(
        family, "likelihood", margins
    ),
    "CopulaIslands": copula_islands,
    "NestedArchimedeanEDA": nested,
    "LNACopulaEDA": lambda theta=None, margins="normal": ample(c.LevyNested(theta), margins),
    "CopulaMIMIC": copula_mimic,
    "CopulaTree": lambda families=SIX_FAMILIES, margins="kernel", links=FREE: like_copulaedas(
        c.CopulaModel(c.PairTree(likeliest(families), links), margins)
    ),
    "EmpiricalCopulaEDA": lambda cells=None, margins="empirical": ample(
        c.EmpiricalChain(cells=cells), margins
    ),
    "CVEDA": partial(vine, c.CVine),
    "DVEDA": partial(vine, c.DVine),
    "TruncatedDVineEDA": lambda trees=2, margins="beta": like_copulaedas(
        c.CopulaModel(c.DVine(likeliest(["normal"]), truncation=trees), margins)
    ),
    # Hybrids, permutations and programs
    "EDA/L": eda_l,
    "EA/G": ea_g,
    "EDA/GLS": eda_gls,
    "NHBSA": lambda cuts=3, bias=0.0002: with_templates(m.NodeHistogram(bias=bias), cuts),
    "EHBSA": lambda cuts=3, bias=0.005, directed=False: with_templates(
        m.EdgeHistogram(bias=bias, directed=directed), cuts
    ),
    "MallowsEDA": lambda max_theta=1.0, floor=1.0: eda(
        m.Mallows(**locals()), Scaled(0, 10), HALF, ONE_ELITE, stop=s.Unimproved(Scaled(0, 10))
    ),
    "GeneralizedMallowsEDA": lambda max_theta=None, moves=5: s.ShakenRestarts(
        eda(
            m.GeneralizedMallows(max_theta), Scaled(0, 10), best(0.1), BEST_OF_BOTH, stop=s.levelled
        ),
        moves=moves,
        reach=5,
    ),
    "PlackettLuceEDA": lambda noise=1.0: eda(
        m.PlackettLuce(noise=noise), Scaled(0, 10), best(0.1), BEST_OF_BOTH
    ),
    "RandomKeyEDA": lambda: s.RandomKeys(truncating(m.IndependentGaussian(), USUAL)),
    "REDA": reda,
    "PIPE": pipe,
    "Ardennes": lambda: eda(
        NodeChoices(),
        200,
        HALF,
        WORST_GO,
        offspring=0.5,
        seeding=partial(_from_prior, NodeChoices()),
        rank=SmallerFirst(),
        stop=s.levelled,
    ),
    # Several objectives
    "MIDEA": lambda latitude=1.5, radius=0.3: eda(
        m.LeaderMixture(radius=radius),
        Scaled(200, 10),
        best(0.3),
        WORST_GO,
        offspring=0.7,
        rank=s.Diverse(fraction=0.3, latitude=latitude),
        multiobjective=True,
    ),
    "MOPED": lambda bandwidth=0.5, cauchy_bandwidth=0.2: eda(
        m.Parzen(**locals()),
        100,
        linear,
        BEST_OF_BOTH,
        offspring=200,
        vary=clipped,
        multiobjective=True,
    ),
    "RM-MEDA": lambda clusters=5, extension=0.25: eda(
        m.PiecewiseManifold(**locals()),
        100,
        EVERYONE,
        BEST_OF_BOTH,
        rank=s.Thinned(),
        vary=s.redrawn,
        multiobjective=True,
    ),
    "MBN-EDA": lambda: eda(
        m.ObjectiveNetwork(), Scaled(200, 10), HALF, BEST_OF_BOTH, vary=clipped, multiobjective=True
    ),
    # Our own
    "Relay": relay,
    "ProbingP3": lambda cache=2**18, sideways=True, singles=False, probing=0.5, mutation=0.4: (
        ProbingPyramid(growth=0.1, **locals())
    ),
    "ScreenedAnnealing": lambda candidates=5, optimism=1.0, exploration=0.12, acceptance=0.1: (
        Screening(**locals())
    ),
    "MixedEDA": mixed_eda,
    "ScreenedSwaps": lambda optimism=2.25, patience=0.7, memory=0.98: Swapping(**locals()),
}

# A second value for each option whose default is no number or flag.
OTHERS = {
    "novel": 0.1,
    "rate": 0.3,
    "deviation_rate": 0.3,
    "bins": 7,
    "capacity": 7,
    "cells": 7,
    "hidden": 7,
    "max_parents": 7,
    "max_theta": 7,
    "population": 7,
    "projections": 7,
    "window": 7,
    "cooling": 0.7,
    "outer": 0.7,
    "penalty": 0.7,
    "temperature": 0.7,
    "theta": 0.7,
    "criterion": "likelihood",
    "crossover": "one-point",
    "estimator": "shrinkage",
    "factorisation": ((0, 1), (1, 2)),
    "families": ("frank",),
    "family": "frank",
    "information": "sample",
    "interactions": ((0, 1), (1, 2)),
    "kernels": m.MixedKernels(fresh=0.1),
    "links": m.Links(must_not=[(0, 1)]),
    "polish": s.Simplex(),
    "local": s.Improve(),
    "margins": "t",
    "mirror": "population",
    "neighbour": s.uniform,
    "prior": ((0, 1),),
    "rotations": "all",
    "select": best(0.7),
    "stop": None,
    "structure": "random",
    "thetas": (2.0, 3.0),
    "truncation": 1,
}
OWN_OPTIONS = [
    (name, option.name, option.default)
    for name, promise in PROMISES.items()
    for option in signature(promise).parameters.values()
]


def another(option, default):
    if isinstance(default, bool):
        return not default
    if isinstance(default, int):
        return default + 1
    if isinstance(default, float):
        return default + 0.001 if default < 1 or option == "theta" else default * 0.999
    return OTHERS[option]


@pytest.mark.parametrize("name", algorithms.catalogue()["name"])
def test_a_recipe_builds_what_it_promises(name):
    assert described(algorithms.get(name)) == described(PROMISES[name]())
    shown = signature(lookup(name).make).parameters.keys()
    assert shown - signature(PROMISES[name]).parameters.keys() <= algorithms.Loop.__optional_keys__


@pytest.mark.parametrize(("name", "option", "default"), OWN_OPTIONS, ids=lambda v: str(v)[:20])
def test_an_option_reaches_its_part(name, option, default):
    changed = {option: another(option, default)}
    built = described(algorithms.get(name, **changed))
    assert built == described(PROMISES[name](**changed))
    assert built != described(algorithms.get(name))


def test_options_that_remove_a_part():
    assert algorithms.nhbsa(cuts=None).vary is s.sample
    assert isinstance(algorithms.eda_gls(patience=None).search, s.EDA)


def test_moped_doubles_any_population_that_it_is_given():
    assert algorithms.moped(population=2).offspring == 4
    assert algorithms.moped(population=Scaled(5, 3, 2)).offspring == Scaled(10, 6, 2)


def test_ppca_eda_keeps_the_best_seventy_percent(rng):
    old = Population.of(rng.random((10, 2)), np.arange(10.0))
    new = Population.of(rng.random((10, 2)), np.arange(100.0, 110))
    survivors = algorithms.ppca_eda().replace(old, new, s.by_value, rng)
    assert sorted(survivors.values[:, 0]) == [*range(7), 100, 101, 102]


def under_noise(name, population):
    return s.Restarts(algorithms.get(name, population=population, stop=s.levelled))


def under_constraints():
    explorer = s.Restarts(s.AugmentedLagrangian(s.CMA(population=32, spares=4)))
    return s.ConstrainedRelay(relaxed=relay(), explorer=explorer, descent=s.SQP())


def improving(name):
    return s.Hybrid(s.GuidedJump(algorithms.get(name, population=6), patience=20), s.Improve())


TWO_REALS = Mixed({"a": Real(0, 1), "b": Real(2, 3)})
DEFAULTS = [
    (Task(Real(0, 1, 5)), relay()),
    (Task(Real(0, 1, 5), constrained=True), under_constraints()),
    (Task(Binary(30)), PROMISES["ProbingP3"]()),
    (Task(Binary(20), noisy=True), under_noise("EBNA_BIC", 50)),
    (Task(Binary(500), noisy=True), under_noise("EBNA_BIC", 1000)),
    (Task(Binary(501), noisy=True), under_noise("UMDA", 50)),
    (Task(Binary(501), noisy=True, batch=40), under_noise("UMDA", 80)),
    (Task(Binary(30), capabilities={"repair": len}), ea_g()),
    (Task(Integer(0, 3, 9)), s.Exhaustive(s.Rounded(relay()))),
    (Task(Integer(0, 2, 9)), s.Flattened(PROMISES["ProbingP3"](), Categorical.each([3] * 9))),
    (Task(Permutation(8)), Screening()),
    (Task(Permutation(8), capabilities={"guided search": len}), eda_gls()),
    (Task(Permutation(8), capabilities={"improve": len}), improving("NHBSA")),
    (Task(Permutation(8), capabilities={"improve": len, "distances": len}), improving("EHBSA")),
    (Task(TWO_REALS), s.Flattened(relay(), Real([0, 2], [1, 3]))),
    (Task(Mixed({"a": Real(0, 1), "b": Binary(2)})), mixed_eda()),
    (Task(Program("x", ["+"], [1], depth=3)), s.Restarts(pipe(), growth=1)),
    (Task(Real(0, 1, 5), 2), s.ScreenedFront()),
    (Task(Binary(30), 2, budget=50), s.Exhaustive(s.ScreenedFront())),
    (Task(Real(0, 1, 5), budget=100), s.BayesianOpening(relay())),
    (Task(Real(0, 1, 5), budget=101), relay()),
]


@pytest.mark.parametrize(("task", "promised"), DEFAULTS)
def test_the_default_for_a_task(task, promised):
    assert described(resolve(None, task)) == described(promised)
