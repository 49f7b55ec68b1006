"""The columns of `y`, read as numbers or as classes."""

from collections.abc import Callable, Mapping
from itertools import compress
from typing import Any

import numpy as np

from hornbeam._types import Array, Floats, Label
from hornbeam.data.columns import DictionaryColumn, NumericColumn, RawColumn
from hornbeam.data.row_values import (
    as_numbers,
    class_numbers,
    look_up_classes,
    names_of_columns,
    read_columns,
    require_present,
)
from hornbeam.data.tables.base import Table, is_column_name
from hornbeam.data.values import Kind
from hornbeam.diagnostics import Argument, Diagnostic, Row
from hornbeam.distributed.communicator import Communicator
from hornbeam.losses.base import Objective, Task
from hornbeam.warn import warn_user

_FEW_VALUES = 10
_MOST_CLASSES = 2**16


class TargetColumns:
    """The columns of `y` as the caller gave them, before it is known whether they are classes."""

    def __init__(self, table: Table, value: Any, argument: str) -> None:
        if value is None:
            raise ValueError(f"training requires {argument} to be passed, but the target y is None")
        self.columns, self._argument = read_columns(table, value, argument), argument
        self.comm, self.names = table.comm, names_of_columns(table, value)
        name = value if is_column_name(value) else getattr(value, "name", None)
        # How a warning refers to it.
        self.name = (
            f"{argument}, the column {name!r},"
            if is_column_name(name) and name not in ("", argument)
            else argument
        )

    def as_numbers(self, loss: Objective) -> Floats:
        columns = self.columns
        is_pair = loss._is_censored and len(columns) == 2
        if is_pair and self._all(lambda event: event.holds_booleans(), 1):
            columns = columns[::-1]  # scikit-survival puts the event first
        y = as_numbers(columns, self._argument, finite=not loss._is_censored)
        loss._check_target(y, self._argument)
        return y

    def find_classes(self, keep: Array | None) -> tuple[tuple[Label, ...], Floats]:
        """Finds the classes of the rows in `keep`, and those rows' class numbers."""
        (column,), argument = self.columns, self._argument
        if isinstance(column, NumericColumn) and column.kind is not Kind.NUMBER:
            raise ValueError(f"{argument} holds {column.kind.plural}; give such classes as text")
        labels, numbers = column.as_dictionary().as_labels(self.comm)
        require_present(numbers, argument)
        is_fraction = np.array([isinstance(label, float) for label in labels], bool)
        if column.kind is Kind.NUMBER and is_fraction.any():
            for row in np.flatnonzero(is_fraction[numbers.astype(np.intp)])[:1]:
                problem = f"{argument} must be classes, but it is continuous: "
                value = f" is {labels[int(numbers[row])]}. Give such labels as text or categories"
                raise ValueError(Diagnostic(problem, Row(int(row), argument), value))
        if len(labels) > _MOST_CLASSES:
            raise ValueError(
                f"{argument} has {len(labels):,} classes, such as {labels[-1]!r}, and at most "
                f"{_MOST_CLASSES:,} are supported; for a regression, convert it to numbers"
            )
        if keep is None:
            return labels, numbers
        kept = numbers[keep].astype(np.intp)
        is_present = self.comm.sum(np.bincount(kept, minlength=len(labels))) > 0
        places = np.cumsum(is_present, dtype=np.float64) - 1
        return tuple(compress(labels, is_present)), places[kept]

    def look_up(self, by_class: Mapping[Label, float], otherwise: float) -> Floats:
        """Replaces each row's class by its number in `by_class`."""
        return look_up_classes(self._only_column(), by_class, otherwise, self._argument)

    def as_class_numbers(self, classes: tuple[Label, ...], keep: Array | None) -> Floats:
        return class_numbers(self._only_column(), classes, self._argument, keep)

    def _only_column(self) -> RawColumn:
        if len(self.columns) > 1:
            raise ValueError(f"{self._argument} must be one column of classes")
        return self.columns[0]

    def _all(self, holds: Callable[[RawColumn], bool], count: int | None = None) -> bool:
        """Whether a test holds for the first `count` columns, on every worker that has rows."""
        return self.comm.all(all(holds(column) for column in self.columns[:count] if len(column)))

    def has_fractions(self) -> bool:
        values = (
            self.columns[0].as_feature() if self.columns[0].kind is Kind.NUMBER else np.zeros(0)
        )
        return self.comm.any(values.dtype.kind == "f" and (values > np.floor(values)).any())

    def has_type_of_classes(self) -> bool:
        return self._all(lambda column: column.kind is Kind.CATEGORY or column.holds_booleans())

    def is_binary(self) -> bool:
        return self._all(lambda column: bool(np.isin(column.as_feature(), (0, 1)).all()))

    def require_binary(self) -> None:
        if not self.is_binary():
            gaps = np.column_stack([column.missing_rows() for column in self.columns])
            require_present(np.where(gaps, np.nan, 0), self._argument)
            raise ValueError("several columns of y must be labels of 0 and 1")

    def is_declared(self) -> bool:
        """Whether the column has a categorical type."""
        return self._all(lambda column: isinstance(column, DictionaryColumn) and column.declared)

    def suggested_task(self, warn: bool = False) -> Task:
        """Tells classes from numbers by their type, or else by being only 0 and 1."""
        if self.has_type_of_classes():
            return Task.CLASSIFICATION
        if len(self.columns) == 1:
            return _task_of_numbers(self.columns[0].as_feature(), self.comm, warn)
        return Task.CLASSIFICATION if self.is_binary() else Task.REGRESSION


def _task_of_numbers(values: Array, comm: Communicator, warn: bool) -> Task:
    if comm.any(len(np.unique(values[:1000])) > _FEW_VALUES):
        return Task.REGRESSION
    distinct = np.unique(np.concatenate(comm.allgather(np.unique(values)[: _FEW_VALUES + 1])))
    if distinct.tolist() == [0, 1]:
        return Task.CLASSIFICATION
    is_whole = np.isfinite(distinct).all() and (distinct == np.floor(distinct)).all()
    if (
        warn
        and is_whole
        and 1 < len(distinct) <= min(_FEW_VALUES, comm.total_rows(len(values)) // 2)
    ):
        problem = (
            f"y has only {len(distinct)} distinct whole numbers, and is fitted as a regression"
        )
        loss = Argument("loss")
        remedy = loss, "'log_loss' if they are classes, or ", loss, "'squared_error' to confirm"
        warn_user(Diagnostic(f"{problem}. Pass ", *remedy))
    return Task.REGRESSION
