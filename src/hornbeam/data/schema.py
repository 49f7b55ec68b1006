"""How a model reads its columns."""

from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta
from math import inf
from typing import Any

from hornbeam._types import Array, ColumnName, Label
from hornbeam.data.values import Kind, check_keys

_MOST_LOOKUP_FEATURES = 2**18


@dataclass(frozen=True, slots=True)
class Column:
    name: ColumnName
    kind: Kind = Kind.NUMBER
    # A category's code is its label's position here.
    labels: tuple[Label, ...] = ()
    # What training saw. An imported model does not know, and so rules nothing out.
    lowest: float = -inf
    highest: float = inf
    had_missing: bool = True

    def decode(self, feature: float) -> Any:
        """The value that a feature stands for, or None if it is missing."""
        if feature != feature:
            return None
        if self.kind is Kind.CATEGORY and 0 <= feature < len(self.labels):
            return self.labels[int(feature)]
        if self.kind in (Kind.DATETIME, Kind.DURATION):
            with suppress(OverflowError):  # beyond the calendar, it stays in seconds
                elapsed = timedelta(seconds=feature)
                return elapsed if self.kind is Kind.DURATION else datetime(1970, 1, 1) + elapsed
        return feature


@dataclass(frozen=True, slots=True, eq=False)
class Lookup:
    """Features that are read from a table, by the codes of one category column or of two."""

    columns: tuple[int, ...]
    # Rising. A key is a code plus 1, or 0 if it is missing; a pair's first is in the high 32 bits.
    keys: Array
    # float32: a row for every key that is not listed, and then a row for each that is.
    values: Array


@dataclass(frozen=True, slots=True)
class Offset:
    """The model was trained with an offset, which came from this column if it had a name."""

    column: ColumnName | None


@dataclass(frozen=True, slots=True)
class Schema:
    """The forest's features are the columns, and then the values of each look-up.

    Columns without names have their positions for names.
    """

    columns: tuple[Column, ...]
    # The source library wrote each space in a name as an underscore.
    underscored_names: bool = False
    # The source library takes a category in an array of numbers as its code, not as its label.
    arrays_hold_codes: bool = False
    # The source library takes an entry that a sparse matrix lacks as missing, not as 0.
    absent_is_missing: bool = False
    # The training table had no names, so any table of the right width is read by position.
    by_position: bool = False
    # The source library kept only the labels that its trees test.
    partial_labels: bool = False
    offset: Offset | None = None
    lookups: tuple[Lookup, ...] = ()

    @property
    def feature_count(self) -> int:
        return len(self.columns) + sum(lookup.values.shape[1] for lookup in self.lookups)

    def feature_sources(self) -> list[tuple[int, ...]]:
        """The positions of the columns that each feature is made from."""
        own: list[tuple[int, ...]] = [(position,) for position in range(len(self.columns))]
        return own + [each.columns for each in self.lookups for _ in range(each.values.shape[1])]

    def __post_init__(self) -> None:
        check_keys([column.name for column in self.columns])
        if len({column.name for column in self.columns}) < len(self.columns):
            raise ValueError("invalid model: two columns have the same name")
        if self.feature_count - len(self.columns) > _MOST_LOOKUP_FEATURES:
            raise ValueError(
                f"invalid model: it has over {_MOST_LOOKUP_FEATURES:,} look-up features"
            )
        for column in self.columns:
            check_keys(column.labels)
            if len(set(column.labels)) < len(column.labels):
                raise ValueError(f"invalid model: column {column.name!r} has a label twice")
