"""A column as its table holds it, before a schema says how to read it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import chain, compress
from typing import Any, TypeAlias

import numpy as np

from hornbeam import _core
from hornbeam._types import Array, Label
from hornbeam.data.blocks import CORE_TYPES, core_readable
from hornbeam.data.time_zones import TimeZone, common_time_zone, time_zone_of
from hornbeam.data.values import (
    Kind,
    Zone,
    common_zone,
    is_missing,
    kind_of,
    simplify,
    sort_labels,
    to_label,
    to_number,
    to_seconds,
    zone_of,
)
from hornbeam.distributed.communicator import LOCAL, Communicator

_MOST_DIRECT_CODES = 1024
VIEWED_TYPES = CORE_TYPES | {np.dtype(code) for code in ("f2", "u2", "u4", "u8")}


@dataclass(frozen=True, slots=True)
class NumericColumn:
    """A column of numbers, or of times or durations in seconds."""

    values: Array
    kind: Kind = Kind.NUMBER
    # Where missing values are, for integers, which have no NaN and may not survive as floats.
    missing: Array | None = None
    zone: Zone = Zone.UNKNOWN
    time_zone: TimeZone = None

    def __len__(self) -> int:
        return len(self.values)

    def take(self, rows: Array) -> "NumericColumn":
        missing = None if self.missing is None else self.missing[rows]
        return replace(self, values=self.values[rows], missing=missing)

    def as_feature(self) -> Array:
        if self.missing is None:
            return core_readable(self.values)
        return np.where(self.missing, np.nan, self.values.astype(np.float64))

    def as_vector(self) -> Any:
        """Gives the column as the core's reader takes it."""
        vector = view_array(self.values)
        if vector is None:
            native = self.values.dtype.newbyteorder("=")
            vector = self.values.astype(np.float64 if native.kind == "f" else native)
        if self.kind is not Kind.NUMBER:
            vector = _core.time_vector(vector, self.kind is Kind.DURATION, 1, self.zone)
        return vector if self.missing is None else _core.masked_vector(vector, self.missing)

    def as_dictionary(self) -> "DictionaryColumn":
        distinct, codes = _number_distinct(self.values)
        if self.missing is not None:
            codes[self.missing] = -1
        return DictionaryColumn(codes, distinct.tolist())

    def missing_rows(self) -> Array:
        return np.asarray(np.isnan(self.as_feature()))

    def holds_booleans(self) -> bool:
        return self.values.dtype == bool

    def is_empty(self) -> bool:
        # The first row alone settles it for nearly every column.
        return all(
            part.missing_rows().all() for part in (self.take(np.arange(min(len(self), 1))), self)
        )


def _number_distinct(values: Array) -> tuple[Array, Array]:
    """Gives the distinct values and each row's code. Small whole numbers are their own codes."""
    if len(values) > _MOST_DIRECT_CODES and 0 <= values.min() <= values.max() < _MOST_DIRECT_CODES:
        codes = values.astype(np.intp)
        if np.array_equal(codes, values):
            return np.arange(codes.max() + 1).astype(values.dtype), codes
    return np.unique(values, return_inverse=True)


@dataclass(frozen=True, slots=True)
class DictionaryColumn:
    """A dictionary-encoded column: each row's code is its position in `distinct`, or -1.

    Despite the name, those values may repeat, or be missing.
    """

    codes: Array
    distinct: list[Any]
    # Whether the column's type says that these are categories, even if they look like numbers.
    declared: bool = False
    # Whether its type also says that they have an order, which is then that of `distinct`.
    ordered: bool = False

    def __len__(self) -> int:
        return len(self.codes)

    def take(self, rows: Array) -> "DictionaryColumn":
        return replace(self, codes=self.codes[rows])

    def as_vector(self) -> Any:
        """Gives the column as the core's reader takes it."""
        return _core.dictionary_vector(self.codes, self.distinct_vector())

    def distinct_vector(self) -> Any:
        return _core.object_vector(self.distinct, simplify)

    def as_dictionary(self) -> "DictionaryColumn":
        return self

    def missing_rows(self) -> Array:
        return np.asarray(self.look_up(map(is_missing, self.distinct)) != 0)

    def holds_booleans(self) -> bool:
        values = self.in_use()
        return bool(values) and all(isinstance(value, bool | np.bool_) for value in values)

    def is_empty(self) -> bool:
        return not self.in_use()

    def usage(self) -> list[bool]:
        """Tells for each of the distinct values whether any row has it."""
        used = np.zeros(len(self.distinct) + 1, bool)
        used[self.codes] = True
        return list(used[:-1].tolist())

    def in_use(self) -> list[Any]:
        """Lists the distinct values that some row has, and that are not missing."""
        return [value for value in compress(self.distinct, self.usage()) if not is_missing(value)]

    def as_labels(self, comm: Communicator = LOCAL) -> tuple[tuple[Label, ...], Array]:
        """Gives the sorted labels, and each row's position among them; NaN if it is missing."""
        labels = sort_labels(chain(*comm.allgather(list(map(to_label, self.in_use())))))
        return labels, self.codes_among(labels)

    def codes_among(self, labels: Sequence[Label]) -> Array:
        """Gives each row's position among some labels; NaN if it is missing."""
        codes = {label: code for code, label in enumerate(labels)}
        return self.look_up(
            np.nan if is_missing(value) else codes.get(to_label(value), np.nan)
            for value in self.distinct
        )

    def look_up(self, numbers: Iterable[float]) -> Array:
        """Replaces each distinct value by its entry in `numbers`, and a missing code by NaN."""
        table = np.fromiter([*numbers, np.nan], np.float64)
        return table.take(self.codes, mode="wrap")

    @property
    def kind(self) -> Kind:
        if self.declared:
            return Kind.CATEGORY
        kinds = {kind_of(value) for value in self.in_use()} or {Kind.NUMBER}
        return kinds.pop() if len(kinds) == 1 else Kind.CATEGORY

    @property
    def zone(self) -> Zone:
        """The zone of a column of times."""
        return common_zone(zone_of(getattr(value, "tzinfo", None)) for value in self.in_use())

    @property
    def time_zone(self) -> TimeZone:
        return common_time_zone(time_zone_of(getattr(x, "tzinfo", None)) for x in self.in_use())

    def as_feature(self) -> Array:
        return self.look_up(
            np.nan if is_missing(value) or kind_of(value) is Kind.CATEGORY else to_number(value)
            for value in self.distinct
        )


