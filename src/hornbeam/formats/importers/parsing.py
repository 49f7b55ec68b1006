"""Small checks and conversions that several importers need."""

import array
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from hornbeam._types import Array, ColumnName, Floats
from hornbeam.data.values import to_label
from hornbeam.formats.options import Labels, Refusal

# A few bytes can declare any number of columns or outputs, and each takes memory in use.
_MAX_COUNTS = {"columns": 2**22, "outputs": 2**16}


def derives_from(fitted: Any, library: str, *classes: str) -> bool:
    return any(
        base.__name__ in classes and base.__module__.partition(".")[0] == library
        for base in type(fitted).__mro__
    )


def require_fitted(fitted: Any, is_fitted: bool) -> None:
    if not is_fitted:
        raise Refusal(f"this {type(fitted).__name__} is not fitted")


def declared_count(value: Any, what: str) -> int:
    count, most = int(value), _MAX_COUNTS[what]
    if not 1 <= count <= most:
        raise ValueError(f"it declares {count:,} {what}, and 1 to {most:,} are supported")
    return count


def integers(values: Any) -> Array:
    return _packed(values, "q", "64-bit integers")


def reals(values: Any) -> Floats:
    return _packed(values, "d", "numbers")


def _packed(values: Any, code: str, what: str) -> Array:
    """Makes an array of one type. Left to guess, NumPy would widen items to the longest text."""
    if isinstance(values, np.ndarray) and (np.can_cast(values.dtype, code) or not values.size):
        return values.astype(code)
    try:
        if isinstance(values, list):
            return np.frombuffer(array.array(code, values), code)
    except (TypeError, OverflowError):
        pass
    raise ValueError(f"a list of {what} holds something else")


def canonical_labels(values: Iterable[Any]) -> Labels:
    return tuple(map(to_label, values))


def names_or_positions(names: Sequence[Any], count: int, prefix: str = "") -> Sequence[ColumnName]:
    """Gives the names, or positions if they are absent or made of a prefix and a position."""
    if len(names) not in (0, count) or not all(isinstance(name, str) for name in names):
        raise ValueError("its column names do not match its columns")
    if all(name in ("", str(index), f"{prefix}{index}") for index, name in enumerate(names)):
        return range(count)
    return [str(name) for name in names]


def threshold_for_float32(limits: Array) -> Floats:
    """Finds the T for which `x <= T` holds exactly when `float32(x) <= limit`."""
    nearest = limits.astype(np.float32)
    below = np.where(nearest > limits, np.nextafter(nearest, np.float32(-np.inf)), nearest)
    above = np.nextafter(below, np.float32(np.inf))
    # Rounding treats infinity as the float32 that would come after the largest.
    middle = np.clip(np.array([below, above], np.float64), -(2.0**128), 2.0**128).sum(axis=0) / 2
    last = np.where(middle.astype(np.float32) == below, middle, np.nextafter(middle, -np.inf))
    return np.where(limits == np.inf, np.inf, last)
