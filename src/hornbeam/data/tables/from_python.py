"""Reads a mapping of vectors, a list of rows, or one vector of any library."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from hornbeam.data.columns import RawColumn, read_array, read_objects
from hornbeam.data.tables.base import Table, column_names, is_instance


class VectorTable(Table):
    """A table that is a mapping from names to vectors."""

    def __init__(self, vectors: Mapping[Any, Any], has_names: bool = True) -> None:
        self.names, self.has_names = column_names(vectors), has_names
        self._vectors = list(vectors.values())
        for name, vector in vectors.items():
            if isinstance(vector, str) or not hasattr(vector, "__len__"):
                raise TypeError(f"column {name!r} is a single value; use predict_one for one row")
            if len(vector) != len(self._vectors[0]):
                raise ValueError(f"columns {self.names[0]!r} and {name!r} differ in length")
        self.rows = len(self._vectors[0]) if self._vectors else 0

    def _read(self, position: int) -> RawColumn:
        return read_vector(self._vectors[position])


def read_vector(vector: Any) -> RawColumn:
    """Reads a series, array or list. Raises TypeError with what it holds, if that is no column."""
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


def open_rows(rows: Sequence[Any]) -> Table:
    """Opens a list of mappings, or of sequences."""
    if rows and all(isinstance(row, Mapping) for row in rows):
        names = dict.fromkeys(name for row in rows for name in row)
        return VectorTable({name: [row.get(name) for row in rows] for name in names})
    for number, row in enumerate(rows):
        if isinstance(row, str | Mapping) or not hasattr(row, "__len__"):
            raise ValueError(f"row {number} of X is not a sequence; use predict_one for one row")
        if len(row) != len(rows[0]):
            raise ValueError(f"row {number} of X has {len(row)} values, not {len(rows[0])}")
    return VectorTable(dict(enumerate(zip(*rows, strict=True))), has_names=False)
