"""Arithmetic and linear features, and categories that have an order."""

import operator

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import scipy.sparse

import hornbeam as hb
from helpers import fit
from hornbeam import _core
from hornbeam.transforms import directions
from hornbeam.transforms.arithmetic import Arithmetic
from transforms.posts import held_out_loss, named_features

RNG = np.random.default_rng(0)
LOANS = pd.DataFrame(RNG.lognormal(size=(3000, 4)), columns=["debt", "income", "age", "rooms"])
NORMAL = pd.DataFrame(RNG.normal(size=(3000, 5)), columns=list("abcde"))
NOISE = RNG.normal(size=3000)
OBLIQUE = (np.sin(NORMAL @ [2, -1, 1, 0.5, 0]) + NOISE / 10).to_numpy()
OPERATIONS = {"-": operator.sub, "+": operator.add, "/": operator.truediv, "*": operator.mul}


def test_a_ratio_is_found_named_and_used():
    y = (np.sin(2 * np.log(LOANS["debt"] / LOANS["income"])) + NOISE / 10).to_numpy()
    model = fit(LOANS, y, derived_features="arithmetic")
    features = named_features(model, LOANS)
    np.testing.assert_array_equal(features["debt / income"], LOANS["debt"] / LOANS["income"])
    assert "split 0: debt / income <= " in model.dump_tree(0)
    assert held_out_loss(LOANS, y, derived_features="arithmetic") < 0.7 * held_out_loss(
        LOANS, y, derived_features=[]
    )


def test_times_are_only_subtracted():
    start = pd.to_datetime(RNG.integers(1.5e9, 1.7e9, 3000), unit="s")
    frame = LOANS.assign(start=start, end=start + pd.to_timedelta(LOANS["age"] * 1e7, "s"))
    model = fit(frame.drop(columns="age"), LOANS["age"], derived_features=["arithmetic", "linear"])
    derived = model.feature_names[5:]
    assert [name for name in derived if "start" in name or "end" in name] == ["end - start"]


@pytest.mark.parametrize("sign", OPERATIONS)
def test_arithmetic_follows_ieee_but_for_the_sign_of_zero(sign):
    values = [0.0, -0.0, 1.5, -2, np.inf, -np.inf, np.nan, 1e308, 5e-324]
    pairs = np.array([(a, b) for a in values for b in values] * 4)
    with np.errstate(all="ignore"):
        expected = OPERATIONS[sign](pairs[:, 0], np.where(pairs[:, 1] == 0, 0, pairs[:, 1]))
    [actual] = _core.derive_features([Arithmetic.of(0, sign, 1).operator], pairs)
    np.testing.assert_array_equal(actual, expected)


def test_an_oblique_direction_is_found():
    assert held_out_loss(NORMAL, OBLIQUE, derived_features="linear") < 0.7 * held_out_loss(
        NORMAL, OBLIQUE, derived_features=[]
    )


def test_ridge_agrees_with_numpy():
    inputs, weights = NORMAL.to_numpy().T, RNG.random(3000)
    targets = np.array([OBLIQUE, NOISE])
    expected = np.linalg.solve(
        (inputs * weights) @ inputs.T + 3 * np.eye(5), (inputs * weights) @ targets.T
    )
    np.testing.assert_allclose(directions.ridge(inputs, targets, weights), expected.T, atol=1e-12)


def test_a_linear_feature_is_flat_beyond_training_and_takes_a_gap_for_the_mean():
    model = fit(NORMAL, OBLIQUE, derived_features="linear")

    def linear(a):
        return named_features(model, NORMAL[:9].assign(a=a)).filter(like="linear").to_numpy()

    for far in (1e3, 1e308, np.inf):
        np.testing.assert_array_equal(linear(far), linear(NORMAL["a"].max()))
    np.testing.assert_allclose(linear(np.nan), linear(NORMAL["a"].mean()), atol=0.01)


@pytest.mark.parametrize("exponent", [-900, 900])
def test_the_scale_of_a_column_changes_no_linear_feature(exponent):
    scaled = NORMAL.assign(a=np.ldexp(NORMAL["a"], exponent))
    first, second = (
        fit(X, OBLIQUE, derived_features="linear").features(X) for X in (NORMAL, scaled)
    )
    np.testing.assert_array_equal(first[:, 5:], second[:, 5:])


