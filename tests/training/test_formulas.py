"""Each formula, on examples small enough to work by hand."""

from math import log

import numpy as np
import pytest

import hornbeam as hb
from helpers import forest_arrays

X = np.array([[1.0], [2.0], [3.0], [4.0]])
Y = np.array([1.0, 3.0, 10.0, 14.0])


def one_tree(y, X=X, **params):
    settings = {"n_estimators": 1, "learning_rate": 1, "max_depth": 1, "min_child_weight": 0}
    return hb.train(X, y, preset="plain", **settings | params)


def assert_margins(model, expected, X=X):
    np.testing.assert_allclose(model.predict_margin(X), expected, rtol=1e-6, atol=1e-6)


def test_newton_leaf_and_gain():
    # From 0, g = -y and h = 1: G = (-4, -24) and H = (2, 2).
    model = one_tree(Y, initial_margin=0, reg_lambda=2)
    assert_margins(model, [4 / 4, 4 / 4, 24 / 4, 24 / 4])
    arrays = forest_arrays(model)
    assert arrays["split_threshold"].tolist() == [2.5]
    assert arrays["split_gain"] == pytest.approx([(16 / 4 + 576 / 4 - 784 / 6) / 2])
    assert arrays["leaf_cover"].tolist() == [2, 2]


def test_start_is_the_mean_and_the_rate_shrinks_the_step():
    # From 7, G = (10, -10), and with λ = 1 the steps are ∓10/3.
    assert_margins(one_tree(Y, learning_rate=0.3), [6, 6, 8, 8])


def test_alpha_shrinks_the_gradient_sum_towards_zero():
    assert_margins(one_tree(Y, initial_margin=0, reg_lambda=0, reg_alpha=5), [0, 0, 9.5, 9.5])


@pytest.mark.parametrize(("gamma", "leaves"), [(49.9, 2), (50.1, 1)])
def test_gamma_is_the_price_of_a_leaf(gamma, leaves):
    # The gain before γ is (100/2 + 100/2 - 0) / 2 = 50.
    assert one_tree(Y, reg_lambda=0, reg_gamma=gamma).n_leaves == leaves


@pytest.mark.parametrize(("gamma", "leaves"), [(10, 4), (25, 4), (31, 1)])
def test_a_weak_split_survives_above_a_strong_one(gamma, leaves):
    # Nearly XOR: the root gains 1/2, and the splits below it 25 and 25.
    square = np.array([[0, 0], [0, 1], [1, 0], [1, 1]])
    model = one_tree([0.0, 10.0, 11.0, 1.0], square, max_depth=2, reg_lambda=0, reg_gamma=gamma)
    assert model.n_leaves == leaves


def test_growth_is_best_first():
    # Splitting (10, 14) gains 4, and (1, 3) only 1.
    assert_margins(one_tree(Y, max_depth=0, max_leaves=3, reg_lambda=0), [2, 2, 10, 14])


@pytest.mark.parametrize("limit", [{"min_samples_leaf": 2}, {"min_child_weight": 1.5}])
def test_leaf_limits_move_the_split(limit):
    y = [0.0, 0.5, 1.0, 101.0]
    assert_margins(one_tree(y, reg_lambda=0), [0.5, 0.5, 0.5, 101])
    assert_margins(one_tree(y, reg_lambda=0, **limit), [0.25, 0.25, 51, 51])


def test_gradient_method_takes_the_mean_residual_without_a_penalty():
    model = one_tree(Y, method="gradient")
    assert_margins(model, [2, 2, 12, 12])
    assert model.params.reg_lambda == 0


@pytest.mark.parametrize("method", ["gradient", "newton"])
def test_absolute_error_starts_at_the_median_and_steps_to_each_leafs(method):
    rows, y = np.arange(6.0)[:, None], [1.0, 2.0, 4.0, 10.0, 11.0, 90.0]
    model = one_tree(y, rows, loss="absolute_error", method=method, learning_rate=0.5)
    assert_margins(model[:0], [7] * 6, rows)
    assert_margins(model, [4.5] * 3 + [9] * 3, rows)


@pytest.mark.parametrize(("method", "penalty"), [("gradient", 0), ("newton", 1)])
def test_log_loss_starts_at_the_log_odds_and_takes_a_newton_step(method, penalty):
    # p = 1/4, so g = (1/4, 1/4, 1/4, -3/4) and h = 3/16.
    left, right = -0.75 / (9 / 16 + penalty), 0.75 / (3 / 16 + penalty)
    model = one_tree([0, 0, 0, 1], method=method)
    assert_margins(model, log(1 / 3) + np.array([left, left, left, right]))
    np.testing.assert_allclose(model.predict(X), 1 / (1 + np.exp(-model.predict_margin(X))))


def test_softmax_hessian_has_the_factor_k_over_k_minus_one():
    # Class a has p = 1/2, so G = ∓1 and H = 2 · 1/4 · 3/2 on each side.
    model = one_tree(["a", "a", "b", "c"], reg_lambda=0)
    start = log(0.5) - (log(0.5) + 2 * log(0.25)) / 3
    expected = start + np.array([4, 4, -4, -4]) / 3
    np.testing.assert_allclose(model.predict_margin(X)[:, 0], expected, rtol=1e-6)
    assert model.n_trees == 3


def test_weights_multiply_gradients_and_hessians():
    model = one_tree(Y, sample_weight=[3, 1, 0.5, 1.5], initial_margin=0)
    assert_margins(model, [6 / 5, 6 / 5, 26 / 3, 26 / 3])
