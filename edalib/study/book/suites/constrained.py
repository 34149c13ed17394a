"""Suites of constrained problems, and the optimisers that the default is compared with on them.

A formula returns the value, the inequalities (at most 0) and the equalities (0). Each problem's
`optimum` is the value that counts as solved: the best known, plus a millionth of its size.
"""

from collections.abc import Callable, Iterable
from contextlib import chdir
from dataclasses import dataclass
from functools import cache, lru_cache
from math import pi, sin, sqrt
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from edalib import problems
from edalib.population import Array
from edalib.problems import Problem
from edalib.spaces import Binary, Integer, Mixed, Real, Space

PRECISION = 1e-6
EQUALITY_TOLERANCE = 1e-4  # that of CEC 2006
Terms = tuple[float, list[float], list[float]]


@dataclass(frozen=True)
class _Part:
    """One of the three things that a formula returns, as a function of a point."""

    formula: Callable[..., Terms]
    place: int

    def __call__(self, x: Any) -> Any:
        numbers = np.hstack(list(x.values())) if isinstance(x, dict) else x
        with np.errstate(all="ignore"):
            return self.formula(*numbers)[self.place]


def _solved_at(best: float) -> float:
    return best + PRECISION * max(abs(best), 1e-2)


def _problem(formula: Callable[..., Terms], space: Space, best: float) -> Problem:
    x = space.decode(space.sample(1, np.random.default_rng(0)))[0]
    inequalities = _Part(formula, 1)
    equalities = _Part(formula, 2)
    constraints: list[Any] = [inequalities] if inequalities(x) else []
    constraints += [{"type": "eq", "fun": equalities}] if equalities(x) else []
    return Problem(
        _Part(formula, 0),
        space,
        name=formula.__name__.strip("_").replace("_", " "),
        constraints=constraints,
        equality_tolerance=EQUALITY_TOLERANCE,
        optimum=_solved_at(best),
    )


def _by_name(suite: Iterable[Problem]) -> dict[str, Problem]:
    return {problem.name: problem for problem in suite}


def cec_2006() -> dict[str, Problem]:
    """The problems g01 to g09 of Liang et al. (2006)."""
    shipped = [
        Problem(
            own.function,
            own.space,
            name=own.name,
            constraints=own.constraints,
            optimum=_solved_at(own.optimum or 0),
        )
        for own in (problems.g04(), problems.g06(), problems.g08())
    ]
    others = [
        _problem(_g01, Real(0, [1] * 9 + [100] * 3 + [1]), -15),
        _problem(_g02, Real(0, 10, 20), -0.80361910412559),
        _problem(_g03, Real(0, 1, 10), -1.00050010001),
        _problem(_g05, Real([0, 0, -0.55, -0.55], [1200, 1200, 0.55, 0.55]), 5126.4967140071),
        _problem(_g07, Real(-10, 10, 10), 24.30620906818),
        _problem(_g09, Real(-10, 10, 7), 680.630057374402),
    ]
    return dict(sorted(_by_name(shipped + others).items()))


def _g01(*x: float) -> Terms:
    a, b, c, d, e, f, g, h, i, p, q, r, _ = x
    value = 5 * sum(own - own**2 for own in x[:4]) - sum(x[4:])
    pairs = [2 * (a + b) + p + q - 10, 2 * (a + c) + p + r - 10, 2 * (b + c) + q + r - 10]
    others = [p - 8 * a, q - 8 * b, r - 8 * c, p - 2 * d - e, q - 2 * f - g, r - 2 * h - i]
    return value, pairs + others, []


def _g02(*numbers: float) -> Terms:
    x = np.array(numbers)
    squares = np.cos(x) ** 2
    value = -abs(squares @ squares - 2 * squares.prod()) / np.sqrt(np.arange(1, 21) @ x**2)
    return value, [0.75 - x.prod(), x.sum() - 150], []


def _g03(*numbers: float) -> Terms:
    x = np.array(numbers)
    return -1e5 * x.prod(), [], [x @ x - 1]


