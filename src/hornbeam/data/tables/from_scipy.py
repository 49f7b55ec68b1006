"""Reads SciPy's sparse matrices, which are never made dense."""

from typing import Any

import numpy as np
import scipy.sparse

from hornbeam._types import Array
from hornbeam.data.blocks import SparseBlock
from hornbeam.data.columns import NumericColumn, RawColumn
from hornbeam.data.tables.base import Table, require_within_limit


class SparseTable(Table):
    has_names, has_blocks = False, True

    def __init__(self, matrix: Any, absent: float) -> None:
        if matrix.ndim != 2 or matrix.dtype.kind not in "biuf":
            raise ValueError(f"a sparse X must be a matrix of real numbers, not {matrix!r}")
        for count, what in zip(
            (*matrix.shape, matrix.nnz), ("rows", "columns", "stored entries"), strict=True
        ):
            require_within_limit(count, what)
        self.rows, self.names = matrix.shape[0], range(matrix.shape[1])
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


def take_columns(matrix: Any, positions: Array) -> Any:
    """Takes some columns, whose positions rise, in a time that the others do not add to."""
    shape = matrix.shape[0], len(positions)
    if matrix.format == "csc":
        starts = matrix.indptr[positions]
        sizes = matrix.indptr[positions + 1] - starts
        if ((starts < 0) | (sizes < 0) | (starts + sizes > len(matrix.indices))).any():
            raise ValueError("the indptr of a sparse X is out of order or out of range")
        ends = np.cumsum(sizes)
        entries = np.repeat(starts - (ends - sizes), sizes) + np.arange(ends[-1])
        return type(matrix)((matrix.data[entries], matrix.indices[entries], np.r_[0, ends]), shape)
    rows = _with_own_indices(matrix).tocsr()
    places = np.searchsorted(positions, rows.indices)
    is_kept = positions.take(places, mode="clip") == rows.indices
    starts = np.concatenate([[0], np.cumsum(is_kept)])[rows.indptr]
    return type(rows)((rows.data[is_kept], places[is_kept], starts), shape)


def _with_own_indices(matrix: Any) -> Any:
    """Copies a matrix's indices, and then checks them.

    SciPy's routines trust them without the GIL, while another thread may be changing the caller's.
    """
    if matrix.format not in ("csr", "csc", "bsr"):
        return matrix.copy()
    arrays = matrix.data, matrix.indices.copy(), matrix.indptr.copy()
    own = type(matrix)(arrays, shape=matrix.shape)
    # SciPy skips this check where the last pointer says that there are no entries.
    if (own.indptr[1:] < own.indptr[:-1]).any():
        raise ValueError("the indptr of a sparse X must never fall")
    own.check_format(full_check=True)
    return own


def _canonical_columns(matrix: Any) -> Any:
    """Makes a CSC matrix whose indices are checked, rising and distinct; the given one stays."""
    columns = _with_own_indices(matrix).tocsc()
    if not columns.has_canonical_format:
        columns = columns.copy()
        columns.sum_duplicates()
    return columns


def empty_row(width: int) -> Any:
    return scipy.sparse.csr_matrix((1, width))