RawColumn: TypeAlias = NumericColumn | DictionaryColumn


def join_columns(pieces: Sequence[RawColumn]) -> RawColumn:
    """Makes one column of the rows of each piece in turn."""
    if len(pieces) < 2:
        return pieces[0] if pieces else NumericColumn(np.zeros(0))
    # A piece with no values may have been given any type.
    filled = [piece for piece in pieces if not piece.is_empty()] or pieces
    kinds = {piece.kind if isinstance(piece, NumericColumn) else None for piece in filled}
    if len(kinds) == 1 and isinstance(first := filled[0], NumericColumn):
        return _join_numbers(pieces, first)
    if times := kinds & {Kind.DATETIME, Kind.DURATION}:
        raise TypeError(f"{min(filter(None, times)).plural} in only some parts of the table")
    declared = any(isinstance(piece, DictionaryColumn) and piece.declared for piece in pieces)
    return join_dictionaries([piece.as_dictionary() for piece in pieces], declared)


def join_dictionaries(pieces: Sequence[DictionaryColumn], declared: bool) -> DictionaryColumn:
    order = common_order(
        [x.distinct if x.ordered else None for x in pieces if x.ordered or not x.is_empty()]
    )
    places = {value: place for place, value in enumerate(dict.fromkeys(order or ()))}
    codes = [np.zeros(0, np.int32)]
    for piece in pieces:
        own = [places.setdefault(value, len(places)) for value in piece.distinct]
        codes.append(np.array([*own, -1], np.int32)[piece.codes])
    return DictionaryColumn(np.concatenate(codes), list(places), declared, order is not None)


def common_order(orders: Sequence[Sequence[Any] | None]) -> Sequence[Any] | None:
    """Finds the longest of several orders, if each of the others is a part of it."""
    longest = max(orders, key=lambda order: len(order or ()), default=None)
    for order in orders:
        remaining = iter(longest or ())
        if order is None or not all(value in remaining for value in order):
            return None
    return longest


def _join_numbers(pieces: Sequence[RawColumn], like: NumericColumn) -> NumericColumn:
    parts = [
        NumericColumn(np.zeros(len(piece), like.values.dtype), missing=np.ones(len(piece), bool))
        if isinstance(piece, DictionaryColumn) or piece.is_empty()
        else piece
        for piece in pieces
    ]
    values = np.concatenate([part.values for part in parts])
    times = [part for part in parts if part.kind is Kind.DATETIME]
    zones = common_zone(x.zone for x in times), common_time_zone(x.time_zone for x in times)
    if all(part.missing is None for part in parts):
        return NumericColumn(values, like.kind, None, *zones)
    missing = np.concatenate([part.missing_rows() for part in parts])
    return NumericColumn(values, like.kind, missing, *zones)


def view_array(values: Array) -> Any:
    """Views a NumPy vector for the core's reader, or gives None if it has to be converted."""
    if type(values) is not np.ndarray or values.ndim != 1:
        return None
    if values.dtype in VIEWED_TYPES:
        return values
    return _core.object_vector(values, simplify) if values.dtype.kind == "O" else None


def read_times(values: Array, zone: Zone, time_zone: TimeZone = None) -> NumericColumn:
    """Reads NumPy's durations, or its times in UTC that came from this zone."""
    if values.dtype.kind == "m":
        return NumericColumn(to_seconds(values), Kind.DURATION)
    return NumericColumn(to_seconds(values), Kind.DATETIME, None, zone, time_zone)


def read_array(values: Array) -> RawColumn:
    """Reads a NumPy vector. Raises TypeError with what it holds, if that cannot be a column."""
    if isinstance(values, np.ma.MaskedArray):
        if values.dtype.kind not in "biuf":
            return read_objects(values.tolist())
        return NumericColumn(values.data, missing=np.ma.getmaskarray(values))
    if values.dtype.kind in "biuf":
        return NumericColumn(values)
    if values.dtype.kind in "Mm":
        return read_times(values, Zone.NONE)
    return read_objects(values.tolist())


def read_objects(values: list[Any]) -> DictionaryColumn:
    positions: dict[Any, int] = {}
    try:
        codes = [positions.setdefault(value, len(positions)) for value in values]
    except TypeError:
        check_values(values)
        raise
    check_values(positions)
    return DictionaryColumn(np.array(codes, np.intp), list(positions))


def check_values(values: Iterable[Any]) -> None:
    for value in values:
        if not is_missing(value):
            kind_of(value)