def _g05(a: float, b: float, c: float, d: float) -> Terms:
    equalities = [
        1000 * (sin(-c - 0.25) + sin(-d - 0.25)) + 894.8 - a,
        1000 * (sin(c - 0.25) + sin(c - d - 0.25)) + 894.8 - b,
        1000 * (sin(d - 0.25) + sin(d - c - 0.25)) + 1294.8,
    ]
    return 3 * a + 1e-6 * a**3 + 2 * b + 2e-6 / 3 * b**3, [c - d - 0.55, d - c - 0.55], equalities


def _g07(*x: float) -> Terms:
    a, b, c, d, e, f, g, h, i, j = x
    value = a**2 + b**2 + a * b - 14 * a - 16 * b + (c - 10) ** 2 + 4 * (d - 5) ** 2 + (e - 3) ** 2
    value += 2 * (f - 1) ** 2 + 5 * g**2 + 7 * (h - 11) ** 2 + 2 * (i - 10) ** 2 + (j - 7) ** 2
    inequalities = [
        4 * a + 5 * b - 3 * g + 9 * h - 105,
        10 * a - 8 * b - 17 * g + 2 * h,
        -8 * a + 2 * b + 5 * i - 2 * j - 12,
        3 * (a - 2) ** 2 + 4 * (b - 3) ** 2 + 2 * c**2 - 7 * d - 120,
        5 * a**2 + 8 * b + (c - 6) ** 2 - 2 * d - 40,
        a**2 + 2 * (b - 2) ** 2 - 2 * a * b + 14 * e - 6 * f,
        (a - 8) ** 2 / 2 + 2 * (b - 4) ** 2 + 3 * e**2 - f - 30,
        -3 * a + 6 * b + 12 * (i - 8) ** 2 - 7 * j,
    ]
    return value + 45, inequalities, []


def _g09(*x: float) -> Terms:
    a, b, c, d, e, f, g = x
    value = (a - 10) ** 2 + 5 * (b - 12) ** 2 + c**4 + 3 * (d - 11) ** 2 + 10 * e**6
    value += 7 * f**2 + g**4 - 4 * f * g - 10 * f - 8 * g
    inequalities = [
        2 * a**2 + 3 * b**4 + c + 4 * d**2 + 5 * e - 127,
        7 * a + 3 * b + 10 * c**2 + d - e - 282,
        23 * a + b**2 + 6 * f**2 - 8 * g - 196,
        4 * a**2 + b**2 - 3 * a * b + 2 * c**2 + 5 * f - 11 * g,
    ]
    return value, inequalities, []


def engineering() -> dict[str, Problem]:
    """Classic problems of engineering design in real variables. The last two have equalities."""
    reducer = Real([2.6, 0.7, 17, 7.3, 7.3, 2.9, 5], [3.6, 0.8, 28, 8.3, 8.3, 3.9, 5.5])
    exchanger = Real([100, 1000, 1000] + [10] * 5, [10000] * 3 + [1000] * 5)
    return _by_name(
        [
            _problem(_spring, Real([0.05, 0.25, 2], [2, 1.3, 15]), 0.012665232788),
            _problem(_welded_beam, Real(0.1, [2, 10, 10, 2]), 1.724852309),
            _problem(_pressure_vessel, Real([0, 0, 10, 10], [99, 99, 200, 200]), 5885.332774),
            _problem(_speed_reducer, reducer, 2994.471066),
            _problem(_three_bar_truss, Real(0, 1, 2), 263.8958434),
            _problem(_cantilever, Real(0.01, 100, 5), 1.339956361),
            _problem(_I_beam, Real([10, 10, 0.9, 0.9], [80, 50, 5, 5]), 0.0130741189),
            _problem(_heat_exchanger, exchanger, 7049.2480205),
            _problem(_pooling, Real(0, [100, 200, 100, 100, 100, 100, 100, 200, 3]), -400),
            _problem(_reactors, Real([0] * 4 + [1e-5] * 2, [1] * 4 + [16] * 2), -0.388811),
        ]
    )


