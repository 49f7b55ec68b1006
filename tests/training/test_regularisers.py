"""Leaf smoothing, coarse thresholds, noisy gains and symmetric trees."""

import itertools

import numpy as np
import pytest

from helpers import fit, forest_arrays, mixed, smooth, step

ONE_TREE = {"n_estimators": 1, "learning_rate": 1, "reg_lambda": 0}


def test_smoothing_moves_each_node_towards_its_smoothed_parent():
    table, y = {"x": [1, 2, 3, 3]}, [4.5, 7.5, -6, -6]
    # The root is 0, so the left child is 12 / (2 + 2), and its children (y + 2 * 3) / (1 + 2).
    model = fit(table, y, leaf_smoothing=2, **ONE_TREE)
    assert model.predict(table).tolist() == [3.5, 4.5, -3, -3]


def test_max_step_limits_a_leaf_before_shrinkage():
    table = {"x": [1, 2, 3]}
    model = fit(table, [-9.5, 1, 8.5], max_step=4, **ONE_TREE | {"learning_rate": 0.5})
    assert model.predict(table).tolist() == [-2, 0.5, 2]


@pytest.mark.parametrize("symmetric", [False, True])
def test_a_split_is_the_best_of_every_eighth_threshold_from_a_random_start(symmetric):
    x, found = np.arange(64.0), set()
    y = x + 9 * np.sin(x)

    def gain(threshold):
        return sum(y[side].sum() ** 2 / side.sum() for side in (x < threshold, x > threshold))

    for seed in range(60):
        settings = {"threshold_stride": 8, "random_state": seed, "symmetric": symmetric}
        model = fit(x[:, None], y, max_depth=1, **settings, **ONE_TREE)
        found.add(forest_arrays(model)["split_threshold"][0])
    assert found == {max(x[start:-1:8] + 0.5, key=gain) for start in range(8)}


def test_split_noise_lets_only_a_close_rival_win():
    table, y = step()
    table["rival"] = table["a"] + np.random.default_rng(1).normal(0, 0.03, 400)

    def roots(noise):
        model = fit(table, y, split_noise=noise, max_depth=1, n_estimators=99, learning_rate=1e-4)
        return set(forest_arrays(model)["split_feature"].tolist())

    assert (roots(0), roots(0.5)) == ({0}, {0, 2})


def test_each_level_of_a_symmetric_tree_has_the_best_shared_test():
    X, y = smooth(400, 3)
    X = X.round(1)
    X[::9, 0] = np.nan

    def score(nodes):
        return sum(y[rows].sum() ** 2 / rows.sum() for rows in nodes if rows.any())

    def divide(rows, column, threshold):
        low, gaps = rows & (X[:, column] <= threshold), rows & np.isnan(X[:, column])
        lefts = [low, low | gaps] if low.any() else [rows]
        return max(([left, rows & ~left] for left in lefts), key=score)

    nodes, tests = (
        [np.ones(400, bool)],
        list(itertools.product(range(3), np.arange(-4, 4, 0.1) + 0.05)),
    )
    for _ in range(3):
        nodes = max(
            ([part for rows in nodes for part in divide(rows, *t)] for t in tests), key=score
        )
    expected = sum(rows * y[rows].mean() for rows in nodes if rows.any())
    model = fit(X, y, symmetric=True, max_depth=3, **ONE_TREE)
    np.testing.assert_allclose(model.predict(X), expected, atol=1e-6)


def test_symmetric_trees_keep_to_their_limits_and_take_sets_of_categories():
    arrays = forest_arrays(fit(mixed(), "y", symmetric=True, max_leaves=11, min_samples_leaf=9))
    assert (arrays["tree_splits"].max(), arrays["leaf_cover"].min()) == (10, 9)
    assert len(arrays["set_words"]) > 0
