"""Gives classes back the types that they had in `y`, since a model keeps one form of each."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from hornbeam._types import Array
from hornbeam.data.row_values import read_columns
from hornbeam.data.tables.base import is_column_name
from hornbeam.data.tables.batched import open_for_training
from hornbeam.data.values import to_label


def own_labels(classes: Array, X: Any, y: Any) -> Array:
    """Puts back y's own objects that a model holds as text, such as intervals and bytes."""
    column, labels = read_columns(open_for_training(X, [y]), y, "y")[0], classes.tolist()
    own = {to_label(value): value for value in column.as_dictionary().in_use()}
    if all(own.get(label, label) == label for label in labels):
        return classes
    return np.fromiter((own.get(label, label) for label in labels), object)


def type_of_target(X: Any, y: Any) -> np.dtype[Any] | None:
    """Finds the type that NumPy gives `y`; None if it is not in memory, or is a list of text."""
    if is_column_name(y):
        y = _column(X, y)
    is_numbers = isinstance(y, list | tuple) and not isinstance(y[0], str | bytes)
    return np.asarray(y).dtype if is_numbers or hasattr(y, "__array__") else None


def _column(X: Any, name: Any) -> Any:
    if isinstance(X, np.ndarray) and X.ndim == 2:
        return X[:, name]
    if isinstance(X, Mapping):
        return X.get(name)
    if not hasattr(X, "shape"):  # it is lazy, or a list of rows
        return None
    names = X.column_names if hasattr(type(X), "column_names") else getattr(X, "columns", ())
    return X[name] if name in list(names) else None


def as_type(labels: Array, kind: np.dtype[Any] | None) -> Array:
    """Casts labels to a type of numbers or objects, unless that would change one of them."""
    if kind is None or kind.kind not in ("biufO" if labels.dtype.kind in "biuf" else "O"):
        return labels
    with np.errstate(all="ignore"):
        cast = labels.astype(kind)
    return cast if cast.tolist() == labels.tolist() else labels
