"""One view of every kind of table."""

import sys
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import groupby
from numbers import Integral
from typing import Any

import numpy as np

from hornbeam._types import Array, ColumnName, FeatureBlock
from hornbeam.data.raw import RawColumn, core_readable, read_array, read_objects
from hornbeam.team import ALONE

# Training and sparse columns number their rows with 32 bits.
MOST_ROWS = 2**31 - 1


class Table(ABC):
    """Columns by position. A table without names of its own has its positions for names."""

    names: tuple[ColumnName, ...]
    has_names = True
    rows: int
    # The workers that hold the rest of the rows.
    team = ALONE

    def column(self, position: int) -> RawColumn:
        try:
            return self._read(position)
        except TypeError as error:
            raise TypeError(f"column {self.names[position]!r} holds {error}") from None

    @abstractmethod
    def _read(self, position: int) -> RawColumn:
        """Raises TypeError with what the column holds, if that cannot be read."""

    def numbers(self, start: int, stop: int) -> FeatureBlock | None:
        """A range of columns in one piece, if the table is a matrix of numbers."""
        return None

    def columns_with_large_integers(self) -> list[int]:
        """Those that come in one piece from `numbers`, though float64 may merge their values."""
        return []

    def python_rows(self) -> list[Any] | None:
        """A sequence of values for each row, if that is a cheap way to read a few rows."""
        return None

    def in_blocks(
        self, positions: Sequence[int], is_number: Callable[[int], bool]
    ) -> Iterator[tuple[list[int], FeatureBlock | None]]:
        """Runs of indices into `positions`, each with its numbers if they come in one piece."""
        for (numeric, _), run in groupby(
            range(len(positions)), lambda index: (is_number(index), positions[index] - index)
        ):
            indices = list(run)
            start = positions[indices[0]]
            yield indices, self.numbers(start, start + len(indices)) if numeric else None


def column_names(names: Iterable[Any]) -> tuple[ColumnName, ...]:
    result = tuple(name if type(name) is str else _column_name(name) for name in names)
    if len(set(result)) < len(result):
        raise ValueError(f"column {Counter(result).most_common(1)[0][0]!r} appears more than once")
    return result


def _column_name(name: Any) -> ColumnName:
    return int(name) if isinstance(name, Integral) else str(name)


class ArrayTable(Table):
    has_names = False

    def __init__(self, array: Array) -> None:
        if array.ndim != 2:
            raise ValueError(
                f"X must have rows and columns, but its shape is {array.shape}. Reshape your data "
                "with X.reshape(-1, 1) for one column, or use predict_one for one row"
            )
        self._array = array if isinstance(array, np.ma.MaskedArray) else np.asarray(array)
        self.rows = len(array)
        self.names = tuple(range(array.shape[1]))

    def _read(self, position: int) -> RawColumn:
        return read_array(self._array[:, position])

    def numbers(self, start: int, stop: int) -> FeatureBlock | None:
        # Integers go column by column, where they are checked for lost precision.
        is_plain = type(self._array) is np.ndarray and self._array.dtype.kind == "f"
        return core_readable(self._array[:, start:stop]) if is_plain else None


class VectorTable(Table):
    """A mapping from names to vectors."""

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
    if _is_pandas(vector, "Series", "Index", "Categorical"):
        from hornbeam.data.from_pandas import read_series

        return read_series(vector)
    if not isinstance(vector, np.ndarray):
        from hornbeam.data.from_narwhals import try_series

        if (column := try_series(vector)) is not None:
            return column
    array = np.asanyarray(vector)
    if array.ndim == 0:
        raise TypeError(f"one {type(vector).__name__}, not a value in memory for each row")
    if array.ndim != 1:
        raise TypeError(f"an array of shape {array.shape}, not one value for each row")
    return read_array(array)


def open_table(X: Any, absent: float = 0.0) -> Table:
    """`absent` is the value of an entry that a sparse matrix does not store."""
    table = _open_any(X, absent)
    require_within_limit(table.rows, "rows")
    return table


def require_within_limit(count: int, what: str) -> None:
    if count > MOST_ROWS:
        raise ValueError(f"X has {count:,} {what}, but one table may have at most {MOST_ROWS:,}")


def _open_any(X: Any, absent: float) -> Table:
    if isinstance(X, np.ndarray):
        fields = X.dtype.names
        return VectorTable({name: X[name] for name in fields}) if fields else ArrayTable(X)
    if _is_pandas(X, "DataFrame"):
        from hornbeam.data.from_pandas import PandasTable

        return PandasTable(X)
    if (scipy_sparse := sys.modules.get("scipy.sparse")) and scipy_sparse.issparse(X):
        from hornbeam.data.sparse import SparseTable

        return SparseTable(X, absent)
    if isinstance(X, Mapping):
        return VectorTable(X)
    if isinstance(X, list | tuple):
        return _open_rows(X)
    from hornbeam.data.from_narwhals import try_table

    if (table := try_table(X)) is not None:
        return table
    if hasattr(X, "__array__"):
        return ArrayTable(np.asarray(X))
    raise TypeError(f"X must be an array, a data frame or a list of rows, not {type(X).__name__}")


def _open_rows(rows: Sequence[Any]) -> Table:
    if rows and all(isinstance(row, Mapping) for row in rows):
        names = dict.fromkeys(name for row in rows for name in row)
        return VectorTable({name: [row.get(name) for row in rows] for name in names})
    for number, row in enumerate(rows):
        if isinstance(row, str | Mapping) or not hasattr(row, "__len__"):
            raise ValueError(f"row {number} of X is not a sequence; use predict_one for one row")
        if len(row) != len(rows[0]):
            raise ValueError(f"row {number} of X has {len(row)} values, not {len(rows[0])}")
    return VectorTable(dict(enumerate(zip(*rows, strict=True))), has_names=False)


def _is_pandas(value: Any, *class_names: str) -> bool:
    pandas = sys.modules.get("pandas")
    return pandas is not None and isinstance(value, tuple(getattr(pandas, n) for n in class_names))
