"""Turns a forest's splits into conditions on the user's columns."""

from dataclasses import replace
from datetime import datetime, timedelta
from math import inf, isnan
from typing import Any

import numpy as np

from hornbeam.data.schema import Column, Schema
from hornbeam.inspection.formatting import column_title
from hornbeam.spec.condition import Condition, condition_on_labels
from hornbeam.spec.forest import (
    CATEGORICAL,
    FLOAT32_CODES,
    MISSING_LEFT,
    ZERO_IS_MISSING,
    SplitTest,
)
from hornbeam.transforms.registry import transforms_of


def condition_of(test: SplitTest, schema: Schema) -> Condition:
    if test.feature >= len(schema.columns):
        return _of_derived_feature(test, schema)
    column = schema.columns[test.feature]
    if not column.labels:
        return _of_number(test, column)
    return condition_on_labels(column, test.goes_left(np.r_[np.nan, np.arange(len(column.labels))]))


def _of_derived_feature(test: SplitTest, schema: Schema) -> Condition:
    feature = test.feature - len(schema.columns)
    for transform in transforms_of(schema):
        if feature < transform.width:
            columns = tuple(schema.columns[position] for position in transform.columns)
            name = transform.feature_names([column_title(each.name) for each in columns])[feature]
            return transform.describe(test, feature, columns) or replace(
                _of_number(test, Column(name)), columns=columns, feature_name=name
            )
        feature -= transform.width
    raise IndexError(test.feature)


def _of_number(test: SplitTest, column: Column) -> Condition:
    missing_answer = bool(test.flags & MISSING_LEFT)
    also: tuple[float, ...] = (0.0,) if test.flags & ZERO_IS_MISSING else ()
    also += () if isnan(test.missing_value) else (test.missing_value,)
    if test.flags & CATEGORICAL:
        relation = ">= 0 and, truncated, in" if test.flags & FLOAT32_CODES else "truncated in"
        return Condition((column,), relation, missing_answer, None, test.codes[:, None], also)
    if test.threshold == inf and not missing_answer:
        return Condition((column,), "is present", False, also_missing=also)
    return Condition((column,), "<=", missing_answer, _bound(column, test.threshold), None, also)


def _bound(column: Column, threshold: float) -> Any:
    """Decodes a threshold. A time is rounded down, so that a row at that very time meets it."""
    bound = column.decode(threshold)
    elapsed = bound - datetime(1970, 1, 1) if isinstance(bound, datetime) else bound
    if isinstance(elapsed, timedelta) and elapsed.total_seconds() > threshold:
        return bound - timedelta(microseconds=1)
    return bound
