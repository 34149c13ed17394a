"""The moves, against Python's lists."""

from collections import Counter
from importlib import import_module
from itertools import product
from pathlib import Path

import numpy as np

import edalib
from edalib.spaces import moves

N = 6


def by_lists(kind, source, target):
    x = list(range(N))
    low, high = sorted((source, target))
    if kind == moves.SWAP:
        x[source], x[target] = x[target], x[source]
    elif kind == moves.REVERSAL:
        x[low : high + 1] = reversed(x[low : high + 1])
    else:
        x.insert(target, x.pop(source))
    return x


def test_every_swap_reversal_and_insertion():
    cases = list(product([moves.SWAP, moves.REVERSAL, moves.INSERTION], range(N), range(N)))
    points = np.tile(np.arange(N), (len(cases), 1))
    moves.move_rows(points, np.arange(len(cases)), *np.array(cases).T.copy())
    assert points.tolist() == [by_lists(*case) for case in cases]


def test_an_exchange_puts_the_second_segment_first():
    x = np.arange(N)
    assert moves.moved(x, np.array([[moves.EXCHANGE, 1, 3, 5]])).tolist() == [[0, 3, 4, 5, 1, 2]]
    assert x.tolist() == list(range(N))


def test_a_changed_code_is_uniform_among_the_others():
    points = np.full((300, 2), [2, 0], np.uint8)
    draws = np.repeat((np.arange(300) + 0.5) / 300, 2)
    moves.change_codes(points, np.arange(600), np.array([4, 1]), draws)
    assert Counter(map(tuple, points.tolist())) == {(0, 0): 100, (1, 0): 100, (3, 0): 100}


def test_no_kernel_in_another_file_calls_a_move():
    """numba's cache would keep the old move in it."""
    package = Path(edalib.__file__).parent
    users = [path for path in package.rglob("*.py") if moves.__name__ in path.read_text("utf-8")]
    assert users
    for path in users:
        module = import_module(".".join(path.relative_to(package.parent).with_suffix("").parts))
        kernels = {k: v.py_func for k, v in vars(module).items() if hasattr(v, "py_func")}
        imported = {name for name, own in kernels.items() if own.__module__ == moves.__name__}
        for name in kernels.keys() - imported:
            assert not imported & {*kernels[name].__code__.co_names}, name
