"""The C library's row builder and Arrow calls, and what else it tells of a model."""

import ctypes
import datetime

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import hornbeam as hb
from c_interface import Row, exported, findings_of, opened, predict_arrow, require
from c_interface import library as c
from helpers import fit, mixed

START = pd.Timestamp("2024-03-01", tz="Europe/Oslo")
FRAME = mixed().assign(day=START + pd.to_timedelta(np.arange(600), "h"))
FRAME["y"] += np.arange(600) // 100
BATCH = pa.RecordBatch.from_pandas(FRAME)
MODEL = fit(FRAME, "y", category_splits="both")
ROW = {"size": 0.5, "count": 3, "kind": "kind 4", "flag": True, "day": START.to_pydatetime()}
PROBLEMS = ["out_of_range", "unseen_category", "missing_value", "time_zone"]


@pytest.fixture
def model():
    with opened(MODEL.to_bytes()) as handle:
        yield handle


def encoded(model, batch):
    rows = np.empty((len(batch), c.hornbeam_column_count(model)))
    with exported(batch) as pointers:
        require(c.hornbeam_encode_arrow(model, *pointers, rows.ctypes.data))
    return rows


def test_it_knows_its_version_and_the_metadata():
    assert c.hornbeam_version().decode() == hb.__version__
    with opened(MODEL.with_metadata({"data": "2026-11", "größe": ""}).to_bytes()) as model:
        keys = [c.hornbeam_metadata_key(model, index) for index in range(3)]
        assert (c.hornbeam_metadata_count(model), keys) == (2, [b"data", "größe".encode(), None])
        assert [c.hornbeam_metadata(model, key) for key in keys] == [b"2026-11", b"", None]
        assert c.hornbeam_metadata(model, b"dat") is None


def test_a_column_is_found_by_a_name_with_a_length(model):
    none = ctypes.c_size_t(-1).value
    names = [(b"kindly", 4), (b" day ", 5), (b"kin", 3), (None, 0)]
    assert [c.hornbeam_find_column(model, *name) for name in names] == [2, 4, none, none]


def test_a_value_that_is_not_set_is_missing(model):
    row = Row(model)
    assert row.predict(ROW) == MODEL.predict_one(ROW)
    assert row.predict({"count": 3}) == MODEL.predict_one(dict.fromkeys(ROW) | {"count": 3})
    require(c.hornbeam_row_set_text(row.handle, 2, b"kind 4 and more", 6))
    assert row.predict() == MODEL.predict_one([None, 3, "kind 4", None, None])


def test_a_time_is_the_same_in_any_unit(model):
    row, seconds = Row(model), int(START.timestamp()) + 1_800_000
    expected = MODEL.predict_one(dict.fromkeys(ROW) | {"day": START + pd.Timedelta(hours=500)})
    assert expected != row.predict({"day": ROW["day"]})
    for unit in range(1, 5):
        require(c.hornbeam_row_set_time(row.handle, 4, seconds * 1000 ** (unit - 1), unit))
        assert row.predict() == expected
    for unit in (0, 5):
        assert c.hornbeam_row_set_time(row.handle, 4, seconds, unit) == 1
        with pytest.raises(ValueError, match="'day' was refused"):
            row.predict()


@pytest.mark.parametrize(
    ("name", "value"),
    [("day", 1.7e12), ("day", 17 * 10**8), ("size", "big"), ("kind", 4), ("size", ROW["day"])],
)
def test_a_refused_value_spoils_the_row_until_it_is_set_again(model, name, value):
    row = Row(model)
    row.predict(ROW)
    assert row.set(name, value) == 1
    assert f"column {name!r} holds" in c.hornbeam_last_error().decode()
    with pytest.raises(ValueError, match=f"{name!r} was refused"):
        row.predict()
    require(row.set(name, ROW[name]))
    assert row.predict() == MODEL.predict_one(ROW)


def test_a_value_for_no_column_spoils_the_row_until_it_is_cleared(model):
    row = Row(model)
    assert row.set("colour", "red") == 1
    with pytest.raises(ValueError, match="a column that the model lacks"):
        row.predict()
    assert row.predict(ROW) == MODEL.predict_one(ROW)


