"""The splits that are found: against brute force, and on awkward columns."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from helpers import fit, forest_arrays, groups, r_squared, smooth, step

STUMP = {"n_estimators": 1, "learning_rate": 1, "max_depth": 1, "reg_lambda": 0}


def squared_error_of(y, left):
    return sum(np.sum((y[side] - y[side].mean()) ** 2) for side in (left, ~left) if side.any())


@given(st.integers(0, 10**6))
def test_category_split_is_the_best_of_all_sets(seed):
    rng = np.random.default_rng(seed)
    codes, y = rng.integers(0, 7, 60), rng.standard_normal(60)
    X = pd.DataFrame({"x": [None if code == 0 else f"c{code}" for code in codes]})
    sets = (chosen for size in range(1, 4) for chosen in combinations(range(7), size))
    best = min(squared_error_of(y, np.isin(codes, chosen)) for chosen in sets)
    assert np.sum((y - fit(X, y, **STUMP).predict(X)) ** 2) == pytest.approx(best)


@given(st.integers(0, 10**6))
def test_number_split_is_the_best_threshold_and_side_for_missing(seed):
    rng = np.random.default_rng(seed)
    x, y = rng.integers(0, 9, 40).astype(float), rng.standard_normal(40)
    x[rng.random(40) < 0.25] = np.nan
    sides = [(x <= cut) | (np.isnan(x) & left) for cut in range(9) for left in (False, True)]
    prediction = fit(x[:, None], y, **STUMP).predict(x[:, None])
    best = min(squared_error_of(y, side) for side in sides)
    assert np.sum((y - prediction) ** 2) == pytest.approx(best)


def test_ties_go_to_the_lowest_column():
    X, y = smooth()
    model = fit(np.column_stack([X, X, -X]), y, max_bins="exact", n_estimators=5)
    assert forest_arrays(model)["split_feature"].max() < X.shape[1]


def test_hundreds_of_categories_stay_apart():
    level = np.repeat(np.arange(300), 20)
    X, y = pd.DataFrame({"x": level.astype(str)}), 10.0 * (level % 2)
    assert r_squared(y, fit(X, y, loss="squared_error").predict(X)) > 0.99


def test_rare_categories_go_the_way_of_missing_values():
    X = pd.DataFrame({"x": ["a"] * 50 + ["b"] * 50 + ["rare"] * 4 + [None] * 20})
    y = np.repeat([0.5, 10, 90, 30], [50, 50, 4, 20])
    rows = pd.DataFrame({"x": ["rare", None]})
    pooled = fit(X, y, min_samples_category=5, n_estimators=40).predict(rows)
    np.testing.assert_allclose(pooled, [40, 40], atol=0.1)
    np.testing.assert_allclose(fit(X, y, n_estimators=40).predict(rows), [90, 30], atol=0.1)


@pytest.mark.parametrize("values", [(1.0, 2.0), ("one", "two")])
@pytest.mark.parametrize(("counts", "expected"), [((100, 300), 20), ((300, 100), 10)])
def test_missing_without_evidence_follows_the_heavier_child(values, counts, expected):
    X, y = pd.DataFrame({"x": np.repeat(values, counts)}), np.repeat([10.5, 20.0], counts)
    assert fit(X, y).predict_one({"x": None}) == pytest.approx(expected, abs=0.6)
    weights = np.repeat([1 / count**2 for count in counts], counts) * 1e5
    other = fit(X, y, sample_weight=weights).predict_one({"x": None})
    assert other == pytest.approx(30 - expected, abs=0.6)


def test_neighbouring_doubles_can_be_split():
    X, y = groups([1.0, np.nextafter(1.0, 2), np.nextafter(np.nextafter(1.0, 2), 2)])
    np.testing.assert_allclose(fit(X, y, loss="squared_error").predict(X), y, atol=0.05)


@pytest.mark.parametrize("max_bins", [2, 16, 255, 256, 700])
def test_bins_are_at_most_max_bins_and_equally_full(max_bins):
    x = np.random.default_rng(0).lognormal(size=(7000, 1))
    ranks = np.argsort(np.argsort(x[:, 0])).astype(float)
    model = fit(x, ranks, max_bins=max_bins, **STUMP | {"max_depth": 0})
    sizes = np.unique(model.predict_leaves(x), return_counts=True)[1]
    assert len(sizes) == max_bins
    assert sizes.max() - sizes.min() <= 2


def test_a_common_value_does_not_use_up_the_bins():
    x = np.r_[np.arange(500.0), np.full(9000, 500.0), np.arange(501.0, 1001)][:, None]
    model = fit(x, x[:, 0], max_bins=21, **STUMP | {"max_depth": 0})
    sizes = np.unique(model.predict_leaves(x), return_counts=True)[1]
    assert sorted(sizes) == [50] * 20 + [9000]


def test_a_rare_value_that_sampling_may_miss_gets_its_own_bin():
    x = np.zeros((600_000, 8), np.float32)
    x[np.arange(8), np.arange(8)] = 1
    y = np.r_[np.arange(1.5, 9), np.zeros(len(x) - 8)]
    model = fit(x, y, **STUMP | {"max_depth": 0})
    np.testing.assert_allclose(model.predict(x[:9]), y[:9], atol=1e-5)


def test_depth_and_leaf_limits_hold():
    X, y = smooth(2000)
    assert fit(X, y, n_estimators=1, max_depth=3).n_leaves == 8
    assert fit(X, y, n_estimators=1, max_leaves=150).n_leaves == 150  # the preset's depth is lifted
    assert fit(X, y, n_estimators=1, max_leaves=150, max_depth=2).n_leaves == 4
    assert fit(X, y, n_estimators=1, max_leaves=1).n_leaves == 1
    leaves = fit(X, y, n_estimators=1, max_depth=0, min_samples_leaf=37).predict_leaves(X)
    assert np.bincount(leaves[:, 0]).min() >= 37


def test_colsample_offers_each_split_a_share_of_the_columns():
    X, y = step()
    roots = forest_arrays(
        fit(X, y, colsample=0.5, max_depth=1, n_estimators=400, learning_rate=1e-4)
    )
    assert np.mean(roots["split_feature"]) == pytest.approx(0.5, abs=0.08)


def test_subsample_grows_on_a_share_of_the_rows_and_moves_them_all():
    X, y = step(4000)
    model = fit(X, y, subsample=0.25, n_estimators=30)
    covers = forest_arrays(model)["leaf_cover"].sum() / 30
    assert covers == pytest.approx(1000, abs=25)
    assert r_squared(y, model.predict(X)) > 0.99
