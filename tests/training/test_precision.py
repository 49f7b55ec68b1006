"""Large data packs its sums into few bits. That must never cost accuracy."""

import numpy as np
import pytest

import hornbeam as hb
from helpers import fit, smooth

ROWS = 80_000
RNG = np.random.default_rng(0)
# Few distinct values, so that the best split is easy to find by brute force.
X = RNG.integers(0, 40, (ROWS, 4)).astype(float)
SIGNAL = 0.3 * (X[:, 0] > 19) + 0.1 * (X[:, 1] > 9)
NOISE = RNG.standard_normal(ROWS)
ONE_TREE = {"n_estimators": 1, "learning_rate": 1, "reg_lambda": 0, "min_child_weight": 0}


def best_gain(gradients, hessians):
    def score(g, h):
        return g**2 / h

    gains = []
    for column in X.T.astype(int):
        g, h = (np.cumsum(np.bincount(column, values)) for values in (gradients, hessians))
        gains.append(score(g[:-1], h[:-1]) + score(g[-1] - g[:-1], h[-1] - h[:-1]))
    return np.max(gains) - score(gradients.sum(), hessians.sum())


def gain_of(leaves, gradients, hessians):
    g, h = np.bincount(leaves, gradients), np.bincount(leaves, hessians)
    return np.sum(g**2 / h) - g.sum() ** 2 / h.sum()


def test_leaves_come_from_full_precision_gradients():
    y = SIGNAL + NOISE
    model = fit(X, y, initial_margin=0, **ONE_TREE)
    leaves = model.predict_leaves(X)[:, 0]
    means = np.bincount(leaves, y) / np.bincount(leaves)
    np.testing.assert_allclose(model.predict(X), means[leaves], rtol=2**-23)


def test_packed_sums_do_not_overflow_when_one_bin_takes_every_row_at_full_scale():
    x = (np.arange(ROWS) >= ROWS - 100).astype(float)[:, None]
    for sign in (1, -1):
        y = sign * np.where(x[:, 0] > 0, -0.5, np.nextafter(1, 0))
        weights = np.full(ROWS, np.nextafter(1, 0))
        model = fit(x, y, sample_weight=weights, initial_margin=0, **ONE_TREE)
        np.testing.assert_allclose(model.predict(x), y, rtol=1e-6)


def with_outlier(values, outlier):
    """The outlier's row is alone in a fifth column, so that the first split removes it."""
    marker = np.arange(ROWS + 1) == ROWS
    return np.column_stack([np.vstack([X, X[:1]]), marker]), np.r_[values, outlier]


def test_one_target_a_million_times_the_others_does_not_blur_them():
    y = SIGNAL + NOISE
    rows, targets = with_outlier(y, 1e6)
    model = fit(rows, targets, max_leaves=3, initial_margin=0, **ONE_TREE)
    leaves = np.unique(model.predict_leaves(rows)[:ROWS, 0], return_inverse=True)[1]
    assert gain_of(leaves, y, np.ones(ROWS)) == pytest.approx(best_gain(y, np.ones(ROWS)))


def test_one_weight_of_ten_million_does_not_blur_the_others():
    y = SIGNAL + NOISE
    rows, targets = with_outlier(y, 3.0)
    weights = np.r_[np.ones(ROWS), 1e7]
    model = fit(rows, targets, sample_weight=weights, max_leaves=3, **ONE_TREE)
    leaves = np.unique(model.predict_leaves(rows)[:ROWS, 0], return_inverse=True)[1]
    assert gain_of(leaves, y, np.ones(ROWS)) == pytest.approx(best_gain(y, np.ones(ROWS)))


def next_split_is_best(model, y, rounds):
    """Whether the split of a round is brute force's, given the margins before it."""
    margin = model[:rounds].predict_margin(X)
    p, q = 1 / (1 + np.exp(-margin)), 1 / (1 + np.exp(margin))
    gradients, hessians = np.where(y, -q, p), p * q
    found = gain_of(model.predict_leaves(X)[:, rounds], gradients, hessians)
    return found == pytest.approx(best_gain(gradients, hessians), rel=1e-3)


def test_a_one_in_ten_thousand_class_gets_the_best_splits():
    y = np.zeros(ROWS, bool)
    y[np.flatnonzero((X[:, 0] > 29) & (X[:, 1] > 19))[: ROWS // 10_000]] = True
    model = fit(X, y, max_depth=1, **ONE_TREE | {"n_estimators": 12, "learning_rate": 0.3})
    assert all(next_split_is_best(model, y, rounds) for rounds in range(12))


def test_late_rounds_on_separable_data_keep_learning():
    y = (X[:, 0] > 19) & (X[:, 1] > 9)
    model = fit(X, y, max_depth=1, **ONE_TREE | {"n_estimators": 120})
    assert all(next_split_is_best(model, y, rounds) for rounds in (0, 5, 30, 60, 119))
    losses = [hb.losses.LogLoss().value(y, model[:k].predict_margin(X)).mean() for k in (60, 120)]
    assert losses[1] < losses[0] / 1000


def test_packing_matches_the_accuracy_of_wide_sums():
    rows, y = smooth(ROWS + 20_000)
    packed = fit(rows[:ROWS], y[:ROWS], n_estimators=40)
    wide = fit(rows[:65_000], y[:65_000], n_estimators=40)  # too few rows to pack
    errors = [hb.metrics.rmse(y[ROWS:], model.predict(rows[ROWS:])) for model in (packed, wide)]
    assert errors[0] < errors[1] * 1.005


def test_a_group_on_a_much_smaller_scale_is_still_learnt():
    small = X[:, 0] < 8
    rows = np.column_stack([small, np.where(small, X[:, 1], 0)])
    y = np.where(small, X[:, 1] > 19, 3000 * NOISE)
    model = fit(rows, y, n_estimators=40)
    np.testing.assert_allclose(model.predict(rows[small]), y[small], atol=0.01)
