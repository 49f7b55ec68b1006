"""SHAP interaction values, against Shapley's formula and XGBoost."""

import itertools
import math

import numpy as np
import pytest
import xgboost
from numpy.testing import assert_allclose, assert_array_equal

import hornbeam as hb
from explaining.coalitions import worth_of_coalitions
from helpers import fit, mixed, smooth


def brute_force(model, data):
    """Half the Shapley interaction index of each two players, shared evenly by their columns."""
    players, worth = worth_of_coalitions(model, data)
    count, columns = len(players), data.shape[1]
    found = np.zeros((len(data), columns, columns, model._spec.forest.output_count))

    def credit(first, second, value):
        for i, j in itertools.product(first, second):
            found[:, i, j] += value / (len(first) * len(second))

    for known, first in itertools.product(worth, players):
        if first in known:
            continue
        gain = worth[known | {first}] - worth[known]
        credit(first, first, gain / (count * math.comb(count - 1, len(known))))
        for second in set(players) - known - {first}:
            joint_gain = worth[known | {first, second}] - worth[known | {second}]
            half = (joint_gain - gain) / (2 * (count - 1) * math.comb(count - 2, len(known)))
            credit(first, second, half)
            credit(first, first, -half)
    return found


FRAME = mixed()
FRAME.loc[::5, "size"] = np.nan
X, CLASSES = FRAME.drop(columns="y"), np.digitize(FRAME["y"], FRAME["y"].quantile([0.3, 0.6]))


@pytest.mark.parametrize(
    ("y", "params"),
    [
        (FRAME["y"], {"max_depth": 1}),
        (FRAME["y"], {"max_depth": 8}),
        (FRAME["y"], {"category_splits": "both", "derived_features": ["arithmetic"]}),
        (CLASSES, {"loss": "log_loss"}),
        (CLASSES, {"loss": "log_loss", "vector_leaves": True}),
    ],
)
def test_they_are_shapleys(y, params):
    model = fit(X, y, **{"n_estimators": 3, "max_depth": 4} | params)
    explanation = model.explain(X[:20], interactions=True)
    assert_allclose(
        explanation.interactions, brute_force(model, explanation.data).squeeze(), atol=1e-12
    )
    assert_array_equal(explanation.values, model.explain(X[:20]).values)


def test_they_are_xgboosts_for_an_imported_model():
    rows, y = smooth()
    rows[::7, 0] = np.nan
    booster = xgboost.train({"max_depth": 7, "nthread": 1}, xgboost.DMatrix(rows, y), 20)
    expected = booster.predict(xgboost.DMatrix(rows[:200]), pred_interactions=True)[:, :-1, :-1]
    assert np.abs(expected[:, 0, 1]).max() > 0.01
    found = hb.convert(booster).explain(rows[:200], interactions=True).interactions
    assert_allclose(found, expected, atol=1e-5)


def test_with_linear_features_they_are_symmetric_and_add_up():
    rows = np.random.default_rng(0).standard_normal((1500, 6))
    model = fit(rows, np.sin(rows.sum(axis=1)) + rows.sum(axis=1), derived_features=["linear"])
    assert any(name.startswith("linear") for name in model.feature_names)
    explanation = model.explain(rows[:50], interactions=True)
    assert_allclose(explanation.interactions.sum(axis=2), explanation.values, atol=1e-12)
    assert_array_equal(explanation.interactions, explanation.interactions.transpose(0, 2, 1))


def test_a_rows_bits_depend_on_nothing_else(each_isa):
    model = fit(X, CLASSES, loss="log_loss")
    whole = model.explain(X, interactions=True, n_jobs=1)
    for _ in each_isa():
        assert_array_equal(
            model.explain(X, interactions=True, n_jobs=3).interactions, whole.interactions
        )
        assert_array_equal(
            model.explain(X[7:8], interactions=True).interactions, whole[7].interactions
        )
    assert_array_equal(whole.for_output(2).interactions, whole.interactions[..., 2])


def test_models_with_no_pairs_and_tables_with_no_rows():
    constant = fit(X, FRAME["y"], n_estimators=0)
    assert_array_equal(constant.explain(X[:3], interactions=True).interactions, np.zeros((3, 4, 4)))
    alone = fit(X[["size"]], FRAME["y"]).explain(X[:3], interactions=True)
    assert_array_equal(alone.interactions[:, 0], alone.values)
    assert fit(X, FRAME["y"]).explain(X[:0], interactions=True).interactions.shape == (0, 4, 4)
    assert constant.explain(X).interactions is None
    with pytest.raises(TypeError, match="interactions must be True or False"):
        constant.explain(X, interactions=[["size", "kind"]])
