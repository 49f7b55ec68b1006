"""Every preset but "plain" rounds leaves to grids, on which their sums are exact."""

from fractions import Fraction

import numpy as np
import pytest

import hornbeam as hb
from helpers import fit, mixed
from hornbeam import _core
from hornbeam.spec.forest import ForestView

RNG = np.random.default_rng(0)
X = RNG.standard_normal((1500, 4))
SIGNAL = X[:, 0] + X[:, 1] * X[:, 2]
TARGETS = {
    "ordinary": SIGNAL,
    "skewed": np.exp(3 * SIGNAL),
    "far from zero": 1e9 + SIGNAL,
    "tiny": 1e-100 * SIGNAL,
    "classes": np.array(list("abc"))[np.digitize(SIGNAL, [-1, 1])],
}


def is_on_grid(model):
    return "packed_tree_exponent" in _core.unpack(model.to_bytes())[0]


@pytest.mark.parametrize("target", TARGETS)
def test_margins_are_the_exact_sums_of_the_leaves(target):
    model = hb.train(X, TARGETS[target])
    forest = ForestView.of(model._spec.forest)
    margins = model.predict_margin(X[:600]).reshape(600, -1)[:20]
    leaves = forest.leaf_value[forest.first_leaves + model.predict_leaves(X[:20]), 0]
    assert is_on_grid(model)
    for found, own in zip(margins, leaves, strict=True):
        for output, initial in enumerate(forest.initial_margins):
            assert found[output] == sum(
                map(Fraction, [initial, *own[forest.tree_output == output]])
            )


def test_plain_keeps_its_leaves():
    assert not is_on_grid(fit(X, SIGNAL))


def test_late_and_small_trees_still_correct_the_early_ones():
    steps = np.arange(8.0).repeat(20)
    y = np.pi * 10**steps
    settings = {"n_estimators": 100, "learning_rate": 0.5, "leaf_smoothing": 0, "subsample": 1}
    model = hb.train(steps[:, None], y, threshold_stride=1, **settings)
    # One grid of 16 bits for all the trees would leave errors in the hundreds.
    np.testing.assert_allclose(model.predict(steps[:, None]), y, rtol=0, atol=1e-3)


def test_a_default_model_takes_few_bytes_a_leaf():
    model = hb.train(mixed(3000), "y")
    assert len(model.to_bytes()) <= 16 * model.n_leaves


def test_rows_on_a_far_smaller_scale_than_others_are_still_fitted():
    is_huge = X[:, 3] > 1
    rows, y = np.c_[X, is_huge], np.where(is_huge, 1e13, SIGNAL)
    sharp = {"leaf_smoothing": 0, "colsample": 1, "split_noise": 0, "threshold_stride": 1}
    model = hb.train(rows, y, n_estimators=300, learning_rate=0.3, **sharp)
    assert np.std((model.predict(rows) - y)[~is_huge]) < 0.2
