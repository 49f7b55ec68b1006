"""A table that is read in batches gives the bytes that it would in memory."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.dataset as ds
import pyarrow.parquet as pq
import pytest
import xgboost

import hornbeam as hb
from helpers import smooth
from hornbeam.data.tables.sources import Batches
from scaling import cases
from tasks import TASKS


def as_dataset(frame, folder, cuts=(0, 1, 1, 333, None), group_rows=97):
    folder.mkdir(exist_ok=True)
    table = pa.Table.from_pandas(frame, preserve_index=False)
    for number in range(len(cuts) - 1):
        part = table[cuts[number] : cuts[number + 1]]
        pq.write_table(part, folder / f"{number}.parquet", row_group_size=group_rows)
    return ds.dataset(folder)


def assert_same(lazy, frame, **arguments):
    assert hb.train(lazy, **arguments).to_bytes() == hb.train(frame, **arguments).to_bytes()


@pytest.mark.parametrize("task", TASKS)
def test_every_loss(task, tmp_path):
    frame, arguments = cases.for_task(task)
    arguments["group"] = "street" if task == "lambdarank" else None
    assert_same(as_dataset(frame, tmp_path), frame, **arguments)


@pytest.mark.parametrize("option", cases.OPTIONS)
def test_every_option(option, tmp_path):
    frame, arguments = cases.for_option(option)
    as_dataset(frame, tmp_path)
    assert_same(pl.scan_parquet(tmp_path), frame, **arguments)


def test_an_ordered_category_and_every_transform(tmp_path):
    frame, arguments = cases.for_option("transforms")
    assert_same(as_dataset(frame, tmp_path), frame, **arguments | {"monotone": {"grade": 1}})


def test_the_default_recipe_and_a_lazy_eval_set(tmp_path):
    frame, held = cases.awkward_frame(), cases.awkward_frame(seed=1)
    dataset = as_dataset(frame, tmp_path / "a", group_rows=500)
    assert_same(dataset, frame, y="y", early_stopping_rounds=2)
    lazy = hb.train(dataset, "y", eval_set=as_dataset(held, tmp_path / "b"))
    assert lazy.to_bytes() == hb.train(frame, "y", eval_set=held).to_bytes()


def test_sampled_bins_and_a_target_in_memory(tmp_path):
    X, y = smooth(250_000, 3)
    frame = pd.DataFrame(X, columns=list("abc"))
    dataset = as_dataset(frame, tmp_path, (0, 70_001, None), 33_333)
    assert_same(dataset, frame, y=y, sample_weight=X[:, 0].clip(0), **cases.PLAIN)


def test_an_imported_model_goes_on_with_its_own_missing_value(tmp_path):
    X, y = smooth()
    frame = pd.DataFrame(X.round(), columns=list("abcde"))
    base = xgboost.XGBRegressor(n_estimators=2, missing=1.0).fit(frame, y)
    assert_same(as_dataset(frame, tmp_path), frame, y=y, init_model=base, **cases.PLAIN)


def test_a_column_may_change_its_type_between_batches():
    parts = [
        {"x": np.array([1, 2, 3]), "when": [None] * 3, "code": np.array([1, 2, 1])},
        {"x": [None] * 3, "when": np.arange(3).astype("M8[D]"), "code": ["a", "b", "a"]},
        {"x": np.array([0.5, 9, 7]), "when": np.arange(3).astype("M8[h]"), "code": [None] * 3},
    ]
    whole = {
        "x": [1, 2, 3, None, None, None, 0.5, 9, 7],
        "when": np.r_[np.full(3, "NaT", "M8[h]"), parts[1]["when"], parts[2]["when"]],
        "code": [1, 2, 1, "a", "b", "a", None, None, None],
    }
    assert_same(Batches(lambda: parts), whole, y=np.arange(9) ** 0.5, **cases.PLAIN)
    parts[0]["when"] = ["soon"] * 3
    with pytest.raises(TypeError, match="'when' holds dates or times in only some parts"):
        hb.train(Batches(lambda: parts), np.arange(9) ** 0.5)


@pytest.mark.parametrize("change", [lambda x: x[::-1], lambda x: x[1:], lambda x: np.r_[x, 0]])
def test_a_source_that_changes_is_refused(change):
    columns = [np.arange(50.0)]

    def read():
        columns.append(change(columns[-1]))
        return [{"x": columns[-1], "y": columns[-1] / 3}]

    with pytest.raises(ValueError, match="other rows, or another order"):
        hb.train(Batches(read), "y")


def test_refusals_and_warnings():
    frame = pl.DataFrame({"x": [2**60, 2**60 + 1, 3], "y": [0.5, 1, 2]}).lazy()
    with pytest.warns(UserWarning, match=r"beyond 2\^53"):
        hb.train(frame, "y")
    with pytest.raises(ValueError, match="max_bins='exact'"):
        hb.train(frame, "y", max_bins="exact")
    with pytest.raises(ValueError, match="0 rows"):
        hb.train(frame.head(0), "y")
    with pytest.raises(TypeError, match="in memory"):
        hb.cross_validate(frame, "y")


def two_files(folder, first, second):
    for name, columns in (("0", first), ("1", second)):
        pq.write_table(pa.table({"y": [0.5, 1.5], **columns}), folder / f"{name}.parquet")
    return ds.dataset(folder)


@pytest.mark.parametrize(
    ("first", "second", "fate"),
    [
        ({"x": np.float32([1, 2])}, {"x": [0.1, 0.2]}, "reads it as float"),
        ({"x": [1, 2]}, {"x": ["007", "7"]}, "reads it as int64"),
        ({"x": [True, False]}, {"x": [2, 3]}, "reads it as bool"),
        ({"x": [1, 2]}, {"x": [1, 2], "z": [3, 4]}, "leaves it out"),
    ],
)
def test_a_warning_where_arrow_bends_a_file_to_the_first(first, second, fate, tmp_path):
    with pytest.warns(UserWarning, match=rf"1\.parquet has the column .* and {fate}; .* schema="):
        hb.train(two_files(tmp_path, first, second), "y", n_estimators=1)


@pytest.mark.parametrize(
    "second",
    [{"x": np.float32([3, 4])}, {"x": [3, 4]}, {"x": [None, None]}, {}],
)
def test_no_warning_where_the_first_files_types_lose_nothing(second, tmp_path):
    dataset = two_files(tmp_path, {"x": [0.1, 0.2]}, second)
    assert_same(dataset, dataset.to_table(), y="y", **cases.PLAIN)


def test_no_warning_for_a_schema_that_was_chosen(tmp_path):
    two_files(tmp_path, {"x": [1, 2], "id": [1, 2]}, {"x": [3, 4], "id": [3, 4]})
    dataset = ds.dataset(tmp_path, pa.schema({"x": pa.int64(), "y": pa.float64()}))
    assert hb.train(dataset, "y", n_estimators=1).columns == ["x"]


@pytest.mark.parametrize("make_lazy", [pl.DataFrame.lazy, lambda x: ds.dataset(x.to_arrow())])
def test_what_takes_a_lazy_table_and_what_does_not(make_lazy):
    frame = pl.DataFrame({"x": range(20), "y": ["low"] * 10 + ["high"] * 10})
    lazy, params = make_lazy(frame), {"preset": "plain", "n_estimators": 3}
    for X, y in ((lazy, "y"), (make_lazy(frame.drop("y")), frame["y"])):
        classifier = hb.HornbeamClassifier(**params).fit(X, y)
        assert classifier.predict(frame).tolist() == frame["y"].to_list()
    assert classifier.predict(lazy).tolist() == frame["y"].to_list()
    with pytest.raises(TypeError, match="read in batches; collect it first"):
        classifier.model_.check(lazy)
    with pytest.raises(ValueError, match=r"y holds one \w+, not a value in memory for each row"):
        hb.train(lazy, make_lazy(frame.select("y")))
    with pytest.raises(TypeError, match=r"^column 'pair' holds nested values"):
        hb.train(make_lazy(frame.with_columns(pair=pl.concat_list("x", "x"))), "y")
