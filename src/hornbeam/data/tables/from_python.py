"""Reads a mapping of vectors, or one vector of any library."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from hornbeam import _core
from hornbeam.data.columns import RawColumn, read_array, read_objects, view_array
from hornbeam.data.tables.base import ONE_ROW_HINT, Table, column_names, is_instance, unwrap
from hornbeam.data.tables.from_arrow import try_vector
from hornbeam.data.values import simplify


class VectorTable(Table):
    """A table that is a mapping from names to vectors."""

    def __init__(self, vectors: Mapping[Any, Any]) -> None:
        self.names = column_names(vectors)
        self._vectors = list(vectors.values())
        for name, vector in vectors.items():
            if isinstance(vector, str) or not hasattr(vector, "__len__"):
                raise TypeError(f"column {name!r} is a single value; {ONE_ROW_HINT}")
            if len(vector) != len(self._vectors[0]):
                raise ValueError(f"columns {self.names[0]!r} and {name!r} differ in length")
        self.rows = len(self._vectors[0]) if self._vectors else 0

    def _read(self, position: int) -> RawColumn:
        return read_vector(self._vectors[position])

    def _view(self, position: int) -> Any:
        vector = self._vectors[position]
        if isinstance(vector, list | tuple | range):
            return _core.object_vector(vector, simplify)
        if isinstance(vector, np.ndarray):
            return view_array(vector)
        is_arrow = hasattr(vector, "__arrow_c_stream__") and not hasattr(vector, "iloc")
        return try_vector(vector) if is_arrow and unwrap(vector) is vector else None


def read_vector(vector: Any) -> RawColumn:
    """Reads a series, array or list. Raises TypeError with what it holds, if that is no column."""
    vector = unwrap(vector)
    if isinstance(vector, list | tuple | range):
        return read_objects(list(vector))
    if is_instance(vector, "pandas", "Series", "Index", "Categorical"):
        from hornbeam.data.tables.from_pandas import read_series

        return read_series(vector)
    if not isinstance(vector, np.ndarray):
        from hornbeam.data.tables.from_narwhals import try_series

        if (column := try_series(vector)) is not None:
            return column
    array = np.asanyarray(vector)
    if array.ndim == 0:
        raise TypeError(f"one {type(vector).__name__}, not a value in memory for each row")
    if array.ndim != 1:
        raise TypeError(f"an array of shape {array.shape}, not one value for each row")
    return read_array(array)