def _spring(wire: float, coil: float, turns: float) -> Terms:
    stress = (4 * coil**2 - wire * coil) / (12566 * (coil * wire**3 - wire**4))
    inequalities = [
        1 - coil**3 * turns / (71785 * wire**4),
        stress + 1 / (5108 * wire**2) - 1,
        1 - 140.45 * wire / (coil**2 * turns),
        (wire + coil) / 1.5 - 1,
    ]
    return (turns + 2) * coil * wire**2, inequalities, []


def _welded_beam(weld: float, length: float, height: float, width: float) -> Terms:
    load = 6000
    span = 14
    half = (weld + height) / 2
    radius = sqrt(length**2 / 4 + half**2)
    direct = load / (sqrt(2) * weld * length)
    polar_moment = 2 * sqrt(2) * weld * length * (length**2 / 12 + half**2)
    torsion = load * (span + length / 2) * radius / polar_moment
    buckling = 4.013 * 30e6 * height * width**3 / 6 / span**2
    buckling *= 1 - height / (2 * span) * sqrt(30 / 48)
    bar = 0.04811 * height * width * (span + length)
    inequalities = [
        sqrt(direct**2 + direct * torsion * length / radius + torsion**2) - 13600,
        6 * load * span / (width * height**2) - 30000,
        weld - width,
        0.10471 * weld**2 + bar - 5,
        0.125 - weld,
        4 * load * span**3 / (30e6 * height**3 * width) - 0.25,
        load - buckling,
    ]
    return 1.10471 * weld**2 * length + bar, inequalities, []


def _pressure_vessel(shell: float, head: float, radius: float, length: float) -> Terms:
    cost = 0.6224 * shell * radius * length + 1.7781 * head * radius**2
    cost += 3.1661 * shell**2 * length + 19.84 * shell**2 * radius
    volume = pi * radius**2 * (length + 4 / 3 * radius)
    return cost, [0.0193 * radius - shell, 0.00954 * radius - head, 1296000 - volume], []


def _speed_reducer(*x: float) -> Terms:
    face, module, teeth, l1, l2, d1, d2 = x
    weight = 0.7854 * face * module**2 * (3.3333 * teeth**2 + 14.9334 * teeth - 43.0934)
    weight += 7.4777 * (d1**3 + d2**3) - 1.508 * face * (d1**2 + d2**2)
    weight += 0.7854 * (l1 * d1**2 + l2 * d2**2)
    pitch = module * teeth
    ratios = [
        27 / (face * module * pitch),
        397.5 / (face * pitch**2),
        1.93 * l1**3 / (pitch * d1**4),
        1.93 * l2**3 / (pitch * d2**4),
        sqrt((745 * l1 / pitch) ** 2 + 16.9e6) / (110 * d1**3),
        sqrt((745 * l2 / pitch) ** 2 + 157.5e6) / (85 * d2**3),
        pitch / 40,
        5 * module / face,
        face / (12 * module),
        (1.5 * d1 + 1.9) / l1,
        (1.1 * d2 + 1.9) / l2,
    ]
    return weight, [ratio - 1 for ratio in ratios], []


def _three_bar_truss(outer: float, inner: float) -> Terms:
    stiffness = sqrt(2) * outer**2 + 2 * outer * inner
    stresses = [
        (sqrt(2) * outer + inner) / stiffness,
        inner / stiffness,
        1 / (outer + sqrt(2) * inner),
    ]
    return 100 * (2 * sqrt(2) * outer + inner), [2 * stress - 2 for stress in stresses], []


def _cantilever(*sides: float) -> Terms:
    deflection = sum(c / side**3 for c, side in zip([61, 37, 19, 7, 1], sides))
    return 0.0624 * sum(sides), [deflection - 1], []


def _I_beam(height: float, width: float, web: float, flange: float) -> Terms:
    inner = height - 2 * flange
    moment = web * inner**3 + 2 * width * flange * (4 * flange**2 + 3 * height * inner)
    stress = 18e4 * height / moment + 15e3 * width / (inner * web**3 + 2 * flange * width**3)
    return 60000 / moment, [2 * width * flange + web * inner - 300, stress - 16], []


