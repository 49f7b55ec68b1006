"""Arrow's types, slices and streams, against the values that pyarrow reads from them."""

import datetime
import decimal
import uuid

import narwhals as nw
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.dataset as ds
import pytest

import hornbeam as hb
from c_interface import exported, library, opened, require
from helpers import features_of, fit, mixed
from hornbeam.data.tables import sources

RNG = np.random.default_rng(0)
WORDS = ["", "ash", "twelve bytes", "thirteen bytes", "東京" * 20]
BYTES = [b"\xff\x00ab", b"\xe6\x9d\xb1x", b"\xed\xa0\x80!", b"abc\xe6"]


def decimals(digits, scale):
    wholes = [-(10**digits) + 1, 0, 1, -1, 12345, 2**53 + 1, 10**digits // 3, 10**digits - 1]
    return [decimal.Decimal(f"{n}e{-scale}") for n in wholes if abs(n) < 10**digits]


def extremes(name):
    limits = np.iinfo(name)
    return [int(limits.min), 0, 1, int(limits.max) - 1, int(limits.max)]


INTEGERS = [f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)]
TICKS = [-(10**9) - 1, -1, 0, 1, 1_709_251_200, 10**11 + 7]
COLUMNS = [
    *(pa.array(extremes(name), getattr(pa, name)()) for name in INTEGERS),
    *(pa.array(np.array([-0.1, 6e-8, 65504, np.inf, np.nan], f"f{size}")) for size in (2, 4, 8)),
    pa.array([True, False, True]),
    pa.nulls(3),
    *(pa.array(WORDS, kind) for kind in (pa.string(), pa.large_string(), pa.string_view())),
    *(pa.array(BYTES, x) for x in (pa.binary(), pa.large_binary(), pa.binary_view(), pa.binary(4))),
    *(pa.array(decimals(*x), pa.decimal128(*x)) for x in [(5, 2), (38, 0), (38, 30), (20, -3)]),
    pa.array(decimals(76, 40), pa.decimal256(76, 40)),
    *(
        pa.array(decimals(digits, 4), getattr(pa, name)(digits, 4))
        for name, digits in [("decimal32", 9), ("decimal64", 18)]
        if hasattr(pa, name)
    ),
    *(pa.array([datetime.date.min, datetime.date.max], x) for x in (pa.date32(), pa.date64())),
    *(pa.array(TICKS, pa.timestamp(unit)) for unit in ("s", "ms", "us", "ns")),
    pa.array(TICKS, pa.timestamp("ms", "+05:30")),
    *(pa.array(TICKS, pa.duration(unit)) for unit in ("s", "ms", "us", "ns")),
    *(pa.DictionaryArray.from_arrays(pa.array([4, 0, 2], x), WORDS) for x in INTEGERS),
    pa.DictionaryArray.from_arrays([1, 0, 2], pa.array([9, 7, None, 0.5])[1:]),
    pa.DictionaryArray.from_arrays([1, 0], pa.array(WORDS, pa.string_view())),
]


def with_gaps(column, rows):
    """Draws values and nulls. Arrow cannot take from views, so those are joined from slices."""
    if pa.types.is_dictionary(column.type):
        return pa.DictionaryArray.from_arrays(with_gaps(column.indices, rows), column.dictionary)
    padded = pa.concat_arrays([column, pa.nulls(1, column.type)])
    return pa.concat_arrays([padded[at : at + 1] for at in RNG.integers(len(padded), size=rows)])


def encoded_in_c(model, batch):
    out = np.empty((len(batch), len(model.columns)))
    with opened(model.to_bytes()) as handle, exported(batch) as pointers:
        require(library.hornbeam_encode_arrow(handle, *pointers, out.ctypes.data))
    return out


def encoded_natively(model, table):
    encoder = model._predictor.encoder
    (opened_table,) = encoder.open_batches(table)
    assert opened_table._chunks.vector(0) is not None
    return encoder.encode(opened_table).column(0)


@pytest.mark.filterwarnings("ignore:.*beyond 2")
@pytest.mark.parametrize("as_labels", [False, True])
@pytest.mark.parametrize("column", COLUMNS, ids=lambda column: str(column.type))
def test_every_type_gives_the_features_of_its_values(column, as_labels):
    column = with_gaps(column, 400)
    values = column.to_pylist()
    if "ns" in str(column.type):  # Python's own times have no nanoseconds
        values = column.to_numpy(zero_copy_only=False)
    model = fit({"x": values}, RNG.random(400), n_estimators=1, categorical=["x"] * as_labels)
    expected = features_of(model, {"x": values}).column(0)
    assert column.null_count == 400 or len(set(expected[~np.isnan(expected)])) > 1
    table = pa.table({"x": pa.chunked_array([column[:3], column[3:3], column[3:]])})
    for rows in (slice(None), slice(13, 80), slice(5, 5)):
        np.testing.assert_array_equal(encoded_natively(model, table[rows]), expected[rows])
        batch = pa.StructArray.from_arrays([column[1:], pa.nulls(399)], ["x", "other"])[rows]
        np.testing.assert_array_equal(encoded_in_c(model, batch)[:, 0], expected[1:][rows])


