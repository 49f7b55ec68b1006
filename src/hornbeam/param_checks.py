"""The validators of parameter values, which `params` assigns to each parameter."""

import math
from collections.abc import Callable, Iterable, Set
from numbers import Integral, Real
from typing import Any

import numpy as np

from hornbeam._types import ColumnName, Label
from hornbeam.data.values import check_keys, to_label

# Returns the value in its standard form, or raises with what the value "must be".
Check = Callable[[Any], Any]


def apply(check: Check, name: str, value: Any) -> Any:
    """Runs a check, and completes its error with the name and the value of the parameter."""
    try:
        return check(value)
    except (TypeError, ValueError) as error:
        raise type(error)(f"{name} must be {error}, not {value!r}") from None


def one_of(*options: str) -> Check:
    def check(value: Any) -> str:
        if not isinstance(value, str) or value not in options:
            raise ValueError(" or ".join(map(repr, options)))
        return value

    return check


def some_of(*options: str) -> Check:
    """Makes a check for any number of options, which it puts in their own order."""
    wanted = f"a list of any of {', '.join(map(repr, options))}"

    def check(value: Any) -> tuple[str, ...]:
        if not isinstance(value, Iterable):
            raise TypeError(wanted)
        given = [value] if isinstance(value, str) else list(value)
        if not all(isinstance(each, str) and each in options for each in given):
            raise ValueError(wanted)
        return tuple(each for each in options if each in given)

    return check


def integer(low: int, high: int = 2**31 - 1, also: str | None = None) -> Check:
    """Makes a check for an integer from `low` to `high`, or for the word `also`."""
    wanted = f"an integer from {low:,} to {high:,}" + (f", or {also!r}" if also else "")

    def check(value: Any) -> int | str:
        if also and isinstance(value, str):
            if value != also:
                raise ValueError(wanted)
            return value
        if isinstance(value, bool) or not isinstance(value, int | Integral):
            raise TypeError(wanted)
        if not low <= int(value) <= high:
            raise ValueError(wanted)
        return int(value)

    return check


def real(wanted: str, holds: Callable[[float], bool] = math.isfinite) -> Check:
    """Makes a check for a number that passes `holds`. `wanted` describes it in the error."""

    def check(value: Any) -> float:
        if isinstance(value, bool) or not isinstance(value, float | Real):
            raise TypeError(wanted)
        if not holds(float(value)):
            raise ValueError(wanted)
        return float(value)

    return check


POSITIVE = real("a finite number above 0", lambda value: 0 < value < math.inf)
NOT_NEGATIVE = real("a finite number, 0 or more", lambda value: 0 <= value < math.inf)
SHARE = real("a number above 0 and at most 1", lambda value: 0 < value <= 1)
ZERO_TO_ONE = real("a number from 0 to 1", lambda value: 0 <= value <= 1)
FRACTION = real("a number above 0 and below 1", lambda value: 0 < value < 1)


def margins(value: Any) -> float | tuple[float, ...]:
    check = real("a finite number, or one for each output")
    # np.ndim would first widen every item of a list to the longest text in it.
    is_list = isinstance(value, list | tuple) or np.ndim(value) == 1
    return tuple(map(check, value)) if is_list else check(value)


def column_names(value: Any) -> tuple[ColumnName, ...]:
    names = list(value) if isinstance(value, Iterable) and not isinstance(value, str) else [value]
    if any(isinstance(name, bool) or not isinstance(name, str | Integral) for name in names):
        raise TypeError("a list of column names, or of positions for an array")
    return tuple(str(name) if isinstance(name, str) else int(name) for name in names)


def column_names_or_auto(value: Any) -> tuple[ColumnName, ...] | str:
    return "auto" if isinstance(value, str) and value == "auto" else column_names(value)


def name_or(wanted: str, holds: Callable[[Any], bool]) -> Check:
    """Makes a check for a string, or for an instance that passes `holds`."""

    def check(value: Any) -> Any:
        if not isinstance(value, str) and (isinstance(value, type) or not holds(value)):
            raise TypeError(f"a name or {wanted}")
        return value

    return check


def metrics(value: Any) -> Any:
    check = name_or("a function, or a list of those", callable)
    return tuple(map(check, value)) or None if isinstance(value, list | tuple) else check(value)


def _pairs(value: Any, wanted: str) -> Iterable[tuple[Any, Any]]:
    """Reads the items of a dict, or of the list of pairs that a model file stores for one."""
    if hasattr(value, "items"):
        return list(value.items())
    if not isinstance(value, list) or not all(isinstance(x, list) and len(x) == 2 for x in value):
        raise TypeError(wanted)
    check_keys([key for key, _ in value])
    return [(key, item) for key, item in value]


def directions(value: Any) -> dict[ColumnName, int]:
    wanted = "a dict from columns to 1 (rising), -1 (falling) or 0"
    check = real(wanted, lambda direction: direction in (-1, 0, 1))
    return {column_names([name])[0]: int(check(x)) for name, x in _pairs(value, wanted)}


def column_groups(value: Any) -> tuple[tuple[ColumnName, ...], ...]:
    groups = list(value) if isinstance(value, Iterable) else [value]
    if not all(isinstance(group, Iterable) and not isinstance(group, str) for group in groups):
        raise TypeError("a list of lists of columns")
    return tuple(
        column_names(sorted(group, key=str) if isinstance(group, Set) else group)
        for group in groups
    )


def class_weights(value: Any) -> str | dict[Label, float]:
    wanted = "'balanced', or a dict from classes to finite numbers, 0 or more"
    if isinstance(value, str) and value != "balanced":
        raise ValueError(wanted)
    check = real(wanted, lambda weight: 0 <= weight < math.inf)
    return (
        value
        if isinstance(value, str)
        else {to_label(k): check(x) for k, x in _pairs(value, wanted)}
    )


def boolean(value: Any) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise TypeError("True or False")
    return bool(value)


def verbosity(value: Any) -> bool | int | None:
    """Checks for on, off, "auto" for None, or a period of 2 rounds or more."""
    if isinstance(value, str) and value == "auto":
        return None
    if not isinstance(value, Integral | np.bool_):
        raise TypeError("True, False, 'auto' or a number of rounds")
    return int(value) if int(value) > 1 else int(value) > 0
