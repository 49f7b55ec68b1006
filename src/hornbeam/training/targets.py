"""Reads and checks the arguments that hold one value for each row."""

from enum import Enum
from numbers import Integral
from typing import Any

import numpy as np

from hornbeam._types import Array, Floats, Label
from hornbeam.data.raw import Coded, Numbers, RawColumn
from hornbeam.data.table import Table, open_table, read_vector
from hornbeam.data.values import Kind, is_missing, kind_of, to_label
from hornbeam.losses import LogLoss
from hornbeam.losses.base import KernelLoss
from hornbeam.sums import total
from hornbeam.warn import warn_user

_FEW_VALUES = 10


class Task(Enum):
    REGRESSION = "regression"
    CLASSIFICATION = "classification"


def is_column_name(value: Any) -> bool:
    return isinstance(value, str | Integral) and not isinstance(value, bool)


def read_argument(table: Table, value: Any, argument: str) -> RawColumn:
    """The column that `value` names, or `value` itself."""
    if value is None:
        raise ValueError(f"training requires {argument} to be passed, but the target y is None")
    if is_column_name(value):
        if value not in table.names:
            raise ValueError(f"{argument} names the column {value!r}, which the table lacks")
        return table.column(table.names.index(value))
    column = read_given(value, argument)
    if len(column) != table.rows:
        raise ValueError(f"{argument} has {len(column):,} rows, but the table has {table.rows:,}")
    return column


def read_given(value: Any, argument: str) -> RawColumn:
    """A vector, or a table of one column."""
    if tuple(getattr(value, "shape", ()))[1:] == (1,):
        return open_table(value).column(0)
    try:
        return read_vector(value)
    except TypeError as error:
        raise ValueError(f"{argument} holds {error}") from None


def read_numbers(column: RawColumn, argument: str) -> Floats:
    values = np.ascontiguousarray(column.as_feature(), np.float64)
    if isinstance(column, Numbers) and column.kind is not Kind.NUMBER:
        raise ValueError(f"{argument} must be numbers, but it holds {column.kind.plural}")
    if isinstance(column, Coded):
        for value in column.in_use():
            if kind_of(value) is not Kind.NUMBER:
                row = np.argmax(column.codes == column.distinct.index(value))
                raise ValueError(f"{argument} must be numbers, but row {row} is {value!r}")
    _require_finite(values, argument)
    return values


def _require_finite(values: Array, argument: str) -> None:
    if not np.isfinite(values).all():
        row = int(np.argmin(np.isfinite(values)))
        problem = "missing (NaN)" if np.isnan(values[row]) else "infinite"
        raise ValueError(f"{argument} is {problem} at row {row}")


def read_weights(table: Table, value: Any, argument: str) -> tuple[Floats | None, Array | None]:
    """The weights, and the rows to keep if any weight is zero."""
    if value is None:
        return None, None
    weights = read_numbers(read_argument(table, value, argument), argument)
    if (weights < 0).any():
        row = int(np.argmax(weights < 0))
        raise ValueError(f"{argument} is negative at row {row}: {weights[row]}")
    if not weights.any():
        raise ValueError(f"{argument} is zero for every row")
    if not np.isfinite(total(weights)):
        raise ValueError(f"the sum of {argument} is too large for float64")
    return weights, None if weights.all() else np.flatnonzero(weights)


def read_classes(
    column: RawColumn, keep: Array | None, argument: str
) -> tuple[tuple[Label, ...], Floats]:
    """The classes of the rows in `keep`, and every row's class number."""
    if isinstance(column, Numbers) and column.kind is not Kind.NUMBER:
        raise ValueError(f"{argument} holds {column.kind.plural}; give such classes as text")
    labels, numbers = column.as_coded().as_labels()
    _require_finite(numbers, argument)
    if column.kind is Kind.NUMBER and (odd := [x for x in labels if isinstance(x, float)]):
        row = np.argmax(numbers == labels.index(odd[0]))
        raise ValueError(
            f"{argument} must be classes, but it is continuous: row {row} is {odd[0]}. Give such "
            "labels as text or categories"
        )
    if keep is None:
        return labels, numbers
    present = np.unique(numbers[keep])
    classes = tuple(labels[int(number)] for number in present)
    return classes, np.searchsorted(present, numbers).astype(np.float64)


def match_classes(
    column: RawColumn, keep: Array | None, classes: tuple[Label, ...], argument: str
) -> Floats:
    coded, number_of = column.as_coded(), {label: index for index, label in enumerate(classes)}
    numbers = coded.look_up(
        np.nan if is_missing(value) else number_of.get(to_label(value), -1)
        for value in coded.distinct
    )
    _require_finite(numbers, argument)
    unseen = np.flatnonzero(numbers < 0)
    for row in (unseen if keep is None else np.intersect1d(unseen, keep))[:1]:
        label = coded.distinct[coded.codes[row]]
        raise ValueError(f"{argument} has the class {label!r} at row {row}, which training lacks")
    return numbers


def choose_task(target: RawColumn, loss: Any, required: Task | None) -> Task:
    """The task that the estimator or the loss requires, and otherwise what the target suggests."""
    if isinstance(loss, KernelLoss):
        implied = Task.CLASSIFICATION if isinstance(loss, LogLoss) else Task.REGRESSION
        if required not in (None, implied):
            raise ValueError(f"loss={loss.name!r} is for {implied.value}, not this estimator")
        return implied
    if required is not None:
        return required
    if target.kind is Kind.CATEGORY or _is_boolean(target):
        return Task.CLASSIFICATION
    return Task.REGRESSION if loss is not None else _task_of_numbers(target.as_feature())


def _is_boolean(target: RawColumn) -> bool:
    if isinstance(target, Numbers):
        return target.values.dtype == bool
    return all(isinstance(value, bool | np.bool_) for value in target.in_use())


def _task_of_numbers(values: Array) -> Task:
    if len(np.unique(values[:1000])) > _FEW_VALUES:
        return Task.REGRESSION
    distinct = np.unique(values)
    if distinct.tolist() == [0, 1]:
        return Task.CLASSIFICATION
    is_whole = np.isfinite(distinct).all() and (distinct == np.floor(distinct)).all()
    if is_whole and 1 < len(distinct) <= min(_FEW_VALUES, len(values) // 2):
        warn_user(
            f"y has only {len(distinct)} distinct whole numbers, and is fitted as a regression. "
            "Pass loss='log_loss' if they are classes, or loss='squared_error' to confirm"
        )
    return Task.REGRESSION
