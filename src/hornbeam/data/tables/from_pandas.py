"""Reads pandas directly, since its object columns and its names can be anything at all."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from pandas.arrays import ArrowExtensionArray, DatetimeArray, NumpyExtensionArray, TimedeltaArray

from hornbeam import _core
from hornbeam._types import Array, ColumnName
from hornbeam.data.columns import (
    VIEWED_TYPES,
    DictionaryColumn,
    NumericColumn,
    RawColumn,
    check_values,
    read_array,
    read_objects,
    read_times,
    view_array,
)
from hornbeam.data.tables.base import Table, column_names
from hornbeam.data.tables.from_arrow import try_vector
from hornbeam.data.time_zones import time_zone_of
from hornbeam.data.values import TICKS_PER_SECOND, zone_of

_TIME_ARRAYS = DatetimeArray, TimedeltaArray


class PandasTable(Table):
    def __init__(self, frame: Any) -> None:
        self._frame = frame
        self._keys = _keys_of(frame.columns)
        self.names = column_names(self._keys)
        self.rows = len(frame)

    def _read(self, position: int) -> RawColumn:
        key = self._keys[position]
        is_plain = type(key) is str
        return read_series(self._frame[key] if is_plain else self._frame.iloc[:, position])

    def has_other_order(self, values: Any) -> bool:
        if not isinstance(values, pd.Series | pd.DataFrame):
            return False
        own, other = self._frame.index, values.index
        if len(own) != len(other) or own.nlevels != other.nlevels or own.equals(other):
            return False
        return bool(own.isin(other).all() and other.isin(own).all())

    def vectors(self, positions: Sequence[int]) -> Any:
        try:
            views = _view_blocks(self._frame._mgr, positions)
        except AttributeError:  # a later pandas may keep its columns in another way
            return super().vectors(positions)
        pairs = zip(positions, views, strict=True)
        return [self.column(at).as_vector() if view is None else view for at, view in pairs]


def _keys_of(columns: Any) -> list[Any]:
    """Lists the columns' labels. Those in Arrow come out several times as fast from there."""
    array = None if isinstance(columns, pd.MultiIndex) else columns.array
    chunks = array.__arrow_array__() if isinstance(array, ArrowExtensionArray) else None
    keys: list[Any] = (
        columns.tolist() if chunks is None or chunks.null_count else chunks.to_pylist()
    )
    return keys


def _view_blocks(manager: Any, positions: Sequence[int]) -> list[Any]:
    """Views columns in a frame's blocks. A Series for each would cost more than scoring a row."""
    blocks = [block.values for block in manager.blocks]
    are_plain = [type(each) is np.ndarray and each.dtype in VIEWED_TYPES for each in blocks]
    numbers, places, views = manager.blknos.tolist(), manager.blklocs.tolist(), []
    for at in positions:
        block = blocks[numbers[at]]
        if are_plain[numbers[at]]:
            views.append(block[places[at]])
        else:
            views.append(_view_array(block if block.ndim == 1 else block[places[at]]))
    return views


def _view_array(array: Any) -> Any:
    """Views a column's array for the core's reader, or gives None."""
    if isinstance(array, np.ndarray):
        return view_array(array)
    if isinstance(array, ArrowExtensionArray):
        chunks = array.__arrow_array__()
        return try_vector(chunks) if hasattr(chunks, "__arrow_c_stream__") else None
    if isinstance(array, _TIME_ARRAYS):
        is_duration, per_second = array.dtype.kind == "m", TICKS_PER_SECOND[array.unit]
        zone = zone_of(getattr(array, "tz", None))
        return _core.time_vector(array.asi8, is_duration, per_second, zone)
    if isinstance(array, pd.Categorical):
        labels = _view_array(array.categories.array)
        return None if labels is None else _core.dictionary_vector(array.codes, labels)
    if isinstance(array, NumpyExtensionArray):
        return view_array(np.asarray(array))
    return None


def frame_of(columns: Mapping[ColumnName, Array]) -> Any:
    """Makes a frame that keeps the arrays' types. Left to guess, pandas would turn None to NaN."""
    return pd.DataFrame({name: pd.Series(each, dtype=each.dtype) for name, each in columns.items()})


def read_series(series: Any) -> RawColumn:
    dtype = series.dtype
    if isinstance(dtype, np.dtype) and dtype.kind != "O":
        return read_array(series.to_numpy())
    array = getattr(series, "array", series)
    if isinstance(dtype, pd.CategoricalDtype):
        return DictionaryColumn(array.codes, array.categories.tolist(), True, bool(dtype.ordered))
    if isinstance(array, ArrowExtensionArray):
        from hornbeam.data.tables.from_narwhals import read_arrow

        return read_arrow(array.__arrow_array__())
    if dtype.kind in "biuf":
        return _read_nullable(array)
    if isinstance(dtype, pd.DatetimeTZDtype):
        return read_times(
            array.tz_convert(None).to_numpy(), zone_of(dtype.tz), time_zone_of(dtype.tz)
        )
    try:
        codes, distinct = pd.factorize(np.asarray(array) if isinstance(dtype, np.dtype) else array)
    except (TypeError, NotImplementedError):
        return read_objects(array.tolist())  # which names the value that it cannot read
    values = distinct.tolist()
    check_values(values)
    return DictionaryColumn(codes, values)


def _read_nullable(array: Any) -> NumericColumn:
    dtype = getattr(array.dtype, "numpy_dtype", np.dtype(np.float64))
    if dtype.kind == "f":
        return NumericColumn(array.to_numpy(dtype, na_value=np.nan))
    return NumericColumn(
        array.to_numpy(dtype, na_value=dtype.type(0)), missing=np.asarray(array.isna())
    )
