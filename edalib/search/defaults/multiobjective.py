"""The model and the variation of the default for several objectives.

An offspring keeps most of its parent, and so stays near the parent's part of the Pareto front.
"""

from dataclasses import KW_ONLY, replace
from functools import partial
from typing import NamedTuple, Self

import numpy as np
import scipy

from edalib.models import ItemFrequencies, Joined
from edalib.models.base import Model, learned, model_dataclass, updated
from edalib.models.discrete.univariate import Univariate
from edalib.models.permutation import NodeHistogram
from edalib.models.sampling import universal_sample
from edalib.models.scaled_values import scaled
from edalib.population import Array, Points, Population, Rng
from edalib.search.base import Asking, State
from edalib.search.draws import as_draws
from edalib.search.operators.variation.guided_mutation import redraw
from edalib.spaces import Integer, Mixed, Permutation, Real, Space, Subset
from edalib.spaces.moves import REVERSAL, move_rows

JOINT_FRACTION = 0.4  # of the offspring, which make a joint move
NEIGHBOURS = 5  # the nearest individuals, with one of which a parent is put on a line
MAX_NEIGHBOURHOOD = 200  # neighbours are sought among so many individuals
DUPLICATE_RETRIES = 3


class JointMoves(NamedTuple):
    """For each of some offspring: two individuals, and the multiple of their difference to add."""

    first: Points
    second: Points
    lengths: Array  # (count, 1)


@model_dataclass
class Jitter:
    """Independent real or integer variables: the value of a random selected point, plus noise.

    The noise has a random scale, up to that of the difference between two other points. Two values
    in n, and at most a fifth, have noise of up to the variable's range instead, so that a variable
    that has converged can move again.

    Attributes
    ----------
    points
        The selected points, as real numbers.
    """

    _: KW_ONLY
    space: Real | Integer = learned()
    points: Points = learned()

    def prior(self, space: Space) -> Self:
        return type(self)(space=space if isinstance(space, Integer) else space.expect(Real, self))

    def fit(self, population: Population, weights: Array, rng: Rng) -> Self:
        rows = universal_sample(weights, int(np.count_nonzero(weights)), rng)
        return updated(self, points=self.as_reals(population.points[rows]))

    def sample(self, size: int, rng: Rng) -> Points:
        space = self.space
        if self.points is None:
            return space.sample(size, rng)
        n = space.n
        rows = rng.integers(len(self.points), size=(3, size, n))
        centres, first, second = self.points.take(rows * n + np.arange(n))
        draws, scales = rng.random((2, size, n))
        is_wide = draws * max(n, 10) < 2
        wide = np.copysign(self._widths(), rng.random((size, n)) - 0.5) * scales**2
        return self.placed(centres + np.where(is_wide, wide, first - second) * scales)

    def as_reals(self, points: Points) -> Points:
        """The points on the scale on which they are moved, from which `placed` brings them back."""
        return points.astype(float) if isinstance(self.space, Real) else self.space.as_reals(points)

    def _widths(self) -> Array:
        if isinstance(self.space, Real):
            return self.space.high - self.space.low
        return self.as_reals(self.space.cardinalities - 1) - self.as_reals(np.zeros(self.space.n))

    def placed(self, points: Points) -> Points:
        """The nearest points of the space. Clipping reaches the bounds, where many optima lie."""
        space = self.space
        if isinstance(space, Integer):
            return space.nearest(points)
        return points.clip(space.low, space.high) if space.bounded else points


def marginal_model(space: Space) -> Model:
    """A model of independent variables for this space."""
    if isinstance(space, Mixed):
        return Joined({name: marginal_model(part) for name, part in space.parts.items()})
    if isinstance(space, Real | Integer):
        return Jitter()
    if isinstance(space, Subset):
        return ItemFrequencies()
    return NodeHistogram(bias=0.1) if isinstance(space, Permutation) else Univariate(smoothing=1)


def resample(state: State, weights: Array, size: int, rng: Rng) -> Asking[Population]:
    """A variation: each offspring is a selected parent with some variables drawn from the model.

    The fraction that is drawn is log-uniform between 2 / n and a half. Two offspring in five
    make a joint move instead, which independent variables could not: numbers move along the
    difference of two individuals that are neighbours on the front, other discrete variables have
    uniform crossover, and a permutation has a segment reversed.

    Parameters
    ----------
    state, weights, size, rng
        As for every `Variation`.
    """
    draw = partial(offspring_of, state, weights)
    return (yield as_draws(state.task, draw(size, rng), draw))


