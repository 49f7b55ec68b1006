"""Turns the data arguments of `train` into a checked `Dataset`."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from hornbeam._types import Array, ColumnName, Label
from hornbeam.data.encoding import Encoder, read_texts
from hornbeam.data.inference import ColumnChoices, infer_schema
from hornbeam.data.matrix import FeatureMatrix
from hornbeam.data.row_values import (
    is_reordered,
    named_columns,
    offset_by_row,
    read_time,
    warn_of_other_order,
)
from hornbeam.data.schema import Offset, Schema
from hornbeam.data.tables.base import Table, is_column_name, is_stored_index
from hornbeam.data.tables.batched import BatchedTable, open_for_training
from hornbeam.data.targets import Targets
from hornbeam.diagnostics import Argument, Diagnostic
from hornbeam.losses.base import Objective, Task
from hornbeam.losses.links import link_of
from hornbeam.params import Params
from hornbeam.runtime import thread_count
from hornbeam.spec.links import traits_of
from hornbeam.spec.model_spec import ModelSpec
from hornbeam.training import continuing
from hornbeam.training.dataset import Dataset
from hornbeam.training.eval_sets import EvalSet
from hornbeam.training.target_columns import TargetColumns
from hornbeam.training.target_format import TargetFormat, choose_target_format
from hornbeam.training.unused_data import warn_of_what_is_new
from hornbeam.training.weights import read_weights, require_workable_scale, rows_with_weight


class DataArguments(NamedTuple):
    """The arguments of `train` that hold rows, as the caller gave them."""

    X: Any
    y: Any
    sample_weight: Any = None
    offset: Any = None
    group: Any = None
    time: Any = None


@dataclass(frozen=True)
class Inputs:
    """The training rows as they were read, and the means to read others in the same way."""

    arguments: DataArguments
    table: Table
    target_format: TargetFormat
    # The targets of every row. `training` leaves out the rows of zero weight.
    all_targets: Targets
    training: Dataset
    threads: int

    def all_rows(self) -> Dataset:
        """Encodes every row of the table, whatever its weight."""
        return self._dataset_of(self.table, self.arguments, self.all_targets)

    def read_eval_set(self, eval_set: EvalSet) -> Dataset:
        name, owner = eval_set.name, f"{eval_set.name}'s "
        given = _validation_arguments(eval_set, _named_arguments(self.table, self.arguments))
        table = _open_rows(given, name, self.training.schema)
        if self.training.schema.offset and given.offset is None:
            raise ValueError(f"training has an offset, so {name} must be a dict that has one too")
        _require_same_order(given.y, self.arguments.y, owner)
        if eval_set.is_pair and given.sample_weight not in table.names:
            given = given._replace(sample_weight=None)  # a pair need not have the named weights
        y = TargetColumns(table, given.y, f"{owner}y")
        weights = read_weights(table, given.sample_weight, f"{owner}sample_weight")
        targets = self.target_format.read(table, y, weights, given.offset, given.group, owner)
        if targets.y.shape[1:] != self.all_targets.y.shape[1:]:
            raise ValueError(f"{owner}y must have as many columns as y")
        data = self._dataset_of(table, given, targets)
        kept = rows_with_weight(targets.weight, table.comm)
        return data if kept is None else data.take(kept)

    def _dataset_of(self, table: Table, arguments: DataArguments, targets: Targets) -> Dataset:
        _require_offset_shape(targets, self.training.outputs)
        features = _encode(self.training.schema, self.training.features.texts, table, arguments)
        data = replace(self.training, features=features, targets=targets)
        return continuing.with_init_model_margins(data, self.threads) if data.init_model else data


def read_inputs(
    arguments: DataArguments, params: Params, task: Task | None, init_model: ModelSpec | None
) -> Inputs:
    """Reads the training rows. `task` is set only by a scikit-learn estimator."""
    threads = thread_count(params.n_jobs)
    table = _open_rows(
        arguments, "X", init_model.schema if init_model else None, params.categorical or ()
    )
    if isinstance(table, BatchedTable) and params.max_bins == "exact":
        problem = "'exact' needs all of X in the memory of one process"
        raise ValueError(Diagnostic(Argument("max_bins"), problem))
    y = TargetColumns(table, arguments.y, "y")
    weights = read_weights(table, arguments.sample_weight, "sample_weight")
    target_format = choose_target_format(y, weights, params, task, init_model)
    all_targets = target_format.read(table, y, weights, arguments.offset, arguments.group)
    all_targets = replace(all_targets, time=read_time(table, arguments.time))
    kept = rows_with_weight(all_targets.weight, table.comm)
    targets = all_targets if kept is None else all_targets.take(kept)
    require_workable_scale(targets)
    schema, features = _read_features(table, arguments, kept, params, init_model)
    training = _make_dataset(schema, features, targets, target_format, init_model)
    training = replace(training, output_names=_output_names(y, training))
    if init_model:
        training = continuing.start_from(init_model, training, threads)
    return Inputs(arguments, table, target_format, all_targets, training, threads)


def _read_features(
    table: Table,
    arguments: DataArguments,
    kept: Array | None,
    params: Params,
    init_model: ModelSpec | None,
) -> tuple[Schema, FeatureMatrix]:
    if init_model:
        schema = init_model.schema
        features = _encode(schema, schema.text_columns(), table, arguments)
        features = features if kept is None else features.take(kept)
        warn_of_what_is_new(schema, table, _feature_positions(table, arguments))
    else:
        positions, threads = _feature_positions(table, arguments), thread_count(params.n_jobs)
        schema, features = infer_schema(table, positions, _choices(params), kept, threads)
    if arguments.offset is not None:
        is_named = is_column_name(arguments.offset) and table.has_names
        schema = replace(schema, offset=Offset(arguments.offset if is_named else None))
    return schema, features


def _choices(params: Params) -> ColumnChoices:
    monotone = [name for name, direction in (params.monotone or {}).items() if direction]
    # "plain" promises the same trees in every release, and so keeps to sets of labels.
    return ColumnChoices(params.categorical or (), params.text, monotone, params.preset != "plain")


def _make_dataset(
    schema: Schema,
    features: FeatureMatrix,
    targets: Targets,
    target_format: TargetFormat,
    init_model: ModelSpec | None,
) -> Dataset:
    loss, classes = target_format.loss, target_format.classes
    outputs = _output_count(loss, targets.y, classes, init_model)
    _require_offset_shape(targets, outputs)
    link = link_of(loss, len(classes or ()), outputs)
    if traits_of(link).has_log_margins and _offset_span(targets) > 700:
        raise ValueError("offset spans more than exp can hold; give the logarithm of an exposure")
    return Dataset(schema, features, targets, classes, loss._fitted_to(targets), link, outputs)


def _named_arguments(table: Table, arguments: DataArguments) -> dict[str, Any]:
    """Picks the arguments that name columns of the table."""
    given = arguments._asdict().items()
    return {key: value for key, value in given if key != "X" and named_columns(table, value)}


def _output_count(
    loss: Objective, y: Array, classes: tuple[Label, ...] | None, init_model: ModelSpec | None
) -> int:
    if classes and init_model:  # an imported softmax may have two outputs
        return init_model.forest.output_count
    if classes:
        return len(classes) if len(classes) > 2 else 1
    return loss._output_count(y)


def _output_names(y: TargetColumns, data: Dataset) -> tuple[Label, ...]:
    names = data.loss._output_names() or y.names
    return names if 1 < len(set(names)) == len(names) == data.outputs else ()


def _offset_span(targets: Targets) -> float:
    offset = targets.offset
    return 0 if offset is None else targets.maximum(offset) + targets.maximum(-offset)


def _require_offset_shape(targets: Targets, outputs: int) -> None:
    if targets.offset is not None:
        offset_by_row(targets.offset, outputs)


def _require_same_order(given: Any, training: Any, owner: str) -> None:
    names, expected = (list(getattr(y, "columns", ())) for y in (given, training))
    if all(isinstance(n, str) for n in names) and is_reordered(names, expected):
        raise ValueError(
            f"{owner}y has the columns {names}, but they must be in the order {expected}"
        )


def _feature_positions(table: Table, arguments: DataArguments) -> list[int]:
    others = arguments._replace(time=None)[1:]  # a column of times stays a feature
    named: set[ColumnName] = {name for value in others for name in named_columns(table, value)}
    if table.has_names:
        named.update(filter(is_stored_index, table.names))
    positions = [at for at, name in enumerate(table.names) if name not in named]
    if not positions:
        raise ValueError(
            f"X has no feature columns: 0 feature(s) (shape=({table.rows}, 0)) while a minimum of "
            "1 is required."
        )
    return positions


def _encode(
    schema: Schema, texts: Collection[int], table: Table, arguments: DataArguments
) -> FeatureMatrix:
    """Reads the schema's columns, and keeps those at `texts` as they came too."""
    encoder, unnamed = Encoder(schema), _feature_positions(table, arguments)
    is_known = not table.has_names and len(unnamed) == len(schema.columns)
    positions = unnamed if is_known else encoder.locate(table)
    blocks = encoder.encode_columns(table, 1, positions).blocks
    return FeatureMatrix(blocks, read_texts(table, positions, texts))


