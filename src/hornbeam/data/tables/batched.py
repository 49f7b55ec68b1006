"""A table too large for memory, or one worker's share of a table, as a `Table`."""

import zlib
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from itertools import groupby
from typing import Any

import numpy as np

from hornbeam._types import Array, ColumnName
from hornbeam.data.blocks import Block, StreamedBlock
from hornbeam.data.columns import NumericColumn, RawColumn, join_columns
from hornbeam.data.tables.base import Table, is_column_name, require_within_limit
from hornbeam.data.tables.opening import open_table
from hornbeam.data.tables.sources import Batches, as_batches
from hornbeam.data.values import Kind


def open_for_training(X: Any, wanted: Iterable[Any], absent: float = 0.0) -> Table:
    """Opens any table. One in batches keeps in memory the columns that `wanted` names."""
    source = as_batches(X)
    if source is None:
        return open_table(X, absent)
    lists = (value if isinstance(value, list | tuple) else [value] for value in wanted)
    held = {name for names in lists for name in names if is_column_name(name)}
    return BatchedTable(source, held, absent)


class BatchedTable(Table):
    """A table whose plain numbers are read again for each use; other columns stay in memory."""

    has_blocks = True

    def __init__(self, source: Batches, held: Collection[ColumnName], absent: float) -> None:
        self._source, self._absent, self.comm = source, absent, source.comm
        first = open_table(next(iter(source.read())))
        self.names, self.has_names = first.names, first.has_names
        summaries = [_ColumnSummary(name in held) for name in self.names]
        self.rows = 0
        for batch in self._batches():
            for position, summary in enumerate(summaries if batch.rows else ()):
                summary.add(batch, position, self.rows)
            self.rows += batch.rows
        require_within_limit(max(self.comm.allgather(self.rows)), "rows")
        self._summaries = summaries
        found = self.comm.allgather(
            [(summary.has_numbers, summary.has_others) for summary in summaries]
        )
        has_numbers, has_others = np.any(found, axis=0).reshape(-1, 2).T
        self._streams = ((has_numbers | (not self.has_names)) & ~has_others).tolist()

    def _batches(self) -> Iterator[Table]:
        for native in self._source.read():
            batch = open_table(native, self._absent)
            if tuple(batch.names) != tuple(self.names):
                raise ValueError(
                    f"one part of the table has the columns {list(batch.names)}, and another "
                    f"{list(self.names)}"
                )
            yield batch

    def _read(self, position: int) -> RawColumn:
        summary = self._summaries[position]
        if sum(map(len, summary.pieces)) != self.rows:
            summary.pieces = [batch._read(position) for batch in self._batches() if batch.rows]
            self._require_unchanged(sum(map(len, summary.pieces)) == self.rows)
        summary.pieces = [join_columns(summary.pieces)]
        return summary.pieces[0]

    def columns_with_large_integers(self) -> list[int]:
        summaries = enumerate(self._summaries)
        return [index for index, each in summaries if each.is_large and self._streams[index]]

    def in_blocks(
        self, positions: Sequence[int], is_number: Callable[[int], bool]
    ) -> Iterator[tuple[list[int], Block | None]]:
        for streams, run in groupby(
            range(len(positions)),
            lambda index: is_number(index) and self._streams[positions[index]],
        ):
            indices = list(run)
            own, shape = tuple(positions[index] for index in indices), (self.rows, len(indices))
            yield indices, StreamedBlock(self._scan, own, shape) if streams else None

    def _scan(self) -> Iterator[tuple[int, dict[int, Array]]]:
        checksums = dict.fromkeys(np.flatnonzero(self._streams).tolist(), 0)
        yield 0, dict.fromkeys(checksums, np.zeros(0))
        done = 0
        for batch in filter(lambda batch: batch.rows, self._batches()):
            self._require_unchanged(done + batch.rows <= self.rows)
            numbers = {position: batch.column(position).as_feature() for position in checksums}
            for position, values in numbers.items():
                checksums[position] = _checksum(values, done, checksums[position])
            yield batch.rows, numbers
            done += batch.rows
        expected = {position: self._summaries[position].checksum for position in checksums}
        self._require_unchanged(done == self.rows and checksums == expected)

    @staticmethod
    def _require_unchanged(holds: bool) -> None:
        if not holds:
            raise ValueError(
                "the table gave other rows, or another order, when it was read again; give a lazy "
                "query a fixed order, or write it to Parquet first"
            )


class _ColumnSummary:
    """What the first pass learns of a column."""

    def __init__(self, is_held: bool) -> None:
        self._is_held = is_held
        self.has_numbers = self.has_others = self.is_large = False
        self.pieces: list[RawColumn] = []
        self.checksum = 0

    def add(self, batch: Table, position: int, first_row: int) -> None:
        try:
            raw = batch.column(position)
        except TypeError:  # reported only if the column turns out to be needed
            self.has_others = True
            return
        is_plain = isinstance(raw, NumericColumn) and raw.kind is Kind.NUMBER
        if self._is_held or not is_plain:
            self.pieces.append(raw)
        if not raw.is_empty():
            self.has_numbers |= is_plain
            self.has_others |= not is_plain
        if not self.has_others:
            values = raw.as_feature()
            self.checksum = _checksum(values, first_row, self.checksum)
            is_wide = isinstance(raw, NumericColumn) and raw.values.dtype.kind in "iu"
            self.is_large |= is_wide and bool((np.abs(values) >= 2**53).any())


def _checksum(values: Array, first_row: int, so_far: int) -> int:
    """Extends a checksum of a column's first rows and a share of the rest, however it is cut."""
    first, step = 61 * 64, 61
    head = values[: max(first - first_row, 0)]
    tail = values[len(head) + -(first_row + len(head)) % step :: step]
    checked = np.concatenate([head, tail], dtype=np.float64)
    return zlib.crc32(np.where(np.isnan(checked), np.nan, checked).tobytes(), so_far)