FRAME = mixed()
TABLE = pa.Table.from_pandas(FRAME.assign(base=np.arange(600) / 100, nested=[[1]] * 600))
MODEL = fit(FRAME, "y")


class OnlyStream:
    def __init__(self, table):
        self._reader = table.to_reader(70)

    def __arrow_c_stream__(self, requested_schema=None):
        return self._reader.__arrow_c_stream__()


STREAMS = {
    "reader": lambda table: table.to_reader(70),
    "any object": OnlyStream,
    "dataset": lambda table: ds.dataset(table.to_batches(70), table.schema),
    "lazy frame": lambda table: pl.from_arrow(table).lazy(),
    "wrapped": lambda table: nw.from_native(pl.from_arrow(table).lazy()),
    "struct array": lambda table: pa.StructArray.from_arrays(
        [column.combine_chunks() for column in table.columns], table.column_names
    ),
}


@pytest.mark.parametrize("form", STREAMS)
def test_a_stream_is_scored_in_batches(form, monkeypatch):
    monkeypatch.setattr(sources, "_VALUES_PER_BATCH", 1)
    table, stream = pa.concat_tables([TABLE] * 15), STREAMS[form]
    np.testing.assert_array_equal(MODEL.predict(stream(table)), np.tile(MODEL.predict(FRAME), 15))
    np.testing.assert_array_equal(
        MODEL.predict(stream(TABLE), offset="base"), MODEL.predict(FRAME, offset=TABLE["base"])
    )
    np.testing.assert_array_equal(MODEL.predict_leaves(stream(TABLE)), MODEL.predict_leaves(FRAME))
    np.testing.assert_array_equal(MODEL.explain(stream(TABLE)).values, MODEL.explain(FRAME).values)
    assert MODEL.predict(stream(TABLE[:0])).shape == (0,)
    with pytest.raises(ValueError, match="needs the column 'kind'"):
        MODEL.predict(stream(TABLE.drop_columns("kind")))


def test_a_stream_is_not_held_whole(monkeypatch):
    def batches():
        for _ in range(100):
            held.append(pa.total_allocated_bytes())
            MODEL.predict(TABLE[:1])  # a source may itself call the core
            yield TABLE.take(np.arange(3000) % 600).combine_chunks().to_batches()[0]

    monkeypatch.setattr(sources, "_VALUES_PER_BATCH", 1)
    held = []
    assert len(MODEL.predict(pa.RecordBatchReader.from_batches(TABLE.schema, batches()))) == 300_000
    assert max(held) - held[0] < 6 * 5 * TABLE.nbytes


def test_a_stream_that_fails_says_why():
    def batches():
        yield from TABLE.to_batches()
        raise OSError("the disk is gone")

    with pytest.raises(ValueError, match="the disk is gone"):
        MODEL.predict(pa.RecordBatchReader.from_batches(TABLE.schema, batches()))


def test_a_lazy_query_computes_only_the_columns_in_use():
    query = pl.from_arrow(TABLE).lazy().with_columns(broken=pl.col("kind").cast(pl.Int8))
    np.testing.assert_array_equal(MODEL.predict(query), MODEL.predict(FRAME))


def test_an_old_polars_is_named(monkeypatch):
    monkeypatch.delattr(pl.LazyFrame, "collect_batches")
    for call in (MODEL.predict, lambda X: fit(X, "y")):
        with pytest.raises(TypeError, match=r"needs polars 1\.34"):
            call(pl.from_pandas(FRAME).lazy())


def test_large_columns_are_read_on_threads_with_the_same_bits():
    frame = pd.concat([FRAME] * 70, ignore_index=True)
    for table in (frame, pl.from_pandas(frame), pa.concat_tables([TABLE] * 70)):
        expected = np.tile(MODEL.predict(FRAME), 70)
        np.testing.assert_array_equal(MODEL.predict(table, n_jobs=3), expected)
    with pytest.raises(ValueError, match="'size' holds the text 'big'"):
        MODEL.predict(pl.from_pandas(frame).with_columns(size=pl.lit("big")), n_jobs=3)


