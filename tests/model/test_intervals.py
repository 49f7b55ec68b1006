import numpy as np
import pytest

import hornbeam as hb
from helpers import fit


def fan(rows, seed):
    """The noise grows with x."""
    rng = np.random.default_rng(seed)
    x = rng.random(rows)
    return {"x": x, "y": 3 * x + (0.1 + x) * rng.standard_normal(rows)}


POINT = fit(fan(2000, 0), "y", max_depth=2)
QUANTILES = fit(fan(2000, 0), "y", loss=hb.losses.Quantile([0.1, 0.5, 0.9]), max_depth=2)
FRESH = fan(20_000, 2)


def covered(model, coverage, rows=FRESH):
    low, high = model.predict_interval(rows, coverage).T
    return (low <= rows["y"]) & (rows["y"] <= high)


@pytest.mark.parametrize("coverage", [0.5, 0.9, 0.99])
@pytest.mark.parametrize("model", [POINT, QUANTILES])
def test_saved_intervals_have_their_coverage(model, coverage):
    calibrated = hb.load(model.calibrate(fan(20_000, 1), "y").to_bytes())
    assert covered(calibrated, coverage).mean() == pytest.approx(coverage, abs=0.012)
    np.testing.assert_array_equal(calibrated.predict(FRESH), model.predict(FRESH))


def test_a_quantile_models_widths_follow_the_noise():
    hits = covered(QUANTILES.calibrate(fan(5000, 1), "y"), 0.9)
    for side in (FRESH["x"] < 0.3, FRESH["x"] > 0.7):
        assert hits[side].mean() == pytest.approx(0.9, abs=0.04)


def test_the_finite_sample_rank():
    constant = fit({"x": [0]}, [0.0])
    model = constant.calibrate({"x": [0] * 19}, np.arange(1, 20))
    for coverage, reach in ((0.9, 18), (0.91, 19), (0.5, 10)):
        np.testing.assert_allclose(model.predict_interval([[0]], coverage), [[-reach, reach]])
    with pytest.raises(ValueError, match="needs 99 calibration rows"):
        model.predict_interval([[0]], 0.99)


def test_counts_with_an_offset_are_never_below_zero():
    rows = fan(2000, 3) | {"y": np.arange(2000) % 2, "exposure": np.zeros(2000)}
    model = fit(rows, "y", loss="poisson", offset="exposure").calibrate(rows, "y")
    assert model.predict_interval(rows).min() == 0
    assert model.predict_interval(rows, offset=3).min() > 1


def test_changing_the_trees_drops_the_calibration():
    calibrated = POINT.calibrate(FRESH, "y")
    for model in (POINT, calibrated[:5], fit(FRESH, "y", init_model=calibrated)):
        with pytest.raises(ValueError, match="no intervals"):
            model.predict_interval(FRESH)


def test_refusals():
    X, y = {"x": FRESH["x"][:50]}, np.abs(FRESH["y"][:50])
    for model in (fit(X, np.c_[y, y]), fit(X, y, loss="cox")):
        with pytest.raises(ValueError, match="only a regression"):
            model.calibrate(X, y)
    with pytest.raises(ValueError, match=r"y is missing.* row 7"):
        POINT.calibrate(X, np.where(np.arange(50) == 7, np.nan, y))
    with pytest.raises(ValueError, match="coverage must be"):
        POINT.calibrate(X, y).predict_interval(X, 90)
