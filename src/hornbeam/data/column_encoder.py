"""Matches column names to a schema and encodes values, for whole columns and single rows."""

from collections.abc import Container, Sequence
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from hornbeam._types import Array, ColumnName, Label
from hornbeam.data.columns import NumericColumn, RawColumn
from hornbeam.data.schema import Schema
from hornbeam.data.tables.base import Table, column_names
from hornbeam.data.values import (
    Kind,
    check_keys,
    is_fraction,
    is_missing,
    kind_of,
    to_label,
    to_number,
)


class _Code(NamedTuple):
    """A category given by its code."""

    number: float


def _as_code(value: Any) -> Any:
    return _Code(to_number(value)) if isinstance(value, Real) else value


class ColumnEncoder:
    """Finds a model's columns in a table or a row, and turns their values into features."""

    def __init__(self, schema: Schema) -> None:
        self._schema = schema
        self.names = tuple(column.name for column in schema.columns)
        for keys in (self.names, *(column.labels for column in schema.columns if column.labels)):
            check_keys(keys)
        self.codes = {
            index: {label: float(code) for code, label in enumerate(column.labels)}
            for index, column in enumerate(schema.columns)
            if column.kind is Kind.CATEGORY
        }
        # The one kind that all of a category column's labels have, if there is one.
        self._label_kinds = {
            index: Kind.CATEGORY if are_text == {True} else Kind.NUMBER
            for index, codes in self.codes.items()
            if len(are_text := {isinstance(label, str) for label in codes}) == 1
        }
        self._float32_codes = {
            index: {np.float32(x): (x, code) for x, code in codes.items() if is_fraction(x)}
            for index, codes in self.codes.items()
        }
        # Whether a number in a sequence is a code that could be mistaken for a label.
        self.has_ambiguous_codes = schema.arrays_hold_codes and any(
            self._label_kinds.get(index) is not Kind.CATEGORY for index in self.codes
        )
        # Whether a frame's numbers are the feature as they stand, and whether a matrix's are.
        self.holds_numbers = [column.kind is Kind.NUMBER for column in schema.columns]
        self.takes_numbers = [holds or schema.arrays_hold_codes for holds in self.holds_numbers]
        self.takes_matrix = all(self.takes_numbers)

    def find_columns(self, table: Table) -> Sequence[int]:
        """Gives the position in the table of each of the model's columns."""
        names = table.names
        if table.has_names and names != self.names:
            positions = self._positions_by_name(names)
            if all(name in positions for name in self.names):
                return [positions[name] for name in self.names]
            if not self._schema.by_position:
                raise self._absent(positions)
        if len(names) != len(self.names):
            raise ValueError(
                f"X has {len(names)} features, but hornbeam is expecting {len(self.names)} "
                "features as input"
            )
        return range(len(names))

    def _positions_by_name(self, names: Sequence[ColumnName]) -> dict[ColumnName, int]:
        if self._schema.underscored_names:
            names = column_names(n.replace(" ", "_") if isinstance(n, str) else n for n in names)
        positions = {name: position for position, name in enumerate(names)}
        # Other libraries save a name that is a number as its digits.
        if any(name not in positions for name in self.names):
            return {str(name): position for name, position in positions.items()} | positions
        return positions

    def _absent(self, present: Container[ColumnName]) -> ValueError:
        absent = [repr(name) for name in self.names if name not in present]
        more = f" and {len(absent) - 5} more" if len(absent) > 5 else ""
        noun = "column" if len(absent) == 1 else "columns"
        return ValueError(f"the model needs the {noun} {', '.join(absent[:5])}{more}")

    def arrange_row(self, row: Any) -> list[Any]:
        """Lists the values of any kind of row, in the order of the model's columns."""
        if hasattr(row, "keys"):
            keys = list(row.keys())
            positions = self._positions_by_name(column_names(keys))
            if any(name not in positions for name in self.names):
                raise self._absent(positions)
            return [row[keys[positions[name]]] for name in self.names]
        if hasattr(row, "_asdict") and all(name in row._fields for name in self.names):
            return self.arrange_row(row._asdict())
        if not isinstance(row, Sequence | np.ndarray) or isinstance(row, str | bytes):
            raise TypeError(f"a row must be a mapping or a sequence, not {type(row).__name__}")
        if len(row) != len(self.names):
            raise ValueError(f"the row has {len(row)} values, but the model has {len(self.names)}")
        is_numeric = isinstance(row, np.ndarray) and row.dtype.kind in "biuf"
        values: list[Any] = row.tolist() if is_numeric else list(row)  # type: ignore[union-attr]
        for index in self.codes if self._schema.arrays_hold_codes else ():
            values[index] = _as_code(values[index])
        return values

    def encode_value(self, index: int, value: Any) -> float:
        if isinstance(value, _Code):
            return value.number
        if is_missing(value):
            return np.nan
        column = self._schema.columns[index]
        if isinstance(value, tuple) and column.kind is Kind.CATEGORY:
            value = to_label(value)  # pandas lets a categorical have tuples for labels
        try:
            kind = kind_of(value)
        except TypeError as error:
            raise TypeError(f"column {column.name!r} holds {error}") from None
        if column.kind is not Kind.CATEGORY:
            self._require_kind(index, kind, value)
            return to_number(value)
        label = to_label(value)
        if label in self.codes[index]:
            return self.codes[index][label]
        return self._encode_unseen(index, label)

    def encode_column(self, index: int, raw: RawColumn, has_names: bool) -> Array:
        if isinstance(raw, NumericColumn) and raw.kind is self._schema.columns[index].kind:
            return raw.as_feature()
        if self.codes.get(index) == {}:  # training saw no values, so no tree looks here
            return np.full(len(raw), np.nan)
        dictionary = raw.as_dictionary()
        if (
            isinstance(raw, NumericColumn)
            and raw.kind is not Kind.NUMBER
            and index not in self.codes
        ):
            for value in dictionary.in_use()[:1]:
                self._require_kind(index, raw.kind, value)
        values, codes = dictionary.distinct, self.codes.get(index, {})
        if codes and self._schema.arrays_hold_codes and not has_names:
            values = list(map(_as_code, values))
        return dictionary.look_up(
            (codes[value] if value in codes else self.encode_value(index, value))
            if is_used
            else np.nan
            for value, is_used in zip(values, dictionary.usage(), strict=True)
        )

    def _require_kind(self, index: int, kind: Kind, value: Any) -> None:
        column = self._schema.columns[index]
        if kind is not column.kind:
            found = f"the text {value!r}" if kind is Kind.CATEGORY else kind.plural
            raise ValueError(
                f"column {column.name!r} holds {found}, but the model expects {column.kind.plural}"
            )

    def _encode_unseen(self, index: int, label: Label) -> float:
        """Encodes an unseen label as missing, or refuses it if its type could never match."""
        is_text, expected = isinstance(label, str), self._label_kinds.get(index)
        if expected is (Kind.NUMBER if is_text else Kind.CATEGORY):
            if not is_text and self._schema.arrays_hold_codes:
                return to_number(label)
            column = self._schema.columns[index]
            raise ValueError(
                f"column {column.name!r} holds the {'text' if is_text else 'number'} {label!r}, "
                f"but the model's categories are like {column.labels[0]!r}"
            )
        if is_fraction(label):
            # 0.1 is the same label whether or not it has been through float32.
            narrowed = np.float32(label)
            known, code = self._float32_codes[index].get(narrowed, (None, np.nan))
            return code if float(narrowed) in (label, known) else np.nan
        return np.nan
