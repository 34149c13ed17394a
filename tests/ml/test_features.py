import numpy as np
import pytest
from scipy import sparse
from sklearn import config_context
from sklearn.datasets import load_diabetes, load_iris, load_wine
from sklearn.exceptions import FitFailedWarning
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import GridSearchCV, GroupKFold, KFold, cross_val_score
from sklearn.naive_bayes import GaussianNB, MultinomialNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import Normalizer, StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from edalib import optimize
from edalib.ml.compiled_accuracy import Accuracy
from edalib.ml.features import FeatureSelector, feature_selection

X, y = load_wine(return_X_y=True)


def selector(estimator=None, **options):
    options = {"max_evaluations": 30, "cv": 2, "random_state": 0} | options
    return FeatureSelector(GaussianNB() if estimator is None else estimator, **options)


@parametrize_with_checks(
    [selector(max_evaluations=3), selector(LinearRegression(), max_evaluations=2)]
)
def test_scikit_learns_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize(
    ("estimator", "fast"),
    [
        (GaussianNB(), True),
        (GaussianNB(var_smoothing=0.01, priors=[0.7, 0.2, 0.1]), True),
        (KNeighborsClassifier(1), True),
        (make_pipeline(StandardScaler(), KNeighborsClassifier(4)), True),
        (KNeighborsClassifier(p=1), False),
        (KNeighborsClassifier(weights="distance"), False),
        (make_pipeline(Normalizer(), GaussianNB()), False),
    ],
)
@pytest.mark.parametrize("cv", [3, KFold(3)])  # the second leaves a class out of a training set
def test_the_fitness_is_scikit_learns(estimator, fast, cv):
    if getattr(estimator, "priors", None) and cv != 3:
        cv = KFold(3, shuffle=True, random_state=0)
    rng = np.random.default_rng(0)
    table, labels = X + 1e-3 * rng.random(X.shape), np.array(["b", "c", "a"])[y]
    problem = feature_selection(table, labels, estimator, cv=cv)
    masks = rng.random((6, 13)) < 0.4
    expected = [cross_val_score(estimator, table[:, own], labels, cv=cv).mean() for own in masks]
    assert isinstance(problem.function.fast, Accuracy) == fast
    np.testing.assert_allclose(problem.function(masks), expected, rtol=1e-12)
    assert not fast or np.isfinite(problem.function.fast(masks)).any()
    assert np.isnan(problem(np.zeros(13)))


@pytest.mark.parametrize("k", [1, 4, 5])
def test_tied_neighbours_give_scikit_learns_scores_too(k):
    (table, labels), knn = load_iris(return_X_y=True), KNeighborsClassifier(k)
    found = selector(knn, cv=5).fit(table, labels)
    expected = [cross_val_score(knn, table[:, own], labels).mean() for own in found.subsets_]
    np.testing.assert_allclose(found.scores_, expected, rtol=1e-12)


def test_a_space_within_the_budget_is_tried_whole():
    assert len(selector(max_evaluations=255).fit(X[:, :8], y).subsets_) == 255
    assert len(selector(max_evaluations=91, max_features=2).fit(X, y).subsets_) == 13 + 78


def test_groups_are_routed_and_text_is_refused_with_its_mend():
    with config_context(enable_metadata_routing=True):
        pipeline = make_pipeline(selector(cv=GroupKFold(2)), GaussianNB())
        assert pipeline.fit(X, y, groups=np.arange(178) % 4).score(X, y) > 0.9
    with pytest.raises(ValueError, match="earlier pipeline step"):
        selector().fit(load_wine(as_frame=True).data.assign(colour="red"), y)


def test_two_objectives_trade_accuracy_for_size_and_a_point_decodes():
    problem = feature_selection(X, y, GaussianNB(), objectives=2)
    result = optimize(problem, "UMDA", max_evaluations=500, seed=0)
    scores, sizes = result.fun[result.fun[:, 0].argsort()].T * [[1], [-1]]
    assert len(sizes) > 2 and (np.diff(sizes) > 0).all() and (np.diff(scores) > 0).all()
    kept = X[:, result.x[0] == 1]
    expected = GaussianNB().fit(kept, y).predict(kept)
    np.testing.assert_array_equal(problem.decode(result.x[0]).predict(X), expected)


def test_features_that_matter_only_jointly_are_found():
    table = np.random.default_rng(0).uniform(-1, 1, (200, 30))
    found = selector(KNeighborsClassifier(), max_evaluations=1500).fit(
        table, table[:, 4] * table[:, 17] > 0
    )
    assert found.get_support(indices=True).tolist() == [4, 17]


def test_a_tie_goes_to_the_fewer_and_a_penalty_to_fewer_still():
    copies = np.tile(X[:, 6:7], 6)
    assert (
        selector(KNeighborsClassifier(1), max_evaluations=63)
        .fit(copies + 0, copies[:, 0] > 2)
        .support_.sum()
        == 1
    )
    free, dear = (
        selector(max_evaluations=300, penalty=p).fit(X, y).support_.sum() for p in (0, 0.2)
    )
    assert dear == 1 < free


def test_it_fits_in_a_pipeline_in_a_grid_search_and_keeps_names():
    table, labels = load_wine(return_X_y=True, as_frame=True)
    pipeline = make_pipeline(selector(), GaussianNB()).set_output(transform="pandas")
    grid = GridSearchCV(pipeline, {"featureselector__max_features": [1, 0.25]}, cv=2).fit(
        table, labels
    )
    kept = grid.best_estimator_[0]
    assert 1 < kept.support_.sum() <= 3
    assert list(kept.transform(table)) == list(table.columns[kept.support_])


