import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV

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
    search = GridSearchCV(hb.HornbeamRegressor(), {"n_estimators": [1, 50]}, cv=2).fit(X, Y)
    assert search.best_params_ == {"n_estimators": 50}


@pytest.mark.parametrize("y", [pd.qcut(Y, 3), np.where(Y > 1, b"high", b"low"), Y > 1])
def test_classifier_predicts_the_targets_own_objects(y):
    predicted = hb.HornbeamClassifier(n_estimators=30).fit(X, y).predict(X)
    assert np.mean(predicted == np.asarray(y)) > 0.8
