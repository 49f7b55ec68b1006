"""Finds the columns that a table holds as booleans. A model knows them only as 0 and 1."""

from contextlib import suppress
from dataclasses import replace
from math import inf
from typing import Any

from hornbeam.data.encoding import Encoder
from hornbeam.data.schema import Column, Schema
from hornbeam.data.tables.base import is_sparse
from hornbeam.data.tables.sources import is_lazy_type
from hornbeam.data.values import Kind

_ENDS = {0, 1, -inf, inf}  # an imported model does not know a column's range


def with_booleans(schema: Schema, encoder: Encoder, X: Any) -> list[Column]:
    """Lists the columns, with those that `X` holds as booleans labelled False and True."""
    columns = list(schema.columns)
    candidates = [
        position
        for position, each in enumerate(columns)
        if each.kind is Kind.NUMBER and {each.lowest, each.highest} <= _ENDS
    ]
    # A stream can be read only once, and an array of numbers has none.
    can_reread = hasattr(X, "__len__") and not (is_lazy_type(type(X)) or is_sparse(X))
    if not candidates or not can_reread or (encoder.is_ready(X) and X.dtype != bool):
        return columns
    with suppress(TypeError, ValueError):  # some Arrow data opens only for scoring
        table = encoder.open(X)
        positions = encoder.locate(table)
        for at in candidates:
            if table.column(positions[at]).holds_booleans():
                columns[at] = replace(columns[at], kind=Kind.CATEGORY, labels=(False, True))
    return columns


def is_boolean(column: Column) -> bool:
    return bool(column.labels) and all(isinstance(label, bool) for label in column.labels)