def _open_rows(
    arguments: DataArguments,
    argument: str,
    schema: Schema | None,
    categorical: Collection[ColumnName] = (),
) -> Table:
    absent = np.nan if schema and schema.absent_is_missing else 0.0
    # The columns that are sure to be wanted whole, which saves reading them again.
    labelled = (column.name for column in (schema.columns if schema else ()) if column.labels)
    if (
        schema
        and isinstance(arguments.X, list | tuple)
        and not any(map(is_column_name, arguments[1:]))
    ):
        table = Encoder(schema).open(arguments.X)  # named tuples then go by name, as in predict
    else:
        table = open_for_training(arguments.X, [*arguments[1:], *labelled, *categorical], absent)
    if not table.comm.total_rows(table.rows):
        raise ValueError(f"{argument} has 0 rows; training needs at least one")
    warn_of_other_order(table, arguments._asdict(), "" if argument == "X" else f"{argument}'s ")
    return table


def _validation_arguments(eval_set: EvalSet, by_name: dict[str, Any]) -> DataArguments:
    name, given, _ = eval_set
    if unknown := [key for key in given if key not in DataArguments._fields]:
        fields = ", ".join(DataArguments._fields)
        raise ValueError(f"{name} has the key {unknown[0]!r}; it takes {fields}")
    if "y" not in given and "y" not in by_name:
        raise ValueError(f"{name} needs its own y, unless y is the name of a column")
    return DataArguments(**{**by_name, **given})
