"""Finds where rows differ from those that a model was trained on."""

from collections.abc import Iterator, Mapping, Sequence, Sized
from typing import Any, Literal, NamedTuple

import numpy as np

from hornbeam._core import find_ranges
from hornbeam._types import Array, ColumnName
from hornbeam.data.columns import DictionaryColumn, RawColumn
from hornbeam.data.encoding import Encoder
from hornbeam.data.schema import Column, Schema
from hornbeam.data.values import Kind, is_missing

Problem = Literal["unseen_category", "missing_value", "out_of_range"]


class Finding(NamedTuple):
    """A way in which a column differs from training: in `count` rows, the first with `example`."""

    column: ColumnName
    problem: Problem
    count: int  # type: ignore[assignment]
    example: Any


def find_drift(schema: Schema, encoder: Encoder, X: Any, threads: int) -> list[Finding]:
    if _is_one_row(X):
        X = [dict(X) if hasattr(X, "keys") else X]
    table = encoder.open(X)
    positions, findings = encoder.columns.find_columns(table), []
    for index, extent in enumerate(find_ranges(encoder.encode_table(table), threads)):
        column = schema.columns[index]
        if not _may_differ(column, *extent):
            continue
        raw = table.column(positions[index])
        feature = encoder.columns.encode_column(index, raw, table.has_names)
        findings += [
            Finding(column.name, problem, int(rows.sum()), _value_at(raw, int(rows.argmax())))
            for problem, rows in _problems(column, raw, feature, schema.partial_labels)
            if rows.any()
        ]
    return findings


def _is_one_row(X: Any) -> bool:
    if not isinstance(X, Mapping | Sequence) and getattr(X, "ndim", 2) != 1:
        return False
    if isinstance(X, str) or not len(X) or getattr(getattr(X, "dtype", None), "names", None):
        return False
    first = next(iter(X.values() if isinstance(X, Mapping) else X))
    return isinstance(first, str | bytes) or not isinstance(first, Sized)


def _may_differ(column: Column, lowest: float, highest: float, has_missing: bool) -> bool:
    """Whether a column needs a closer look. Ranges clear most, so a wide table stays cheap."""
    if column.kind is Kind.CATEGORY:
        return has_missing or lowest < 0 or highest >= len(column.labels)
    is_outside = lowest < column.lowest or highest > column.highest
    return is_outside or (has_missing and not column.had_missing)


def _problems(
    column: Column, raw: RawColumn, feature: Array, partial_labels: bool
) -> Iterator[tuple[Problem, Array]]:
    missing = raw.missing_rows()
    if column.kind is not Kind.CATEGORY:
        values = feature.astype(np.float64)
        yield "out_of_range", (values < column.lowest) | (values > column.highest)
    elif not partial_labels:
        # An imported model may be given codes, which need not be in range.
        is_known = (feature >= 0) & (feature < len(column.labels))
        yield "unseen_category", ~is_known & ~missing
    if not column.had_missing:
        yield "missing_value", missing


def _value_at(raw: RawColumn, row: int) -> Any:
    dictionary = raw.take(np.array([row])).as_dictionary()
    value: Any = None if dictionary.codes[0] < 0 else dictionary.distinct[dictionary.codes[0]]
    if is_missing(value):
        return None
    if isinstance(raw, DictionaryColumn) or raw.kind is Kind.NUMBER:
        return value
    unit, ticks = ("s", value) if abs(value) > 1e12 else ("us", value * 1e6)
    return np.array(round(ticks), f"{'M' if raw.kind is Kind.DATETIME else 'm'}8[{unit}]")[()]
