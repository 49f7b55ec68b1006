"""Tables that train, but probably not as their owner thinks."""

import tracemalloc

import numpy as np
import pandas as pd
import polars as pl
import pytest

import hornbeam as hb
from helpers import fit, step

X, Y = step(300)
AMOUNTS = [f"{value:.2f}" for value in np.linspace(1, 900, 299)]
DAYS = pd.date_range("2024-01-01", periods=300)


@pytest.mark.parametrize("form", [pd.DataFrame, pl.DataFrame, dict])
@pytest.mark.parametrize(
    ("values", "message"),
    [
        ([*AMOUNTS, "unknown"], "'c' looks like numbers.*'unknown'"),
        ([*(str(n) for n in range(299)), "?"], r"'c' looks like numbers.*'\?'"),
        ([f"${n * 1000:,}" for n in range(300)], "'c' looks like numbers"),
        (DAYS.strftime("%Y-%m-%d").tolist(), "'c' looks like dates"),
        (DAYS.strftime("%Y-%m-%dT%H:%M:%SZ").tolist(), "'c' looks like dates"),
    ],
)
def test_text_that_looks_like_numbers_or_dates_draws_one_warning(values, message, form):
    with pytest.warns(UserWarning, match=message) as caught:
        fit(form({"a": X["a"].tolist(), "c": values}), Y)
    assert len(caught) == 1
    for confirmed in ({"c": pd.Categorical(values)}, {"c": values}):
        model = fit(confirmed, Y, categorical=["c"] * isinstance(confirmed["c"], list))
        assert model.schema[0].kind == "category"


@pytest.mark.parametrize(
    "values",
    [[f"{n:05}" for n in range(300)], [str(n) for n in range(300)], ["1", "2", "3+"] * 100],
    ids=["codes", "ids", "few"],
)
def test_ordinary_labels_draw_none(values):
    assert fit({"c": values}, Y).schema[0].kind == "category"


def test_a_target_of_amounts_with_a_stray_word_is_named():
    frame = X.assign(price=[*AMOUNTS, "unknown"])
    with pytest.warns(UserWarning, match="'price', looks like numbers.* 300 classes.*'unknown'"):
        fit(frame, "price", n_estimators=1)
    assert len(fit(frame, "price", n_estimators=1, loss="log_loss").classes) == 300


def test_too_many_classes_are_refused_before_their_margins_are_made():
    y = np.arange(2**16 + 1).astype(str)
    tracemalloc.start()
    try:
        with pytest.raises(ValueError, match=r"65,537 classes.* at most 65,536"):
            hb.train(np.zeros((len(y), 1)), y)
        assert tracemalloc.get_traced_memory()[1] < 2**26
    finally:
        tracemalloc.stop()


SERIES = pd.Series(np.asarray(Y), X.index)
SHUFFLED = SERIES.sample(frac=1, random_state=0)


@pytest.mark.parametrize(
    ("call", "name"),
    [
        (lambda: fit(X, SHUFFLED), "y"),
        (lambda: fit(X, SHUFFLED.to_frame(), sample_weight=SHUFFLED.abs()), "y"),
        (lambda: fit(X, SERIES, sample_weight=SHUFFLED.abs()), "sample_weight"),
        (lambda: fit(X, SERIES, eval_set=(X, SHUFFLED)), "eval_set's y"),
        (lambda: hb.HornbeamClassifier(n_estimators=2).fit(X, SHUFFLED > 5), "y"),
        (lambda: hb.cross_validate(X, SHUFFLED, folds=2, preset="plain", n_estimators=2), "y"),
        (lambda: fit(X, SERIES).calibrate(X, SHUFFLED), "y"),
        (lambda: fit(X, SERIES).predict(X, offset=SHUFFLED), "offset"),
    ],
)
def test_an_index_in_another_order_draws_one_warning(call, name):
    with pytest.warns(UserWarning, match=f"^{name} has the index of X in another order") as caught:
        call()
    assert len(caught) == 1


def test_an_unrelated_index_draws_none():
    assert fit(X, SERIES.set_axis(X.index + 7)).to_bytes() == fit(X, Y).to_bytes()


def test_a_gap_among_several_labels_is_named_alike_by_the_classifier():
    labels = np.column_stack([Y > 5, np.where(np.arange(300) == 7, np.nan, 1)])
    for train in (hb.train, hb.HornbeamClassifier().fit):
        with pytest.raises(ValueError, match=r"y is missing \(NaN\) at row 7"):
            train(X, labels)