def test_checks_find_what_python_finds(model):
    late = datetime.datetime(2030, 1, 1)
    rows = [ROW, *[ROW | {"count": None, "kind": "yew", "size": 1e9}] * 2]
    batch = pa.RecordBatch.from_pylist([row | {"day": late} for row in rows])
    with exported(batch) as pointers:
        found = findings_of(c.hornbeam_check_arrow, model, *pointers)
    named = [
        (MODEL.columns[column], PROBLEMS[problem], count) for column, problem, count, _ in found
    ]
    assert named == [finding[:3] for finding in MODEL.check(batch)]
    assert [first_row for *_, first_row in found] == [1, 1, 1, 0, 0]
    row = Row(model)
    row.predict(rows[1] | {"day": late.isoformat()})
    assert findings_of(c.hornbeam_row_check, row.handle) == [(*x[:2], 1, 0) for x in found]
    require(c.hornbeam_row_check(row.handle, None, 0, ctypes.byref(count := ctypes.c_size_t())))
    assert count.value == 5


def test_a_batch_matches_by_name_and_stays_the_callers(model):
    long = pa.concat_tables([pa.table(BATCH)] * 8).combine_chunks().to_batches()[0]
    shuffled = long.select(long.schema.names[::-1]).append_column("more", pa.array([[1]] * 4800))
    out = np.empty(4800)
    with exported(shuffled) as pointers:
        for _ in range(2):
            require(c.hornbeam_predict_arrow(model, *pointers, out.ctypes.data))
            np.testing.assert_array_equal(out, np.tile(MODEL.predict(FRAME), 8))


def test_a_null_row_has_no_values(model):
    mask = pa.array([False, True, False])
    rows = pa.StructArray.from_arrays(BATCH[:3].columns, BATCH.schema.names, mask=mask)[1:]
    expected = [MODEL.predict_one([None] * 5), MODEL.predict(FRAME)[2]]
    assert predict_arrow(model, rows).tolist() == expected


@pytest.mark.parametrize(
    ("batch", "message"),
    [
        (BATCH.drop_columns("kind"), "needs the column 'kind'"),
        (BATCH.append_column("kind", BATCH["kind"]), "'kind' appears more than once"),
        (BATCH.set_column(0, "size", pa.array([[1]] * 600)), "'size' has an Arrow type"),
        (BATCH.set_column(5, "day", BATCH["day"].cast("int64")), "'day' holds numbers"),
        (BATCH["size"], "must be a record batch"),
    ],
)
def test_a_batch_that_does_not_fit_is_refused(model, batch, message):
    with pytest.raises(ValueError, match=message):
        predict_arrow(model, batch)


def test_null_pointers_are_refused(model):
    row, released = Row(model), ctypes.create_string_buffer(80)
    with exported(BATCH) as (schema, array):
        statuses = [
            c.hornbeam_predict_arrow(model, schema, array, None),
            c.hornbeam_predict_arrow(model, None, array, released),
            c.hornbeam_predict_arrow(model, schema, released, released),
            c.hornbeam_check_arrow(model, schema, array, None, 1, released),
        ]
    statuses += [c.hornbeam_row_new(None, released), c.hornbeam_row_predict(row.handle, None)]
    statuses += [
        c.hornbeam_row_set_number(None, 0, 1),
        c.hornbeam_row_set_text(row.handle, 2, None, 1),
    ]
    assert statuses == [1] * 8