def _heat_exchanger(*x: float) -> Terms:
    a, b, c, d, e, f, g, h = x
    inequalities = [
        0.0025 * (d + f) - 1,
        0.0025 * (e + g - d) - 1,
        0.01 * (h - e) - 1,
        833.33252 * d + 100 * a - a * f - 83333.333,
        1250 * (e - d) + b * (d - g),
        1250000 + c * (e - h) - 2500 * e,
    ]
    return a + b + c, inequalities, []


def _pooling(*x: float) -> Terms:
    first, second, a, b, c1, c2, pool1, pool2, sulphur = x
    profit = 9 * first + 15 * second - 6 * a - 16 * b - 10 * (c1 + c2)
    quality = [sulphur * pool1 + 2 * c1 - 2.5 * first, sulphur * pool2 + 2 * c2 - 1.5 * second]
    balances = [pool1 + pool2 - a - b, first - pool1 - c1, second - pool2 - c2]
    return -profit, quality, [*balances, sulphur * (pool1 + pool2) - 3 * a - b]


def _reactors(a1: float, a2: float, b1: float, b2: float, v1: float, v2: float) -> Terms:
    k1 = 0.09755988
    k3 = 0.0391908
    balances = [
        a1 + k1 * a1 * v1 - 1,
        a2 - a1 + 0.99 * k1 * a2 * v2,
        b1 + a1 + k3 * b1 * v1 - 1,
        b2 - b1 + a2 - a1 + 0.9 * k3 * b2 * v2,
    ]
    return -b2, [sqrt(v1) + sqrt(v2) - 4], balances


def mixed_engineering() -> dict[str, Problem]:
    """Design problems with integers or bits as well as real variables."""
    vessel = Mixed({"sixteenths": Integer(1, 99, n=2), "size": Real(10, 200, 2)})
    reducer = Mixed(
        {
            "gear": Real([2.6, 0.7], [3.6, 0.8]),
            "teeth": Integer(17, 28),
            "shafts": Real([7.3, 7.3, 2.9, 5], [8.3, 8.3, 3.9, 5.5]),
        }
    )
    return _by_name(
        [
            _problem(_stepped_pressure_vessel, vessel, 6059.714335),
            _problem(_speed_reducer, reducer, 2994.471066),
            _problem(
                _process_design, Mixed({"x": Real(0, [1.6, 2.3]), "y": Binary(3)}), 7.667180069
            ),
            _problem(_process_synthesis, Mixed({"x": Real(0, 3, 3), "y": Binary(4)}), 4.579582402),
        ]
    )


def _stepped_pressure_vessel(shell: float, head: float, radius: float, length: float) -> Terms:
    return _pressure_vessel(shell / 16, head / 16, radius, length)


def _process_design(a: float, b: float, p: float, q: float, r: float) -> Terms:
    equalities = [a**2 + p - 1.25, b**1.5 + 1.5 * q - 3]
    inequalities = [a + p - 1.6, 1.333 * b + q - 3, r - p - q]
    return 2 * a + 3 * b + 1.5 * p + 2 * q - 0.5 * r, inequalities, equalities


def _process_synthesis(*x: float) -> Terms:
    a, b, c, p, q, r, s = x
    value = (p - 1) ** 2 + (q - 2) ** 2 + (r - 1) ** 2 - np.log(s + 1)
    value += (a - 1) ** 2 + (b - 2) ** 2 + (c - 3) ** 2
    linear = [p + q + r + a + b + c - 5, p + a - 1.2, q + b - 1.8, r + c - 2.5, s + a - 1.2]
    squares = [r + a**2 + b**2 + c**2 - 5.5, q + b**2 - 1.64, r + c**2 - 4.25, q + c**2 - 4.64]
    return value, linear + squares, []


def bbob_constrained(functions: Iterable[int], n: int, instance: int) -> dict[str, Problem]:
    """Functions of COCO's bbob-constrained suite, from `cocoex`. Those from 43 to 54 are rugged."""
    return _by_name(
        Problem(
            _Coco(function, n, instance),
            Real(-5, 5, n),
            name=f"f{function}-{n}-i{instance}",
            constraints=_Coco(function, n, instance, constraints=True),
            optimum=_solved_at(_least_value(function, n, instance)),
        )
        for function in functions
    )


