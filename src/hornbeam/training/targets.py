"""What the target is: classes or numbers, and for which loss."""

from collections.abc import Callable
from enum import Enum
from itertools import compress
from typing import Any

import numpy as np

from hornbeam._types import Array, Floats, Label
from hornbeam.data.raw import Numbers, RawColumn
from hornbeam.data.row_values import as_numbers, read_columns, require_present
from hornbeam.data.table import Table
from hornbeam.data.values import Kind, is_missing, to_label
from hornbeam.losses import LambdaRank, LogLoss, SquaredError
from hornbeam.losses.base import KernelLoss
from hornbeam.losses.survival import SurvivalLoss
from hornbeam.parts import ModelParts
from hornbeam.team import Team
from hornbeam.warn import warn_user

_FEW_VALUES = 10


class Task(Enum):
    REGRESSION = "regression"
    CLASSIFICATION = "classification"
    RANKING = "ranking"


_USUAL_LOSSES = {
    Task.REGRESSION: SquaredError,
    Task.CLASSIFICATION: LogLoss,
    Task.RANKING: LambdaRank,
}


class Target:
    def __init__(self, table: Table, value: Any, argument: str) -> None:
        if value is None:
            raise ValueError(f"training requires {argument} to be passed, but the target y is None")
        self.columns, self._argument = read_columns(table, value, argument), argument
        self.team = table.team

    def choose_loss(
        self, loss: Any, required: Task | None, base: ModelParts | None
    ) -> tuple[Any, bool]:
        """The loss, and whether the target is one column of classes."""
        if isinstance(loss, KernelLoss):
            task = _task_of(loss)
            if required not in (None, task):
                raise ValueError(f"loss={loss.name!r} is for {task.value}, not this estimator")
        elif required or (base and base.classes):
            task = required or Task.CLASSIFICATION
        else:
            task = self._suggested_task(by_values=loss is None and base is None)
        loss = _USUAL_LOSSES[task]() if loss is None else loss
        if task is not Task.CLASSIFICATION:
            return loss, False
        if required and len(self.columns) > 1 and not self._all(_is_binary):
            raise ValueError(f"several columns of {self._argument} must be labels of 0 and 1")
        is_soft = required is None and self._has_fractions()
        keeps_numbers = base is not None and base.classes is None
        return loss, len(self.columns) == 1 and not is_soft and not keeps_numbers

    def as_numbers(self, loss: Any) -> Floats:
        columns = self.columns
        if isinstance(loss, SurvivalLoss) and len(columns) == 2 and self._all(_is_boolean, 1):
            columns = columns[::-1]  # scikit-survival puts the event first
        y = as_numbers(columns, self._argument, finite=not isinstance(loss, SurvivalLoss))
        if isinstance(loss, KernelLoss):
            loss._check_target(y, self._argument)
        return y

    def find_classes(self, keep: Array | None) -> tuple[tuple[Label, ...], Floats]:
        """The classes of the rows in `keep`, and those rows' class numbers."""
        (column,), argument = self.columns, self._argument
        if isinstance(column, Numbers) and column.kind is not Kind.NUMBER:
            raise ValueError(f"{argument} holds {column.kind.plural}; give such classes as text")
        labels, numbers = column.as_coded().as_labels(self.team)
        require_present(numbers, argument)
        is_fraction = np.array([isinstance(label, float) for label in labels], bool)
        if column.kind is Kind.NUMBER and is_fraction.any():
            for row in np.flatnonzero(is_fraction[numbers.astype(np.intp)])[:1]:
                raise ValueError(
                    f"{argument} must be classes, but it is continuous: row {row} is "
                    f"{labels[int(numbers[row])]}. Give such labels as text or categories"
                )
        if keep is None:
            return labels, numbers
        kept = numbers[keep].astype(np.intp)
        is_present = self.team.sum(np.bincount(kept, minlength=len(labels))) > 0
        places = np.cumsum(is_present, dtype=np.float64) - 1
        return tuple(compress(labels, is_present)), places[kept]

    def look_up(self, by_class: dict[Label, float], otherwise: float) -> Floats:
        if len(self.columns) > 1:
            raise ValueError(f"{self._argument} must be one column of classes")
        coded = self.columns[0].as_coded()
        numbers = coded.look_up(
            np.nan if is_missing(value) else by_class.get(to_label(value), otherwise)
            for value in coded.distinct
        )
        require_present(numbers, self._argument)
        return numbers

    def as_class_numbers(self, classes: tuple[Label, ...], keep: Array | None) -> Floats:
        numbers = self.look_up({label: number for number, label in enumerate(classes)}, -1)
        unseen = np.flatnonzero(numbers < 0)
        for row in (unseen if keep is None else np.intersect1d(unseen, keep))[:1]:
            coded = self.columns[0].as_coded()
            raise ValueError(
                f"{self._argument} has the class {coded.distinct[coded.codes[row]]!r} at row "
                f"{row}, which the model lacks"
            )
        return numbers

    def _all(self, holds: Callable[[RawColumn], bool], count: int | None = None) -> bool:
        """For the first columns, on every worker. One without rows cannot tell their type."""
        return self.team.all(all(holds(column) for column in self.columns[:count] if len(column)))

    def _has_fractions(self) -> bool:
        values = (
            self.columns[0].as_feature() if self.columns[0].kind is Kind.NUMBER else np.zeros(0)
        )
        return self.team.any(values.dtype.kind == "f" and (values > np.floor(values)).any())

    def _suggested_task(self, by_values: bool) -> Task:
        if self._all(lambda column: column.kind is Kind.CATEGORY or _is_boolean(column)):
            return Task.CLASSIFICATION
        if not by_values:
            return Task.REGRESSION
        if len(self.columns) == 1:
            return _task_of_numbers(self.columns[0].as_feature(), self.team)
        return Task.CLASSIFICATION if self._all(_is_binary) else Task.REGRESSION


def _task_of(loss: KernelLoss) -> Task:
    if isinstance(loss, LogLoss):
        return Task.CLASSIFICATION
    return Task.RANKING if isinstance(loss, LambdaRank) else Task.REGRESSION


def _is_boolean(column: RawColumn) -> bool:
    if isinstance(column, Numbers):
        return column.values.dtype == bool
    return all(isinstance(value, bool | np.bool_) for value in column.in_use())


def _is_binary(column: RawColumn) -> bool:
    return bool(np.isin(column.as_feature(), (0, 1)).all())


def _task_of_numbers(values: Array, team: Team) -> Task:
    if team.any(len(np.unique(values[:1000])) > _FEW_VALUES):
        return Task.REGRESSION
    distinct = np.unique(np.concatenate(team.gather(np.unique(values)[: _FEW_VALUES + 1])))
    if distinct.tolist() == [0, 1]:
        return Task.CLASSIFICATION
    is_whole = np.isfinite(distinct).all() and (distinct == np.floor(distinct)).all()
    if is_whole and 1 < len(distinct) <= min(_FEW_VALUES, team.count(len(values)) // 2):
        warn_user(
            f"y has only {len(distinct)} distinct whole numbers, and is fitted as a regression. "
            "Pass loss='log_loss' if they are classes, or loss='squared_error' to confirm"
        )
    return Task.REGRESSION
