import numpy as np
import pytest
from sklearn.datasets import load_wine
from sklearn.feature_selection import SequentialFeatureSelector
from sklearn.naive_bayes import GaussianNB

from edalib import Binary, Problem, Real
from edalib.ml import feature_selection, sequential


def test_it_adds_the_columns_that_scikit_learn_adds():
    X, y = load_wine(return_X_y=True)
    theirs = SequentialFeatureSelector(GaussianNB(), n_features_to_select=2).fit(X, y)
    assert (sequential(feature_selection(X, y, GaussianNB()), steps=2) == theirs.support_).all()


@pytest.mark.parametrize("forward", [True, False])
def test_it_crosses_a_valley_and_a_tie_goes_to_the_smaller(forward):
    costs = [np.nan, 1, 2, 0, 0, 3, 1]
    assert sequential(Problem(lambda x: costs[x.sum()], Binary(6)), forward=forward).sum() == 3


def test_elimination_stays_within_its_start_which_may_be_the_best():
    ones = Problem(np.sum, Binary(4), maximize=True)
    assert sequential(ones, forward=False, start=[1, 0, 1, 0]).tolist() == [1, 0, 1, 0]
    with pytest.raises(ValueError, match="one bit a member"):
        sequential(Problem(np.sum, Real(0, 1, 4)))
