"""The grower skips work, but never a better split."""

import numpy as np
import pytest
import scipy.sparse
from hypothesis import given, settings
from hypothesis import strategies as st

import hornbeam as hb
from helpers import fit, forest_arrays, mixed, smooth
from hornbeam.training import booster


def best_gain(X, y, weights, reg_lambda, reg_alpha):
    """The best gain of any split of squared error from a margin of 0, by brute force."""

    def score(rows):
        shrunk = max(abs(np.sum(y[rows] * weights[rows])) - reg_alpha, 0)
        return shrunk**2 / (weights[rows].sum() + reg_lambda)

    sides = [(x <= at) | (np.isnan(x) & left) for x in X.T for at in x for left in (False, True)]
    scores = [score(side) + score(~side) for side in sides if 0 < side.sum() < len(y)]
    return (max(scores) - score(np.ones(len(y), bool))) / 2


@settings(max_examples=150)
@given(
    seed=st.integers(0, 10**9),
    shift=st.sampled_from([0, 1, 1e4]),
    spread=st.sampled_from([0.01, 1, 5]),
    reg_lambda=st.sampled_from([0, 1e-3, 5]),
    reg_alpha=st.sampled_from([0, 0, 2]),
)
def test_the_first_split_is_the_best_of_all(each_isa, seed, shift, spread, reg_lambda, reg_alpha):
    rng = np.random.default_rng(seed)
    X = np.where(rng.random((60, 3)) < [0, 0.1, 0], np.nan, rng.random((60, 3)))
    y, weights = shift + rng.standard_t(2, 60), rng.lognormal(0, spread, 60)
    params = {"reg_lambda": reg_lambda, "reg_alpha": reg_alpha, "initial_margin": 0}
    expected = max(best_gain(X, y, weights, reg_lambda, reg_alpha), 0)
    rounding = 1e-12 * np.sum(weights * y * y)
    for _ in each_isa():
        model = fit(
            X, y, sample_weight=weights, n_estimators=1, max_depth=1, min_child_weight=0, **params
        )
        assert forest_arrays(model)["split_gain"].sum() == pytest.approx(expected, 1e-6, rounding)


@pytest.mark.parametrize(
    "params",
    [{"max_leaves": 20}, {"symmetric": True}, {"symmetric": True, "colsample": 0.5, "n_jobs": 3}],
)
@pytest.mark.parametrize("limit", [0, 40_000])
def test_a_limit_on_histograms_does_not_change_the_trees(monkeypatch, params, limit):
    frame, usual = mixed(5000), booster._growth_settings

    def limited(*arguments):
        settings = usual(*arguments)
        settings.histogram_bytes = limit
        return settings

    expected = fit(frame, "y", **params).to_bytes()
    monkeypatch.setattr(booster, "_growth_settings", limited)
    assert fit(frame, "y", **params).to_bytes() == expected


@pytest.mark.parametrize("rows", [150, 1500])
def test_a_very_wide_table_gives_the_trees_of_its_distinct_columns(rows):
    X, y = smooth(rows, 4)
    params = {"n_estimators": 3, "subsample": 0.9}
    wide, narrow = fit(np.tile(X, 260), y, **params), fit(X, y, **params)
    np.testing.assert_array_equal(wide.predict(np.tile(X, 260)), narrow.predict(X))


def words(rows=400, columns=300):
    """Some columns are common, most are rare, and the last are empty."""
    rng = np.random.default_rng(0)
    shares = np.r_[1 / np.arange(1, columns - 49), np.zeros(50)]
    X = rng.choice([1, 1, 1, -1], (rows, columns)) * rng.random((rows, columns))
    X *= rng.random(X.shape) < 3 * shares
    return X, X @ rng.standard_normal(columns)


@pytest.mark.parametrize("preset", ["plain", "auto"])
@pytest.mark.parametrize(
    "params", [{}, {"colsample": 0.5}, {"symmetric": True}, {"monotone": {299: 1, 40: -1}}]
)
def test_a_sparse_table_gives_the_model_of_a_dense_one(preset, params):
    X, y = words()
    sparse, dense = (
        fit(each, y, preset=preset, min_samples_leaf=4, **params)
        for each in (scipy.sparse.csr_array(X), X)
    )
    assert sparse.to_bytes() == dense.to_bytes()


@pytest.mark.parametrize(
    "params", [{}, {"monotone": {299: 1, 5: -1}}, {"interactions": [[299], [0, 5]]}]
)
def test_leaving_out_columns_that_cannot_split_changes_nothing(monkeypatch, params):
    X, y = words()
    X[5:, 7], X[4:, 8] = np.nan, np.nan
    expected = fit(X, y, min_samples_leaf=5, **params).to_bytes()
    monkeypatch.setattr(booster, "_least_rows", lambda _: 0)
    assert fit(X, y, min_samples_leaf=5, **params).to_bytes() == expected


def test_empty_columns_are_still_in_the_schema():
    X, y = words()
    model = fit(X, y)
    for each in (model, hb.load(model.to_bytes())):
        assert (each.schema[299].lowest, each.schema[299].highest) == (0, 0)
        rows = np.where(np.arange(300) == 299, [[1], [np.nan]], X[0])
        assert [x[:2] for x in each.check(rows)] == [(299, "out_of_range"), (299, "missing_value")]


@pytest.mark.parametrize("empty", [[2], [3], [1, 3]])
def test_empty_columns_keep_their_names_when_the_target_is_a_column(empty):
    X = smooth(100, 4)[0]
    X[:, empty] = 0
    assert hb.load(fit(X, 0).to_bytes()).columns == [1, 2, 3]


def test_sparse_histograms_that_are_moved_to_less_memory_give_the_same_trees():
    X = scipy.sparse.random(3000, 3000, 0.05, "csr", np.float32, np.random.default_rng(0))
    y = X @ np.random.default_rng(1).standard_normal(3000)
    params = {"n_estimators": 1, "min_samples_leaf": 10, "max_leaves": 40}
    assert fit(X, y, **params).to_bytes() == fit(X.toarray(), y, **params).to_bytes()
