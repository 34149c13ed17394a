import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import Bounds
from scipy.stats import chisquare

from edalib import Binary, Categorical, Integer, Permutation, Real
from edalib.spaces import as_space

numbers = st.floats(-1e9, 1e9)


@given(numbers, numbers, numbers)
def test_repair_lands_inside_and_leaves_inner_points_alone(a, b, x):
    box, point = Real(min(a, b), max(a, b), 1), np.array([[x]])
    repaired = box.repair(point).item()
    assert min(a, b) <= repaired <= max(a, b)
    assert point.item() == x
    assert repaired == x or not min(a, b) <= x <= max(a, b)


def test_repair_reflects_rather_than_clips():
    points = np.array([[-1e-300, 1.25, 2.25, -3.25]])
    assert Real(0, 1, 4).repair(points).tolist() == [[1e-300, 0.75, 0.25, 0.75]]
    assert Real(0, 1, 4, bounded=False).repair(points) is points


def test_pairs_and_scipy_bounds_mean_the_same_box():
    for space in as_space([(0, 1), (-2, 3)]), as_space(Bounds([0, -2], [1, 3])):
        assert (space.low.tolist(), space.high.tolist()) == ([0, -2], [1, 3])


@pytest.mark.parametrize(
    ("space", "points"),
    [(Binary(3), 8), (Integer(-1, [1, 2]), 12), (Categorical.each([2, 3]), 6), (Permutation(3), 6)],
)
def test_samples_are_uniform_over_the_whole_space(space, points, rng):
    counts = np.unique(space.decode(space.sample(6000, rng)), axis=0, return_counts=True)[1]
    assert len(counts) == points
    assert chisquare(counts).pvalue > 1e-3


def test_labels_come_back_as_they_were_given():
    space = Categorical.each([[1, "a"], [None, (2, 3)]])
    assert space.decode(np.array([[0, 1], [1, 0]], np.uint8)).tolist() == [[1, (2, 3)], ["a", None]]


def test_bits_can_be_turned_into_spins():
    assert (2 * Binary(2).decode(np.array([[0, 1]], np.uint8)) - 1).tolist() == [[-1, 1]]


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Real([0, 5], [1, 2]), "variable 1 has low 5 above high 2"),
        (lambda: Real(0, np.inf, 2), "bounded=False"),
        (lambda: as_space([(None, 1)]), "finite"),
        (lambda: Real([0, 0], [1, 1, 1]), "one number or 3 each"),
        (lambda: as_space((0, 1)), "pair a variable"),
        (lambda: Integer(0.5, 3), "whole numbers"),
        (lambda: Binary(0), "at least 1"),
        (lambda: Categorical([]), "number of labels"),
        (lambda: Categorical({"a", "b"}), "as a list"),
    ],
)
def test_a_wrong_space_names_its_fault(make, message):
    with pytest.raises(ValueError, match=message):
        make()


def test_all_lows_then_all_highs_are_not_taken_for_two_fixed_variables():
    with pytest.raises(ValueError, match=r"Real\(lows, highs\)"):
        as_space(([-5, -5], [5, 5]))
