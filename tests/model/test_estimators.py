import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn import config_context
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.exceptions import NotFittedError
from sklearn.inspection import partial_dependence
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils.estimator_checks import parametrize_with_checks

import hornbeam as hb
from helpers import mixed

FRAME = mixed()
X, Y = FRAME.drop(columns="y"), FRAME["y"]


def test_regressor_wraps_train():
    estimator = hb.HornbeamRegressor(n_estimators=15, max_depth=3).fit(X, Y, X["count"])
    model = hb.train(X, Y, sample_weight=X["count"], n_estimators=15, max_depth=3)
    assert estimator.model_.to_bytes() == model.to_bytes()
    np.testing.assert_array_equal(
        pickle.loads(pickle.dumps(estimator)).predict(X), model.predict(X)
    )
    assert (estimator.n_features_in_, list(estimator.feature_names_in_)) == (4, list(X))


def test_the_class_fixes_the_task():
    assert hb.HornbeamRegressor(n_estimators=2).fit(X, 1 * (Y > 1)).model_.classes is None
    classifier = hb.HornbeamClassifier().fit(X, np.where(Y > 1, 70, -3))
    assert classifier.classes_.tolist() == [-3, 70]
    winners = classifier.classes_[classifier.predict_proba(X).argmax(axis=1)]
    np.testing.assert_array_equal(classifier.predict(X), winners)
    assert classifier.score(X, np.where(Y > 1, 70, -3)) > 0.85
    with pytest.raises(ValueError, match="'log_loss' is for classification"):
        hb.HornbeamRegressor(loss="log_loss").fit(X, Y)


def test_parameters_are_trains():
    estimator = clone(hb.HornbeamClassifier(max_leaves=5)).set_params(subsample=0.5)
    assert repr(estimator) == "HornbeamClassifier(max_leaves=5, subsample=0.5)"
    assert set(estimator.get_params()) == set(hb.train(X, Y, n_estimators=1).params)
    with pytest.raises(TypeError, match="'max_leaves'"):
        hb.HornbeamClassifier(num_leaves=5)
    with pytest.raises(NotFittedError):
        estimator.predict(X)


def test_grid_search():
    search = GridSearchCV(hb.HornbeamRegressor(), {"n_estimators": [1, 50]}, cv=2, n_jobs=2)
    search.fit(X, Y)
    assert search.best_params_ == {"n_estimators": 50}


@pytest.mark.parametrize("y", [pd.qcut(Y, 3), np.where(Y > 1, b"high", b"low"), Y > 1])
def test_classifier_predicts_the_targets_own_objects(y):
    predicted = hb.HornbeamClassifier(n_estimators=30).fit(X, y).predict(X)
    assert np.mean(predicted == np.asarray(y)) > 0.8


def equal_to_repeats(estimator):
    """The default preset holds rows out, so a row and its repeats may part."""
    names = [f"check_sample_weight_equivalence_on_{form}_data" for form in ("dense", "sparse")]
    return {} if estimator.preset == "plain" else dict.fromkeys(names, "rows are held out")


@pytest.mark.filterwarnings("ignore:no split is possible")
@parametrize_with_checks(
    [
        kind(**params)
        for kind in (hb.HornbeamRegressor, hb.HornbeamClassifier)
        for params in ({}, {"preset": "plain"})
    ],
    expected_failed_checks=equal_to_repeats,
)
def test_scikit_learns_own_checks(estimator, check):
    check(estimator)


def test_pipeline_routes_weights():
    with config_context(enable_metadata_routing=True):
        last = hb.HornbeamRegressor(n_estimators=9).set_fit_request(sample_weight=True)
        pipeline = make_pipeline(FunctionTransformer(), last).fit(X, Y, sample_weight=X["count"])
    expected = hb.train(X, Y, sample_weight=X["count"], n_estimators=9).predict(X)
    np.testing.assert_array_equal(pipeline.predict(X), expected)


def test_calibration():
    calibrated = CalibratedClassifierCV(hb.HornbeamClassifier(n_estimators=20), cv=3)
    assert calibrated.fit(X, Y > 1).score(X, Y > 1) > 0.85


def test_partial_dependence_finds_the_true_slope():
    estimator = hb.HornbeamRegressor().fit(X, Y)
    result = partial_dependence(estimator, X, ["size"], custom_values={"size": [-1.0, 0.0, 1.0]})
    np.testing.assert_allclose(np.diff(result["average"][0]), 1, atol=0.25)


def test_importances_are_shares_of_the_gain():
    shares = hb.HornbeamRegressor().fit(X, Y).feature_importances_
    assert shares.sum() == pytest.approx(1)
    assert min(shares[[0, 2]]) > 5 * max(shares[[1, 3]])  # only size and kind matter
    assert hb.HornbeamRegressor().fit(X, 0 * Y).feature_importances_.tolist() == [0] * 4


def test_a_classifier_can_continue_a_model_of_soft_labels():
    soft = hb.train(X, 1 / (1 + np.exp(1 - Y)), loss="log_loss", preset="plain")
    classifier = hb.HornbeamClassifier(n_estimators=2).fit(X, 1 * (Y > 1), init_model=soft)
    assert classifier.classes_.tolist() == [0, 1]
    np.testing.assert_array_equal(classifier.predict_proba(X).argmax(axis=1), classifier.predict(X))