def test_awkward_columns_and_tiny_tables_train():
    frame = NORMAL.assign(
        a=NORMAL["a"].mask(NOISE > 1, np.inf),
        b=NORMAL["b"] * 1e307,
        c=(NOISE > 2.9) * 5e-324,
        d=0.0,
        e=np.nan,
        f=NOISE,
    )
    for rows in (1, 2, 11, 3000):
        model = fit(
            frame[:rows], OBLIQUE[:rows] + NOISE[:rows], derived_features=["arithmetic", "linear"]
        )
        assert np.isfinite(model.predict(frame)).all()
        assert np.isfinite(model.explain(frame[:99]).values).all()


def test_a_sparse_matrix_gives_the_dense_model():
    dense = NORMAL.where(NORMAL.abs() > 1, 0).to_numpy()
    kinds = {"derived_features": ["arithmetic", "linear"]}
    model = fit(scipy.sparse.csr_matrix(dense), OBLIQUE, **kinds)
    assert len(model.feature_names) > 5
    assert model.to_bytes() == fit(dense, OBLIQUE, **kinds).to_bytes()


def test_noise_columns_cost_no_more_than_noise():
    rng = np.random.default_rng(1)
    X = rng.normal(size=(9000, 12))
    y = X[:, 0] + np.sin(2 * X[:, 1]) + rng.normal(size=len(X))
    derived = held_out_loss(X, y, derived_features=["arithmetic", "linear"])
    assert derived < 1.01 * held_out_loss(X, y, derived_features=[])


def test_a_linear_feature_credits_each_column_with_its_own_part():
    slopes = np.array([3, -2, 1, 0.2, 0])
    model = fit(NORMAL, NORMAL @ slopes, derived_features="linear", n_estimators=60)
    parts = (NORMAL - NORMAL.mean())[:500].to_numpy() * slopes
    errors = model.explain(NORMAL[:500]).values - parts
    assert np.median(np.abs(errors)) < 0.03
    assert np.mean(errors**2) < 0.05 * np.mean(parts**2)
    shares = np.array(list(model.importance().values()))
    np.testing.assert_allclose(shares / shares.sum(), np.abs(slopes) / 6.2, atol=0.02)


LEVELS = [f"level {number * 37 % 60}" for number in range(60)]


def graded(rows, seed):
    rng = np.random.default_rng(seed)
    codes = rng.integers(0, 60, rows)
    frame = pd.DataFrame({"grade": pd.Categorical.from_codes(codes, LEVELS, ordered=True)})
    return frame, codes, codes / 20 + rng.normal(size=rows)


def test_an_order_does_about_as_well_as_its_codes():
    (frame, codes, y), (fresh, fresh_codes, _) = graded(300, 0), graded(3000, 1)
    model = hb.train(frame, y)
    assert model.schema[0].labels == LEVELS
    by_order, by_codes = (
        model.predict(fresh),
        hb.train(codes[:, None], y).predict(fresh_codes[:, None]),
    )
    by_labels = hb.train(frame.astype(str), y).predict(fresh)
    errors = [hb.metrics.rmse(fresh_codes / 20, x) for x in (by_order, by_codes, by_labels)]
    assert errors[0] < min(1.15 * errors[1], 0.7 * errors[2])


FORMS = {
    "pandas": lambda frame: frame,
    "arrow": lambda frame: pa.concat_tables([pa.table(frame[:20]), pa.table(frame[20:])]),
    "polars": lambda frame: pl.DataFrame(
        {"grade": list(frame["grade"])}, {"grade": pl.Enum(LEVELS)}
    ),
}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("preset", ["auto", "plain"])
def test_a_monotone_order_holds_even_for_levels_that_no_row_had(form, preset):
    frame, _, y = graded(70, 0)
    model = hb.train(FORMS[form](frame), y, preset=preset, monotone={"grade": 1})
    continued = hb.train(*graded(70, 1)[::2], init_model=model.to_bytes(), preset=preset)
    for each in (model, continued):
        steps = np.diff(each.predict({"grade": LEVELS}))
        assert steps.min() == 0 < steps.max()


def test_plain_and_categorical_keep_to_sets():
    frame, _, y = graded(300, 0)
    for params in ({}, {"preset": "auto", "categorical": "grade"}):
        assert fit(frame, y, **params).to_bytes() == fit(frame.astype(str), y, **params).to_bytes()


def test_parts_whose_orders_clash_have_none():
    frame, _, y = graded(300, 0)
    backwards = frame.assign(grade=frame["grade"].cat.reorder_categories(LEVELS[::-1]))
    table = pa.concat_tables([pa.table(frame[:99]), pa.table(backwards[99:])])
    with pytest.raises(ValueError, match="'grade', whose categories have no order"):
        fit(table, y, monotone={"grade": 1})
