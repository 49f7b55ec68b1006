"""What a split asks of a row, in terms of the user's columns."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime, timedelta
from math import inf, isnan
from typing import Any

import numpy as np

from hornbeam._types import Array, Floats
from hornbeam.data.schema import Column, Lookup, Schema
from hornbeam.formats.splits import (
    CATEGORICAL,
    FLOAT32_CODES,
    LIGHTGBM_ZERO,
    MISSING_LEFT,
    ZERO_IS_MISSING,
)


@dataclass(frozen=True, eq=False)
class Rule:
    """A split as the forest stores it: a test of one feature."""

    feature: int
    threshold: float
    codes: Array
    flags: int
    missing_value: float

    def goes_left(self, values: Floats) -> Array:
        with np.errstate(over="ignore"):
            missing = np.isnan(values) | (values.astype("f4") == np.float32(self.missing_value))
        if self.flags & ZERO_IS_MISSING:
            missing |= np.abs(values) <= LIGHTGBM_ZERO
        tests_set = self.flags & CATEGORICAL
        passes = np.isin(np.trunc(values), self.codes) if tests_set else values <= self.threshold
        return np.where(missing, bool(self.flags & MISSING_LEFT), passes)


@dataclass(frozen=True, eq=False)
class Question:
    """A row that answers yes goes left."""

    columns: tuple[Column, ...]
    relation: str
    # The answer for a missing or unseen value; None for a pair, whose members may hold one.
    missing_answer: bool | None
    # A relation compares with a bound, or with the members: a row of codes for each.
    bound: Any = None
    members: Floats | None = None
    also_missing: tuple[float, ...] = ()
    by_lookup: bool = False

    def condition(self, show: Callable[[Any], str], most_members: int | None) -> str:
        """What follows the columns' names, with each value written by `show`."""
        if self.members is None:
            return self.relation if self.bound is None else f"{self.relation} {show(self.bound)}"
        listed = [self._member(codes, show) for codes in self.members[:most_members].tolist()]
        if rest := len(self.members) - len(listed):
            listed.append(f"and {rest:,} more")
        return f"{self.relation} {{{', '.join(listed)}}}"

    def _member(self, codes: list[float], show: Callable[[Any], str]) -> str:
        values = [show(each.decode(code)) for each, code in zip(self.columns, codes, strict=True)]
        return values[0] if len(values) == 1 else f"({', '.join(values)})"


def ask(rule: Rule, schema: Schema) -> Question:
    if rule.feature >= len(schema.columns):
        return _of_lookup(rule, schema)
    column = schema.columns[rule.feature]
    if not column.labels:
        return _of_number(rule, column)
    return _of_labels(column, rule.goes_left(np.r_[np.nan, np.arange(len(column.labels))]))


def _of_number(rule: Rule, column: Column) -> Question:
    missing_answer = bool(rule.flags & MISSING_LEFT)
    also: tuple[float, ...] = (0.0,) if rule.flags & ZERO_IS_MISSING else ()
    also += () if isnan(rule.missing_value) else (rule.missing_value,)
    if rule.flags & CATEGORICAL:
        relation = ">= 0 and, truncated, in" if rule.flags & FLOAT32_CODES else "truncated in"
        return Question((column,), relation, missing_answer, None, rule.codes[:, None], also)
    if rule.threshold == inf and not missing_answer:
        return Question((column,), "is present", False, also_missing=also)
    return Question((column,), "<=", missing_answer, _bound(column, rule.threshold), None, also)


def _bound(column: Column, threshold: float) -> Any:
    """A time is rounded down to a microsecond, so that a row at that very time answers yes."""
    bound = column.decode(threshold)
    elapsed = bound - datetime(1970, 1, 1) if isinstance(bound, datetime) else bound
    if isinstance(elapsed, timedelta) and elapsed.total_seconds() > threshold:
        return bound - timedelta(microseconds=1)
    return bound


def _of_labels(column: Column, answers: Array, by_lookup: bool = False) -> Question:
    """From the answer for a missing value and then for each label. Lists the smaller side."""
    lists_yes = 2 * answers[1:].sum() <= len(column.labels)
    members = np.flatnonzero(answers[1:] == lists_yes)[:, None].astype(np.float64)
    relation = "in" if lists_yes else "not in"
    return Question((column,), relation, bool(answers[0]), members=members, by_lookup=by_lookup)


def _of_lookup(rule: Rule, schema: Schema) -> Question:
    """A threshold on a table's values divides its keys, which say more than the values do."""
    lookup, values = _lookup_values(rule.feature, schema)
    columns = tuple(schema.columns[position] for position in lookup.columns)
    answers = rule.goes_left(values)
    if len(columns) == 1:
        by_key = np.full(len(columns[0].labels) + 1, answers[0])
        known = lookup.keys < len(by_key)
        by_key[lookup.keys[known]] = answers[1:][known]
        return _of_labels(columns[0], by_key, by_lookup=True)
    keys = np.column_stack(np.divmod(lookup.keys[answers[1:] != answers[0]], np.uint64(2**32)))
    members = np.where(keys, keys - 1.0, np.nan)
    members = members[np.argsort(np.isnan(members).any(axis=1), kind="stable")]
    relation = "not in" if answers[0] else "in"
    return Question(columns, relation, None, members=members, by_lookup=True)


def _lookup_values(feature: int, schema: Schema) -> tuple[Lookup, Floats]:
    places = [(each, place) for each in schema.lookups for place in range(each.values.shape[1])]
    lookup, place = places[feature - len(schema.columns)]
    return lookup, lookup.values[:, place].astype(np.float64)
