import numpy as np
import pytest

from helpers import fit, smooth

X, Y = smooth()
LABELS = np.array(["a", "b", "c"])[np.digitize(Y, [0, 1])]
MODEL = fit(X, LABELS, n_estimators=6, max_depth=2)


def test_facts_and_shapes():
    assert (MODEL.n_rounds, MODEL.n_trees) == (6, 18)
    leaves = MODEL.predict_leaves(X)
    assert leaves.shape == (500, 18)
    assert MODEL.n_leaves == sum(len(set(tree)) for tree in leaves.T)
    assert MODEL.predict(X).shape == MODEL.predict_margin(X).shape == (500, 3)
    assert MODEL.predict_label(X[:0]).shape == (0,)
    assert MODEL.predict_label(X).tolist() == ["abc"[k] for k in MODEL.predict(X).argmax(axis=1)]
    assert "5 columns, 3 classes, 18 trees" in repr(MODEL)


@pytest.mark.parametrize(("stop", "rounds"), [(0, 0), (4, 4), (-1, 5), (99, 6), (None, 6)])
def test_a_slice_is_the_shorter_fit(stop, rounds):
    assert MODEL[:stop].to_bytes() == fit(X, LABELS, n_estimators=rounds, max_depth=2).to_bytes()


def test_only_the_first_rounds_can_be_sliced():
    for rounds in (slice(2, 4), slice(None, None, 2)):
        with pytest.raises(ValueError, match=r"model\[:k\]"):
            MODEL[rounds]
    with pytest.raises(TypeError, match=r"model\[:k\]"):
        MODEL[3]


def test_a_model_cannot_be_changed():
    MODEL.columns.clear()
    MODEL.classes.clear()
    assert (len(MODEL.columns), len(MODEL.classes)) == (5, 3)
    for owner, name in ((MODEL, "n_rounds"), (MODEL, "novelty"), (MODEL.params, "max_depth")):
        with pytest.raises(AttributeError):
            setattr(owner, name, 1)


def test_a_regression_has_no_labels():
    with pytest.raises(ValueError, match="no classes"):
        fit(X, Y).predict_label(X)


def test_trained_leaves_fit_float32():
    leaves = MODEL._spec.forest.arrays()["leaf_value"]
    np.testing.assert_array_equal(leaves.astype(np.float32), leaves)


def test_importance_adds_up_gains_or_counts_splits():
    rows = {"idle": [0, 0, 0, 0], "x": [1, 1, 2, 2]}
    model = fit(rows, [0.5, 0.5, 4.5, 4.5], n_estimators=2, learning_rate=0.5, reg_lambda=0)
    assert model.importance() == {"idle": 0, "x": 8 + 2}
    assert model.importance("splits") == {"idle": 0, "x": 2}
    with pytest.raises(ValueError, match="'gain', 'splits' or 'effect'"):
        model.importance("cover")
