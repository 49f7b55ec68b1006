"""One tree a round for all the outputs."""

import numpy as np
import pandas as pd
import pytest

import hornbeam as hb
from helpers import fit, mixed, r_squared, smooth
from hornbeam.spec.forest import ForestView

X, Y = smooth(900)
CLASSES = np.array(list("abcd"))[np.digitize(Y, [-1, 0, 1])]
PAIRS = np.column_stack([Y, X[:, 3] - X[:, 0]])
WEIGHTS = np.random.default_rng(0).uniform(0.5, 2, len(Y))
TASKS = {
    "classes": (CLASSES, {}),
    "labels": (PAIRS > 0, {"loss": "log_loss"}),
    "targets": (PAIRS, {}),
    "quantiles": (Y, {"loss": "quantile([0.1, 0.5, 0.9])"}),
    "line search": (CLASSES, {"method": "gradient"}),
}


def vector_fit(X, y, **params):
    return fit(X, y, vector_leaves=True, **params)


def leaf_sums(model, values):
    leaves = model.predict_leaves(X)[:, 0]
    return np.column_stack([np.bincount(leaves, column) for column in values.T])


def test_each_leaf_is_the_newton_step_of_each_class():
    start = {"initial_margin": 0, "learning_rate": 1, "reg_lambda": 2}
    model = vector_fit(X, CLASSES, sample_weight=WEIGHTS, n_estimators=1, **start)
    gradients = (0.25 - (CLASSES[:, None] == np.array(model.classes))) * WEIGHTS[:, None]
    alone = fit(X, CLASSES, sample_weight=WEIGHTS, n_estimators=1, min_samples_leaf=900, **start)
    # The loss's own hessian, which is the same for every row at the start.
    hessian = (-gradients.sum(axis=0)[0] / alone.predict_margin(X)[0, 0] - 2) / WEIGHTS.sum()
    steps = -leaf_sums(model, gradients) / (hessian * leaf_sums(model, WEIGHTS[:, None]) + 2)
    assert (model.n_trees, model.n_leaves > 8) == (1, True)
    np.testing.assert_allclose(ForestView.of(model._spec.forest).leaf_value, steps, 1e-5, 1e-7)


def test_gain_is_the_fall_in_squared_error_of_all_the_targets():
    model = vector_fit(X, PAIRS, n_estimators=1, learning_rate=1, reg_lambda=0)
    fall = np.square(PAIRS - PAIRS.mean(axis=0)).sum() - np.square(PAIRS - model.predict(X)).sum()
    assert sum(model.importance().values()) == pytest.approx(fall / 2)


def test_gamma_prunes_by_that_gain():
    whole, pruned = (vector_fit(X, PAIRS, n_estimators=1, reg_gamma=price) for price in (0, 8))
    forest = ForestView.of(pruned._spec.forest)
    is_last = (forest.split_left < 0) & (forest.split_right < 0)
    assert 1 < pruned.n_leaves < whole.n_leaves
    assert forest.split_gain[is_last].min() >= 8
    assert forest.leaf_cover.tolist() == np.bincount(pruned.predict_leaves(X)[:, 0]).tolist()


@pytest.mark.parametrize("task", TASKS)
@pytest.mark.parametrize("preset", ["plain", "auto"])
def test_every_loss_learns_as_with_a_tree_for_each_output(task, preset):
    y, params = TASKS[task]
    shared = {"eval_set": (X[600:], y[600:]), "learning_rate": 0.1, "preset": preset, **params}
    shared |= {"max_depth": 3, "subsample": 0.8}
    vector = vector_fit(X[:600], y[:600], n_estimators=300, **shared)
    separate = fit(X[:600], y[:600], n_estimators=100, **shared)
    ours, theirs = (min(next(iter(model.history.values()))) for model in (vector, separate))
    assert vector.n_trees == vector.n_rounds
    assert ours < 1.1 * theirs


@pytest.mark.parametrize("task", TASKS)
def test_the_bytes_are_the_same_on_any_threads_and_processor(task, each_isa):
    y, params = TASKS[task]
    rows = np.arange(9000) % len(y)
    models = [
        vector_fit(X[rows], y[rows], n_estimators=4, n_jobs=threads, subsample=0.7, **params)
        for _ in each_isa()
        for threads in (1, 3)
    ]
    assert len({model.to_bytes() for model in models}) == 1


@pytest.mark.parametrize("preset", ["plain", "auto"])
def test_a_target_in_small_units_is_learnt_beside_one_in_large(preset):
    y = PAIRS * [1e9, 1e-9]
    predictions = vector_fit(X, y, preset=preset, n_estimators=100, max_depth=6).predict(X)
    assert min(r_squared(y[:, k], predictions[:, k]) for k in range(2)) > 0.9


def test_monotone_holds_for_every_target():
    model = vector_fit(X, PAIRS, monotone={0: 1})
    rows = np.repeat(X[:50], 30, axis=0)
    rows[:, 0] = np.tile(np.linspace(-3, 3, 30), 50)
    rises = np.diff(model.predict(rows).reshape(50, 30, 2), axis=1)
    assert rises.min() >= 0 < rises.max()


@pytest.mark.parametrize("preset", ["plain", "auto"])
def test_a_fit_in_two_parts_is_the_whole_one(preset):
    first = vector_fit(X, CLASSES, preset=preset, n_estimators=5)
    second = vector_fit(X, CLASSES, preset=preset, n_estimators=5, init_model=first)
    whole = vector_fit(X, CLASSES, preset=preset, n_estimators=10)
    np.testing.assert_array_equal(second.predict(X), whole.predict(X))


@pytest.mark.parametrize("first_is_vector", [False, True])
def test_either_kind_of_model_continues_with_the_other(first_is_vector):
    first = fit(X, CLASSES, vector_leaves=first_is_vector, n_estimators=3)
    rest = {"vector_leaves": not first_is_vector, "eval_set": (X, CLASSES), "init_model": first}
    model = hb.load(fit(X, CLASSES, **rest).to_bytes())
    loss = hb.metrics.log_loss(np.searchsorted(model.classes, CLASSES), model.predict(X))
    assert model.history["log_loss"][-1] == pytest.approx(loss)
    np.testing.assert_array_equal(model[:3].predict(X), first.predict(X))


def test_the_default_preset_takes_them_with_any_table():
    frame = mixed()
    y = pd.qcut(frame.pop("y"), 3, labels=list("abc"))
    model = hb.train(frame, y, vector_leaves=True)
    explanation = model.explain(frame)
    assert ForestView.of(model._spec.forest).leaf_width == 3
    assert (model.predict_label(frame) == y).mean() > 0.8
    margins = explanation.base_values + explanation.values.sum(axis=1)
    np.testing.assert_allclose(margins, model.predict_margin(frame), atol=1e-9)


def test_one_output_is_unchanged():
    np.testing.assert_array_equal(vector_fit(X, Y).predict(X), fit(X, Y).predict(X))