@pytest.mark.parametrize("algorithm", [None, "UMDA", "cGA"])
def test_at_most_300_of_3000_are_kept(algorithm):
    table = np.random.default_rng(0).normal(size=(20, 3000))
    found = selector(max_features=300, max_evaluations=60, algorithm=algorithm).fit(
        table, np.arange(20) % 2
    )
    assert len(found.subsets_) == 60
    assert set(found.subsets_.sum(axis=1)) <= set(range(1, 301))


def test_each_subset_is_scored_once_and_on_the_same_splits():
    seen = []

    def scoring(model, table, labels):
        seen.append((table.tobytes(), labels.tobytes()))
        return model.score(table, labels)

    cv = KFold(2, shuffle=True, random_state=np.random.RandomState(0))  # other splits at each call
    found = selector(scoring=scoring, max_evaluations=14, cv=cv).fit(*load_iris(return_X_y=True))
    assert len(seen) == len(set(seen)) == 2 * len(found.subsets_) == 2 * 14
    assert len({labels for _, labels in seen}) == 2


def test_groups_reach_the_splitter_and_workers_change_nothing():
    (table, target), groups = load_diabetes(return_X_y=True), np.arange(442) % 7
    one, two = (
        selector(LinearRegression(), cv=GroupKFold(2), max_evaluations=12, n_jobs=k).fit(
            table, target, groups
        )
        for k in (1, 2)
    )
    scores = cross_val_score(
        LinearRegression(), one.transform(table), target, cv=GroupKFold(2), groups=groups
    )
    assert one.best_score_ == pytest.approx(scores.mean())
    np.testing.assert_array_equal(one.subsets_, two.subsets_)


def test_failed_fits_are_survived_unless_all_fail():
    signed = X * np.where(np.arange(13) == 2, -1, 1)
    with pytest.warns(FitFailedWarning, match="subsets failed"):
        found = selector(MultinomialNB()).fit(signed, y)
    np.testing.assert_array_equal(np.isnan(found.scores_), found.subsets_[:, 2])
    assert not found.support_[2]
    with pytest.raises(ValueError, match="Negative values"):
        selector(MultinomialNB(), max_evaluations=3).fit(-X, y)


def test_sparse_tables_and_gaps_are_left_to_the_estimator():
    dense, thin = (
        selector(MultinomialNB(), max_evaluations=5).fit(own, y) for own in (X, sparse.csr_array(X))
    )
    np.testing.assert_allclose(dense.scores_, thin.scores_)
    gaps = np.where(np.eye(*X.shape), np.nan, X)
    filled = selector(make_pipeline(SimpleImputer(), GaussianNB()), max_evaluations=5).fit(gaps, y)
    assert filled.transform(gaps).shape == (178, filled.support_.sum())


@pytest.mark.parametrize(
    "wrong",
    [
        {"max_features": 0},
        {"max_features": 1.5},
        {"max_evaluations": 0},
        {"penalty": -1},
        {"scoring": ["f1"]},
    ],
)
def test_a_wrong_option_is_named(wrong):
    with pytest.raises(ValueError, match=next(iter(wrong))):
        selector(**wrong).fit(X, y)


def test_masked_cells_are_refused():
    hidden = np.ma.masked_greater(X, 1000)
    for use in selector().fit, lambda *data: feature_selection(*data, GaussianNB()):
        with pytest.raises(ValueError, match="X has masked cells"):
            use(hidden, y)
        with pytest.raises(ValueError, match="y has masked cells"):
            use(X, np.ma.masked_equal(y, 2))
    with pytest.raises(ValueError, match="X has masked cells"):
        selector().fit(X, y).transform(hidden)


def test_the_task_refuses_rows_in_another_order_and_the_selector_follows_scikit_learn():
    table, labels = load_wine(return_X_y=True, as_frame=True)
    with pytest.raises(ValueError, match="y has the index of X in another order"):
        feature_selection(table, labels[::-1], GaussianNB())
    with pytest.raises(ValueError, match="groups has the index of X in another order"):
        feature_selection(table, labels, GaussianNB(), cv=GroupKFold(2), groups=labels[::-1])
    found = selector().fit(table, labels[::-1])
    scores = cross_val_score(GaussianNB(), found.transform(table), labels[::-1], cv=2)
    assert found.best_score_ == scores.mean()


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("output", ["default", "pandas"])
def test_a_decoded_model_finds_its_columns_by_name(output):
    table, labels = load_wine(return_X_y=True, as_frame=True)
    expected = GaussianNB().fit(X[:, :3], y).predict(X[:, :3])
    with config_context(transform_output=output):
        model = feature_selection(table, labels, GaussianNB()).decode(np.arange(13) < 3)
        for rows in table, table.iloc[:, ::-1], X:
            np.testing.assert_array_equal(model.predict(rows), expected)


def test_a_tie_at_zero_goes_to_the_fewer_too():
    found = selector(scoring=lambda *_: 0.0, algorithm="UMDA").fit(X, y)
    sizes = found.subsets_.sum(axis=1)
    assert found.support_.sum() == sizes.min() < sizes[0]


@pytest.mark.parametrize("score", [-np.inf, -1.0, np.inf])
def test_a_subset_that_scores_nan_is_never_chosen(score):
    def scoring(model, table, labels):
        return score if table.shape[1] > 1 else np.nan

    with pytest.warns(FitFailedWarning, match="3 of 7"):
        found = selector(scoring=scoring).fit(X[:, :3], y)
    assert (found.support_.sum(), found.best_score_) == (2, score)
