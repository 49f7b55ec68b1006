import itertools
import math
from dataclasses import replace

import catboost
import lightgbm
import numpy as np
import pandas as pd
import pytest
import scipy.sparse
import xgboost
from sklearn.ensemble import RandomForestRegressor

import hornbeam as hb
from explaining.coalitions import worth_of_coalitions
from helpers import fit, forest_arrays, mixed, smooth
from hornbeam import _core
from hornbeam.data.schema import Column, Schema
from hornbeam.spec.model_spec import ModelSpec
from importing import parity
from scoring.random_forests import make_forest, make_rows, make_thresholds
from tasks import TASKS


def with_arrays(model, **changes):
    return hb.Model(replace(model._spec, forest=_core.Forest(forest_arrays(model) | changes)))


def brute_force(model, data):
    """Shapley's formula over every coalition, as `(rows, columns, outputs)`."""
    players, worth = worth_of_coalitions(model, data)
    values = np.zeros((*data.shape, model._spec.forest.output_count))
    for known, player in itertools.product(worth, players):
        if player not in known:
            weight = 1 / (len(players) * math.comb(len(players) - 1, len(known)))
            for column in player:
                values[:, column] += weight * (worth[known | {player}] - worth[known]) / len(player)
    return values, worth[frozenset()]


def assert_is_shapley(model, X):
    explanation = model.explain(X)
    values, base = brute_force(model, explanation.data)
    tolerance = 1e-12 * np.abs(values).max()
    np.testing.assert_allclose(explanation.values, values.squeeze(), rtol=0, atol=tolerance)
    np.testing.assert_allclose(explanation.base_values, base.squeeze(), rtol=1e-12)


@pytest.mark.parametrize("seed", range(12))
def test_random_forests_against_brute_force(seed):
    rng = np.random.default_rng(seed)
    thresholds, outputs = make_thresholds(rng, 9), 1 + seed % 3
    forest = make_forest(
        rng, trees=3, leaves=16, features=5, thresholds=thresholds, outputs=outputs, plain=seed < 3
    )
    model = hb.Model(ModelSpec(Schema(tuple(map(Column, range(5)))), forest, _core.Link()))
    leaves, splits = model.n_leaves, model.n_leaves - model.n_trees
    empty = rng.random(leaves) < (0.2 if seed % 2 else 0)
    covers = {"leaf_cover": rng.random(leaves) * ~empty, "split_cover": rng.random(splits)}
    assert_is_shapley(with_arrays(model, **covers), make_rows(rng, 150, 5, thresholds, 0.1))


def test_look_ups_go_to_their_columns():
    rng = np.random.default_rng(0)
    a, b = rng.integers(0, 40, (2, 6000))
    frame = pd.DataFrame({"a": a.astype(str), "b": b.astype(str), "x": rng.random(6000)})
    y = rng.normal(size=(40, 40))[a, b] + a / 20 + frame["x"]
    model = hb.train(frame, y, n_estimators=3, max_depth=3)
    sources = model._spec.schema.feature_sources()
    assert {(0,), (0, 1)} <= {sources[each] for each in forest_arrays(model)["split_feature"]}
    assert_is_shapley(model, frame[:20])


def test_a_worked_example():
    """y = 8 only where both are 1, so the mean is 2 and the two columns share the other 6."""
    X = np.array([[0, 0], [0, 1], [1, 0], [1, 1]] * 5)
    model = fit(X, 8.0 * X.all(1), n_estimators=1, learning_rate=1, reg_lambda=0, loss="huber(99)")
    explanation = model.explain(X[:4])
    np.testing.assert_allclose(explanation.values, [[-1, -1], [-3, 1], [1, -3], [3, 3]])
    np.testing.assert_allclose(explanation.base_values, 2)


@pytest.mark.parametrize(
    ("settings", "X", "y"),
    [
        ({"num_leaves": 63}, parity.GAPPY, parity.SIGNAL),
        ({"zero_as_missing": True}, parity.GAPPY, parity.SIGNAL),
        ({"objective": "multiclass", "num_class": 3}, parity.GAPPY, parity.TARGETS["classes"]),
        ({"min_data_per_group": 5}, parity.FRAME, parity.FRAME_TARGET),
        ({"num_leaves": 400}, *smooth(2000, 40)),
    ],
    ids=["gaps", "zeros", "classes", "categories", "deep"],
)
def test_against_lightgbm(settings, X, y):
    settings = {"verbose": -1, "min_data_in_leaf": 2, **settings}
    booster = lightgbm.train(settings, lightgbm.Dataset(X, y), 10)
    X = X[:200]
    explanation = hb.convert(booster).explain(X)
    ours = np.concatenate([explanation.values, explanation.base_values[:, None]], axis=1)
    theirs = booster.predict(X, pred_contrib=True)
    np.testing.assert_allclose(np.moveaxis(ours, 1, -1).reshape(theirs.shape), theirs, atol=1e-8)


