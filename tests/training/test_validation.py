"""Which rows are held out, and what is said when they are a poor guide or one row would decide."""

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

import hornbeam as hb
from helpers import fit, smooth
from hornbeam.data.splitting import later_folds
from hornbeam.data.targets import Targets


def noisy_classes(rows, seed):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.normal(size=(rows, 5)), columns=list("abcde"))
    return X, X["a"].to_numpy() + 1.3 * rng.normal(size=rows) > 0


def drifting(rows=2000):
    """Daily rows, with noise that lasts 20 days."""
    rng = np.random.default_rng(0)
    noise = np.convolve(rng.normal(size=rows + 19), np.ones(20), "valid") / 2
    frame = noisy_classes(rows, 1)[0].assign(day=pd.date_range("2015-01-01", periods=rows))
    return frame.assign(y=frame["a"] + noise > 0)


def test_copies_are_named():
    X, y = noisy_classes(300, 0)
    with pytest.warns(UserWarning, match="300 rows are copies of others.* group="):
        hb.train(pd.concat([X, X]), np.r_[y, y])
    with pytest.warns(UserWarning, match="copies") as caught:
        hb.cross_validate(pd.concat([X, X]), np.r_[y, y], 4)
    assert len(caught) == 1
    grouped = hb.train(pd.concat([X, X]), np.r_[y, y], group=np.tile(np.arange(300), 2))
    fresh, truth = noisy_classes(5000, 1)
    assert hb.metrics.log_loss(truth, grouped.predict(fresh)) < 0.66
    assert repr(grouped).endswith(" on random groups>")


@pytest.mark.parametrize("kind", [int, str])
def test_repeated_customers_are_named(kind):
    X, y = noisy_classes(150, 0)
    visits = X.loc[X.index.repeat(4)] + np.random.default_rng(1).normal(size=(600, 5)) / 3
    visits["customer"] = visits.index.astype(kind)
    with pytest.warns(UserWarning, match="same 'customer'.* group='customer'"):
        hb.train(visits, y.repeat(4))


@pytest.mark.parametrize("as_number", [False, True])
def test_an_order_in_time_is_named_and_time_mends_it(as_number):
    frame = drifting().assign(**{"day": np.arange(2000)} if as_number else {})
    with pytest.warns(UserWarning, match="latest rows by 'day'.* time='day'"):
        hopeful = hb.train(frame[:1000], "y")
    model, later = hb.train(frame[:1000], "y", time="day"), frame[1000:]
    losses = [hb.metrics.log_loss(later["y"], each.predict(later)) for each in (model, hopeful)]
    # The model carries on with the noise of its last days, which decides how it does later.
    assert losses[0] < 0.6 * losses[1]
    assert model.history["log_loss"][-1] > 1.3 * hopeful.history["log_loss"][-1]
    assert "day" in model.columns
    assert repr(hb.load(model.to_bytes())).endswith(" on the latest rows>")
    assert "on the latest rows" in model._repr_html_()


@pytest.mark.parametrize("seed", range(20))
def test_held_out_rows_are_later_and_part_no_group_or_time(seed):
    rng = np.random.default_rng(seed)
    time = rng.integers(0, rng.integers(3, 40), 60).astype(float)
    group = rng.integers(0, 40, 60) if seed % 2 else None
    folds = later_folds(Targets(time, group=group, time=time), [0.3, 0.6, 0.9])
    for training, held_out in folds:
        assert time[training].max() < time[held_out].min()
        assert group is None or not set(group[training]) & set(group[held_out])
    held = np.concatenate([fold.held_out for fold in folds])
    assert len(set(held)) == len(held)


