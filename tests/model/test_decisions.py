"""Calibrated probabilities and thresholds, in the model, its file, C and the exports."""

import ctypes
import json

import lightgbm
import numpy as np
import onnxruntime
import pytest
import xgboost
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression

import hornbeam as hb
from c_interface import Row, library, opened, require
from helpers import fit

RNG = np.random.default_rng(0)
X = RNG.standard_normal((9000, 3))
SCORES = np.c_[np.zeros(len(X)), 1.5 * X[:, 0] - 2.5, X[:, 1] - 2] + RNG.gumbel(size=X.shape)
MANY, TWO = np.take(["a", "b", "c"], SCORES.argmax(axis=1)), SCORES.argmax(axis=1) == 1
TRAIN, FRESH, TEST = slice(3000), slice(3000, 6000), slice(6000, None)


def balanced(y):
    return fit(X[TRAIN], y[TRAIN], class_weight="balanced", n_estimators=40, max_depth=3)


def calibrated(y):
    return balanced(y).calibrate(X[FRESH], y[FRESH])


def test_two_classes_get_a_logistic_regression_on_their_margin():
    model = balanced(TWO)
    peer = LogisticRegression(C=1e9, tol=1e-10).fit(
        model.predict_margin(X[FRESH])[:, None], TWO[FRESH]
    )
    expected = peer.predict_proba(model.predict_margin(X)[:, None])[:, 1]
    assert_allclose(calibrated(TWO).predict(X), expected, atol=1e-3)
    assert_array_equal(calibrated(TWO).predict_margin(X), model.predict_margin(X))


@pytest.mark.parametrize("y", [TWO, MANY], ids=["two", "many"])
def test_it_undoes_class_weights(y):
    before, after = balanced(y), calibrated(y)
    truth = np.unique(y, return_inverse=True)[1]
    shares = np.bincount(truth[FRESH])[-1 if y is TWO else slice(None)] / 3000
    assert_allclose(after.predict(X[FRESH]).mean(axis=0), shares, rtol=1e-6)
    losses = [hb.metrics.log_loss(truth[TEST], x.predict(X[TEST])) for x in (before, after)]
    assert losses[1] < 0.8 * losses[0]
    assert np.mean(after.predict_label(X) == y) > np.mean(before.predict_label(X) == y)


def test_several_labels_get_a_shift_each():
    y = np.c_[TWO, MANY == "c"]
    model = fit(X[TRAIN], y[TRAIN], sample_weight=1 + 9 * TWO[TRAIN]).calibrate(X[FRESH], y[FRESH])
    assert_allclose(model.predict(X[FRESH]).mean(axis=0), y[FRESH].mean(axis=0), rtol=1e-6)


@pytest.mark.parametrize(
    "params",
    [
        {"objective": "multiclassova", "num_class": 3, "sigmoid": 2},
        {"objective": "multiclass", "num_class": 3},
    ],
)
def test_an_imported_model(params):
    y = SCORES.argmax(axis=1)
    peer = lightgbm.train(params | {"verbose": -1}, lightgbm.Dataset(X[TRAIN], y[TRAIN]), 3)
    model = hb.convert(peer).calibrate(X[FRESH], y[FRESH])
    assert_allclose(model.predict(X[FRESH]).mean(axis=0), np.bincount(y[FRESH]) / 3000, rtol=1e-6)


def test_classes_that_do_not_overlap_keep_a_finite_slope():
    y = X[:, 0] > 0
    rows = np.flatnonzero(np.abs(X[:, 0]) > 1)
    chances = fit(X, y).calibrate(X[rows], y[rows]).predict(X[rows])
    assert 1e-9 < chances.min() < chances.max() < 1 - 1e-9


def test_calibrating_again_slicing_and_continuing_drop_the_earlier_calibration():
    model, after = balanced(TWO), calibrated(TWO)
    assert (
        after.calibrate(X[TEST], TWO[TEST]).to_bytes()
        == model.calibrate(X[TEST], TWO[TEST]).to_bytes()
    )
    assert after[:10].to_bytes() == model[:10].to_bytes()
    assert fit(X, TWO, init_model=after).to_bytes() == fit(X, TWO, init_model=model).to_bytes()


def test_a_threshold_that_loses_its_calibration_draws_a_warning():
    model = calibrated(TWO).with_threshold(0.2)
    for change in (lambda: model[:10], lambda: fit(X, TWO, init_model=model)):
        with pytest.warns(UserWarning, match=r"the threshold 0\.2 stays, but the calibration"):
            change()


def test_a_model_of_chances_is_calibrated_by_events():
    model = fit(X, 1 / (1 + np.exp(-X[:, 0])), loss="log_loss")
    assert model.calibrate(X, TWO).predict(X).mean() == pytest.approx(TWO.mean())
    assert_array_equal(model.calibrate(X, TWO / 2).predict(X), model.predict(X))


