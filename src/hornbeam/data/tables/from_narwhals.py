"""Reads polars, Arrow and any other eager frame that narwhals knows."""

from typing import Any

import narwhals as nw
import numpy as np

from hornbeam import _core
from hornbeam.data.columns import (
    DictionaryColumn,
    NumericColumn,
    RawColumn,
    check_values,
    join_dictionaries,
    read_objects,
    read_times,
)
from hornbeam.data.tables.base import Table, column_names
from hornbeam.data.tables.sources import is_lazy_type
from hornbeam.data.values import Zone


class NarwhalsTable(Table):
    def __init__(self, frame: "nw.DataFrame[Any]") -> None:
        self._frame = frame
        self._keys = frame.columns
        self.names = column_names(self._keys)
        self.rows = len(frame)

    def _read(self, position: int) -> RawColumn:
        return _read_series(self._frame.get_column(self._keys[position]))


def try_table(X: Any) -> Table | None:
    if hasattr(X, "column_names"):
        column_names(X.column_names)  # Arrow allows a name twice
    frame = nw.from_native(X, pass_through=True)
    if is_lazy_type(type(X)):
        raise TypeError(
            f"X is a {type(X).__name__}, which only training and predictions read in batches; "
            "collect it first, or pass one batch at a time"
        )
    if isinstance(frame, nw.LazyFrame):
        raise TypeError(f"X is a lazy {type(X).__name__}; collect it first, or see hb.dask")
    if isinstance(frame, nw.DataFrame):
        return NarwhalsTable(frame)
    if hasattr(X, "__arrow_c_stream__") and hasattr(X, "schema"):
        return NarwhalsTable(nw.from_arrow(X, backend="pyarrow"))
    return None


def try_series(vector: Any) -> RawColumn | None:
    if hasattr(vector, "__arrow_c_array__"):
        import pyarrow as pa

        vector = pa.chunked_array([pa.array(vector)])
    series = nw.from_native(vector, allow_series=True, pass_through=True)
    return _read_series(series) if isinstance(series, nw.Series) else None


def read_arrow(chunks: Any) -> RawColumn:
    """Reads a chunked array of pyarrow."""
    return _read_series(nw.from_native(chunks, series_only=True))


def _read_series(series: "nw.Series[Any]") -> RawColumn:
    if series.implementation.is_pyarrow():
        series = _without_string_views(series)
    dtype = series.dtype
    if dtype in (nw.Int128, nw.UInt128):  # NumPy has no such type
        return read_objects(series.to_list())
    if dtype.is_float() or dtype.is_integer() or dtype == nw.Boolean:
        return _read_numbers(series)
    if dtype in (nw.Datetime, nw.Date, nw.Duration):
        name = getattr(dtype, "time_zone", None)
        in_utc = series.dt.convert_time_zone("UTC").dt.replace_time_zone(None) if name else series
        zone = Zone(_core.zone_named(name or ""))
        return read_times(in_utc.to_numpy(), zone, name if zone is Zone.LOCAL else None)
    if dtype.is_nested():
        raise TypeError(f"nested values ({dtype})")
    if dtype in (nw.Categorical, nw.Enum):
        return _read_categories(series)
    return _read_text(series) if dtype == nw.String else read_objects(series.to_list())


def _without_string_views(series: "nw.Series[Any]") -> "nw.Series[Any]":
    """Casts polars' string views to plain text, since few of Arrow's functions accept views."""
    import pyarrow as pa

    native = series.to_native()
    if native.type == pa.string_view():
        series = nw.from_native(native.cast(pa.large_string()), series_only=True)
    return series


def _read_numbers(series: "nw.Series[Any]") -> NumericColumn:
    if series.dtype.is_float() or not series.null_count():
        return NumericColumn(series.to_numpy())
    filled = series.fill_null(False if series.dtype == nw.Boolean else 0)
    return NumericColumn(filled.to_numpy(), missing=series.is_null().to_numpy())


def _read_categories(series: "nw.Series[Any]") -> DictionaryColumn:
    if not series.implementation.is_pyarrow():
        order = list(series.dtype.categories) if isinstance(series.dtype, nw.Enum) else None
        return _read_text(series.cast(nw.String), True, order)
    # Each chunk has a dictionary of its own. Together they may outgrow the type of the codes.
    pieces = [_read_dictionary(chunk) for chunk in series.to_native().chunks]
    return join_dictionaries(pieces, declared=True)


def _read_dictionary(chunk: Any) -> DictionaryColumn:
    labels = chunk.dictionary.to_pylist()
    check_values(labels)
    codes = chunk.indices.cast("int64").fill_null(-1).to_numpy()
    return DictionaryColumn(codes, labels, True, chunk.type.ordered)


def _read_text(
    series: "nw.Series[Any]", declared: bool = False, order: list[str] | None = None
) -> DictionaryColumn:
    distinct = order or series.drop_nulls().unique().to_list()
    if not distinct:
        return DictionaryColumn(np.full(len(series), -1), [], declared)
    filled = series.fill_null(distinct[0]) if series.null_count() else series
    codes = filled.replace_strict(distinct, list(range(len(distinct))), return_dtype=nw.Int32)
    return DictionaryColumn(
        np.where(series.is_null().to_numpy(), -1, codes.to_numpy()), distinct, declared, bool(order)
    )
