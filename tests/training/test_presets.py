"""The presets "fast" and "best", habits from other libraries, and `time_limit`."""

import types

import numpy as np
import pandas as pd
import pytest

import hornbeam as hb
from helpers import smooth
from hornbeam.training import booster, time_limit
from transforms.posts import posts

X, Y = smooth(1500)
FRESH, FRESH_Y = smooth(5000, seed=1)
DEFAULT = hb.train(X, Y)


def error(model):
    return hb.metrics.rmse(FRESH_Y, model.predict(FRESH))


def test_fast_is_smaller_and_best_is_no_worse():
    fast, best = (hb.train(X, Y, preset=preset) for preset in ("fast", "best"))
    assert fast.n_leaves < DEFAULT.n_leaves < best.n_leaves
    assert (
        error(best) < 1.005 * error(DEFAULT) < error(fast) < error(hb.train(X, Y, preset="plain"))
    )
    assert (fast.params.preset, best.given_params) == ("fast", {"preset": "best"})


def test_only_best_reads_text_unasked():
    frame = posts(300)
    assert hb.train(frame, "y", preset="best", n_estimators=5).schema[0].kind == "text"
    with pytest.warns(UserWarning, match="looks like free text"):
        assert hb.train(frame, "y", preset="fast").schema[0].kind == "category"


@pytest.mark.parametrize("given", [{"n_estimators": 2000}, {"learning_rate": 0.01}])
def test_a_given_schedule_is_kept_and_costs_little(given):
    model = hb.train(X, Y, **given)
    assert model.n_rounds == given.get("n_estimators", model.n_rounds)
    assert model.params.learning_rate == given.get("learning_rate", model.params.learning_rate)
    assert error(model) < 1.02 * error(DEFAULT)


def test_a_long_step_is_kept_and_beats_one_booster_at_its_best_round():
    model = hb.train(X, Y, learning_rate=0.2)
    alone = hb.train(X, Y, learning_rate=0.2, n_estimators=200)
    assert model.params.learning_rate == 0.2
    assert error(model) < min(error(alone[:rounds]) for rounds in range(10, 201, 10))


def test_an_eval_set_keeps_the_blend_and_scores_the_model_that_is_returned():
    (rows, y), seen = smooth(1000, seed=2), []
    model = hb.train(X, Y, eval_set=(rows, y), callbacks=lambda state: seen.append(state.scores))
    history = model.history["rmse"]
    assert model.n_trees > model.n_rounds == np.argmin(history) + 1
    assert [scores["rmse"] for scores in seen] == history
    for rounds in (1, 9, model.n_rounds):
        assert history[rounds - 1] == pytest.approx(
            hb.metrics.rmse(y, model[:rounds].predict(rows))
        )
    assert error(model) < 1.01 * error(DEFAULT)
    assert repr(model).endswith(" on eval_set>")


def test_noise_categories_do_not_become_hundreds_of_features():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.integers(0, 50, (3000, 20)).astype(str))
    model = hb.train(frame, (frame[0].astype(int) % 10).astype(str), n_estimators=1)
    assert [
        each
        for each in model._spec.schema.transforms
        if len(each.columns) > 1 and 0 not in each.columns
    ] == []


@pytest.fixture
def clock(monkeypatch):
    """A clock on which each booster's round takes 1/64 s, and nothing else takes any time."""
    now, update = types.SimpleNamespace(seconds=0), booster.Booster.update_margins

    def ticking(self, trees):
        now.seconds += 1 / 64
        update(self, trees)

    monkeypatch.setattr(booster.Booster, "update_margins", ticking)
    monkeypatch.setattr(time_limit, "time", types.SimpleNamespace(monotonic=lambda: now.seconds))
    return now


@pytest.mark.parametrize("preset", ["auto", "plain", "fast", "best"])
@pytest.mark.parametrize("limit", [1.25, 6])
def test_a_time_limit_is_kept_and_the_model_is_finished(preset, limit, clock):
    model = hb.train(X, Y, preset=preset, time_limit=limit)
    assert clock.seconds <= limit
    assert error(model) < 0.75  # a constant has 1.3, and the noise is 0.5


def test_a_limit_that_is_not_reached_changes_nothing():
    np.testing.assert_array_equal(hb.train(X, Y, time_limit=1e6).predict(X), DEFAULT.predict(X))
    assert hb.train(X, Y, time_limit=1e-9).n_rounds == 1
