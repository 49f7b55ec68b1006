"""The loss that learns a mean and a spread."""

import numpy as np
import onnxruntime
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import norm
from sklearn.metrics import r2_score

import hornbeam as hb
from helpers import fit

RNG = np.random.default_rng(0)
X = RNG.uniform(-1, 1, (12_000, 3))
MEAN, SPREAD = 3 * X[:, 0], np.exp(1.5 * X[:, 1])
Y = RNG.normal(MEAN, SPREAD)
TRAIN, FRESH, TEST = slice(4000), slice(4000, 8000), slice(8000, None)


@pytest.fixture(scope="module")
def model():
    return hb.train(X[TRAIN], Y[TRAIN], loss="normal")


def test_it_learns_the_mean_and_the_spread(model):
    means, spreads = model.predict(X[TEST]).T
    assert np.mean(np.abs(means - MEAN[TEST]) / SPREAD[TEST]) < 0.2
    assert np.mean(np.abs(np.log(spreads / SPREAD[TEST]))) < 0.12
    expected = -norm.logpdf(Y[TEST], means, spreads).mean()
    assert hb.metrics.normal(Y[TEST], model.predict(X[TEST])) == pytest.approx(expected, 1e-12)
    assert model.predict_one(X[-1]) == (means[-1], spreads[-1])


def test_it_starts_from_the_likeliest_constants():
    weights = RNG.integers(0, 3, len(Y))
    constant = fit(X, Y, loss="normal", n_estimators=0, sample_weight=weights)
    assert_allclose(constant.predict_one(X[0]), norm.fit(np.repeat(Y, weights)), 1e-12)


def test_its_intervals_follow_the_spread(model):
    low, high = model.calibrate(X[FRESH], Y[FRESH]).predict_interval(X[TEST], 0.9).T
    holds, quarter = (low <= Y[TEST]) & (Y[TEST] <= high), np.digitize(X[TEST, 1], [-0.5, 0, 0.5])
    # With one width, the four would hold about 100%, 100%, 92% and 68%.
    assert_allclose([holds[quarter == each].mean() for each in range(4)], 0.9, atol=0.07)


@pytest.mark.parametrize("scale", [2.0**-100, 2.0**100])
def test_the_unit_of_the_target_does_not_matter(scale):
    expected = fit(X[TRAIN], Y[TRAIN], loss="normal").predict(X)
    assert_allclose(
        fit(X[TRAIN], Y[TRAIN] * scale, loss="normal").predict(X) / scale, expected, atol=1e-4
    )


@pytest.mark.parametrize(
    "y", [np.zeros(500), np.full(500, 7.0), 1.0 * (X[:500, 0] > 0), np.r_[1e9, Y[1:500]]]
)
def test_no_noise_and_a_wild_row_give_finite_answers(y):
    for preset in ("plain", "auto"):
        found = hb.train(
            X[:500], y, loss="normal", preset=preset, n_estimators=1000, learning_rate=1
        ).predict(X)
        assert np.isfinite(found).all()
        assert found[:, 1].min() > 0


def test_metrics_of_one_number_score_the_mean():
    found = fit(
        X[TRAIN], Y[TRAIN], loss="normal", metric=["normal", "rmse", r2_score], eval_set=(X, Y)
    )
    assert found.history["rmse"][-1] == pytest.approx(hb.metrics.rmse(Y, found.predict(X)[:, 0]))
    assert found.history["r2_score"][-1] == pytest.approx(r2_score(Y, found.predict(X)[:, 0]))
    assert found.history["normal"][-1] == pytest.approx(hb.metrics.normal(Y, found.predict(X)))


def test_the_regressor_predicts_the_mean():
    estimator = hb.HornbeamRegressor(loss="normal", n_estimators=30).fit(X[TRAIN], Y[TRAIN])
    assert estimator.score(X[TEST], Y[TEST]) > 0.4
    assert_array_equal(
        np.transpose(estimator.predict(X, return_std=True)), estimator.model_.predict(X)
    )


def test_its_gradients_are_those_of_its_value():
    loss, margins = hb.losses.Normal(), RNG.standard_normal((len(Y), 2))
    gradients, hessians = loss.gradients(Y, margins)
    for output, step in enumerate(1e-4 * np.eye(2)):
        low, middle, high = (loss.value(Y, margins + k * step) for k in (-1, 0, 1))
        assert_allclose(gradients[:, output], (high - low) / 2e-4, 1e-6, 1e-6)
        assert_allclose(hessians[:, output], (high - 2 * middle + low) / 1e-8, 1e-2, 1e-3)


@pytest.mark.parametrize(
    "params", [{"vector_leaves": True}, {"method": "gradient"}, {"monotone": {0: 1}}]
)
def test_it_works_with_other_settings_on_any_threads(params):
    found = hb.train(X[TRAIN], Y[TRAIN], loss="normal", preset="fast", n_jobs=1, **params)
    best = hb.metrics.normal(Y[TEST], np.c_[MEAN, SPREAD][TEST])
    assert hb.metrics.normal(Y[TEST], found.predict(X[TEST])) < best + 0.1
    assert (
        hb.train(X[TRAIN], Y[TRAIN], loss="normal", preset="fast", n_jobs=3, **params).to_bytes()
        == found.to_bytes()
    )


def test_it_is_saved_and_exported(model, tmp_path):
    assert_array_equal(hb.load(model.to_bytes()).predict(X), model.predict(X))
    model.to_onnx(tmp_path / "model.onnx")
    (found,) = onnxruntime.InferenceSession(tmp_path / "model.onnx").run(None, {"X": X})
    assert_allclose(found, model.predict(X), 1e-12, 1e-12)
    with pytest.raises(ValueError, match="no objective for the link 'normal'"):
        model.to_lightgbm(tmp_path / "model.txt")


def test_what_it_cannot_fit_is_named():
    with pytest.raises(ValueError, match="one column of y, not 2"):
        fit(X, np.c_[Y, Y], loss="normal")
    with pytest.raises(ValueError, match="offset needs two columns"):
        fit(X, Y, loss="normal", offset=MEAN)
    known = np.c_[MEAN, np.log(SPREAD)]
    constant = fit(X, Y, loss="normal", offset=known, n_estimators=0)
    assert_allclose(constant.predict(X, offset=known), np.c_[MEAN, SPREAD], 0.03, 0.03)


@pytest.mark.parametrize(
    ("y", "loss", "names"),
    [
        (Y, "normal", ("mean", "std")),
        (Y, "quantile([0.1, 0.9])", (0.1, 0.9)),
        (pd.DataFrame({"price": Y, "days": MEAN}), None, ("price", "days")),
        (pd.DataFrame({5: Y, 0: MEAN}), None, (0, 1)),
    ],
)
def test_several_outputs_keep_their_names_and_their_numbers(y, loss, names):
    explanation = hb.load(fit(X, y, loss=loss, n_estimators=2).to_bytes()).explain(X[:9])
    assert explanation.outputs == names
    for output in (names[1], 1):
        assert_array_equal(explanation.for_output(output).values, explanation.values[..., 1])


def test_continuing_refuses_the_targets_in_another_order():
    y = pd.DataFrame({"price": Y, "days": MEAN})
    with pytest.raises(ValueError, match=r"\['days', 'price'\], but init_model has"):
        fit(X, y[["days", "price"]], init_model=fit(X, y, n_estimators=1))
