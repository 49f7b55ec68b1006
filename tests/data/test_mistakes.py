"""Tables that train, but probably not as their owner thinks."""

import re
import tracemalloc
from pathlib import Path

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
    [
        [f"{n:05}" for n in range(300)],
        [str(n) for n in range(300)],
        ["1", "2", "3+"] * 100,
        [f"{n % 3 + 1}.{n % 7 + 1}.{n % 20 + 10}" for n in range(300)],
    ],
    ids=["codes", "ids", "few", "versions"],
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


@pytest.mark.parametrize(
    "spelling",
    ["%d-%m-%Y", "%m/%d/%Y", "%d.%m.%y", "%Y/%m/%d", "%Y-%m-%d", "%d-%b-%y", "%B %d, %Y %I:%M %p"],
)
def test_the_call_that_is_named_for_text_dates_parses_them(spelling):
    frame = pd.DataFrame(
        {"c": DAYS.strftime(spelling).str.replace(r"(^|/)0(?=\d/)", r"\1", regex=True)}
    )
    with pytest.warns(UserWarning, match="'c' looks like dates") as caught:
        fit(frame, Y)
    with pytest.raises(ValueError, match="column 'c' holds labels") as refusal:
        fit(frame, Y, time="c")
    (warning,) = caught
    for message in (warning.message, refusal.value):
        call = re.search(r"pd.to_datetime\(.*?\)", str(message))[0]
        assert eval(call, {"pd": pd, "X": frame}).tolist() == DAYS.tolist()


def test_an_order_of_day_and_month_that_no_date_shows_is_not_guessed():
    with pytest.warns(UserWarning, match="add dayfirst=True if the day comes first"):
        fit({"c": [f"{n % 12 + 1}/{n % 5 + 1}/2010" for n in range(300)]}, Y)


@pytest.mark.parametrize("method", ["predict", "predict_margin", "explain", "features"])
@pytest.mark.parametrize("row", [{"a": 1.0, "b": 2.0}, [1.0, 2.0], np.array([1.0, 2.0])])
def test_a_bare_row_is_told_to_go_in_a_list(method, row):
    call = getattr(fit({"a": Y, "b": Y}, Y), method)
    with pytest.raises((TypeError, ValueError), match=r"pass \[row\]"):
        call(row)
    call([row])


@pytest.mark.parametrize("path", ["sales.csv", Path("sales.csv")])
def test_a_path_is_told_to_be_read_first(path):
    for call in (lambda: hb.train(path, "y"), lambda: fit(X, Y).predict(path)):
        with pytest.raises(TypeError, match="read the file first"):
            call()
