"""SciPy's sparse matrices, which are never made dense."""

from typing import Any

import numpy as np

from hornbeam._types import Array
from hornbeam.data.raw import Numbers, RawColumn, core_readable
from hornbeam.data.table import Table, require_within_limit


class SparseFeatures:
    """Compressed columns, in the form that the core reads."""

    def __init__(self, matrix: Any, absent: float = 0.0) -> None:
        self._matrix = matrix = matrix.tocsc()
        self.shape, self.rows, self.absent = matrix.shape, matrix.shape[0], absent
        self.starts = np.ascontiguousarray(matrix.indptr, np.int64)
        self.stored_rows = np.ascontiguousarray(matrix.indices, np.int32)
        self.values = core_readable(matrix.data)

    def __getitem__(self, rows: Array) -> "SparseFeatures":
        chosen = self._matrix[rows].tocsc()
        chosen.sort_indices()
        return SparseFeatures(chosen, self.absent)

    def columns(self, start: int, stop: int) -> "SparseFeatures":
        is_whole = (start, stop) == (0, self._matrix.shape[1])
        return SparseFeatures(
            self._matrix if is_whole else self._matrix[:, start:stop], self.absent
        )

    def with_values(self, values: Array) -> "SparseFeatures":
        matrix = self._matrix
        changed = type(matrix)((values, matrix.indices, matrix.indptr), shape=matrix.shape)
        return SparseFeatures(changed, self.absent)

    def dense_column(self, position: int) -> Array:
        is_exact = self.absent == 0  # large integers then stay apart, as labels or for a warning
        values = np.full(self.rows, self.absent, self._matrix.dtype if is_exact else np.float64)
        stored = slice(self.starts[position], self.starts[position + 1])
        values[self.stored_rows[stored]] = self._matrix.data[stored]
        return values


class SparseTable(Table):
    has_names = False

    def __init__(self, matrix: Any, absent: float) -> None:
        if matrix.ndim != 2 or matrix.dtype.kind not in "biuf":
            raise ValueError(f"a sparse X must be a matrix of real numbers, not {matrix!r}")
        for count, what in zip(
            (*matrix.shape, matrix.nnz), ("rows", "columns", "stored entries"), strict=True
        ):
            require_within_limit(count, what)
        self.rows, self.names = matrix.shape[0], tuple(range(matrix.shape[1]))
        self._has_long_integers = matrix.dtype in (np.int64, np.uint64)
        self._features = SparseFeatures(_canonical_columns(matrix), absent)

    def _read(self, position: int) -> RawColumn:
        return Numbers(self._features.dense_column(position))

    def columns_with_large_integers(self) -> list[int]:
        features = self._features
        if not self._has_long_integers:
            return []
        large = np.flatnonzero((features.values >= 2**53) | (features.values <= -(2**53)))
        return list(np.unique(np.searchsorted(features.starts, large, "right") - 1).tolist())

    def numbers(self, start: int, stop: int) -> SparseFeatures:
        return self._features.columns(start, stop)


def _canonical_columns(matrix: Any) -> Any:
    """Indices in range, rising and without repeats. The caller's matrix stays as it is."""
    if matrix.format in ("csr", "csc"):
        # A twin that shares the arrays, since checking may replace them and caches its findings.
        matrix = type(matrix)((matrix.data, matrix.indices, matrix.indptr), shape=matrix.shape)
        matrix.check_format(full_check=True)
    columns = matrix.tocsc()
    if not columns.has_canonical_format:
        columns = columns.copy()
        columns.sum_duplicates()
    return columns
