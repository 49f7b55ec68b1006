"""Turns tables and rows into the features that a schema describes."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from hornbeam import _core
from hornbeam._types import FeatureBlock, Features
from hornbeam.data.raw import core_readable
from hornbeam.data.rules import Rules
from hornbeam.data.schema import Schema
from hornbeam.data.table import Table, open_table, require_within_limit
from hornbeam.data.values import Kind

# Up to this many rows, reading values one by one is quicker than asking a frame for its columns.
_FEW_ROWS = 200
_REAL_TYPES = (int, bool, np.float32, np.int64, np.int32, np.int16, np.int8, np.uint8, np.bool_)


class Encoder:
    def __init__(self, schema: Schema) -> None:
        self.rules = rules = Rules(schema)
        self._absent = np.nan if schema.absent_is_missing else 0.0
        readings = (
            None if column.kind is Kind.NUMBER else rules.codes.get(index, False)
            for index, column in enumerate(schema.columns)
        )
        self.row_reader = _core.RowReader(
            rules.names,
            tuple(readings),
            rules.encode_value,
            rules.arrange_row,
            _REAL_TYPES,
            rules.has_ambiguous_codes,
        )

    def encode(self, X: Any) -> Features:
        rules = self.rules
        is_matrix = type(X) is np.ndarray and X.ndim == 2 and X.dtype.kind in "biuf"
        if is_matrix and rules.takes_matrix and X.shape[1] == len(rules.names):
            require_within_limit(len(X), "rows")
            return core_readable(X)
        return self.encode_table(self.open(X))

    def open(self, X: Any) -> Table:
        return open_table(X, self._absent)

    def encode_table(self, table: Table, positions: Sequence[int] | None = None) -> Features:
        """`positions` says where the model's columns are, if that is known."""
        rules = self.rules
        positions = positions or rules.find_columns(table)
        if 0 < table.rows <= _FEW_ROWS and (rows := table.python_rows()) is not None:
            return self.row_reader.read_rows([[row[p] for p in positions] for row in rows])
        features: list[FeatureBlock] = []
        is_plain = rules.holds_numbers if table.has_names else rules.takes_numbers
        for indices, block in table.in_blocks(positions, is_plain.__getitem__):
            if block is None:
                features += [
                    rules.encode_column(i, table.column(positions[i]), table.has_names)
                    for i in indices
                ]
            else:
                features.append(block)
        return features
