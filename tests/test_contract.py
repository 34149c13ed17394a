"""What every run guarantees, for each algorithm of the catalogue on each of its spaces."""

import pickle
import random
from dataclasses import dataclass
from inspect import signature

import numpy as np
import pytest

from edalib import (
    Binary,
    Categorical,
    Integer,
    Mixed,
    Optimizer,
    Permutation,
    Problem,
    Program,
    Real,
    algorithms,
    optimize,
    problems,
)
from edalib.algorithms.registry import lookup
from edalib.spaces import Formula

BUDGET = 330
CATALOGUE = [row for row in algorithms.catalogue().itertuples() if "objectives" not in row.needs]
# For each kind, spaces of n variables. The real and the integer ones fix their third.
SPACES = {
    "real": lambda n: Real(np.resize([-1, 0, 2, -50], n), np.resize([1, 1e-3, 2, 70], n)),
    "binary": Binary,
    "categorical": lambda n: Categorical.each([[5, 7], [1, 2, 3, 4], [9]][i % 3] for i in range(n)),
    "integer": lambda n: Integer(np.resize([-3, 0, 2], n), np.resize([3, 9, 2], n)),
    "permutation": Permutation,
    "program": lambda n: Program("x", ["+", "*", "sin"], [1], depth=n.bit_length() - 1),
    "mixed": lambda n: Mixed(
        {
            "rate": Real(1e-3, 10, log=True),
            **{kind: SPACES[kind](n) for kind in ("real", "integer", "categorical", "permutation")},
        }
    ),
}


def corridor(places, actions):
    """An episode ends at the fourth place, and only the parity of a place is seen."""
    places = places + actions
    return places, np.where(places < 4, 1 + places % 2, -1)


NEEDS = {
    "environment": lambda n: corridor,
    "factorisation": lambda n: [tuple(range(i, min(i + 3, n))) for i in range(0, n, 2)],
    "repair": lambda n: problems.planted_clique(n, 0.7, 1).capabilities["repair"],
    "guided search": lambda n: problems.qap(np.eye(n), np.eye(n)).capabilities["guided search"],
}


def numbers(x):
    """The numbers of a point: for a program its own codes, and not a copy of them."""
    if isinstance(x, dict):
        return np.hstack(list(x.values()))
    return x.codes if isinstance(x, Formula) else x


def each(points):
    """The points that a vectorised objective was given."""
    return np.column_stack(list(points.values())) if isinstance(points, dict) else points


