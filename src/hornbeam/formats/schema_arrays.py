"""Writes a schema as the arrays of a model file, and takes it back from the core's reader."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from hornbeam._core import Operator, StoredModel
from hornbeam._types import Array
from hornbeam.data.schema import Column, Offset, Schema
from hornbeam.data.values import Kind
from hornbeam.formats.arrays import label_arrays

_SCHEMA_FLAGS = (
    "underscored_names",
    "arrays_hold_codes",
    "absent_is_missing",
    "by_position",
    "partial_labels",
)


def schema_arrays(schema: Schema) -> dict[str, Array]:
    columns = schema.columns
    flags = sum(getattr(schema, name) << bit for bit, name in enumerate(_SCHEMA_FLAGS))
    offset = schema.offset
    offset_names = [] if offset is None or offset.column is None else [offset.column]
    return {
        **(label_arrays("offset", offset_names) if offset else {}),
        **_transform_arrays(schema.transforms),
        "schema_flags": np.array([flags], np.uint8),
        **label_arrays("column_name", [column.name for column in columns]),
        "column_kind": np.array([column.kind for column in columns], np.uint8),
        "column_categories": np.array([len(column.labels) for column in columns], np.uint32),
        **label_arrays("category", [label for column in columns for label in column.labels]),
        "column_lowest": np.array([column.lowest for column in columns], np.float64),
        "column_highest": np.array([column.highest for column in columns], np.float64),
        "column_had_missing": np.array([column.had_missing for column in columns], np.uint8),
    }


def _transform_arrays(transforms: Sequence[Operator]) -> dict[str, Array]:
    """Joins the arrays of each kind's transforms end to end."""
    pieces: dict[str, list[Array]] = {}
    for transform in transforms:
        for name, array in transform.arrays().items():
            pieces.setdefault(f"{transform.kind}_{name}", []).append(array)
    return {name: np.concatenate(arrays) for name, arrays in pieces.items()}


def schema_of(stored: StoredModel, ranges: Iterable[list[Any]]) -> Schema:
    """Builds the schema that the core has read. `ranges` are the columns' last three fields."""
    names, kinds, labels = zip(*stored.columns, strict=True)
    flags = {name: bool(stored.schema_flags >> bit & 1) for bit, name in enumerate(_SCHEMA_FLAGS)}
    return Schema(
        tuple(map(Column, names, map(Kind, kinds), labels, *ranges)),
        **flags,
        offset=Offset(next(iter(stored.offset_columns), None)) if stored.needs_offset else None,
        transforms=tuple(stored.transforms),
    )
