"""The three forms of a block of neighbouring features: an array, sparse, or not in memory."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

import numpy as np

from hornbeam._types import Array

CORE_TYPES = {np.dtype(code) for code in ("f8", "f4", "i8", "i4", "i2", "i1", "u1", "?")}


def core_readable(values: Array) -> Array:
    """Gives the numbers in a type that the core reads, copying them only if theirs is not one."""
    return values if values.dtype in CORE_TYPES else values.astype(np.float64)


class SparseBlock:
    """Compressed sparse columns, in the form that the core reads."""

    def __init__(self, matrix: Any, absent: float = 0.0) -> None:
        self._matrix = matrix = matrix.tocsc()
        self.shape, self.rows, self.absent = matrix.shape, matrix.shape[0], absent
        self.starts = np.ascontiguousarray(matrix.indptr, np.int64)
        self.stored_rows = np.ascontiguousarray(matrix.indices, np.int32)
        self.values = core_readable(matrix.data)

    def __getitem__(self, rows: Array) -> "SparseBlock":
        chosen = self._matrix[rows].tocsc()
        chosen.sort_indices()
        return SparseBlock(chosen, self.absent)

    def columns(self, start: int, stop: int) -> "SparseBlock":
        is_whole = (start, stop) == (0, self._matrix.shape[1])
        return SparseBlock(self._matrix if is_whole else self._matrix[:, start:stop], self.absent)

    def with_values(self, values: Array) -> "SparseBlock":
        matrix = self._matrix
        changed = type(matrix)((values, matrix.indices, matrix.indptr), shape=matrix.shape)
        return SparseBlock(changed, self.absent)

    def dense_column(self, position: int) -> Array:
        is_exact = self.absent == 0  # large integers then stay apart, as labels or for a warning
        values = np.full(self.rows, self.absent, self._matrix.dtype if is_exact else np.float64)
        stored = slice(self.starts[position], self.starts[position + 1])
        values[self.stored_rows[stored]] = self._matrix.data[stored]
        return values


@dataclass(frozen=True)
class StreamedBlock:
    """Columns that are read from their source again for each use."""

    # One pass over a table: each batch's count of rows, and its numbers by column position.
    scan: Callable[[], Iterator[tuple[int, dict[int, Array]]]]
    positions: tuple[int, ...]
    shape: tuple[int, int]
    # Which of the table's rows these are; None for all.
    kept: Array | None = None
    convert: Callable[[Array], Array] = np.asarray

    def __getitem__(self, rows: Array) -> "StreamedBlock":
        """Takes some of the rows, which must rise."""
        kept = np.zeros(self.shape[0], bool)
        kept[rows] = True
        if self.kept is not None:
            within, kept = kept, self.kept.copy()
            kept[self.kept] = within
        return replace(self, shape=(len(rows), self.shape[1]), kept=kept)


Block: TypeAlias = Array | SparseBlock | StreamedBlock
