import numpy as np
import pytest
from sklearn.model_selection import GroupKFold, KFold, TimeSeriesSplit, cross_val_predict

import hornbeam as hb
from helpers import fit, mixed, smooth

X, Y = smooth(300)
QUICK = {"preset": "plain", "n_estimators": 5}


def folds_of(result, table, **arguments):
    """Which model made each out-of-fold prediction."""
    matches = [model.predict(table, **arguments) == result.predictions for model in result.models]
    assert (np.sum(matches, axis=0) == 1).all()
    return np.argmax(matches, axis=0)


def test_every_form_of_given_folds_matches_scikit_learn():
    frame = mixed(300)
    table, splitter = frame.drop(columns="y"), KFold(3)
    expected = cross_val_predict(hb.HornbeamRegressor(**QUICK), table, frame["y"], cv=splitter)
    pairs = list(splitter.split(table))
    for folds in (splitter, pairs, iter(pairs), np.repeat(list("abc"), 100)):
        result = hb.cross_validate(frame, "y", folds, **QUICK)
        np.testing.assert_array_equal(result.predictions, expected)
        scores = [hb.metrics.rmse(frame["y"][test], expected[test]) for _, test in pairs]
        assert (result.metric, result.scores.tolist()) == ("rmse", scores)
    assert repr(result).endswith(": rmse by fold {:.4g}, {:.4g}, {:.4g}>".format(*scores))


def test_random_folds_are_even_and_keep_the_shares_of_the_classes():
    y = np.arange(300) % 15 == 0
    result = hb.cross_validate(X, y, **QUICK)
    folds = folds_of(result, X)
    assert np.bincount(folds).tolist() == [60] * 5
    assert np.bincount(folds[y]).tolist() == [4] * 5
    plain = folds_of(hb.cross_validate(X, y, stratify=False, **QUICK), X)
    assert np.bincount(plain[y]).tolist() != [4] * 5


@pytest.mark.parametrize("folds", [4, GroupKFold(4)])
@pytest.mark.parametrize("y", [Y, Y > 0])
def test_folds_never_part_a_group(folds, y):
    group = np.arange(300) % 23
    numbers = folds_of(hb.cross_validate(X, y, folds, group=group, **QUICK), X)
    assert len(set(zip(group, numbers, strict=True))) == 23


def test_early_stopping_never_parts_a_group():
    group, held = np.arange(300) % 20, []

    def spy(y, prediction, weight):
        held.append(y)
        return 0

    fit(X, group + 0.5, group=group, metric=spy, validation_fraction=0.25, n_estimators=1)
    assert np.unique(held[0], return_counts=True)[1].tolist() == [15] * 5


def test_offsets_count_and_rows_of_no_weight_are_predicted_but_not_scored():
    weights, offset = np.arange(300) % 3, X[:, 4]
    result = hb.cross_validate(X, Y, 2, sample_weight=weights, offset=offset, metric="mae", **QUICK)
    test = folds_of(result, X, offset=offset) == 0
    expected = hb.metrics.mae(Y[test], result.predictions[test], weights[test])
    assert result.scores[0] == pytest.approx(expected)


def test_a_class_of_one_row_keeps_its_column():
    y = np.where(np.arange(300) == 0, "z", np.where(Y > 0, "a", "b"))
    result = hb.cross_validate(X, y, 3)
    assert result.predictions.shape == (300, 3)
    np.testing.assert_allclose(result.predictions.sum(axis=1), 1)


def test_rows_that_no_fold_holds_out_are_nan():
    predictions = hb.cross_validate(X, Y, TimeSeriesSplit(2), **QUICK).predictions
    assert np.isnan(predictions).tolist() == [True] * 100 + [False] * 200


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"folds": 1}, "from 2 to 300"),
        ({"folds": 5, "group": np.arange(300) % 3}, "from 2 to 3"),
        ({"folds": [([0, 1], [1, 2])]}, "trains and tests on row 1"),
        ({"folds": [([0, 1], [300])]}, "from 0 to 299"),
        ({"folds": [0, 1]}, "folds has 2 rows"),
        ({"folds": np.arange(300) % 2, "group": np.arange(300) // 9}, "the group of row 0"),
    ],
)
def test_bad_folds(arguments, message):
    with pytest.raises(ValueError, match=message):
        hb.cross_validate(X, Y, **arguments, **QUICK)