@pytest.mark.parametrize("y", [TWO, MANY], ids=["two", "many"])
def test_the_estimators_decision_function_agrees_with_its_labels(y):
    estimator = hb.HornbeamClassifier.from_model(calibrated(y))
    scores = estimator.decision_function(X)
    winners = 1 * (scores > 0) if y is TWO else scores.argmax(axis=1)
    assert_array_equal(estimator.classes_[winners], estimator.predict(X))


def test_a_random_forest_takes_a_threshold_and_no_calibration():
    forest = RandomForestClassifier(5, max_depth=3, random_state=0).fit(X, TWO)
    labels = hb.convert(forest).with_threshold(0.2).predict_label(X)
    assert_array_equal(labels, forest.predict_proba(X)[:, 1] > 0.2)
    with pytest.raises(ValueError, match="random forest"):
        hb.convert(forest).calibrate(X, TWO)


def test_a_threshold_moves_only_the_labels():
    model = balanced(TWO)
    cut = float(model.predict(X)[0])
    moved = model.with_threshold(cut)
    assert_array_equal(moved.predict_label(X), model.predict(X) > cut)
    assert_array_equal(moved.predict(X), model.predict(X))
    assert (model.threshold, moved.threshold, balanced(MANY).threshold) == (0.5, cut, None)
    assert_array_equal(hb.HornbeamClassifier.from_model(moved).predict(X), moved.predict_label(X))


@pytest.fixture(scope="module", params=["two", "many"])
def decided(request):
    return calibrated(TWO).with_threshold(0.2) if request.param == "two" else calibrated(MANY)


def test_both_are_saved_and_hold_in_c(decided):
    assert_array_equal(hb.load(decided.to_bytes()).predict(X), decided.predict(X))
    assert_array_equal(hb.load(decided.to_bytes()).predict_label(X), decided.predict_label(X))
    rows, batch = X[:300], ctypes.c_void_p()
    chances, classes = np.empty_like(decided.predict(rows)), np.empty(300, np.int32)
    with opened(decided.to_bytes()) as model:
        require(library.hornbeam_predict(model, rows.ctypes.data, 300, chances.ctypes.data))
        require(library.hornbeam_batch_new(model, ctypes.byref(batch)))
        builder = Row(model)
        for row in rows.tolist():
            assert [builder.set(*cell) for cell in enumerate(row)] == [0] * 3
            require(library.hornbeam_batch_add(batch, builder.handle, None, 0))
        require(library.hornbeam_batch_classify(batch, classes.ctypes.data))
        library.hornbeam_batch_free(batch)
    assert_array_equal(chances, decided.predict(rows))
    assert_array_equal(np.take(decided.classes, classes), decided.predict_label(rows))


def test_both_hold_in_the_exports(decided, tmp_path):
    decided.to_onnx(tmp_path / "model.onnx")
    session = onnxruntime.InferenceSession(tmp_path / "model.onnx")
    assert_allclose(session.run(None, {"X": X})[0], decided.predict(X), rtol=1e-12)
    stored = session.get_modelmeta().custom_metadata_map.get("decision_threshold", "null")
    assert json.loads(stored) == decided.threshold
    decided.to_lightgbm(tmp_path / "model.txt")
    peer = lightgbm.Booster(model_file=tmp_path / "model.txt")
    assert_allclose(peer.predict(X), decided.predict(X), atol=1e-12)
    assert hb.load(tmp_path / "model.txt").threshold == decided.threshold


def test_what_cannot_be_calibrated_is_named():
    model, y = balanced(MANY), SCORES.argmax(axis=1)
    with pytest.raises(ValueError, match="no row of the class 'c'"):
        model.calibrate(X[MANY != "c"], MANY[MANY != "c"])
    with pytest.raises(ValueError, match="the class 'd' at row 1, which the model lacks"):
        model.calibrate(X[:2], ["a", "d"])
    with pytest.raises(ValueError, match="worse than chance"):
        balanced(TWO).calibrate(X, ~TWO)
    with pytest.raises(ValueError, match="y must be one column, not 3"):
        model.calibrate(X, X)
    winners = xgboost.train(
        {"objective": "multi:softmax", "num_class": 3}, xgboost.DMatrix(X, y), 1
    )
    with pytest.raises(ValueError, match="no probabilities"):
        hb.convert(winners).calibrate(X, y)


def test_a_threshold_is_a_probability_of_two_classes():
    for model in (balanced(MANY), fit(X, X[:, 0])):
        with pytest.raises(ValueError, match="one probability of two classes"):
            model.with_threshold(0.3)
    for threshold in (-0.1, 20, np.nan):
        with pytest.raises(ValueError, match="threshold must be a number from 0 to 1"):
            balanced(TWO).with_threshold(threshold)
