import ast

import numpy as np
import pytest

from edalib import Program, algorithms, optimize
from edalib.problems.regression import symbolic_regression
from edalib.study import fingerprint

RICH = Program(["x", "y"], ["+", "-", "*", "/", "sin", "log", "maximum"], [1, -2.5], depth=3)


class Floats(ast.NodeTransformer):
    """Python's own numbers raise on 1 / 0, where NumPy's do not."""

    def visit_Constant(self, node):
        return ast.parse(f"float64({node.value})", mode="eval").body


def test_python_reads_the_printed_formula_as_the_same_function(rng):
    x, y = rng.normal(size=(2, 7))
    for program in RICH.decode(RICH.sample(500, rng)):
        tree = ast.parse(str(program), mode="eval")
        kinds = ast.BinOp | ast.Name | ast.Constant
        assert program.size == sum(isinstance(node, kinds) for node in ast.walk(tree))
        with np.errstate(all="ignore"):
            expected = eval(compile(Floats().visit(tree), "", "eval"), vars(np) | {"x": x, "y": y})
        np.testing.assert_array_equal(program(x, y), np.broadcast_to(expected, 7), strict=True)


def test_unused_nodes_make_no_difference(rng):
    points = RICH.sample(200, rng)
    scrambled = np.where(RICH.used(points), points, RICH.sample(200, rng))
    assert (scrambled != points).any()
    assert [*map(str, RICH.decode(scrambled))] == [*map(str, RICH.decode(points))]


def test_inputs_broadcast_and_are_never_returned():
    x = np.arange(3.0)
    assert not np.shares_memory(RICH.formula("x")(x, 0), x)
    assert RICH.formula(1)(x[:, None], x).shape == (3, 3)
    assert RICH.formula(("-", "x", ("-", "y", 1)))(5, 3) == 3


def test_functions_of_ones_own():
    space = Program(
        "t", {"+": np.add, "twice": lambda a, k=2: k * a, "gap": lambda a, b: abs(a - b)}
    )
    program = space.formula(("gap", ("twice", "t"), ("+", 1, 1)))
    assert (str(program), program([0, 3]).tolist()) == ("gap(twice(t), 1 + 1)", [2, 4])


def test_own_functions_get_and_give_numpys_floats():
    def protected(a, b):
        return np.where(b == 0, 1, a / b)

    space = Program("x", {"+": np.add, "div": protected, "above": lambda a, b: a > b}, [0, 1])
    assert space.formula(("div", 1, 0))(5) == 1
    assert space.formula(("+", ("above", "x", 1), ("above", "x", 0)))(5) == 2


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: Program(3), "variables must be names"),
        (lambda: Program([]), "variables must be names"),
        (lambda: Program(["x", "x"]), "twice"),
        (lambda: Program({"x", "y"}), "as a list"),
        (lambda: Program(functions=["sine"]), "unknown function 'sine'"),
        (lambda: Program(functions=[np.sin]), "unknown function"),
        (lambda: Program(functions=["divmod"]), "one or two arrays"),
        (lambda: Program(functions={"+": np.sin}), "one or two arrays"),
        (lambda: Program(functions=["greater"]), "wrap any other function"),
        (lambda: Program(functions=[]), "number of functions"),
        (lambda: Program(constants=[np.nan]), "finite"),
        (lambda: Program(depth=40), "at most 12"),
        (lambda: RICH.formula("z"), "none of the instructions"),
        (lambda: RICH.formula(("+", "x")), "takes 2 arguments"),
        (lambda: Program(depth=0).formula(("+", "x", "x")), "deeper"),
        (lambda: RICH.formula("x")(np.ones((5, 2))), "one argument for each"),
        (lambda: symbolic_regression([1, 2], [1]), "one row of inputs for each target"),
        (lambda: symbolic_regression([1, 2], [1, np.nan]), "NaN"),
        (lambda: symbolic_regression([1, 2], [1, 2], RICH), "1 variables"),
    ],
)
def test_bad_input_names_its_cause(call, message):
    with pytest.raises((ValueError, TypeError), match=message):
        call()


def test_spaces_that_differ_have_different_fingerprints():
    spaces = [Program(functions={"f": f}) for f in (np.sin, np.cos, lambda a: a)]
    spaces += [Program(), Program("y"), Program(constants=[2]), Program(depth=3)]
    assert len({fingerprint(space) for space in [*spaces, Program()]}) == len(spaces)


def test_the_regression_error_is_the_mean_square_and_overflows_quietly():
    problem = symbolic_regression([[1, 2], [3, 4]], [0, 15])
    assert problem(problem.space.formula(("*", "x0", "x1"))) == (2**2 + 3**2) / 2
    huge = symbolic_regression([1e200, 1], [0, 0])
    assert huge(huge.space.formula("x")) == np.inf


def test_pipe_finds_a_cubic_that_blind_sampling_mostly_misses():
    x = np.linspace(-1, 1, 20)
    problem, options = (
        symbolic_regression(x, x**3 + x**2 + x),
        {"max_evaluations": 1500, "target": 1e-20},
    )
    learning, blind = (
        [optimize(problem, search, seed=seed, **options) for seed in range(10)]
        for search in (algorithms.pipe(), algorithms.pipe(rate=0, mutation=0))
    )
    assert sum(run.success for run in learning) > 5 > sum(run.success for run in blind)
    assert min(learning, key=lambda run: run.fun).x(7) == pytest.approx(7**3 + 7**2 + 7)