def test_against_xgboost_and_catboost():
    X, y = parity.GAPPY, parity.SIGNAL
    booster = xgboost.train({}, xgboost.DMatrix(X, y), 10)
    theirs = booster.predict(xgboost.DMatrix(X), pred_contribs=True)
    np.testing.assert_allclose(hb.convert(booster).explain(X).values, theirs[:, :-1], atol=1e-5)
    peer = catboost.CatBoostRegressor(10, verbose=0, allow_writing_files=False).fit(X, y)
    theirs = peer.get_feature_importance(catboost.Pool(X), type="ShapValues")
    np.testing.assert_allclose(hb.convert(peer).explain(X).values, theirs[:, :-1], atol=1e-8)


def assert_adds_up(model, X, **options):
    explanation = model.explain(X, **options)
    total = explanation.values.sum(axis=1) + explanation.base_values
    np.testing.assert_allclose(total, model.predict_margin(X, **options), rtol=1e-10, atol=1e-10)


@pytest.mark.parametrize("task", TASKS)
def test_values_add_up_to_the_margin(task):
    loss, draw, _ = TASKS[task]
    frame = mixed()
    y = draw(frame.pop("y").to_numpy() / 2, np.random.default_rng(0))
    group = np.arange(len(frame)) // 20 if task == "lambdarank" else None
    model = fit(frame, y, loss=loss, group=group, category_splits="both", subsample=0.7)
    assert_adds_up(model, frame, offset="count")


def test_a_path_through_hundreds_of_columns_adds_up():
    X = np.eye(300)
    forest = RandomForestRegressor(1, bootstrap=False).fit(X, np.linspace(1, 2, 300) ** 9)
    assert forest.estimators_[0].get_depth() > 250
    assert_adds_up(hb.convert(forest), X[::15])


def test_the_base_is_the_mean_margin_in_training():
    frame, weights = mixed(), np.arange(600) % 4
    model = fit(frame, "y", sample_weight=weights)
    mean = np.average(model.predict(frame), weights=weights)
    assert model.explain(frame[:1]).base_values == pytest.approx([mean], rel=1e-9)


@pytest.mark.parametrize("depth", [6, 0])
def test_the_same_bits_in_any_batch_on_any_threads_and_processor(depth, each_isa):
    noise = np.random.default_rng(0).random((30, 600))
    frame = mixed().assign(**{f"noise {number}": each for number, each in enumerate(noise)})
    model = fit(frame, "y", category_splits="both", max_depth=depth, n_estimators=8)
    expected = model.explain(frame, n_jobs=1).values
    for _ in each_isa():
        np.testing.assert_array_equal(model.explain(frame, n_jobs=3).values, expected)
        for rows in (slice(7, 8), slice(20, 23), slice(30, 39)):
            np.testing.assert_array_equal(model.explain(frame[rows]).values, expected[rows])


def test_sparse_empty_and_constant():
    X, y = smooth()
    X[X < 0] = 0
    model = fit(X, y)
    sparse = model.explain(scipy.sparse.csr_array(X))
    np.testing.assert_array_equal(sparse.values, model.explain(X).values)
    np.testing.assert_array_equal(sparse.data, X)
    assert model.explain(X[:0]).values.shape == (0, 5)
    assert not model[:0].explain(X).values.any()


@pytest.mark.parametrize(("cover", "cause"), [(0, "how many rows"), (np.nan, "weight is invalid")])
def test_a_model_without_weights_is_refused(cover, cause):
    model = fit(*smooth())
    covers = {name: forest_arrays(model)[name] * cover for name in ("leaf_cover", "split_cover")}
    with pytest.raises(ValueError, match=cause):
        with_arrays(model, **covers).explain(np.zeros((1, 5)))


def test_rows_outputs_and_display():
    frame = mixed().assign(y=list("abc") * 200, day=pd.Timestamp("2024-05-01 12:30"))
    explanation = fit(frame, "y").explain(frame[:9].assign(kind=["kind 2", *["new"] * 8]))
    assert repr(explanation) == "<hornbeam.Explanation: 9 rows, 5 columns, 3 outputs>"
    assert explanation.columns == ["size", "count", "kind", "flag", "day"]
    last = explanation[-1].for_output("b")
    np.testing.assert_array_equal(last.values, explanation.values[8:, :, 1])
    assert explanation[:2].display_data()[:, [2, 4]].tolist() == [
        ["kind 2", frame["day"][0]],
        [None, frame["day"][0]],
    ]
    with pytest.raises(ValueError, match=r"one of \['a', 'b', 'c'\]"):
        explanation.for_output(1)
