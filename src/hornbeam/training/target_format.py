"""Decides from the training rows how `y` is read: by which loss, and as which classes."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from hornbeam._types import Floats, Label
from hornbeam.data.lookalikes import warn_of_text_target
from hornbeam.data.row_values import read_offset
from hornbeam.data.tables.base import Table
from hornbeam.data.targets import Targets
from hornbeam.diagnostics import Argument, Diagnostic
from hornbeam.distributed.reductions import Reductions
from hornbeam.losses import LambdaRank, LogLoss, SquaredError
from hornbeam.losses.base import Objective, Task
from hornbeam.params import Params
from hornbeam.spec.model_spec import ModelSpec
from hornbeam.training.groups import read_groups
from hornbeam.training.target_columns import TargetColumns
from hornbeam.training.weights import class_factors, require_usable, rows_with_weight

_USUAL_LOSSES = {
    Task.REGRESSION: SquaredError,
    Task.CLASSIFICATION: LogLoss,
    Task.RANKING: LambdaRank,
}


@dataclass(frozen=True)
class TargetFormat:
    """How the targets of the training rows, and then of any others, are read."""

    loss: Objective
    # None where `y` is numbers.
    classes: tuple[Label, ...] | None
    # What `class_weight` multiplies each class's rows by.
    class_factors: Mapping[Label, float]
    # Whether a scikit-learn estimator chose a loss that `hb.train` would not have.
    is_estimators_loss: bool

    def read(
        self,
        table: Table,
        y: TargetColumns,
        weights: Floats | None,
        offset: Any,
        group: Any,
        owner: str = "",
    ) -> Targets:
        """Reads a table's targets. `owner` goes before the names of the arguments in messages."""
        # Before any value is checked, so that workers refuse alike, whatever rows they have.
        if group is None and self.loss.needs_groups:
            name = self.loss._bare_name()
            raise ValueError(f"the {name} loss needs {owner}group, a query id for each row")
        if self.classes is None:
            values = y.as_numbers(self.loss)
        else:
            if self.class_factors:
                factors = y.look_up(self.class_factors, 1)
                weights = factors if weights is None else factors * weights
                require_usable(weights, "class_weight", table.comm)
            values = y.as_class_numbers(self.classes, rows_with_weight(weights, table.comm))
        groups = read_groups(table, group, f"{owner}group")
        offsets = read_offset(table, offset, f"{owner}offset")
        return Targets(values, weights, offsets, groups, Reductions(table.comm))


def choose_target_format(
    y: TargetColumns,
    weights: Floats | None,
    params: Params,
    required: Task | None,
    init_model: ModelSpec | None,
) -> TargetFormat:
    """Chooses the loss and finds the classes. `required` is an estimator's task."""
    task = _choose_task(y, params.loss, required, init_model)
    loss = params.loss or _USUAL_LOSSES[task]()
    is_chosen = bool(required) and not params.loss and required != y.suggested_task()
    if not (task is Task.CLASSIFICATION and _holds_classes(y, required, init_model)):
        if params.class_weight is not None:
            raise ValueError("class_weight needs y to be one column of classes; use sample_weight")
        return TargetFormat(loss, None, {}, is_chosen)
    present, numbers = y.find_classes(rows_with_weight(weights, y.comm))
    if not (params.loss or init_model or y.is_declared()):
        warn_of_text_target(present, y.name)
    factors = class_factors(params.class_weight, present, numbers, weights, y.comm)
    weighted = tuple(label for label in present if factors.get(label, 1))
    return TargetFormat(loss, (init_model and init_model.classes) or weighted, factors, is_chosen)


def _choose_task(
    y: TargetColumns, loss: Objective | None, required: Task | None, init_model: ModelSpec | None
) -> Task:
    if loss and loss.task:
        if required not in (None, loss.task):
            name = loss._bare_name()
            problem = f"{name!r} is for {loss.task.value}, not this estimator"
            raise ValueError(Diagnostic(Argument("loss"), problem))
        return loss.task
    if required or (init_model and init_model.classes):
        return required or Task.CLASSIFICATION
    if loss or init_model:
        return Task.CLASSIFICATION if y.has_type_of_classes() else Task.REGRESSION
    return y.suggested_task(warn=True)


def _holds_classes(y: TargetColumns, required: Task | None, init_model: ModelSpec | None) -> bool:
    """Whether a classification's target is one column of classes, and not probabilities."""
    if required and len(y.columns) > 1:
        y.require_binary()
    is_soft = required is None and y.has_fractions()
    keeps_numbers = init_model is not None and init_model.classes is None
    return len(y.columns) == 1 and not is_soft and not keeps_numbers