def test_groups_that_all_start_together_are_refused():
    rows = np.arange(300)
    with pytest.raises(ValueError, match="the same at the start of every group"):
        hb.train(*noisy_classes(300, 0), time=rows // 30, group=rows % 30)


def test_early_stopping_holds_out_the_latest_rows():
    X, y = smooth(400)
    time = np.random.default_rng(0).permutation(400)
    model = fit(X, y, time=time, validation_fraction=0.25)
    expected = fit(X[time < 300], y[time < 300], eval_set=(X[time >= 300], y[time >= 300]))
    assert model.history == expected.history


def test_cross_validation_tests_each_period_on_those_before():
    frame = drifting(400).sample(frac=1, random_state=0)
    result = hb.cross_validate(frame, "y", 3, time="day", preset="plain", n_estimators=5)
    period = frame.index.to_numpy() // 100
    assert np.isnan(result.predictions[period == 0]).all()
    for number in (1, 2, 3):
        expected = fit(frame[period < number], "y", n_estimators=5, learning_rate=0.1)
        rows = period == number
        np.testing.assert_array_equal(result.predictions[rows], expected.predict(frame[rows]))


def test_a_class_may_first_appear_among_the_latest_rows():
    X, y = noisy_classes(300, 0)
    classes = np.where(np.arange(300) > 290, "new", np.where(y, "yes", "no"))
    model = hb.HornbeamClassifier().fit(X, classes, time=np.arange(300)).model_
    assert np.isfinite(model.history["log_loss"]).all()


@pytest.mark.parametrize(
    ("time", "message"),
    [
        (np.zeros(300), "time= has only one value"),
        (["2024-01-01"] * 300, "convert text to datetimes"),
        (np.r_[np.nan, np.arange(299)], r"time is missing \(NaN\) at row 0"),
        ("when", "time names the column 'when', which the table lacks"),
    ],
)
def test_unusable_times(time, message):
    with pytest.raises(ValueError, match=message):
        hb.train(*noisy_classes(300, 0), time=time)


@pytest.mark.parametrize("row", [3, 77, 250])
def test_one_wild_target_is_named_and_decides_nothing(row):
    rng = np.random.default_rng(0)
    X = rng.random((500, 2))
    y, weights = X @ [100, 50] + rng.normal(size=500), np.arange(500) > 1
    wild = np.where(np.arange(500) == row, 99_999, y)
    with pytest.warns(UserWarning, match=f"99999 at row {row} .* loss='huber'") as caught:
        model = hb.train(X, wild, sample_weight=weights)
    assert len(caught) == 1
    assert np.median(np.abs(model.predict(X) - y)) < 1.4
    assert fit(X, wild, n_estimators=0).predict(X[:1]) == pytest.approx(wild.mean())


def test_a_long_tail_or_a_rare_event_is_no_outlier():
    X, rng = smooth(2000)[0], np.random.default_rng(0)
    for y in (rng.lognormal(sigma=2, size=2000), (np.arange(2000) == 7) * 2.5):
        assert hb.train(X, y, n_estimators=0).predict(X[:1]) == pytest.approx(y.mean())


@pytest.mark.parametrize("row", range(0, 300, 50))
def test_one_heavy_weight_decides_nothing(row):
    X = np.random.default_rng(0).random((300, 2))
    y = 10.0 * (X[:, 0] > 0.5) + X[:, 1] / 100
    model = hb.train(X, y, sample_weight=np.where(np.arange(300) == row, 1e8, 1))
    assert hb.metrics.rmse(y, model.predict(X)) < 1


def test_a_metric_that_never_improves_is_named():
    X, y = noisy_classes(3000, 0)

    def auc(y, prediction, weight):
        return hb.metrics.auc(y, prediction, weight)

    rare = {"metric": "accuracy", "learning_rate": 0.02, "early_stopping_rounds": 30}
    with pytest.warns(UserWarning, match="accuracy never improved.* metric="):
        fit(X, X["a"] > 2.3, **rare | {"n_estimators": 500, "early_stopping_rounds": 10})
    with pytest.warns(UserWarning, match="auc never improved.*higher_is_better"):
        hb.train(X, X.sum(axis=1) > 0, metric=auc)
    with pytest.warns(UserWarning, match="log_loss never improved.* eval_set="):
        hb.train(X, y, eval_set=(X, ~y))


def test_a_metric_of_scikit_learn_works_as_it_is():
    (X, y), weights = smooth(), np.linspace(1, 2, 500)
    held = {"X": X, "y": y, "sample_weight": weights}
    history = fit(X, y, eval_set=held, metric=[metrics.mean_absolute_error, "mae"]).history
    assert history["mean_absolute_error"] == pytest.approx(history["mae"])
