"""Settings and scales at which a fit cannot be right must be named."""

import numpy as np
import pytest

import hornbeam as hb
from helpers import fit, smooth

X, Y = smooth()
ONES = np.ones(len(Y))


@pytest.mark.parametrize("preset", ["plain", "auto"])
def test_a_learning_rate_that_diverges_draws_one_warning(preset):
    with pytest.warns(UserWarning, match=r"learning_rate=2\.5 overshoots") as caught:
        hb.train(X, Y, preset=preset, learning_rate=2.5)
    assert len(caught) == 1
    assert hb.metrics.rmse(Y, fit(X, Y, learning_rate=1.9).predict(X)) < Y.std()


@pytest.mark.parametrize(
    ("y", "weight", "message"),
    [
        (Y * 1e-310, None, "y is at most .* too small"),
        (Y, ONES * 1e-320, "sample_weight is at most .* too small"),
        (Y > 0, ONES * 1e-310, "sample_weight is at most .* too small"),
        (Y * 1e-170, ONES * 1e-170, "times sample_weight .* out of the range"),
        (Y * 1e170, ONES * 1e170, "times sample_weight .* out of the range"),
    ],
)
def test_a_scale_that_float64_cannot_fit_is_refused(y, weight, message):
    with pytest.raises(ValueError, match=message):
        hb.train(X, y, sample_weight=weight)


def test_the_smallest_scale_that_is_taken_is_still_learnt():
    scale = 1.01e-306 / np.abs(Y).max()
    errors = [hb.metrics.rmse(Y, fit(X, Y * s).predict(X) / s) for s in (1, scale)]
    assert errors[1] < 1.1 * errors[0]


@pytest.mark.parametrize("scale", [1e160, 1e-170])
def test_gains_beyond_float64_are_named(scale):
    model = fit(X, Y * scale)
    with pytest.warns(UserWarning, match="use kind='splits'"):
        model.importance()
    assert "by effect" in model._repr_html_()
    assert sum(model.importance("splits").values()) == model.n_leaves - model.n_trees


@pytest.mark.parametrize("scale", [2.0**400, 2.0**-400])
def test_gains_within_float64_follow_the_square_of_the_scale(scale):
    expected = {name: gain * scale**2 for name, gain in fit(X, Y).importance().items()}
    assert fit(X, Y * scale).importance() == pytest.approx(expected, rel=1e-6, abs=0)
