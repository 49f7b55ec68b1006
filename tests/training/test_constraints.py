"""Monotone and interaction constraints, class weights and offsets."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.utils.class_weight import compute_sample_weight

import hornbeam as hb
from helpers import fit, mixed, paths, r_squared, smooth, step

X, Y = smooth(1000)
STUMP = {"n_estimators": 1, "learning_rate": 1, "max_depth": 1, "reg_lambda": 0}


@given(
    seed=st.integers(0, 999),
    rows=st.sampled_from([30, 400, 70_000]),
    settings=st.fixed_dictionaries(
        {
            "loss": st.sampled_from(["squared_error", "absolute_error", "huber"]),
            "reg_alpha": st.sampled_from([0, 2]),
            "reg_lambda": st.sampled_from([0, 30]),
            "reg_gamma": st.sampled_from([0, 1]),
            "symmetric": st.booleans(),
            "leaf_smoothing": st.sampled_from([0, 5]),
            "max_bins": st.sampled_from([16, "exact"]),
        }
    ),
)
def test_one_tree_is_monotone_whatever_the_settings(seed, rows, settings):
    table, y = smooth(rows, seed=seed)
    table[np.random.default_rng(seed).random(table.shape) < 0.2] = np.nan
    model = fit(table, y, monotone={0: -1, 1: 1}, n_estimators=1, max_depth=8, **settings)
    for column, direction in ((0, -1), (1, 1)):
        swept = table[:30].repeat(102, axis=0)
        swept[:, column] = np.tile(np.r_[-np.inf, np.linspace(-3, 3, 100), np.inf], 30)
        assert (direction * np.diff(model.predict(swept).reshape(30, -1))).min() >= 0


def test_the_best_split_that_rises_is_chosen():
    table, y = {"x": [1, 2, 3, 4]}, [0.5, 9.5, 0.5, -8.5]
    assert fit(table, y, **STUMP).predict(table).tolist() == [3.5, 3.5, 3.5, -8.5]
    assert fit(table, y, monotone={"x": 1}, **STUMP).n_leaves == 1
    rising = fit(table, [-2.5, 9.5, 0.5, -5.5], monotone={"x": 1}, **STUMP)
    assert rising.predict(table).tolist() == [-2.5, 1.5, 1.5, 1.5]


def test_missing_values_are_free_of_the_order():
    table, y = {"x": [1, 2, None]}, [4.5, 4.5, -7.5]
    assert fit(table, y, monotone={"x": 1}, **STUMP).predict(table).tolist() == y


def test_a_true_constraint_costs_little():
    (frame, y), (fresh, truth) = step(2000), step(seed=1)
    assert r_squared(truth, fit(frame, y, monotone={"a": 1, "b": 1}).predict(fresh)) > 0.99


@pytest.mark.parametrize(
    "settings", [{}, {"colsample": 0.3}, {"symmetric": True}, {"preset": "auto"}]
)
def test_every_path_keeps_within_one_group(settings):
    model = fit(X, Y, interactions=[[0, 1], [1, 2, 3]], **settings)
    met = {frozenset(path) for path in paths(model)}
    assert all(path <= {0, 1} or path <= {1, 2, 3} or path == {4} for path in met)
    assert {frozenset([0, 1]), frozenset([1, 2, 3])} <= met


def test_no_groups_make_the_model_additive():
    model, other = fit(X, Y, interactions=[]), X[::-1]
    crossed = np.c_[X[:, :2], other[:, 2:]], np.c_[other[:, :2], X[:, 2:]]
    np.testing.assert_allclose(
        sum(map(model.predict, crossed)), model.predict(X) + model.predict(other), atol=1e-9
    )


@pytest.mark.parametrize("class_weight", ["balanced", {"a": 3, "c": 0.5}, {"b": 0}])
def test_class_weights_are_row_weights(class_weight):
    y = np.array(list("abc"))[np.digitize(Y, [-1, 1])]
    weights = compute_sample_weight(class_weight, y)
    model = hb.load(fit(X, y, class_weight=class_weight, eval_set=(X, y)).to_bytes())
    expected = fit(X, y, sample_weight=weights, eval_set={"X": X, "y": y, "sample_weight": weights})
    np.testing.assert_allclose(model.predict(X), expected.predict(X), atol=1e-6)
    np.testing.assert_allclose(model.history["log_loss"], expected.history["log_loss"], atol=1e-6)
    assert model.params.class_weight == class_weight


def test_balanced_classes_weigh_the_same_with_row_weights_too():
    model = fit(X, Y > 1, class_weight="balanced", sample_weight=np.exp(Y), n_estimators=0)
    np.testing.assert_allclose(model.predict(X), 0.5)


def test_every_way_to_give_an_offset():
    frame = mixed().assign(base=np.arange(600.0))
    model, bare = fit(frame, "y", offset="base"), frame.drop(columns=["base", "y"])
    expected, row = model.predict(bare, offset=0) + frame["base"], bare.iloc[5].to_dict()
    assert model.columns == list(bare)
    for predictions in (
        model.predict(frame),
        model.predict(bare.to_numpy(), offset=frame["base"]),
        model.predict(bare.assign(other=frame["base"]), offset="other"),
    ):
        np.testing.assert_array_equal(predictions, expected)
    ones = [model.predict_one(row | {"base": 5}), model.predict_one(row, offset=np.float32(5))]
    assert ones == [expected[5]] * 2
    assert model.predict(frame[:0]).shape == (0,)
    for bad in (None, np.nan, "text"):
        with pytest.raises(ValueError, match="offset"):
            model.predict_one(row | {"base": bad})
    with pytest.raises(ValueError, match="offset has 2 rows"):
        model.predict(bare, offset=[1, 2])


def test_a_number_that_names_the_offset_column_is_not_guessed_at():
    frame = pd.DataFrame(X)
    model = fit(frame, Y, offset=2)
    for call in (
        model.predict,
        lambda rows, offset: model.predict_one(rows.iloc[0], offset=offset),
    ):
        with pytest.raises(ValueError, match=r"write 2\.0"):
            call(frame, offset=2)


def test_an_offset_for_each_class():
    y, offset = np.digitize(Y, [-1, 1]), X[:, :3]
    model = fit(X, y, loss="log_loss", offset=offset)
    margins = model.predict_margin(X, offset=0) + offset
    np.testing.assert_array_equal(model.predict_label(X, offset=offset), margins.argmax(axis=1))
    assert model.predict_one(X[0], offset=offset[0]) == tuple(model.predict(X, offset=offset)[0])
    with pytest.raises(ValueError, match="offset has 2 columns"):
        model.predict(X, offset=offset[:, :2])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"monotone": {"kind": 1}}, "'kind', whose categories have no order"),
        ({"monotone": {"sise": 1}}, "monotone names 'sise'"),
        ({"monotone": {"size": 2}}, "monotone must be a dict"),
        ({"monotone": [1, 0, 0, 0]}, "monotone must be a dict"),
        ({"interactions": ["size", "count"]}, "list of lists"),
        ({"interactions": [["size", "y"]]}, "interactions names 'y'"),
        ({"class_weight": "balanced"}, "one column of classes"),
        ({"y": "flag", "class_weight": {"yes": 2}}, "names 'yes'"),
        ({"y": "flag", "class_weight": {True: -2}}, "class_weight must be"),
        ({"offset": np.ones(600), "eval_set": mixed()}, "eval_set must be a dict that has one"),
        ({"y": "count", "loss": "poisson", "offset": 9.0 * np.arange(600)}, "the logarithm"),
        ({"group": "kind"}, "group is missing"),
    ],
)
def test_bad_arguments(arguments, message):
    with pytest.raises((ValueError, TypeError), match=message):
        fit(**{"X": mixed(), "y": "y", **arguments})
