"""How a model reads its columns."""

from dataclasses import dataclass
from math import inf

from hornbeam._types import ColumnName, Label
from hornbeam.data.values import Kind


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


@dataclass(frozen=True, slots=True)
class Offset:
    """The model was trained with an offset, which came from this column if it had a name."""

    column: ColumnName | None


@dataclass(frozen=True, slots=True)
class Schema:
    """Column i is the forest's feature i. Columns without names have their positions for names."""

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

    def __post_init__(self) -> None:
        if len({column.name for column in self.columns}) < len(self.columns):
            raise ValueError("invalid model: two columns have the same name")
        for column in self.columns:
            if len(set(column.labels)) < len(column.labels):
                raise ValueError(f"invalid model: column {column.name!r} has a label twice")
