"""Turns the data arguments of `train` into checked features and targets."""

import math
from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from hornbeam._types import Array, ColumnName, Features, Label
from hornbeam.data.batched import BatchedTable, open_for_training
from hornbeam.data.encoding import Encoder
from hornbeam.data.features import take_rows
from hornbeam.data.inference import infer_schema
from hornbeam.data.row_values import is_column_name, named_columns, offset_by_row, read_offset
from hornbeam.data.schema import Offset, Schema
from hornbeam.data.table import Table
from hornbeam.losses import LambdaRank
from hornbeam.losses.base import KernelLoss, Targets
from hornbeam.losses.links import link_of
from hornbeam.losses.names import is_built_in
from hornbeam.params import Params
from hornbeam.parts import ModelParts
from hornbeam.runtime import thread_count
from hornbeam.training import continuing
from hornbeam.training.dataset import Dataset
from hornbeam.training.eval_sets import unpack_eval_set
from hornbeam.training.targets import Target, Task
from hornbeam.training.weights import ClassWeights, read_groups, read_weights, rows_with_weight


class DataArguments(NamedTuple):
    X: Any
    y: Any
    sample_weight: Any = None
    offset: Any = None
    group: Any = None


class DataReader:
    """Reads the training rows, and then any others in the same way."""

    def __init__(
        self,
        arguments: DataArguments,
        params: Params,
        task: Task | None = None,
        base: ModelParts | None = None,
    ) -> None:
        self._arguments, self._threads = arguments, thread_count(params.n_jobs)
        self.table = table = _open_rows(
            arguments, "X", base.schema if base else None, params.categorical or ()
        )
        if isinstance(table, BatchedTable) and params.max_bins == "exact":
            raise ValueError("max_bins='exact' needs all of X in the memory of one process")
        target = Target(table, arguments.y, "y")
        weights = read_weights(table, arguments.sample_weight, "sample_weight")
        loss, has_classes = target.choose_loss(params.loss, task, base)
        classes = base.classes if base else None
        self._class_weights = ClassWeights(params.class_weight, has_classes)
        if has_classes:
            present, numbers = target.find_classes(rows_with_weight(weights, table.team))
            self._class_weights.learn(present, numbers, weights, table.team)
            classes = classes or self._class_weights.classes_with_weight(present)
        self._loss, self._classes = loss, classes if has_classes else None
        self.all_targets = targets = self._read_targets(table, arguments, target, weights, "")
        self.kept = keep = rows_with_weight(targets.weight, table.team)
        targets = targets if keep is None else targets.take(keep)
        self.training = self._describe(targets, params, base)
        if base:
            self.training = continuing.start_from(base, self.training, self._threads)

    def read_validation(self, eval_set: Any) -> Dataset:
        unpacked, is_pair = unpack_eval_set(eval_set)
        given = _validation_arguments(unpacked, self._named_arguments())
        table = _open_rows(given, "eval_set", self.training.schema)
        if self.training.schema.offset and given.offset is None:
            raise ValueError("training has an offset, so eval_set must be a dict that has one too")
        _require_same_order(given.y, self._arguments.y)
        if is_pair and given.sample_weight not in table.names:
            given = given._replace(sample_weight=None)  # a pair need not have the named weights
        target = Target(table, given.y, "eval_set's y")
        weights = read_weights(table, given.sample_weight, "eval_set's sample_weight")
        targets = self._read_targets(table, given, target, weights, "eval_set's ")
        if targets.y.shape[1:] != self.all_targets.y.shape[1:]:
            raise ValueError("eval_set's y must have as many columns as y")
        data = self.dataset_of(table, given, targets)
        keep = rows_with_weight(targets.weight, table.team)
        return data if keep is None else data.take(keep)

    def dataset_of(self, table: Table, arguments: DataArguments, targets: Targets) -> Dataset:
        """Every row of the table, whatever its weight, as the training schema reads it."""
        _require_offset_shape(targets, self.training.outputs)
        features = _encode(Encoder(self.training.schema), table, arguments)
        data = replace(self.training, features=features, targets=targets)
        return continuing.add_margins(data, self._threads) if data.base else data

    def _named_arguments(self) -> dict[str, Any]:
        given = self._arguments._asdict().items()
        return {
            key: value for key, value in given if key != "X" and named_columns(self.table, value)
        }

    def _read_targets(
        self, table: Table, arguments: DataArguments, target: Target, weights: Any, owner: str
    ) -> Targets:
        if self._classes is None:
            y = target.as_numbers(self._loss)
        else:
            weights = self._class_weights.apply(target, weights)
            y = target.as_class_numbers(self._classes, rows_with_weight(weights, table.team))
        group = read_groups(table, arguments.group, f"{owner}group")
        if group is None and isinstance(self._loss, LambdaRank):
            raise ValueError(f"the lambdarank loss needs {owner}group, a query id for each row")
        offset = read_offset(table, arguments.offset, f"{owner}offset")
        return Targets(y, weights, offset, group, table.team)

    def _describe(self, targets: Targets, params: Params, base: ModelParts | None) -> Dataset:
        table, arguments, loss, keep = self.table, self._arguments, self._loss, self.kept
        if base:
            schema, features = base.schema, _encode(Encoder(base.schema), table, arguments)
            features = features if keep is None else take_rows(features, keep)
        else:
            positions, categorical = _feature_positions(table, arguments), params.categorical or ()
            schema, features = infer_schema(table, positions, categorical, keep, self._threads)
        if arguments.offset is not None:
            is_named = is_column_name(arguments.offset) and table.has_names
            schema = replace(schema, offset=Offset(arguments.offset if is_named else None))
        outputs = _output_count(loss, targets.y, self._classes, base)
        _require_offset_shape(targets, outputs)
        link = link_of(loss, len(self._classes or ()), outputs)
        if link.name == "exp" and _offset_span(targets) > 700:
            raise ValueError(
                "offset spans more than exp can hold; give the logarithm of an exposure"
            )
        loss = loss._fitted_to(targets) if is_built_in(loss) else loss
        return Dataset(schema, features, targets, self._classes, loss, link, outputs)


