"""Classifies and converts single values: missing, a number, a time or a label."""

import datetime
import math
import sys
from collections import Counter
from collections.abc import Iterable, Sequence
from enum import IntEnum
from numbers import Complex, Integral, Number, Real
from typing import Any

import numpy as np

from hornbeam._types import Array, Floats, Label


class Kind(IntEnum):
    """How a column is read. The model file stores these numbers."""

    NUMBER = 0
    CATEGORY = 1
    DATETIME = 2
    DURATION = 3

    @property
    def plural(self) -> str:
        return ("numbers", "categories", "dates or times", "durations")[self]


class Zone(IntEnum):
    """The time zone of a time, or of a column's times. The model file stores these numbers."""

    UNKNOWN = 0
    NONE = 1
    UTC = 2
    LOCAL = 3


class Coding(IntEnum):
    """How an imported column gets its codes, if not as the positions of its labels."""

    HASHES = 1  # any label has a code: its hash, as in CatBoost
    LABELS_AND_UNSEEN = 2  # the code after the last label's is for all that are unseen
    CODES_ONLY = 3  # a number that is the code of a label which the file does not have


class DroppedLabels(IntEnum):
    """Whether a model has dropped labels of a column, and the type that holds them all.

    The model file stores these numbers.
    """

    NONE = 0
    NUMBERS = 1
    TEXT = 2


TICKS_PER_SECOND = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}


def zone_of(zone: datetime.tzinfo | None) -> Zone:
    if zone is None:
        return Zone.NONE
    return Zone.UTC if zone.utcoffset(None) == datetime.timedelta(0) else Zone.LOCAL


def common_zone(zones: Iterable[Zone]) -> Zone:
    """Gives the zone of a column that has these. A mix with times that have none is unknown."""
    distinct = set(zones)
    return (
        Zone.UNKNOWN
        if Zone.NONE in distinct and len(distinct) > 1
        else max(distinct, default=Zone.UNKNOWN)
    )


def simplify(value: Any) -> Label | tuple[bool, float, Zone] | None:
    """Turns an object that the core does not know into one that it does.

    A time or a duration becomes whether it is a time, its seconds and its zone. Raises TypeError
    for what is no single value.
    """
    if is_missing(value):
        return None
    kind = Kind.CATEGORY if isinstance(value, tuple) else kind_of(value)
    if kind in (Kind.DATETIME, Kind.DURATION):
        return kind is Kind.DATETIME, to_number(value), zone_of(getattr(value, "tzinfo", None))
    is_label = kind is Kind.CATEGORY or isinstance(value, Integral)
    return to_label(value) if is_label else to_number(value)


def is_missing(value: Any) -> bool:
    if type(value) is str:
        return False
    if value is None or value is getattr(sys.modules.get("pandas"), "NA", None):
        return True
    can_be_nan = isinstance(value, Number | np.datetime64 | datetime.datetime)
    return can_be_nan and bool(value != value)


def kind_of(value: Any) -> Kind:
    """Gives the kind of a value that is not missing. Raises TypeError if it is no single value."""
    if isinstance(value, str | bytes):
        return Kind.CATEGORY
    if isinstance(value, datetime.date | np.datetime64):
        return Kind.DATETIME
    if isinstance(value, datetime.timedelta | np.timedelta64):
        return Kind.DURATION
    if isinstance(value, Complex) and not isinstance(value, Real):
        raise TypeError(f"the complex number {value!r}. Complex data not supported")
    if isinstance(value, Number | np.bool_):
        return Kind.NUMBER
    if isinstance(value, Iterable):
        raise TypeError(f"a nested value ({type(value).__name__})")
    return Kind.CATEGORY


def to_number(value: Any) -> float:
    """Gives a number as it is, and a time or duration in seconds."""
    if hasattr(value, "to_numpy"):  # pandas' times, which have nanoseconds
        value = value.to_numpy()
    elif isinstance(value, datetime.datetime) and value.utcoffset() is not None:
        value = np.datetime64(value.astimezone(datetime.UTC).replace(tzinfo=None))
    elif isinstance(value, datetime.date):
        value = np.datetime64(value)
    elif isinstance(value, datetime.timedelta):
        value = np.timedelta64(value)
    if isinstance(value, np.datetime64 | np.timedelta64):
        return float(to_seconds(np.array([value]))[0])
    try:
        return float(value)
    except OverflowError:
        return np.inf if value > 0 else -np.inf


def to_seconds(times: Array) -> Floats:
    """Gives the seconds since 1970 in UTC, or of a duration; the same whatever the unit."""
    unit = np.datetime_data(times.dtype)[0]
    unit = unit if unit in TICKS_PER_SECOND else "ns" if unit in ("ps", "fs", "as") else "s"
    ticks = times.astype(f"{times.dtype.kind}8[{unit}]").view(np.int64)
    whole, part = np.divmod(ticks, TICKS_PER_SECOND[unit])
    return np.where(np.isnat(times), np.nan, whole + part / TICKS_PER_SECOND[unit])


def to_label(value: Any) -> Label:
    """Gives the one form of a category, so that 3, 3.0 and np.int8(3) are the same."""
    if isinstance(value, str):
        return str.__str__(value)
    if isinstance(value, bool | np.bool_):
        return bool(value)
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    if isinstance(value, tuple) or kind_of(value) is Kind.CATEGORY:
        return str(value)
    if isinstance(value, Integral) and not isinstance(value, np.timedelta64):
        return int(value)
    number = to_number(value)
    return int(number) if number.is_integer() else number


def is_fraction(label: Label) -> bool:
    return isinstance(label, float) and math.isfinite(label) and not label.is_integer()


def sort_labels(labels: Iterable[Label]) -> tuple[Label, ...]:
    """Sorts the distinct labels: numbers by value, then text by code point."""
    distinct = dict.fromkeys(labels)
    numbers = sorted(label for label in distinct if not isinstance(label, str))
    return (*numbers, *sorted(label for label in distinct if isinstance(label, str)))


def check_keys(labels: Sequence[Label], most: int = 100) -> None:
    """Refuses keys that defeat a dict: NaN, which it cannot find, or many with one hash."""
    if any(label != label for label in labels):
        raise ValueError("invalid model: a name or label is NaN")
    if len(labels) > most and max(Counter(map(hash, labels)).values()) > most:
        raise ValueError(f"invalid model: over {most} names or labels have the same hash")


def label_array(labels: Sequence[Label]) -> Array:
    """Makes an array that holds the labels unchanged."""
    if any(len(str(label)) > 256 for label in labels):  # NumPy would make every item that wide
        return np.array(labels, dtype=object)
    array = np.array(labels)
    return array if array.tolist() == list(labels) else np.array(labels, dtype=object)


def fit_doubles(labels: Iterable[Label]) -> bool:
    """Tells whether all the labels are numbers that a float64 holds exactly."""
    return all(not isinstance(label, str) and to_number(label) == label for label in labels)
