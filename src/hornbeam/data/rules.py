"""What a schema makes of each name and value, for whole columns and for single rows alike."""

from collections.abc import Container, Sequence
from typing import Any, NamedTuple

import numpy as np

from hornbeam._types import Array, ColumnName
from hornbeam.data.raw import Numbers, RawColumn
from hornbeam.data.schema import Schema
from hornbeam.data.table import are_positions, column_names
from hornbeam.data.values import Kind, is_missing, kind_of, to_label, to_number


class _Code(NamedTuple):
    """A category given by its code."""

    number: float


class Rules:
    def __init__(self, schema: Schema) -> None:
        self._schema = schema
        self.names = tuple(column.name for column in schema.columns)
        self.codes = {
            index: {label: float(code) for code, label in enumerate(column.labels)}
            for index, column in enumerate(schema.columns)
            if column.kind is Kind.CATEGORY
        }
        self._text_only = {
            index for index, codes in self.codes.items() if set(map(type, codes)) == {str}
        }
        # Whether a matrix's numbers are the feature as they stand.
        self.takes_numbers = [
            column.kind is Kind.NUMBER or schema.arrays_hold_codes for column in schema.columns
        ]
        self.takes_matrix = all(self.takes_numbers)

    def find_columns(self, names: tuple[ColumnName, ...]) -> Sequence[int]:
        """Where each of the model's columns is among `names`."""
        if names == self.names:
            return range(len(names))
        positions = self._positions_by_name(names)
        named = [not are_positions(names), not are_positions(self.names)]
        if any(named) and all(name in positions for name in self.names):
            return [positions[name] for name in self.names]
        if all(named):
            raise self._absent(positions)
        if len(names) == len(self.names):
            return range(len(names))
        raise ValueError(f"X has {len(names)} columns, but the model has {len(self.names)}")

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
        """The values of any kind of row, in the order of the model's columns."""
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
        if not isinstance(row, np.ndarray) or row.dtype.kind not in "biuf":
            return list(row)
        values: list[Any] = row.tolist()
        for index in self.codes if self._schema.arrays_hold_codes else ():
            values[index] = _Code(values[index])
        return values

    def encode_value(self, index: int, value: Any) -> float:
        if isinstance(value, _Code):
            return value.number
        if is_missing(value):
            return np.nan
        column = self._schema.columns[index]
        try:
            kind = kind_of(value)
        except TypeError as error:
            raise TypeError(f"column {column.name!r} holds {error}") from None
        if column.kind is not Kind.CATEGORY:
            self._require_kind(index, kind, value)
            return to_number(value)
        if kind is Kind.NUMBER and self._reads_numbers_as_codes(index, value):
            return to_number(value)
        return self.codes[index].get(to_label(value), np.nan)

    def encode_column(self, index: int, raw: RawColumn) -> Array:
        if isinstance(raw, Numbers) and raw.kind is self._schema.columns[index].kind:
            return raw.as_feature()
        coded = raw.as_coded()
        if isinstance(raw, Numbers) and raw.kind is not Kind.NUMBER and index not in self.codes:
            for value in coded.in_use()[:1]:
                self._require_kind(index, raw.kind, value)
        codes = self.codes.get(index, {})
        return coded.look_up(
            (codes[value] if value in codes else self.encode_value(index, value))
            if is_used
            else np.nan
            for value, is_used in zip(coded.distinct, coded.usage(), strict=True)
        )

    def _require_kind(self, index: int, kind: Kind, value: Any) -> None:
        column = self._schema.columns[index]
        if kind is not column.kind:
            found = f"the text {value!r}" if kind is Kind.CATEGORY else kind.plural
            raise ValueError(
                f"column {column.name!r} holds {found}, but the model expects {column.kind.plural}"
            )

    def _reads_numbers_as_codes(self, index: int, example: Any) -> bool:
        """A number can never match a label that is text, so it must not pass as merely unseen."""
        column = self._schema.columns[index]
        if index not in self._text_only:
            return False
        if self._schema.arrays_hold_codes:
            return True
        raise ValueError(
            f"column {column.name!r} holds the number {example!r}, but the model's categories "
            f"are text, such as {column.labels[0]!r}"
        )