@dataclass(frozen=True)
class _Coco:
    """The objective or the constraints of one of cocoex's problems, which do not pickle."""

    function: int
    n: int
    instance: int
    constraints: bool = False

    def __call__(self, x: Array) -> Any:
        _, problem = _loaded(self.function, self.n, self.instance)
        return problem.constraint(x) if self.constraints else problem(x)


@lru_cache(maxsize=4)
def _loaded(function: int, n: int, instance: int) -> tuple[Any, Any]:
    import cocoex

    options = f"function_indices:{function} dimensions:{n}"
    suite = cocoex.Suite("bbob-constrained", f"instances:{instance}", options)
    return suite, suite.get_problem(0)


@cache
def _least_value(function: int, n: int, instance: int) -> float:
    """cocoex tells where the optimum is only by writing a file."""
    _, problem = _loaded(function, n, instance)
    with TemporaryDirectory() as folder, chdir(folder):
        problem._best_parameter("print")
        (file,) = Path().iterdir()
        return float(problem(np.loadtxt(file)))


def slsqp_with_restarts(objective: Any, space: Real, budget: int, seed: int) -> None:
    """SciPy's SLSQP from uniform random points. It aims just inside, so that it ends feasible."""
    from scipy.optimize import minimize

    rng = np.random.default_rng(seed)

    @lru_cache(maxsize=4 * space.n)  # the objective and the constraints share each evaluation
    def outputs(key: bytes) -> tuple[float, Array]:
        value, constraints = objective.with_constraints(np.nan_to_num(np.frombuffer(key)))
        return value, -constraints - 1e-9

    while True:
        with np.errstate(all="ignore"):
            minimize(
                lambda x: outputs(x.tobytes())[0],
                rng.uniform(space.low, space.high),
                method="SLSQP",
                bounds=np.column_stack([space.low, space.high]),
                constraints={"type": "ineq", "fun": lambda x: outputs(x.tobytes())[1]},
                options={"ftol": 1e-10, "maxiter": 200},
            )


def pycma_lagrangian(objective: Any, space: Real, budget: int, seed: int) -> None:
    """pycma's `fmin_con2` with restarts, on variables that are scaled to [0, 1]."""
    import warnings

    import cma

    rng = np.random.default_rng(seed)

    @lru_cache(maxsize=10_000)
    def outputs(key: bytes) -> tuple[float, Array]:
        value, constraints = objective.with_constraints(
            space.low + space.width * np.frombuffer(key)
        )
        return min(value, 1e30), np.nan_to_num(constraints, nan=1e30, posinf=1e30)

    options = {"bounds": [0, 1], "verbose": -9, "seed": np.nan}
    options["randn"] = lambda *shape: rng.standard_normal(shape)
    while True:
        with warnings.catch_warnings(action="ignore"):
            cma.fmin_con2(
                lambda u: outputs(np.asarray(u).tobytes())[0],
                rng.random(space.n),
                0.2,
                lambda u: outputs(np.asarray(u).tobytes())[1],
                options=options,
            )


def knapsacks(sizes: Iterable[int], seed: int) -> dict[str, Problem]:
    """Knapsacks with one limit or five, each a quarter of the weights, and their exact optima."""
    from scipy.optimize import Bounds, LinearConstraint, milp

    rng = np.random.default_rng(seed)
    suite = []
    for n in sizes:
        for limits in 1, 5:
            weights = rng.integers(1, 50, (limits, n))
            profits = rng.integers(1, 50, n)
            limit = LinearConstraint(weights, ub=weights.sum(1) / 4)
            best = -milp(-profits, constraints=limit, integrality=1, bounds=Bounds(0, 1)).fun
            name = f"{n} items, {limits} limit{'s' * (limits > 1)}"
            options = {"maximize": True, "constraints": limit, "optimum": round(best)}
            suite.append(Problem(profits.dot, Binary(n), name=name, **options))
    return _by_name(suite)