def test_a_batch_brings_its_own_offsets():
    frame = FRAME.assign(base=np.arange(600) / 100, y=(FRAME["y"].rank() // 201).astype(str))
    python = fit(frame, "y", offset="base", loss="log_loss")
    batch, offsets = pa.RecordBatch.from_pandas(frame), np.arange(1800.0).reshape(600, 3)
    with opened(python.to_bytes()) as model:
        np.testing.assert_array_equal(predict_arrow(model, batch), python.predict(frame))
        with exported(batch) as pointers:
            out = np.empty((600, 3))
            require(
                c.hornbeam_score_arrow(model, *pointers, offsets.ctypes.data, 1, out.ctypes.data)
            )
        np.testing.assert_array_equal(out, python.predict_margin(frame, offset=offsets))
        with pytest.raises(ValueError, match="offset is required"):
            predict_arrow(model, batch.drop_columns("base"))
        with pytest.raises(ValueError, match="offset is not finite in row 0"):
            predict_arrow(model, batch.set_column(6, "base", pa.nulls(600)))


@pytest.mark.parametrize("loss", ["squared_error", hb.losses.Quantile([0.1, 0.5, 0.9])])
def test_shap_values_and_intervals_have_pythons_bits(loss):
    python = fit(FRAME, "y", loss=loss, category_splits="both").calibrate(FRAME[:99], "y")
    explanation, bounds = python.explain(FRAME), np.empty((600, 2))
    values, expected = np.empty_like(explanation.values), np.empty_like(explanation.base_values[:1])
    with opened(python.to_bytes()) as model:
        rows = encoded(model, BATCH)
        given = rows.ctypes.data
        require(c.hornbeam_explain(model, given, 600, values.ctypes.data, expected.ctypes.data))
        require(c.hornbeam_predict_interval(model, given, None, 600, 0.8, bounds.ctypes.data))
        with pytest.raises(ValueError, match="needs 999 calibration rows"):
            require(c.hornbeam_predict_interval(model, given, None, 1, 0.999, bounds.ctypes.data))
    np.testing.assert_array_equal(values, explanation.values)
    np.testing.assert_array_equal(expected, explanation.base_values[:1])
    np.testing.assert_array_equal(bounds, python.predict_interval(FRAME, 0.8))


def test_a_row_is_encoded_as_a_batch_is_and_has_intervals_only_if_calibrated(model):
    row, values = Row(model), np.empty(5)
    row.predict(ROW)
    require(c.hornbeam_row_encode(row.handle, values.ctypes.data))
    assert values.tolist() == encoded(model, pa.RecordBatch.from_pylist([ROW]))[0].tolist()
    with pytest.raises(ValueError, match="has no intervals"):
        require(c.hornbeam_predict_interval(model, values.ctypes.data, None, 1, 0.9, b"0" * 16))


def test_an_endless_file_that_is_no_model_is_refused():
    assert c.hornbeam_load(b"/dev/zero", ctypes.byref(ctypes.c_void_p())) == 3


@pytest.fixture
def batch(model):
    handle = ctypes.c_void_p()
    require(c.hornbeam_batch_new(model, ctypes.byref(handle)))
    yield handle
    c.hornbeam_batch_free(handle)


def test_a_batch_scores_and_explains_built_rows_with_any_offsets(model, batch):
    rows, builder, offsets = BATCH.to_pylist()[:50], Row(model), np.r_[0, np.arange(48.0), 0]
    for row, offset in zip(rows, offsets, strict=True):
        builder.predict({name: row[name] for name in ROW})
        given = ctypes.byref(ctypes.c_double(offset))
        require(c.hornbeam_batch_add(batch, builder.handle, given, int(offset != 0)))
    out, values, mean = np.empty(50), np.empty((50, 5)), ctypes.c_double()
    require(c.hornbeam_batch_score(batch, 0, out.ctypes.data))
    assert out.tolist() == MODEL.predict(rows, offset=offsets).tolist()
    require(c.hornbeam_batch_explain(batch, values.ctypes.data, ctypes.byref(mean)))
    assert values.tolist() == MODEL.explain(rows).values.tolist()
    assert mean.value == MODEL.explain(rows).base_values[0]
    assert c.hornbeam_batch_warning(batch) is None


def test_a_batch_refuses_what_would_score_wrongly(model, batch):
    builder, out = Row(model), np.zeros(2)
    require(c.hornbeam_batch_score(batch, 0, None))
    builder.predict(ROW | {"day": "2024-03-01T08:00"})
    with pytest.raises(ValueError, match="one offset, or one for each margin"):
        require(c.hornbeam_batch_add(batch, builder.handle, out.ctypes.data, 2))
    with opened(MODEL.to_bytes()) as other:
        assert c.hornbeam_batch_add(batch, Row(other).handle, None, 0) == 1
    builder.predict({"size": None, "count": 1, "day": "2024-03-01T08:00"})
    require(c.hornbeam_batch_add(batch, builder.handle, None, 0))
    assert b"'day' has times without a zone" in c.hornbeam_batch_warning(batch)
    with pytest.raises(ValueError, match="needs the columns 'kind', 'flag'"):
        require(c.hornbeam_batch_score(batch, 0, out.ctypes.data))
    with pytest.raises(ValueError, match="no classes"):
        require(c.hornbeam_batch_classify(batch, out.ctypes.data))
    assert c.hornbeam_batch_score(batch, 0, None) == c.hornbeam_batch_add(None, None, None, 0) == 1
