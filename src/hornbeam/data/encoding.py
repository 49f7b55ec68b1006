"""Brings tables and rows to the core's reader, which alone says what a name or a value means."""

from collections.abc import Iterable, Sequence, Sized
from datetime import date
from functools import partial
from numbers import Number
from typing import Any

import numpy as np

from hornbeam import _core
from hornbeam._types import ColumnName
from hornbeam.data.blocks import CORE_TYPES, Block
from hornbeam.data.columns import DictionaryColumn, read_objects
from hornbeam.data.matrix import FeatureMatrix
from hornbeam.data.schema import Schema
from hornbeam.data.tables import from_arrow
from hornbeam.data.tables.base import MOST_ROWS, Table, column_names, find_name
from hornbeam.data.tables.from_rows import OBJECTS, RowTable
from hornbeam.data.tables.opening import open_table
from hornbeam.data.values import Kind, check_keys, simplify
from hornbeam.warn import warn_user


class Encoder:
    """Finds a model's columns in any table or row, and reads them as features."""

    def __init__(self, schema: Schema) -> None:
        self._schema, self._width = schema, len(schema.columns)
        self.reader = _core.Reader(schema.core, simplify, warn_user)
        listed = schema.listed_columns()
        check_keys([column.name for column in listed.values()])
        # The columns whose numbers, if they get any, are not features as they stand.
        self._converted = {i: each.kind for i, each in listed.items() if each.kind != Kind.NUMBER}
        for index in self._converted:
            check_keys(listed[index].labels)
        takes_matrix = all(self._takes_numbers(index, True) for index in self._converted)
        self._matrix_shape = (self._width,) if takes_matrix else None
        self._texts = [each for each in schema.transforms if each.reads_text]
        self._absent = np.nan if schema.absent_is_missing else 0.0

    def is_ready(self, X: Any) -> bool:
        """Whether X is an array that the engines can read as it stands."""
        is_plain = type(X) is np.ndarray and X.dtype in CORE_TYPES
        return is_plain and X.shape[1:] == self._matrix_shape and len(X) <= MOST_ROWS

    def open(self, X: Any, extra: ColumnName | None = None) -> Table:
        """Opens a table that is in memory. `extra` names a column that is wanted besides."""
        may_be_objects = isinstance(X, list | tuple) and X and type(X[0]) not in (dict, list, tuple)
        if may_be_objects and all(map(self.has_columns_as_attributes, _one_of_each_type(X))):
            has_extra = isinstance(extra, str) and hasattr(X[0], extra)
            return RowTable(X, OBJECTS, dict.fromkeys([*self._names(), *[extra] * has_extra]))
        return open_table(X, self._absent)

    def open_batches(self, X: Any, extra: ColumnName | None = None) -> Iterable[Table]:
        """Opens any table, as at least one batch of rows. Arrow's are read where they lie."""
        choose = partial(self.choose_columns, extra=extra)
        return from_arrow.open_batches(X, choose) or [self.open(X, extra)]

    def choose_columns(self, names: Sequence[str], extra: ColumnName | None) -> list[int]:
        """Finds the positions among a table's names of the model's columns, and of any `extra`."""
        wanted = self.reader.locate(names, True)
        found = None if extra is None else find_name(names, extra)
        return sorted({*wanted, *([] if found is None else [names.index(str(found))])})

    def locate(self, table: Table) -> Sequence[int]:
        """Finds the position in the table of each of the model's columns."""
        if table.has_names:
            positions = self.reader.locate(table.names, True)
            if isinstance(table, RowTable) and len(table.names) > self._width:
                self._require_one_spelling(table, positions)
            return positions
        self.require_width(len(table.names))
        return range(self._width)

    def _require_one_spelling(self, table: RowTable, positions: Sequence[int]) -> None:
        """Refuses rows that spell a column's name in two ways, lest one pass for missing."""
        for other in sorted(set(range(len(table.names))).difference(positions)):
            column = self.reader.find(table.names[other])
            if column is not None and table.has_in_place_of(other, positions[column]):
                first, second = table.names[positions[column]], table.names[other]
                raise ValueError(f"some rows have the column {first!r} as {second!r}")

    def require_width(self, width: int) -> None:
        if width != self._width:
            raise ValueError(
                f"X has {width} features, but hornbeam is expecting {self._width} features as input"
            )

    def encode(self, table: Table, threads: int = 1) -> FeatureMatrix:
        """Reads an open table as the scorer takes it: the columns, and the scores of any text."""
        positions = self.locate(table)
        features = self.encode_columns(table, threads, positions)
        for each in self._texts:
            vectors = table.vectors([positions[each.columns[0]]])
            features.blocks.append(_core.score_text(each, vectors, threads))
        return features

    def encode_columns(self, table: Table, threads: int, positions: Sequence[int]) -> FeatureMatrix:
        """Reads the model's columns, which are at `positions` in the table."""
        by_position = not table.has_names
        if not table.has_blocks:
            vectors = table.vectors(positions)
            return FeatureMatrix(self.reader.read(0, vectors, table.rows, by_position, threads))
        is_whole = by_position and self._matrix_shape and positions == range(self._width)
        if is_whole and (whole := table.numbers(0, self._width)) is not None:
            return FeatureMatrix([whole])
        blocks: list[Block] = []
        for run, block in table.in_blocks(positions, lambda i: self._takes_numbers(i, by_position)):
            if block is None:
                vectors = table.vectors([positions[index] for index in run])
                blocks += self.reader.read(run[0], vectors, table.rows, by_position, threads)
            else:
                blocks.append(block)
        return FeatureMatrix(blocks)

    def arrange_row(self, row: Any) -> tuple[list[Any], bool]:
        """Lists any row's values in the model's order, and tells whether it had no names."""
        if hasattr(row, "keys"):
            keys = list(row.keys())
            return [row[keys[at]] for at in self.reader.locate(column_names(keys), False)], False
        if self.has_columns_as_attributes(row):
            return [getattr(row, str(name)) for name in self._names()], False
        if not isinstance(row, Sequence | np.ndarray) or isinstance(row, str | bytes):
            raise TypeError(
                "a row must be a mapping or a sequence, or have an attribute for each column, "
                f"not {type(row).__name__}"
            )
        if len(row) != self._width:
            raise ValueError(f"the row has {len(row)} values, but the model has {self._width}")
        is_numeric = isinstance(row, np.ndarray) and row.dtype.kind in "biuf"
        return row.tolist() if is_numeric else list(row), True  # type: ignore[union-attr]

    def has_columns_as_attributes(self, row: Any) -> bool:
        """Whether a row is a named tuple, or an object that is no container, with each column."""
        if hasattr(row, "_asdict"):
            return all(name in row._fields for name in self._names())
        # A date has a `year`, and a number a `real`.
        is_record = not isinstance(row, Sized | Number | date)
        return is_record and all(type(name) is str and hasattr(row, name) for name in self._names())

    def _names(self) -> Iterable[ColumnName]:
        return (column.name for column in self._schema.columns)

    def _takes_numbers(self, index: int, by_position: bool) -> bool:
        kind = self._converted.get(index)
        holds_codes = by_position and self._schema.arrays_hold_codes
        return kind is None or (holds_codes and kind is Kind.CATEGORY)


def read_texts(
    table: Table, positions: Sequence[int], columns: Iterable[int]
) -> dict[int, DictionaryColumn]:
    """Copies some of a model's columns as text. `positions` says where the table has them all."""
    return {at: read_objects(_core.list_texts(table.vectors([positions[at]]))) for at in columns}


def _one_of_each_type(rows: Sequence[Any]) -> Iterable[Any]:
    return dict(zip(map(type, rows), rows, strict=True)).values()