def legal(space, x):
    if isinstance(space, Mixed):
        return all(legal(part, x[space.columns[name]]) for name, part in space.parts.items())
    if isinstance(space, Real) and space.log:
        return ((x >= 1e-3) & (x <= 10)).all()
    if isinstance(space, Program):  # two terminals, then three functions, which no leaf may hold
        return len(x) == space.n and set(x) <= set(range(5)) and set(x[space.n // 2 :]) <= {0, 1}
    if isinstance(space, Real | Integer):
        return (space.low <= x).all() and (x <= space.high).all()
    if isinstance(space, Categorical):
        return all(label in labels for label, labels in zip(x, space.labels, strict=True))
    if isinstance(space, Permutation):
        return sorted(x) == list(range(space.n))
    return len(x) == space.n and set(x) <= {0, 1}


def bowl(x):
    x = numbers(x)
    return float(np.sum(np.arange(1, len(x) + 1) * (x - 0.3) ** 2))


class Spy:
    """Keeps every point and value that passes through the objective."""

    def __init__(self, function=bowl):
        self.function, self.points, self.values = function, [], []

    def __call__(self, x):
        x = numbers(x)
        self.points.append(x.copy())
        self.values.append(self.function(x))
        return self.values[-1]


@dataclass
class Case:
    name: str
    kind: str

    def problem(self, function=bowl, n=6, kind=None):
        capabilities = {need: NEEDS[need](n) for need in lookup(self.name).needs}
        return Problem(function, SPACES[kind or self.kind](n), capabilities=capabilities)

    def search(self, population=24, **options):
        """The recipe, with whichever of these options it takes."""
        takes = signature(lookup(self.name).make).parameters
        anything = any(option.kind == option.VAR_KEYWORD for option in takes.values())
        wanted = {"population": population, **options}
        return algorithms.get(
            self.name, **{k: v for k, v in wanted.items() if anything or k in takes}
        )

    def run(self, function=bowl, n=6, search=None, **options):
        options = {"max_evaluations": BUDGET, "seed": 0} | options
        return optimize(self.problem(function, n), search or self.search(), **options)


@pytest.fixture(
    params=[Case(row.name, k) for row in CATALOGUE for k in row.spaces],
    ids=lambda case: f"{case.name}-{case.kind}",
)
def case(request):
    return request.param


@pytest.mark.parametrize("budget", [1, 5, 101, BUDGET])
def test_1_the_budget_is_kept_and_counted(case, budget):
    spy = Spy()
    result = case.run(spy, max_evaluations=budget)
    assert result.nfev == len(spy.points) == result.history["nfev"].iloc[-1] <= budget
    assert (result.nfev == budget) == ("max_evaluations" in result.message)


@pytest.mark.parametrize("n", [1, 2, 7])
def test_2_every_point_is_in_the_space(case, n):
    spy = Spy(lambda x: -1e3 * bowl(x))  # the optimum is beyond the bounds
    case.run(spy, n)
    space = case.problem(n=n).space
    assert all(legal(space, x) for x in spy.points)


def test_3_the_result_is_the_best_point_though_the_objective_alters_it(case):
    def vandal(x):
        value = bowl(x)
        x[:] = 0
        return value

    spy, polite = Spy(vandal), Spy()
    result = case.run(spy)
    case.run(polite)
    assert result.fun == min(spy.values) == bowl(result.x)
    np.testing.assert_array_equal(spy.points, polite.points)


def test_4_every_interface_gives_the_same_points(case):
    scalar, many, other = Spy(), Spy(), Spy()
    expected = case.run(scalar)
    case.run(lambda points: [many(x) for x in each(points)], vectorized=True)
    case.run(other, seed=1)
    np.testing.assert_array_equal(many.points, scalar.points)
    assert not np.array_equal(other.points, scalar.points)

    asked = []
    optimizer = Optimizer(case.problem(), case.search(), max_evaluations=BUDGET, seed=0)
    while not optimizer.done:
        optimizer.ask()
        optimizer = pickle.loads(pickle.dumps(optimizer))
        asked.extend(points := optimizer.ask())
        optimizer.tell([bowl(x) for x in points])
        optimizer = pickle.loads(pickle.dumps(optimizer))
    np.testing.assert_array_equal([*map(numbers, asked)], scalar.points)
    assert optimizer.result.history.equals(expected.history)


def test_4_workers_change_nothing(case):
    def slope(x):
        # Workers cannot import this file's `numbers`.
        x = np.hstack(list(x.values())) if isinstance(x, dict) else getattr(x, "codes", x)
        return float(np.sum(np.arange(len(x)) * x))

    one, two = (case.run(slope, max_evaluations=60, workers=k, batch=2) for k in (1, 2))
    np.testing.assert_array_equal(numbers(one.x), numbers(two.x))
    assert one.history.equals(two.history)


def test_4_no_global_state_or_file_is_touched(case, tmp_path, monkeypatch):
    def state():
        return pickle.dumps((np.random.get_state(), random.getstate(), np.geterr()))  # noqa: NPY002

    monkeypatch.chdir(tmp_path)
    before = state()
    case.run(seed=None)
    assert state() == before
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("bad", [np.nan, np.inf])
def test_5_bad_values_rank_worst(case, bad):
    spy = Spy(lambda x: bad if len(spy.points) % 2 else bowl(x))
    with np.errstate(all="raise", under="ignore"):
        result = case.run(spy)
    assert result.success
    assert result.fun == np.nanmin(spy.values) < np.inf


def test_5_minus_infinity_is_an_ordinary_best(case):
    spy = Spy(lambda x: -np.inf if len(spy.points) == 3 else bowl(x))
    result = case.run(spy)
    assert result.fun == -np.inf
    np.testing.assert_array_equal(numbers(result.x), spy.points[2])


def test_5_nothing_but_nan_is_a_failure(case):
    result = case.run(lambda x: np.nan)
    assert not result.success
    assert "NaN" in result.message


@pytest.mark.parametrize(
    ("function", "n", "population"),
    [
        (lambda x: 1.0, 4, 8),
        (lambda x: float(x[0] - x[-1]) ** 2, 2, 8),
        (bowl, 14, 4),
        (bowl, 3, 4),
    ],
    ids=["constant", "duplicate columns", "few points", "collapse"],
)
def test_6_degenerate_populations_do_no_harm(case, function, n, population):
    spy = Spy(function)
    result = case.run(spy, n, case.search(population, stop=None), max_evaluations=800)
    space = case.problem(n=n).space
    assert result.success, result.message
    assert all(legal(space, x) for x in spy.points)


def test_7_a_wrong_call_raises_at_once(case):
    spy = Spy()
    for kind in SPACES.keys() - lookup(case.name).spaces:
        with pytest.raises(ValueError, match=f"this one is {kind}: choose"):
            optimize(case.problem(spy, kind=kind), case.name)
    for need in lookup(case.name).needs:
        with pytest.raises(ValueError, match=need):
            optimize(Problem(spy, case.problem().space), case.name)
    assert not spy.points

    optimizer = Optimizer(case.problem(), case.name, seed=0)
    values = [bowl(x) for x in optimizer.ask()]
    with pytest.raises(ValueError, match=f"expected {len(values)} values"):
        optimizer.tell([*values, 0.0])
    optimizer.tell(values)
    assert optimizer.result.nfev == len(values)


@pytest.mark.parametrize("exception", [ZeroDivisionError, KeyboardInterrupt])
def test_8_an_exception_carries_the_best_so_far(case, exception):
    def failing(x):
        if len(spy.points) > 29:
            raise exception
        return -float(len(spy.points))  # the latest is the best, so none may be lost

    spy = Spy(failing)
    with pytest.raises(exception) as caught:
        case.run(spy)
    result = caught.value.result
    assert (result.nfev, result.fun, result.success) == (29, -29, False)
    np.testing.assert_array_equal(numbers(result.x), spy.points[28])


def test_the_result_is_the_best_feasible_point(case):
    def floor(x):  # it forbids the better half of the first points
        return level - bowl(x)

    level = np.median([bowl(x) for x in Optimizer(case.problem(), case.search(), seed=0).ask()])
    result = case.run(spy := Spy(), constraints=floor)
    assert result.fun == min(value for value in spy.values if value >= level) == bowl(result.x)
    assert (result.success, result.violation) == (True, 0)


def test_two_objectives_give_the_front_or_a_refusal(case):
    spy = Spy(lambda x: (bowl(x), bowl(x[::-1] - 1.0)))
    try:
        result = case.run(spy, objectives=2, max_evaluations=120)
    except ValueError as error:
        assert "one objective" in str(error)
        assert not spy.points
        return
    values = np.unique(spy.values, axis=0)
    front = [v for v in values if (values <= v).all(1).sum() == 1]
    np.testing.assert_array_equal(result.fun, front)
    np.testing.assert_array_equal([spy.function(numbers(x)) for x in result.x], front)


def test_a_known_starting_point_is_kept_and_not_counted(case):
    x = case.run(max_evaluations=30, seed=1).x
    result = case.run(spy := Spy(), initial=([x], [-1.0]), max_evaluations=100)
    assert (result.fun, result.nfev) == (-1, len(spy.points))
    np.testing.assert_allclose(numbers(result.x), numbers(x))
