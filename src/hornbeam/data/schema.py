"""How a model reads its columns."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from functools import cached_property
from math import inf
from typing import Any

import numpy as np

from hornbeam import _core
from hornbeam._types import Array, ColumnName, Label
from hornbeam.data.label_arrays import label_arrays
from hornbeam.data.time_zones import TimeZone
from hornbeam.data.values import Coding, DroppedLabels, Kind, Zone

# The fields of a schema that are the bits of the array `schema_flags`, from the lowest.
FLAGS = (
    "underscored_names",
    "arrays_hold_codes",
    "absent_is_missing",
    "by_position",
    "partial_labels",
)
# The `lowest`, `highest` and `had_missing` of a column that is all zeros.
ZEROS = (0.0, 0.0, False)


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


@dataclass(frozen=True)
class NumberedColumns(Sequence[Column]):
    """Columns that are named by position. Any that is not listed is a plain number.

    A few bytes of another library's file can declare millions, and a sparse matrix can have as many
    that are empty, and so they take no memory.
    """

    size: int
    listed: Mapping[int, Column]
    # Whether training saw only zeros in the others. Otherwise nothing is known of them.
    others_are_zero: bool = False

    def _column(self, position: int) -> Column:
        extent = ZEROS if self.others_are_zero else ()
        return self.listed.get(position) or Column(position, Kind.NUMBER, (), *extent)

    def __len__(self) -> int:
        return self.size

    def __getitem__(self, index: Any) -> Any:
        position = range(self.size)[index]
        if isinstance(position, range):
            return tuple(self[each] for each in position)
        return self._column(position)

    def __iter__(self) -> Iterator[Column]:
        return map(self._column, range(self.size))


@dataclass(frozen=True, slots=True)
class Offset:
    """The record that a model was trained with an offset, and of its column if it had one."""

    column: ColumnName | None


@dataclass(frozen=True)
class Schema:
    """A model's columns, and the transforms that derive more features from them.

    The forest's features are the columns, and then those of each transform in turn. Columns without
    names have their positions for names.
    """

    columns: Sequence[Column]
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
    transforms: tuple[_core.Operator, ...] = ()
    # The zones that columns of times had in training, by position.
    zones: Mapping[int, Zone] = field(default_factory=dict)
    # The rules of those zones. Only training knows them; a model keeps them in its calendars.
    time_zones: Mapping[int, TimeZone] = field(default_factory=dict)
    # The category columns whose codes follow an order, and which trees split as they do numbers.
    ordered: frozenset[int] = frozenset()
    # The columns of ids or free text that keep only the labels in use, by position.
    dropped_labels: Mapping[int, DroppedLabels] = field(default_factory=dict)
    # The imported columns whose codes are not simply the positions of their labels, by position.
    codings: Mapping[int, Coding] = field(default_factory=dict)

    @cached_property
    def core(self) -> _core.Schema:
        """The columns as the core holds them, to read names and values by."""
        columns, arrays = self.columns, self.column_arrays(self.listed_columns())
        if isinstance(columns, NumberedColumns):
            return _core.Schema(arrays, columns.size, columns.others_are_zero)
        return _core.Schema(arrays, None, False)

    def listed_columns(self) -> Mapping[int, Column]:
        """Gives columns by position: at least all those that are not numbered plain numbers."""
        columns = self.columns
        return columns.listed if isinstance(columns, NumberedColumns) else dict(enumerate(columns))

    def categories(self) -> dict[int, Column]:
        """Gives the category columns by position."""
        return {
            at: each for at, each in self.listed_columns().items() if each.kind is Kind.CATEGORY
        }

    def text_columns(self) -> list[int]:
        """Lists the positions of the columns that are read as text."""
        return [each.columns[0] for each in self.transforms if each.reads_text]

    def coded_by(self, *codings: Coding) -> list[int]:
        """Lists the positions of the columns that have any of these codings."""
        return [position for position, coding in self.codings.items() if coding in codings]

    def column_arrays(self, by_position: Mapping[int, Column]) -> dict[str, Array]:
        """Writes the flags and some columns as the arrays of a model file."""
        columns = by_position.values()
        flags = sum(getattr(self, name) << bit for bit, name in enumerate(FLAGS))
        marks: dict[str, list[int]] = {
            "column_zone": [self.zones.get(position, Zone.UNKNOWN) for position in by_position],
            "column_ordered": [position in self.ordered for position in by_position],
            "column_dropped_labels": [self.dropped_labels.get(at, 0) for at in by_position],
            "column_coding": [self.codings.get(position, 0) for position in by_position],
        }
        return {
            "schema_flags": np.array([flags], np.uint8),
            **label_arrays("column_name", [column.name for column in columns]),
            "column_kind": np.array([column.kind for column in columns], np.uint8),
            "column_categories": np.array([len(column.labels) for column in columns], np.uint32),
            **label_arrays("category", [label for column in columns for label in column.labels]),
            "column_lowest": np.array([column.lowest for column in columns], np.float64),
            "column_highest": np.array([column.highest for column in columns], np.float64),
            "column_had_missing": np.array([column.had_missing for column in columns], np.uint8),
            **{name: np.array(each, np.uint8) for name, each in marks.items() if any(each)},
        }

    @property
    def feature_count(self) -> int:
        return len(self.columns) + sum(transform.width for transform in self.transforms)

    def feature_sources(self) -> list[tuple[int, ...]]:
        """Lists for each feature the positions of the columns that it is made from."""
        own: list[tuple[int, ...]] = [(position,) for position in range(len(self.columns))]
        return own + [each.columns for each in self.transforms for _ in range(each.width)]
