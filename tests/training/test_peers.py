"""With exact splits, the two algorithms are scikit-learn's and XGBoost's."""

import numpy as np
import pytest
import xgboost
from sklearn.ensemble import GradientBoostingClassifier, GradientBoostingRegressor

import hornbeam as hb
from helpers import smooth

X, Y = smooth()
# Random weights break the ties in gain that labels cause.
WEIGHTS = np.random.default_rng(1).uniform(0.5, 2, len(Y))
FRIEDMAN = {"preset": "plain", "method": "gradient", "max_bins": "exact", "min_child_weight": 0}


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        ({"max_depth": 3}, {"max_depth": 3}),
        ({"max_leaves": 11}, {"max_leaf_nodes": 11, "max_depth": None}),
        ({"max_depth": 5, "min_samples_leaf": 9}, {"max_depth": 5, "min_samples_leaf": 9}),
    ],
)
@pytest.mark.parametrize("weights", [None, WEIGHTS], ids=["unweighted", "weighted"])
def test_gradient_method_matches_scikit_learn_regression(ours, theirs, weights):
    model = hb.train(X, Y, sample_weight=weights, n_estimators=40, **FRIEDMAN, **ours)
    peer = GradientBoostingRegressor(n_estimators=40, random_state=0, **theirs).fit(
        X, Y, sample_weight=weights
    )
    np.testing.assert_allclose(model.predict(X), peer.predict(X), rtol=0, atol=1e-4)


def test_line_search_matches_scikit_learn_absolute_error():
    # From zero no residual is exactly 0, where scikit-learn picks another subgradient. Signs
    # tie in small leaves, and it breaks ties at random.
    settings = {
        "loss": "absolute_error",
        "n_estimators": 15,
        "max_depth": 3,
        "min_samples_leaf": 20,
        "random_state": 0,
    }
    model = hb.train(X, Y, sample_weight=WEIGHTS, initial_margin=0, **FRIEDMAN, **settings)
    peer = GradientBoostingRegressor(init="zero", **settings).fit(X, Y, sample_weight=WEIGHTS)
    np.testing.assert_allclose(model.predict(X), peer.predict(X), rtol=0, atol=1e-4)


@pytest.mark.parametrize("cuts", [[0.2], [-0.5, 0.6]], ids=["binary", "multiclass"])
def test_gradient_method_matches_scikit_learn_classification(cuts):
    labels, settings = np.digitize(Y, cuts), {"n_estimators": 30, "max_depth": 3, "random_state": 0}
    model = hb.HornbeamClassifier(**FRIEDMAN, **settings).fit(X, labels, WEIGHTS)
    peer = GradientBoostingClassifier(**settings).fit(X, labels, sample_weight=WEIGHTS)
    np.testing.assert_allclose(model.predict_proba(X), peer.predict_proba(X), rtol=0, atol=1e-4)
    np.testing.assert_allclose(
        model.decision_function(X), peer.decision_function(X), rtol=0, atol=1e-4
    )


@pytest.mark.parametrize(
    ("objective", "y", "base_score"),
    [("reg:squarederror", Y, 0), ("binary:logistic", (Y > 0.2) * 1.0, 0.5)],
    ids=["squared_error", "log_loss"],
)
@pytest.mark.parametrize(("gamma", "alpha"), [(0.4, 0), (1.5, 0), (0.3, 0.7)])
def test_newton_method_matches_xgboost_exact(objective, y, base_score, gamma, alpha):
    shared = {"max_depth": 5, "learning_rate": 0.3, "reg_lambda": 2.5, "reg_alpha": alpha}
    ours = {"preset": "plain", "max_bins": "exact", "initial_margin": 0, "n_estimators": 20}
    model = hb.train(X, y, sample_weight=WEIGHTS, reg_gamma=gamma, **ours, **shared)
    theirs = {"objective": objective, "tree_method": "exact", "base_score": base_score}
    data = xgboost.DMatrix(X, y, weight=WEIGHTS)
    peer = xgboost.train({"gamma": 2 * gamma, "nthread": 1, **theirs, **shared}, data, 20)
    np.testing.assert_allclose(model.predict(X), peer.predict(data), rtol=0, atol=1e-4)
    assert model.n_leaves == sum(tree.count("leaf=") for tree in peer.get_dump())
    assert model.n_leaves < hb.train(X, y, sample_weight=WEIGHTS, **ours, **shared).n_leaves


def test_missing_values_take_the_side_that_xgboost_learns():
    gaps = np.where(np.random.default_rng(2).random(X.shape) < 0.2, np.nan, X)
    shared = {"max_depth": 4, "learning_rate": 0.3}
    model = hb.train(
        gaps, Y, preset="plain", max_bins="exact", initial_margin=0, n_estimators=10, **shared
    )
    data = xgboost.DMatrix(gaps, Y)
    peer = xgboost.train({"tree_method": "exact", "base_score": 0, **shared}, data, 10)
    np.testing.assert_allclose(model.predict(gaps), peer.predict(data), rtol=0, atol=1e-4)
