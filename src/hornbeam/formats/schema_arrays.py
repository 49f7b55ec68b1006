"""A schema as the arrays of a model file."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from hornbeam._types import Array
from hornbeam.data.schema import Column, Lookup, Offset, Schema
from hornbeam.data.values import Kind
from hornbeam.formats.arrays import Reader, label_arrays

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
        **(_lookup_arrays(schema.lookups) if schema.lookups else {}),
        "schema_flags": np.array([flags], np.uint8),
        **label_arrays("column_name", [column.name for column in columns]),
        "column_kind": np.array([column.kind for column in columns], np.uint8),
        "column_categories": np.array([len(column.labels) for column in columns], np.uint32),
        **label_arrays("category", [label for column in columns for label in column.labels]),
        "column_lowest": np.array([column.lowest for column in columns], np.float64),
        "column_highest": np.array([column.highest for column in columns], np.float64),
        "column_had_missing": np.array([column.had_missing for column in columns], np.uint8),
    }


def _lookup_arrays(lookups: Sequence[Lookup]) -> dict[str, Array]:
    shapes = [(len(each.columns), len(each.keys), each.values.shape[1]) for each in lookups]
    return {
        "lookup_shape": np.array(shapes, np.uint32).reshape(-1),
        "lookup_columns": np.array(
            [column for each in lookups for column in each.columns], np.uint32
        ),
        "lookup_keys": np.concatenate([each.keys for each in lookups]),
        "lookup_values": np.concatenate([each.values.reshape(-1) for each in lookups]),
    }


def read_schema(reader: Reader) -> Schema:
    names, labels = reader.labels("column_name"), reader.labels("category")
    kinds = reader.numbers("column_kind", "u1", len(names))
    bounds = np.cumsum([0, *reader.numbers("column_categories", "u4", len(names))]).tolist()
    (flags,) = reader.numbers("schema_flags", "u1", 1)
    if (
        bounds[-1] != len(labels)
        or max(kinds, default=0) > max(Kind)
        or flags >> len(_SCHEMA_FLAGS)
    ):
        raise ValueError("invalid model: its columns are malformed")
    columns = map(
        Column,
        names,
        map(Kind, kinds),
        (labels[start:end] for start, end in pairwise(bounds)),
        *(_read_ranges(reader, len(names)) if "column_lowest" in reader else ()),
    )
    switches = {name: bool(flags >> bit & 1) for bit, name in enumerate(_SCHEMA_FLAGS)}
    return Schema(
        tuple(columns), **switches, offset=_read_offset(reader), lookups=_read_lookups(reader)
    )


def _read_ranges(reader: Reader, columns: int) -> tuple[list[float], list[float], list[bool]]:
    return (
        reader.numbers("column_lowest", "f8", columns),
        reader.numbers("column_highest", "f8", columns),
        list(map(bool, reader.numbers("column_had_missing", "u1", columns))),
    )


def _read_lookups(reader: Reader) -> tuple[Lookup, ...]:
    if "lookup_shape" not in reader:
        return ()
    numbers = reader.numbers("lookup_shape", "u4")
    if len(numbers) % 3 or 0 in numbers or not numbers:
        raise ValueError("invalid model: a look-up is malformed")

    def pieces(name: str, dtype: str, sizes: list[int]) -> list[Array]:
        return np.split(
            reader.array(name, dtype, sum(sizes)).copy(), np.cumsum(sizes[:-1], dtype=int)
        )

    key_counts, widths = numbers[1::3], numbers[2::3]
    value_counts = [(keys + 1) * width for keys, width in zip(key_counts, widths, strict=True)]
    return tuple(
        Lookup(tuple(columns.tolist()), keys, values.reshape(len(keys) + 1, -1))
        for columns, keys, values in zip(
            pieces("lookup_columns", "u4", numbers[::3]),
            pieces("lookup_keys", "u8", key_counts),
            pieces("lookup_values", "f4", value_counts),
            strict=True,
        )
    )


def _read_offset(reader: Reader) -> Offset | None:
    if "offset_types" not in reader:
        return None
    if len(names := reader.labels("offset")) > 1:
        raise ValueError("invalid model: it has more than one offset column")
    return Offset(names[0] if names else None)
