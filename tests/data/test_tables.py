"""Every kind of table, with its values as they come."""

import datetime

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import hornbeam as hb
from helpers import GROUP_TARGETS, fit, groups, mixed, step

FRAME = mixed()
ARROW = pa.Table.from_pandas(FRAME)
KINDS = sorted(FRAME["kind"].dropna().unique(), reverse=True)


def with_dictionary(table):
    halves = [table["kind"][:100].combine_chunks(), table["kind"][100:].combine_chunks()]
    return table.set_column(2, "kind", pa.chunked_array([h.dictionary_encode() for h in halves]))


FORMS = {
    "pandas": FRAME,
    "pandas object": FRAME.astype(object),
    "pandas nullable": FRAME.convert_dtypes(),
    "pandas arrow": FRAME.convert_dtypes(dtype_backend="pyarrow"),
    "pandas category": FRAME.astype({"kind": pd.CategoricalDtype(["unused", *KINDS])}),
    "pandas index": FRAME.set_axis(np.arange(len(FRAME))[::-1] // 2),
    "polars": pl.from_arrow(ARROW),
    "polars categorical": pl.from_arrow(ARROW).cast({"kind": pl.Categorical}),
    "polars enum": pl.from_arrow(ARROW).cast({"kind": pl.Enum(KINDS)}),
    "arrow": ARROW,
    "arrow dictionary": with_dictionary(ARROW),
    "arrow string views": pa.table(pl.from_arrow(ARROW)),
    "arrow from polars categorical": pa.table(pl.from_arrow(ARROW).cast({"kind": pl.Categorical})),
    "arrow batch": ARROW.combine_chunks().to_batches()[0],
    "structured array": FRAME.to_records(index=False),
    "list of dicts": FRAME.to_dict("records"),
    "dict of lists": FRAME.to_dict("list"),
}


def fit_groups(X):
    return fit(X, GROUP_TARGETS, loss="squared_error")


@pytest.mark.parametrize("form", FORMS)
def test_every_form_trains_and_scores_alike(form):
    model, table = fit(FRAME, "y"), FORMS[form]
    assert fit(table, "y").to_bytes() == model.to_bytes()
    np.testing.assert_array_equal(model.predict(table), model.predict(FRAME))
    if form != "dict of lists":
        np.testing.assert_array_equal(model.predict(table[5:9]), model.predict(FRAME)[5:9])


@pytest.mark.parametrize("y", [FRAME["y"], pl.Series(FRAME["y"]), ARROW["y"], ARROW["y"].chunk(0)])
def test_any_series_is_a_target(y):
    assert fit(FRAME.drop(columns="y"), y).to_bytes() == fit(FRAME, "y").to_bytes()


def test_arrays_match_by_position():
    model, objects = fit(FRAME, "y"), FRAME.drop(columns="y").to_numpy()
    for rows in (objects, objects.tolist()):
        np.testing.assert_array_equal(model.predict(rows), model.predict(FRAME))
        unnamed = fit(rows, FRAME["y"])
        assert unnamed.columns == [0, 1, 2, 3]
        np.testing.assert_array_equal(unnamed.predict(FRAME.iloc[:, :4]), model.predict(FRAME))


def test_frames_match_by_name():
    X, y = step()
    model = fit(X, y)
    np.testing.assert_array_equal(model.predict(X[["b", "a"]].assign(c="x")), model.predict(X))
    with pytest.raises(ValueError, match="needs the column 'b'"):
        model.predict(X.rename(columns={"b": "c"}))
    with pytest.raises(ValueError, match="X has 3 features, but hornbeam is expecting 2"):
        model.predict(np.zeros((5, 3)))
    assert model.predict(X[:0]).shape == (0,)


@pytest.mark.parametrize(
    "labels", [("ash", "elm", "oak"), ("éa", "éb", "東京"), ("ash", "", None), (0.5, 1.0, 2.5)]
)
def test_categories_match_by_label(labels):
    X = groups(labels)[0].astype("category")
    model = hb.load(fit_groups(X).to_bytes())
    expected = model.predict(X)[::100]
    np.testing.assert_allclose(expected, [0, 10, 20], atol=0.05)
    for rows in (1, 100):
        for label, value in zip(labels, expected, strict=True):
            alone = pd.DataFrame({"x": pd.Categorical([label] * rows)})
            assert set(model.predict(alone)) == {value}


def test_an_unseen_category_is_missing():
    model = fit_groups(groups(["ash", None, "oak"])[0])
    assert model.predict_one({"x": "yew"}) == pytest.approx(10, abs=0.05)
    assert set(model.predict(pl.DataFrame({"x": ["yew", None]}))) == {model.predict_one([None])}


def test_categorical_makes_numbers_labels():
    X = groups([1, 3, 2])[0].to_numpy()
    model = fit(X, GROUP_TARGETS, loss="squared_error", categorical=[0])
    assert {model.predict_one([three]) for three in (3, 3.0, np.int8(3))} == {model.predict(X)[100]}
    assert model.predict_one([1.5]) == model.predict_one([None])
    assert model.predict_one([2]) == pytest.approx(20, abs=0.05)


def test_masked_values_are_missing():
    X = np.ma.masked_equal(groups([1, 2, 3])[0].to_numpy(), 2)
    assert fit_groups(X).predict_one([None]) == pytest.approx(10, abs=0.05)


def test_times_are_instants_in_any_unit_or_zone():
    noon = datetime.datetime(2020, 1, 1, 12, tzinfo=datetime.UTC)
    X = groups([noon + datetime.timedelta(milliseconds=ms) for ms in range(3)])[0]
    model = fit_groups(X)
    elsewhere = X.assign(x=X["x"].dt.tz_convert("Asia/Tokyo").dt.as_unit("ns"))
    for table in (X, elsewhere, pl.from_pandas(elsewhere), pa.table(elsewhere), X.astype(object)):
        np.testing.assert_allclose(model.predict(table), GROUP_TARGETS, atol=0.05)
    assert model.predict_one([noon]) == model.predict(elsewhere[:1])[0] == model.predict(X)[0]
    with pytest.raises(ValueError, match="'x' holds numbers, but the model expects dates"):
        model.predict(np.zeros((2, 1)))


@pytest.mark.parametrize(
    ("X", "error", "message"),
    [
        (pd.DataFrame([[1, 2]] * 2, columns=["a", "a"]), ValueError, "'a' appears more than once"),
        (pa.table([[1, 2], [3, 4]], names=["a", "a"]), ValueError, "'a' appears more than once"),
        (pd.DataFrame({"a": [[1], [2]]}), TypeError, "'a' holds a nested value"),
        (pl.DataFrame({"a": [[1], [2]]}), TypeError, "'a' holds nested values"),
        (pa.table({"a": pa.DictionaryArray.from_arrays([0, 0], [[1]])}), TypeError, "'a' holds a"),
        (np.array([[1j], [2j]]), TypeError, "0 holds the complex number"),
        (np.zeros(2), ValueError, "Reshape your data"),
        ([[1, 2], [3]], ValueError, "row 1 of X has 1 values"),
        ({"a": [1, 2], "b": [1]}, ValueError, "'a' and 'b' differ in length"),
        ("table.csv", TypeError, "not str"),
    ],
)
def test_unreadable_tables_are_refused(X, error, message):
    with pytest.raises(error, match=message):
        fit(X, [0.5, 1.5])


@pytest.mark.parametrize("rows", [2, 600])
def test_a_column_of_the_wrong_kind_is_refused(rows):
    model = fit(FRAME, "y")
    with pytest.raises(ValueError, match="'size' holds the text 'big'"):
        model.predict(FRAME[:rows].assign(size="big"))
    with pytest.raises(ValueError, match="'kind' holds the number 3"):
        model.predict(FRAME[:rows].assign(kind=3))
    gaps = FRAME[:rows].assign(kind=np.nan, size=None)
    assert model.predict(gaps)[0] == model.predict_one(gaps.iloc[0])


def test_numbers_are_names_in_a_frame_but_not_in_an_array():
    X, y = step()
    frame = pd.DataFrame({0: y, 2: X["a"], 1: X["b"]})
    model = fit(frame, 0, eval_set=frame)
    expected = model.predict(frame)
    for rows in (X.to_numpy(), X.to_numpy().tolist(), X.to_numpy(object), frame[[1, 2]]):
        np.testing.assert_array_equal(model.predict(rows), expected)
    with pytest.raises(ValueError, match="needs the column 2"):
        model.predict(frame[[0, 1]])
    last = pd.DataFrame(np.c_[X, y])
    np.testing.assert_array_equal(fit(last, 2).predict(last), expected)


def test_words_are_refused_where_the_labels_are_numbers():
    model = fit(groups([1, 2, 3])[0], GROUP_TARGETS, loss="squared_error", categorical=["x"])
    with pytest.raises(ValueError, match="'x' holds the text 'one'"):
        model.predict({"x": ["one", "2"]})


@pytest.mark.parametrize(("trained", "given"), [(np.float32, float), (float, np.float32)])
def test_a_fractional_label_survives_float32(trained, given):
    X = groups([0.1, 0.2, 0.3])[0]
    model = fit(X.astype(trained), GROUP_TARGETS, loss="squared_error", categorical=["x"])
    np.testing.assert_allclose(model.predict(X.astype(given)), GROUP_TARGETS, atol=0.05)


@pytest.mark.parametrize("gap", [None, np.nan])
def test_a_column_that_was_empty_accepts_anything(gap):
    X, y = step()
    model = fit(X.assign(note=gap), y, eval_set=(X.assign(note="text"), y))
    np.testing.assert_array_equal(model.predict(X.assign(note=1.5)), fit(X, y).predict(X))


THIRDS = np.repeat(np.arange(3), 100)
UNUSUAL = {
    "period": pd.period_range("2020-01", periods=3, freq="M")[THIRDS],
    "interval": pd.cut(THIRDS, 3),
    "sparse": pd.arrays.SparseArray(np.where(THIRDS, THIRDS, np.nan)),
    "date labels": pd.Categorical(pd.to_datetime(THIRDS, unit="D", utc=True)),
    "tuple labels": pd.Categorical([(1, 2), (1, 3), (2, 2)])[THIRDS],
    "mixed labels": pd.Categorical([1, "a", 2.5])[THIRDS],
    "boolean labels": pd.Categorical([True, False, None])[THIRDS],
    "half precision": THIRDS.astype(np.float16),
    "big-endian": THIRDS.astype(">f8"),
    "years": THIRDS.astype("M8[Y]"),
    "huge integers": [third * 10**30 for third in THIRDS.tolist()],
    "128 bits": pl.Series(THIRDS).cast(pl.Int128),
    "run ends": pa.RunEndEncodedArray.from_arrays([100, 200, 300], [0, 1, 2]),
}


@pytest.mark.parametrize("name", UNUSUAL)
def test_unusual_columns(name):
    column = UNUSUAL[name]
    library = {pl.Series: pl.DataFrame, pa.RunEndEncodedArray: pa.table}
    X = library.get(type(column), pd.DataFrame)({"x": column})
    model = hb.load(fit_groups(X).to_bytes())
    np.testing.assert_allclose(model.predict(X), GROUP_TARGETS, atol=0.05)
    np.testing.assert_array_equal(model.predict(X[99:101]), model.predict(X)[99:101])


@pytest.mark.parametrize(
    "names",
    [
        pd.MultiIndex.from_tuples([("a", 1), ("a", 2)]),
        [1.5, None],
        [1, "1"],
        [b"a", "a"],
        ["", " "],
    ],
)
def test_any_column_names(names):
    X, y = step()
    named = X.set_axis(names, axis=1)
    model = hb.load(fit(named, y).to_bytes())
    np.testing.assert_array_equal(model.predict(named.iloc[:, ::-1]), fit(X, y).predict(X))
