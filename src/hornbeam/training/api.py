"""The way in to training."""

from contextlib import closing
from dataclasses import replace
from typing import Any

from hornbeam.losses.names import parse_loss
from hornbeam.metric_names import parse_metric
from hornbeam.model import Model
from hornbeam.params import Params, check_names
from hornbeam.parts import ModelParts
from hornbeam.training import continuing
from hornbeam.training.arguments import DataArguments, DataReader
from hornbeam.training.callbacks import checked_callbacks
from hornbeam.training.dataset import Dataset
from hornbeam.training.presets import run_preset
from hornbeam.training.progress import Progress
from hornbeam.training.targets import Task
from hornbeam.warn import warn_user


def train(
    X: Any,
    y: Any,
    *,
    sample_weight: Any = None,
    offset: Any = None,
    group: Any = None,
    eval_set: Any = None,
    init_model: Any = None,
    callbacks: Any = None,
    **params: Any,
) -> Model:
    """Fits a model to a table.

    Args:
        X: An array, a pandas, polars or Arrow frame, or a list of rows. Text, categories and
            missing values need no preparation. A `pyarrow.dataset.Dataset` or a polars
            LazyFrame is read in batches, and may be larger than memory.
        y: The target: an array, or the name of a column of `X`, which is then not a feature.
            Several columns, or a list of their names, make several outputs.
        sample_weight: Row weights, in either of the same two forms.
        offset: A known part of each row's margin, likewise. Prediction then requires one too.
        group: Each row's query, or any other id whose rows must be held out together.
        eval_set: Rows to score after each round: `(X, y)`, a frame with the same named columns,
            or a dict with the arguments above as keys.
        init_model: A model to continue, or its file, or another library's.
        callbacks: Functions of a `State`, called after each round.
        **params: See docs/parameters.md. Those not given come from the preset.
    """
    check_names(params)
    arguments = DataArguments(X, y, sample_weight, offset, group)
    return fit_model(arguments, Params(**params), None, eval_set, init_model, callbacks)


def fit_model(
    arguments: DataArguments,
    params: Params,
    task: Task | None,
    eval_set: Any,
    init_model: Any,
    callbacks: Any,
    progress: Progress | None = None,
) -> Model:
    callbacks = checked_callbacks(callbacks)
    reader, params = read_data(arguments, params, task, init_model)
    data = reader.training
    validation = None if eval_set is None else reader.read_validation(eval_set)
    del reader  # it holds the rows of no weight
    if data.classes and len(data.classes) == 1 and data.classes != (1,) and task is None:
        warn_user(f"y has only the class {data.classes[0]!r}, so predict gives 1, its probability")
    with closing(progress or Progress(params.verbose)) as shown:
        parts = run_preset(data, validation, params, callbacks, shown)
    _warn_if_too_light(data, parts)
    return Model(parts)


def read_data(
    arguments: DataArguments, params: Params, task: Task | None, init_model: Any
) -> tuple[DataReader, Params]:
    """The parameters come back with the loss as an object."""
    if base := continuing.open_base(init_model):
        params = continuing.inherit(base, params)
        if arguments.offset is None and base.schema.offset:
            arguments = arguments._replace(offset=base.schema.offset.column)
    for name in params.metric if isinstance(params.metric, tuple) else [params.metric]:
        if isinstance(name, str):
            parse_metric(name)  # refuses a wrong one, even if no rows are held out
    if isinstance(params.loss, str):
        params = replace(params, loss=parse_loss(params.loss))
    reader = DataReader(arguments, params, task, base)
    return reader, replace(params, loss=reader.training.loss)


def _warn_if_too_light(data: Dataset, parts: ModelParts) -> None:
    forest, least = parts.forest, parts.params["min_child_weight"]
    has_splits = forest.leaf_count > forest.tree_count
    if data.targets.weight is None or has_splits or not forest.tree_count:
        return
    # No hessian of log loss is above 1/4 under Newton's method.
    if data.total_weight < (8 if data.classes else 2) * least:
        warn_user(
            f"no split is possible: the weights add up to {data.total_weight:.3g}, too little for "
            f"min_child_weight={least:g}. Scale the weights up, or lower it and reg_lambda"
        )
