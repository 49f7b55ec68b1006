"""Estimators that are made around a model."""

import pickle

import numpy as np
import pytest
import xgboost
from sklearn.base import clone
from sklearn.inspection import permutation_importance

import hornbeam as hb
from helpers import fit, smooth

X, Y = smooth()
WORDS = np.array(["low", "mid", "high"])[np.digitize(Y, [-0.5, 0.5])]


@pytest.mark.parametrize(
    ("y", "params"),
    [
        (Y > 0, {}),
        (np.digitize(Y, [-0.5, 0.5]), {"objective": "multi:softmax"}),
        (np.c_[Y > 0, X[:, 0] > 0].astype(int), {}),
    ],
    ids=["two classes", "the winner's number", "two labels"],
)
def test_a_classifier_answers_as_its_source(y, params):
    peer = xgboost.XGBClassifier(n_estimators=5, n_jobs=1, **params).fit(X, y)
    ours = pickle.loads(pickle.dumps(hb.HornbeamClassifier.from_model(hb.convert(peer))))
    np.testing.assert_allclose(ours.predict_proba(X), peer.predict_proba(X), atol=1e-6)
    np.testing.assert_array_equal(ours.predict(X), peer.predict(X))
    np.testing.assert_array_equal(ours.classes_, peer.classes_)
    assert ours.score(X, y) == peer.score(X, y)


def test_a_clone_repeats_a_trained_models_fit():
    ours = hb.HornbeamClassifier.from_model(fit(X, WORDS))
    np.testing.assert_array_equal(clone(ours).fit(X, WORDS).predict(X), ours.predict(X))


def test_a_regressor_works_in_scikit_learns_tools():
    ours = hb.HornbeamRegressor.from_model(fit(X, Y))
    found = permutation_importance(ours, X, Y, n_repeats=1, random_state=0).importances_mean
    assert found[:3].min() > found[3:].max()


def test_the_wrong_kind_is_refused():
    with pytest.raises(ValueError, match="has classes; use HornbeamClassifier"):
        hb.HornbeamRegressor.from_model(fit(X, WORDS))
    with pytest.raises(ValueError, match="no classes; use HornbeamRegressor"):
        hb.HornbeamClassifier.from_model(fit(X, Y))
    with pytest.raises(TypeError, match=r"hb\.load.*not str"):
        hb.HornbeamRegressor.from_model("model.hbm")
