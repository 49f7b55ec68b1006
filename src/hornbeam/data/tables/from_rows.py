"""Reads a list of rows: mappings, sequences or objects."""

import operator
from collections.abc import Callable, Iterable, Mapping, Sequence, Sized
from itertools import chain
from typing import Any, NamedTuple

from hornbeam import _core
from hornbeam.data.columns import RawColumn, read_objects
from hornbeam.data.tables.base import ONE_ROW_HINT, Table, column_names
from hornbeam.data.values import simplify


class RowKind(NamedTuple):
    """How a row gives its value for a key: in Python, and for many keys in the core."""

    value: Callable[[Any, Any], Any]
    vectors: Callable[[Sequence[Any], list[Any], Any], _core.Vectors]


MAPPINGS = RowKind(lambda row, key: row.get(key), _core.entry_vectors)
SEQUENCES = RowKind(operator.getitem, _core.item_vectors)
OBJECTS = RowKind(lambda row, key: getattr(row, key, None), _core.attribute_vectors)


class RowTable(Table):
    """A list of rows of one kind, with a column for each key."""

    def __init__(self, rows: Sequence[Any], kind: RowKind, keys: Iterable[Any]) -> None:
        self._rows, self._kind, self._keys = rows, kind, list(keys)
        self.rows, self.names = len(rows), column_names(self._keys)
        self.has_names = kind is not SEQUENCES

    def _read(self, position: int) -> RawColumn:
        key, value = self._keys[position], self._kind.value
        return read_objects([value(row, key) for row in self._rows])

    def has_in_place_of(self, position: int, other: int) -> bool:
        """Whether some row has the key of one column, and lacks that of another."""
        had, lacked = self._keys[position], self._keys[other]
        return self._kind is MAPPINGS and any(had in x and lacked not in x for x in self._rows)

    def vectors(self, positions: Sequence[int]) -> Any:
        return self._kind.vectors(self._rows, [self._keys[at] for at in positions], simplify)


def open_rows(rows: Sequence[Any]) -> Table:
    """Opens a list of mappings, or of sequences. A key that only some mappings have is missing."""
    types = set(map(type, rows))
    if rows and all(each is dict or issubclass(each, Mapping) for each in types):
        is_first_whole = len(set().union(*rows)) == len(rows[0])
        return RowTable(rows, MAPPINGS, rows[0] if is_first_whole else dict.fromkeys(chain(*rows)))
    is_plain = types <= {list, tuple}
    if not is_plain or len(set(map(len, rows))) > 1:
        _require_sequences(rows)
    # A pandas Series, for one, would take a position for a label.
    plain = rows if is_plain else list(map(tuple, rows))
    return RowTable(plain, SEQUENCES, range(len(rows[0]) if rows else 0))


def _require_sequences(rows: Sequence[Any]) -> None:
    for number, row in enumerate(rows):
        if isinstance(row, str | Mapping) or not isinstance(row, Sized):
            raise ValueError(f"row {number} of X is not a sequence; {ONE_ROW_HINT}")
        if len(row) != len(rows[0]):
            raise ValueError(f"row {number} of X has {len(row)} values, not {len(rows[0])}")
