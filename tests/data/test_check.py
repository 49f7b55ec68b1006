"""`model.check`, which tells how rows differ from the training data."""

import datetime

import catboost
import lightgbm
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import scipy.sparse

import hornbeam as hb
from helpers import fit, mixed, step

DAYS = pd.Timestamp("2020-01-01") + pd.to_timedelta(np.arange(600), "D")
FRAME = mixed().assign(day=DAYS, shop=["north", "south"] * 300)
MODEL = hb.load(fit(FRAME, "y").to_bytes())


def drifted(rows):
    frame = FRAME[:rows].astype({"count": float})
    frame.loc[[1, 2], "size"] = [-np.inf, 50]
    frame.loc[[2, 3, 4], "count"] = [np.nan, np.nan, 9]
    frame.loc[[0, 1], "kind"] = [None, "yew"]
    frame.loc[3, "day"] = pd.Timestamp("2019-12-31 12:00")
    frame.loc[[0, 3, 4], "shop"] = ["east", None, "west"]
    return frame


@pytest.mark.parametrize("rows", [5, 600])
@pytest.mark.parametrize(
    "form", [pd.DataFrame, pl.from_pandas, pa.table, lambda f: f.astype(object)]
)
def test_each_problem_is_counted_with_an_example(rows, form):
    assert MODEL.check(form(drifted(rows))) == [
        ("size", "out_of_range", 2, -np.inf),
        ("count", "out_of_range", 1, 9),
        ("count", "missing_value", 2, None),
        ("kind", "unseen_category", 1, "yew"),
        ("day", "out_of_range", 1, datetime.datetime(2019, 12, 31, 12)),
        ("shop", "unseen_category", 2, "east"),
        ("shop", "missing_value", 1, None),
    ]


@pytest.mark.parametrize("settings", [{"validation_fraction": 0.5}, {"preset": "auto"}])
def test_all_the_training_rows_pass_even_if_some_were_held_out(settings):
    model = fit(FRAME, "y", **settings)
    assert model.check(FRAME) == model.check(FRAME[:0]) == []


def test_one_row():
    row = FRAME.drop(columns="y").iloc[0].to_dict() | {"shop": "east"}
    for form in (row, list(row.values()), [row], pd.Series(row)[::-1]):
        (finding,) = MODEL.check(form)
        assert (finding.column, finding.problem, finding.count) == ("shop", "unseen_category", 1)


def test_arrays_and_sparse_matrices():
    X, y = step()
    model, rows = fit(X.to_numpy(), y), np.array([[0.5, 0.5], [0.5, 0]])
    for form in (rows, rows.astype(np.float32), scipy.sparse.csr_array(rows)):
        assert model.check(form) == [(1, "out_of_range", 1, 0)]


def test_float32_does_not_round_the_range():
    model = fit(np.array([[0.0], [0.1]]), [0.5, 1.5])
    assert [finding.problem for finding in model.check(np.float32([[0.1]]))] == ["out_of_range"]


def test_rows_that_cannot_be_scored_are_refused():
    with pytest.raises(ValueError, match="needs the column 'shop'"):
        MODEL.check(FRAME.drop(columns="shop"))
    with pytest.raises(ValueError, match="'size' holds the text 'big'"):
        MODEL.check(FRAME.assign(size="big"))


def test_an_imported_model_reports_only_what_its_file_can_tell():
    X, y = FRAME[["count", "shop"]].astype({"shop": "category"}), FRAME["y"]
    fresh = pd.DataFrame({"count": [99, None], "shop": ["east", "north"]})
    model = hb.convert(lightgbm.LGBMRegressor(verbose=-1).fit(X, y))
    assert model.check(fresh) == [("shop", "unseen_category", 1, "east")]
    peer = catboost.CatBoostRegressor(3, verbose=0, allow_writing_files=False).fit(X, y, ["shop"])
    model = hb.convert(peer, categories={"shop": ["north", "south"]})
    assert hb.load(model.to_bytes()).check(X) == []