def _output_count(
    loss: Any, y: Array, classes: tuple[Label, ...] | None, base: ModelParts | None
) -> int:
    if classes and base:  # an imported softmax may have two outputs
        return base.forest.output_count
    if classes:
        return len(classes) if len(classes) > 2 else 1
    return loss._output_count(y) if isinstance(loss, KernelLoss) else math.prod(y.shape[1:])


def _offset_span(targets: Targets) -> float:
    offset, team = targets.offset, targets.team
    return 0 if offset is None else team.maximum(offset) + team.maximum(-offset)


def _require_offset_shape(targets: Targets, outputs: int) -> None:
    if targets.offset is not None:
        offset_by_row(targets.offset, outputs)


def _require_same_order(given: Any, training: Any) -> None:
    names, expected = (list(getattr(y, "columns", ())) for y in (given, training))
    if all(isinstance(n, str) for n in names) and names != expected and set(names) == set(expected):
        raise ValueError(
            f"eval_set's y has the columns {names}, but they must be in the order {expected}"
        )


def _feature_positions(table: Table, arguments: DataArguments) -> list[int]:
    named: set[ColumnName] = {
        name for value in arguments[1:] for name in named_columns(table, value)
    }
    positions = [position for position, name in enumerate(table.names) if name not in named]
    if not positions:
        raise ValueError(
            f"X has no feature columns: 0 feature(s) (shape=({table.rows}, 0)) while a minimum of "
            "1 is required."
        )
    return positions


def _encode(encoder: Encoder, table: Table, arguments: DataArguments) -> Features:
    positions = _feature_positions(table, arguments)
    if table.has_names or len(positions) != len(encoder.rules.names):
        return encoder.encode_table(table)
    return encoder.encode_table(table, positions)


def _open_rows(
    arguments: DataArguments,
    argument: str,
    schema: Schema | None,
    categorical: Collection[ColumnName] = (),
) -> Table:
    absent = np.nan if schema and schema.absent_is_missing else 0.0
    # The columns that are sure to be wanted whole, which saves reading them again.
    labelled = (column.name for column in (schema.columns if schema else ()) if column.labels)
    table = open_for_training(arguments.X, [*arguments[1:], *labelled, *categorical], absent)
    if not table.team.count(table.rows):
        raise ValueError(f"{argument} has 0 rows; training needs at least one")
    return table


def _validation_arguments(given: Mapping[str, Any], by_name: dict[str, Any]) -> DataArguments:
    if unknown := [key for key in given if key not in DataArguments._fields]:
        fields = ", ".join(DataArguments._fields)
        raise ValueError(f"eval_set has the key {unknown[0]!r}; it takes {fields}")
    if "y" not in given and "y" not in by_name:
        raise ValueError("eval_set needs its own y, unless y is the name of a column")
    return DataArguments(**{**by_name, **given})