THIRDS = np.arange(300) % 3
IDS = [uuid.UUID(int=number << 100) for number in range(3)]
ODD_COLUMNS = {
    "uuid": pa.array([IDS[third].bytes for third in THIRDS], pa.uuid()),
    "time of day": pa.array([datetime.time(third) for third in THIRDS]),
    "views with nulls": pa.array([["a", None, "c"][third] for third in THIRDS], pa.string_view()),
    "unsigned codes": pa.DictionaryArray.from_arrays(
        pa.array([[0, None, 1][third] for third in THIRDS], pa.uint8()), ["a", "b"]
    ),
}


@pytest.mark.parametrize("name", ODD_COLUMNS)
def test_an_odd_column_means_the_same_in_any_form_and_batch(name):
    table = pa.table({"x": ODD_COLUMNS[name]})
    frame = table.to_pandas(types_mapper=pd.ArrowDtype)
    model = fit(frame, THIRDS * 10.5)
    assert fit(table, THIRDS * 10.5).to_bytes() == model.to_bytes()
    for rows in (2, 300):
        for form in (
            frame[:rows],
            table[:rows],
            table[:rows].to_reader(),
            table[:rows].to_pylist(),
        ):
            np.testing.assert_allclose(model.predict(form), THIRDS[:rows] * 10.5, atol=0.05)


def test_dictionaries_may_outgrow_their_codes_together():
    codes = pa.array(np.arange(200) % 100, pa.int8())
    chunks = [pa.DictionaryArray.from_arrays(codes, [f"{x}{n}" for n in range(100)]) for x in "abc"]
    table, y = pa.table({"x": pa.chunked_array(chunks)}), np.arange(600) // 200 * 10.5
    expected = fit(table.to_pydict(), y)
    assert fit(table, y).to_bytes() == expected.to_bytes()
    np.testing.assert_array_equal(expected.predict(table), expected.predict(table.to_pydict()))


def test_an_index_that_pandas_stored_is_no_feature(tmp_path):
    shuffled = FRAME.sample(frac=1, random_state=0)
    shuffled.to_parquet(path := tmp_path / "rows.parquet")
    forms = [pa.Table.from_pandas(shuffled), ds.dataset(path), pl.read_parquet(path)]
    assert "__index_level_0__" in forms[0].column_names
    assert {fit(form, "y").to_bytes() for form in forms} == {fit(shuffled, "y").to_bytes()}
    unnamed = fit(shuffled[["size", "count"]].to_numpy(), shuffled["y"])
    table = pa.Table.from_pandas(shuffled[["size", "count"]])
    np.testing.assert_array_equal(unnamed.predict(table), unnamed.predict(table.to_pandas()))


def test_a_wrapped_frame_keeps_its_integer_categories():
    frame = pd.DataFrame({"x": pd.Categorical(THIRDS + 5)})
    model = fit(nw.from_native(frame), nw.from_native(pd.Series(THIRDS * 10.5), series_only=True))
    assert model.schema[0].labels == [5, 6, 7]
    np.testing.assert_array_equal(model.predict(nw.from_native(frame)), model.predict(frame))


def test_a_code_outside_its_dictionary_is_refused():
    column = pa.DictionaryArray.from_arrays([0, 5], ["kind 1"], safe=False)
    with pytest.raises(ValueError, match="outside its dictionary"):
        hb.load(MODEL.to_bytes()).predict(TABLE[:2].set_column(2, "kind", column))


@pytest.mark.parametrize("values", [IDS, [decimal.Decimal(n) for n in range(3)]])
def test_objects_in_polars_are_read_and_not_their_addresses(values):
    frame = pl.DataFrame({"x": pl.Series([values[third] for third in THIRDS], dtype=pl.Object)})
    model = fit(frame, THIRDS * 10.5)
    for form in (frame, frame.lazy(), frame.to_dict()):
        np.testing.assert_allclose(model.predict(form), THIRDS * 10.5, atol=0.05)


def test_intervals_without_months_are_durations():
    model, kind = fit({"x": [datetime.timedelta(1)]}, [0.5]), pa.month_day_nano_interval()
    table = pa.table({"x": pa.array([(0, 2, 0), (0, 1, -(10**9) // 2), (1, 0, 0)], kind)})
    assert encoded_natively(model, table[:2]).tolist() == [172_800, 86_399.5]
    with pytest.raises(ValueError, match="'x' holds the text 'an interval with months'"):
        model.predict(table)
