"""Finds where rows differ from those that a model was trained on."""

from collections.abc import Mapping, Sequence, Sized
from typing import Any, Literal, NamedTuple, get_args

import numpy as np

from hornbeam._core import find_ranges
from hornbeam._types import ColumnName
from hornbeam.data.columns import DictionaryColumn, RawColumn
from hornbeam.data.encoding import Encoder
from hornbeam.data.schema import Column, Schema
from hornbeam.data.values import Kind, is_missing
from hornbeam.warn import keeping_warnings

# In the order of the core's numbers for them.
Problem = Literal["out_of_range", "unseen_category", "missing_value", "time_zone"]


class Finding(NamedTuple):
    """A way in which a column differs from the training data, from `Model.check`.

    Attributes:
        column: The column's name, or its position.
        problem: `"out_of_range"`, `"unseen_category"`, `"missing_value"` or `"time_zone"`.
        count: How many rows have the problem.
        example: The value in the first of those rows; None if it is missing.
    """

    column: ColumnName
    problem: Problem
    count: int  # type: ignore[assignment]
    example: Any


def find_drift(schema: Schema, encoder: Encoder, X: Any, threads: int) -> list[Finding]:
    if _is_one_row(X, encoder):
        X = [dict(X) if hasattr(X, "keys") else X]
    table = encoder.open(X)
    positions, findings = encoder.locate(table), []
    with keeping_warnings():  # the findings say it all
        ranges = find_ranges(encoder.encode_columns(table, threads, positions), threads)
    for index, (column, extent) in enumerate(zip(schema.columns, ranges, strict=True)):
        if not _may_differ(column, *extent):
            continue
        vectors = table.vectors([positions[index]])
        if found := encoder.reader.check(index, vectors, not table.has_names):
            raw = table.column(positions[index])
            findings += [
                Finding(column.name, get_args(Problem)[problem], count, _value_at(raw, row))
                for problem, count, row in found
            ]
    return findings


def _is_one_row(X: Any, encoder: Encoder) -> bool:
    if encoder.has_columns_as_attributes(X):
        return True
    if not isinstance(X, Mapping | Sequence) and getattr(X, "ndim", 2) != 1:
        return False
    if isinstance(X, str) or not len(X) or getattr(getattr(X, "dtype", None), "names", None):
        return False
    first = next(iter(X.values() if isinstance(X, Mapping) else X))
    is_value = isinstance(first, str | bytes) or not isinstance(first, Sized)
    return is_value and not encoder.has_columns_as_attributes(first)


def _may_differ(column: Column, lowest: float, highest: float, has_missing: bool) -> bool:
    """Whether a column needs a closer look. Ranges clear most, so a wide table stays cheap."""
    if column.kind is Kind.CATEGORY:
        return has_missing or lowest < 0 or highest >= len(column.labels)
    if column.kind is Kind.DATETIME:  # its zones do not show in its range
        return True
    is_outside = lowest < column.lowest or highest > column.highest
    return is_outside or (has_missing and not column.had_missing)


def _value_at(raw: RawColumn, row: int) -> Any:
    dictionary = raw.take(np.array([row])).as_dictionary()
    value: Any = None if dictionary.codes[0] < 0 else dictionary.distinct[dictionary.codes[0]]
    if is_missing(value):
        return None
    if isinstance(raw, DictionaryColumn) or raw.kind is Kind.NUMBER:
        return value
    unit, ticks = ("s", value) if abs(value) > 1e12 else ("us", value * 1e6)
    return np.array(round(ticks), f"{'M' if raw.kind is Kind.DATETIME else 'm'}8[{unit}]")[()]
