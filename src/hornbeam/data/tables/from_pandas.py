"""Reads pandas directly, since its object columns and its names can be anything at all."""

from typing import Any

import numpy as np
import pandas as pd

from hornbeam.data.columns import (
    DictionaryColumn,
    NumericColumn,
    RawColumn,
    check_values,
    read_array,
    read_objects,
)
from hornbeam.data.tables.base import Table, column_names


class PandasTable(Table):
    def __init__(self, frame: Any) -> None:
        self._frame = frame
        self._keys = frame.columns.tolist()
        self.names = column_names(self._keys)
        self.rows = len(frame)

    def _read(self, position: int) -> RawColumn:
        key = self._keys[position]
        is_plain = type(key) is str
        return read_series(self._frame[key] if is_plain else self._frame.iloc[:, position])

    def python_rows(self) -> list[Any]:
        rows: list[Any] = self._frame.to_numpy(dtype=object).tolist()
        return rows


def read_series(series: Any) -> RawColumn:
    dtype = series.dtype
    if isinstance(dtype, np.dtype) and dtype.kind != "O":
        return read_array(series.to_numpy())
    array = getattr(series, "array", series)
    if isinstance(dtype, pd.CategoricalDtype):
        return DictionaryColumn(array.codes, array.categories.tolist(), declared=True)
    if dtype.kind in "biuf":
        return _read_nullable(array)
    if isinstance(dtype, pd.DatetimeTZDtype):
        return read_array(array.tz_convert(None).to_numpy())
    try:
        codes, distinct = pd.factorize(np.asarray(array) if isinstance(dtype, np.dtype) else array)
    except (TypeError, NotImplementedError):
        return read_objects(array.tolist())  # which names the value that it cannot read
    values = distinct.tolist()
    check_values(values)
    return DictionaryColumn(codes, values, declared=str(dtype).startswith("dictionary"))


def _read_nullable(array: Any) -> NumericColumn:
    dtype = getattr(array.dtype, "numpy_dtype", np.dtype(np.float64))
    if dtype.kind == "f":
        return NumericColumn(array.to_numpy(dtype, na_value=np.nan))
    return NumericColumn(
        array.to_numpy(dtype, na_value=dtype.type(0)), missing=np.asarray(array.isna())
    )
