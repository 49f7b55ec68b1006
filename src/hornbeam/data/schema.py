"""How a model reads its columns."""

from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta
from math import inf
from typing import Any

from hornbeam._core import Operator
from hornbeam._types import ColumnName, Label
from hornbeam.data.values import Kind


@dataclass(frozen=True, slots=True)
class Column:
    """One of the columns that a model reads."""

    name: ColumnName
    kind: Kind = Kind.NUMBER
    # A category's code is its label's position here.
    labels: tuple[Label, ...] = ()
    # What training saw. An imported model does not know, and so rules nothing out.
    lowest: float = -inf
    highest: float = inf
    had_missing: bool = True

    def decode(self, feature: float) -> Any:
        """Gives the value that a feature stands for, or None if it is missing."""
        if feature != feature:
            return None
        if self.kind is Kind.CATEGORY and 0 <= feature < len(self.labels):
            return self.labels[int(feature)]
        if self.kind in (Kind.DATETIME, Kind.DURATION):
            with suppress(OverflowError):  # beyond the calendar, it stays in seconds
                elapsed = timedelta(seconds=feature)
                return elapsed if self.kind is Kind.DURATION else datetime(1970, 1, 1) + elapsed
        return feature


@dataclass(frozen=True, slots=True)
class Offset:
    """The record that a model was trained with an offset, and of its column if it had one."""

    column: ColumnName | None


@dataclass(frozen=True, slots=True)
class Schema:
    """A model's columns, and the transforms that derive more features from them.

    The forest's features are the columns, and then those of each transform in turn. Columns without
    names have their positions for names.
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
    # The core's operators, which compute the derived features; see `hornbeam.transforms`.
    transforms: tuple[Operator, ...] = ()

    @property
    def feature_count(self) -> int:
        return len(self.columns) + sum(transform.width for transform in self.transforms)

    def feature_sources(self) -> list[tuple[int, ...]]:
        """Lists for each feature the positions of the columns that it is made from."""
        own: list[tuple[int, ...]] = [(position,) for position in range(len(self.columns))]
        return own + [each.columns for each in self.transforms for _ in range(each.width)]
