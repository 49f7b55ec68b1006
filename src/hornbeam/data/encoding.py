"""Turns tables and rows into the features that a schema describes."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from hornbeam import _core
from hornbeam.data.blocks import CORE_TYPES, Block
from hornbeam.data.column_encoder import ColumnEncoder
from hornbeam.data.matrix import FeatureMatrix
from hornbeam.data.schema import Schema
from hornbeam.data.tables.base import MOST_ROWS, Table
from hornbeam.data.tables.opening import open_table
from hornbeam.data.values import Kind

# Up to this many rows, reading values one by one is quicker than asking a frame for its columns.
_FEW_ROWS = 200
_REAL_TYPES = (int, bool, np.float32, np.int64, np.int32, np.int16, np.int8, np.uint8, np.bool_)


class Encoder:
    """Reads a table into a `FeatureMatrix`, or through `row_reader` one row."""

    def __init__(self, schema: Schema) -> None:
        self.columns = columns = ColumnEncoder(schema)
        self._row_shape = (len(columns.names),) if columns.takes_matrix else None
        self._absent = np.nan if schema.absent_is_missing else 0.0
        label_codes = (
            None if column.kind is Kind.NUMBER else columns.codes.get(index, False)
            for index, column in enumerate(schema.columns)
        )
        self.row_reader = _core.RowReader(
            columns.names,
            tuple(label_codes),
            columns.encode_value,
            columns.arrange_row,
            _REAL_TYPES,
            columns.has_ambiguous_codes,
        )

    def encode(self, X: Any) -> FeatureMatrix:
        # The quickest way: an array that the core can read as it stands.
        is_ready = (
            type(X) is np.ndarray and X.shape[1:] == self._row_shape and X.dtype in CORE_TYPES
        )
        if is_ready and len(X) <= MOST_ROWS:
            return FeatureMatrix([X])
        return self.encode_table(self.open(X))

    def open(self, X: Any) -> Table:
        return open_table(X, self._absent)

    def encode_table(self, table: Table, positions: Sequence[int] | None = None) -> FeatureMatrix:
        """Encodes an open table. `positions` says where the model's columns are, if known."""
        columns = self.columns
        positions = positions or columns.find_columns(table)
        if 0 < table.rows <= _FEW_ROWS and (rows := table.python_rows()) is not None:
            arranged = [[row[position] for position in positions] for row in rows]
            return FeatureMatrix([self.row_reader.read_rows(arranged)])
        features: list[Block] = []
        is_plain = columns.holds_numbers if table.has_names else columns.takes_numbers
        for indices, block in table.in_blocks(positions, is_plain.__getitem__):
            if block is None:
                features += [
                    columns.encode_column(i, table.column(positions[i]), table.has_names)
                    for i in indices
                ]
            else:
                features.append(block)
        return FeatureMatrix(features)
