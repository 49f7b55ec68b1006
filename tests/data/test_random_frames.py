"""Random frames of mixed types, through training, saving, loading and scoring."""

import datetime
import decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
from hypothesis import given, settings
from hypothesis import strategies as st

import hornbeam as hb

EARLY, LATE = datetime.datetime(1700, 1, 1), datetime.datetime(2200, 1, 1)
YEARS = datetime.timedelta(days=9999)
TEXT = st.text(st.characters(codec="utf-8"), max_size=4)
INTEGERS = st.integers(-(2**53), 2**53)
VALUES = {
    pa.float64(): st.floats(),
    pa.float32(): st.floats(width=32),
    pa.int64(): INTEGERS,
    pa.int8(): st.integers(-128, 127),
    pa.uint32(): st.integers(0, 2**32 - 1),
    pa.bool_(): st.booleans(),
    pa.string(): TEXT,
    pa.dictionary(pa.int32(), pa.string()): TEXT,
    pa.binary(): st.binary(max_size=3),
    pa.decimal128(12, 3): st.integers(-(10**9), 10**9).map(lambda n: decimal.Decimal(n) / 1000),
    pa.date32(): st.dates(),
    pa.time64("us"): st.times(),
    pa.timestamp("us"): st.datetimes(),
    pa.timestamp("ns"): st.datetimes(EARLY, LATE),
    pa.timestamp("us", "Asia/Tokyo"): st.datetimes(EARLY, LATE, timezones=st.just(datetime.UTC)),
    pa.duration("us"): st.timedeltas(-YEARS, YEARS),
    pa.null(): st.none(),
}
FORMS = {
    "polars": pl.from_arrow,
    "pandas": pa.Table.to_pandas,
    "pandas arrow": lambda table: table.to_pandas(types_mapper=pd.ArrowDtype),
    "pandas object": lambda table: pd.DataFrame(table.to_pydict(), dtype=object),
    "list of dicts": pa.Table.to_pylist,
    "dict of lists": pa.Table.to_pydict,
}


@st.composite
def tables(draw):
    """An Arrow table, and a target that depends on every column."""
    rows = draw(st.sampled_from([1, 7, 60, 250]))
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    columns, target = {}, rng.random(rows)
    for name in draw(st.lists(TEXT.filter(bool), min_size=1, max_size=5, unique=True)):
        kind = draw(st.sampled_from(list(VALUES)))
        pool = draw(st.lists(VALUES[kind], min_size=1, max_size=6)) + [None] * draw(st.booleans())
        picks = rng.integers(len(pool), size=rows)
        columns[name] = pa.array([pool[pick] for pick in picks], kind)
        target += picks
    return pa.table(columns), target


@settings(max_examples=150)
@given(tables(), st.sampled_from(["plain", "auto"]))
def test_any_form_trains_the_same_model_and_gets_the_same_predictions(data, preset):
    table, y = data
    params = {"preset": preset, "n_estimators": 4, "loss": "squared_error"}
    model = hb.train(table, y, **params)
    loaded, expected = hb.load(model.to_bytes()), model.predict(table)
    assert [loaded.predict_one(row) for row in table.to_pylist()] == expected.tolist()
    for name, convert in FORMS.items():
        other = convert(table)
        assert hb.train(other, y, **params).to_bytes() == model.to_bytes(), name
        np.testing.assert_array_equal(loaded.predict(other), expected, name)
        assert loaded.check(other) == [], name


@settings(max_examples=100)
@given(tables())
def test_rows_share_a_leaf_only_if_their_values_are_equal(data):
    table, y = data
    table = table.select([0])
    full = {"max_depth": 0, "reg_lambda": 0, "learning_rate": 1, "loss": "squared_error"}
    model = hb.train(table, y, preset="plain", n_estimators=1, **full)
    values = pd.Series(table.column(0).to_pylist(), dtype=object)
    means = pd.Series(y).groupby(pd.factorize(values)[0]).transform("mean")
    np.testing.assert_allclose(model.predict(table), means, atol=1e-5)
