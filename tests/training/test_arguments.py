"""Targets, and what is refused."""

import numpy as np
import pandas as pd
import pytest

import hornbeam as hb
from helpers import fit, groups, step

X, Y = step()


def with_row_7(value, others=1.0):
    return np.where(np.arange(400) == 7, value, others)


@pytest.mark.parametrize(
    "labels", [(-1, 3, 70), ("low", "mid", "top"), (2**60, 2**60 + 1, 2**60 + 2), (1, 2.5, "x")]
)
def test_class_labels_come_back_as_they_were(labels):
    rows, y = groups([0, 10, 20])[0], [label for label in labels for _ in range(100)]
    model = hb.load(fit(rows, y, loss="log_loss").to_bytes())
    assert model.classes == list(labels)
    assert model.predict_label(rows).tolist() == y
    np.testing.assert_allclose(model.predict(rows).sum(axis=1), 1)


@pytest.mark.parametrize(
    ("y", "classes"),
    [
        (Y > 5, [False, True]),
        (1.0 * (Y > 5), [0, 1]),
        (np.where(Y > 5, "yes", "no"), ["no", "yes"]),
        (pd.Categorical(np.where(Y > 5, 7, 3), categories=[9, 7, 3]), [3, 7]),
    ],
)
def test_the_target_chooses_the_loss_and_predict_gives_the_second_class(y, classes):
    model = fit(X, y)
    assert (model.params.loss, model.classes) == ("log_loss", classes)
    assert list(map(type, model.classes)) == list(map(type, classes))
    np.testing.assert_allclose(model.predict(X), Y > 5, atol=0.05)


def test_a_few_whole_numbers_are_a_regression_with_a_warning():
    with pytest.warns(UserWarning, match="3 distinct whole numbers") as caught:
        assert fit(*groups("abc")).classes is None
    assert caught[0].filename.endswith("helpers.py")


def test_a_lone_class_that_is_not_the_positive_one_gets_a_warning():
    with pytest.warns(UserWarning, match="only the class 'no'"):
        assert fit(X, ["no"] * 400).predict_label(X[:1]) == ["no"]


def test_target_and_weight_columns_are_not_features():
    model = fit(X.assign(y=Y, weight=2.0), "y", sample_weight="weight")
    assert model.columns == ["a", "b"]
    assert model.to_bytes() == fit(X, Y[:, None], sample_weight=[2] * 400).to_bytes()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"y": with_row_7(np.nan, Y)}, "y is missing .* row 7"),
        ({"y": with_row_7(np.inf, Y)}, "y is infinite at row 7"),
        ({"y": with_row_7(None, np.where(Y > 5, "a", "b"))}, "y is missing .* row 7"),
        ({"y": Y[:399]}, "y has 399 rows"),
        ({"y": np.zeros((400, 2, 2))}, r"y holds an array of shape \(400, 2, 2\)"),
        ({"y": "c"}, "y names the column 'c'"),
        ({"y": ["a"] * 400, "loss": "squared_error"}, "y must be numbers, but row 0 is 'a'"),
        ({"loss": "log_loss"}, "continuous"),
        ({"sample_weight": with_row_7(-1)}, "sample_weight is negative at row 7: -1"),
        ({"sample_weight": with_row_7(np.nan)}, "sample_weight is missing .* row 7"),
        ({"sample_weight": np.zeros(400)}, "zero for every row"),
        ({"eval_set": (X, with_row_7(np.nan))}, "eval_set's y is missing .* row 7"),
        ({"y": Y > 5, "eval_set": (X, with_row_7(2))}, "class 2.0 at row 7"),
        ({"eval_set": X}, "eval_set needs its own y"),
        ({"eval_set": (X[["a"]], Y)}, "needs the column 'b'"),
        ({"X": X[:0], "y": Y[:0]}, "X has 0 rows"),
        ({"X": X[["a"]], "y": "a"}, "no feature columns"),
        ({"X": np.broadcast_to(0.0, (2**31 + 1, 1))}, "2,147,483,647"),
        ({"categorical": ["c"]}, "categorical names 'c'"),
        ({"learning_rate": 0}, "learning_rate must be a finite number above 0, not 0"),
        ({"learning_rate": 1e30}, "diverged"),
        ({"max_bins": 65_536}, "max_bins must be an integer from 2 to 65,535, or 'exact'"),
        ({"subsample": float("nan")}, "subsample must be"),
        ({"method": "dart"}, "method must be 'newton' or 'gradient'"),
        ({"loss": "mse"}, "unknown loss 'mse'; the names are absolute_error"),
        ({"metric": "nope"}, "unknown metric 'nope'"),
        ({"initial_margin": [1, 2]}, "initial_margin must be"),
        ({"n_jobs": 0}, "n_jobs must not be 0"),
    ],
)
def test_invalid_values_are_named(arguments, message):
    with pytest.raises(ValueError, match=message):
        fit(**{"X": X, "y": Y, **arguments})


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"num_leaves": 31}, "hornbeam's name is 'max_leaves'"),
        ({"eta": 0.1}, "hornbeam's name is 'learning_rate'"),
        ({"gamma": 1}, "'reg_gamma', which is half"),
        ({"max_dpeth": 3}, "did you mean 'max_depth'"),
        ({"max_depth": 2.5}, "max_depth must be an integer"),
        ({"max_depth": True}, "max_depth must be an integer"),
        ({"loss": hb.losses.LogLoss}, "an instance of Loss"),
    ],
)
def test_wrong_names_and_types_get_a_hint(params, message):
    with pytest.raises(TypeError, match=message):
        fit(X, Y, **params)
