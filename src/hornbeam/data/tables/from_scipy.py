"""Reads SciPy's sparse matrices, which are never made dense."""

from typing import Any

import numpy as np

from hornbeam.data.blocks import SparseBlock
from hornbeam.data.columns import NumericColumn, RawColumn
from hornbeam.data.tables.base import Table, require_within_limit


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
        self._features = SparseBlock(_canonical_columns(matrix), absent)

    def _read(self, position: int) -> RawColumn:
        return NumericColumn(self._features.dense_column(position))

    def columns_with_large_integers(self) -> list[int]:
        features = self._features
        if not self._has_long_integers:
            return []
        large = np.flatnonzero((features.values >= 2**53) | (features.values <= -(2**53)))
        return list(np.unique(np.searchsorted(features.starts, large, "right") - 1).tolist())

    def numbers(self, start: int, stop: int) -> SparseBlock:
        return self._features.columns(start, stop)


def _canonical_columns(matrix: Any) -> Any:
    """Makes a CSC matrix whose indices are checked, rising and distinct; the given one stays."""
    if matrix.format in ("csr", "csc"):
        # A second matrix that shares the arrays, since checking may replace them.
        matrix = type(matrix)((matrix.data, matrix.indices, matrix.indptr), shape=matrix.shape)
        matrix.check_format(full_check=True)
    columns = matrix.tocsc()
    if not columns.has_canonical_format:
        columns = columns.copy()
        columns.sum_duplicates()
    return columns