def offspring_of(
    state: State, weights: Array, size: int, rng: Rng, retries: int = DUPLICATE_RETRIES
) -> Points:
    """The points that `resample` asks for. Those that were made in the same way are adjacent."""
    space = state.task.space
    points = state.population.points
    parents = rng.permutation(universal_sample(weights, size, rng))
    drawn = _some_variables(0.5 * (space.n / 4) ** -rng.random((size, 1)), space.n, rng)
    joint = int(JOINT_FRACTION * size + rng.random())
    moves = _joint_moves(state.population, parents[:joint], rng)
    offspring = _varied(state, points[parents], drawn, moves, rng)

    # A duplicate of an individual would waste an evaluation, so it is mutated from the prior.
    known = set(_keys(points))
    for _ in range(retries):
        duplicates = [i for i, key in enumerate(_keys(offspring)) if key in known]
        if not duplicates:
            break
        unfitted = replace(state, model=state.model.prior(space))
        drawn = _some_variables(np.full((len(duplicates), 1), 2 / max(space.n, 4)), space.n, rng)
        offspring[duplicates] = _varied(unfitted, offspring[duplicates], drawn, None, rng)
    return offspring


def _keys(points: Points) -> list[bytes]:
    return np.ascontiguousarray(points).view(f"V{points[0].nbytes}").ravel().tolist()


def _some_variables(rates: Array, n: int, rng: Rng) -> Array:
    """A (size, n) mask with these (size, 1) probabilities, and at least one variable in a row."""
    draws = rng.random((len(rates), n))
    return draws <= np.maximum(rates, draws.min(axis=1, keepdims=True))


def _joint_moves(population: Population, parents: Array, rng: Rng) -> JointMoves:
    """Moves for the parents in these rows.

    Half are on the line through the parent and a near neighbour, which follows the Pareto set. The
    others take any individual and a neighbour of log-uniform rank, and so have every scale.
    """
    count = len(parents)
    size = min(len(population), MAX_NEIGHBOURHOOD)
    values = scaled(population.values)
    by_distance = scipy.spatial.distance.cdist(values, values[:size]).argsort(axis=1)
    on_line = np.arange(count) < (count + rng.integers(2)) // 2
    draws, lengths = rng.random((2, count))
    first = np.where(on_line, parents, rng.integers(len(population), size=count))
    ranks = np.where(on_line, 1 + NEIGHBOURS * draws, size**draws).astype(int)
    second = by_distance[first, np.minimum(ranks, size - 1)]
    lengths = np.where(on_line, 2 * lengths - 1, lengths)
    return JointMoves(population.points[first], population.points[second], lengths[:, None])


def _varied(
    state: State, parents: Points, drawn: Array, moves: JointMoves | None, rng: Rng
) -> Points:
    """One offspring per parent. The first make the `moves`, and the rest have variables `drawn`."""
    space = state.task.space
    model = state.model
    if isinstance(space, Mixed):
        parts = []
        for name, own in space.split(parents).items():
            task = replace(state.task, space=space.parts[name])
            part = State(task, state.population, model.models[name])
            own_moves = moves and moves._replace(
                first=space.split(moves.first)[name], second=space.split(moves.second)[name]
            )
            parts.append(_varied(part, own, drawn[:, space.columns[name]], own_moves, rng))
        return np.hstack(parts, dtype=float)

    joint = len(moves.lengths) if moves else 0
    offspring = parents.copy()
    if joint < len(parents):
        offspring[joint:] = redraw(state, parents[joint:], drawn[joint:], rng)
    if not moves or not joint:
        return offspring
    if isinstance(model, Jitter):
        steps = moves.lengths * (model.as_reals(moves.first) - model.as_reals(moves.second))
        offspring[:joint] = model.placed(model.as_reals(parents[:joint]) + steps)
    elif isinstance(space, Permutation):
        starts, ends = rng.integers(space.n, size=(2, joint))
        move_rows(offspring, np.arange(joint), np.full(joint, REVERSAL), starts, ends)
    else:
        from_mate = rng.random((joint, space.n)) < 0.5
        offspring[:joint] = np.where(from_mate, moves.second, parents[:joint])
        if isinstance(space, Subset):
            offspring = space.completed(offspring, rng)
    return offspring
