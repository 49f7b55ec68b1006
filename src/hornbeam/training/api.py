"""The way in to training."""

from contextlib import closing
from dataclasses import replace
from typing import Any

from hornbeam import metrics
from hornbeam.losses import LogLoss, SquaredError
from hornbeam.losses.builtin import BY_NAME
from hornbeam.model import Model
from hornbeam.params import Params, check_names
from hornbeam.parts import ModelParts
from hornbeam.training.dataset import (
    DataArguments,
    Dataset,
    read_training_data,
    read_validation_data,
)
from hornbeam.training.presets import run_preset
from hornbeam.training.progress import Progress
from hornbeam.training.targets import Task
from hornbeam.warn import warn_user


def train(
    X: Any, y: Any, *, sample_weight: Any = None, eval_set: Any = None, **params: Any
) -> Model:
    """Fits a model to a table.

    Args:
        X: An array, a pandas, polars or Arrow frame, or a list of rows. Text, categories and
            missing values need no preparation.
        y: The target: an array, or the name of a column of `X`, which is then not a feature.
        sample_weight: Row weights, in either of the same two forms.
        eval_set: Rows to score after each round: `(X, y)`, a frame with the same named columns,
            or a dict of `X`, `y` and `sample_weight`.
        **params: See docs/parameters.md. Those not given come from the preset.
    """
    check_names(params)
    return fit_model(DataArguments(X, y, sample_weight), eval_set, Params(**params), None)


def fit_model(arguments: DataArguments, eval_set: Any, params: Params, task: Task | None) -> Model:
    params = _look_up_names(params)
    data = read_training_data(arguments, params, task)
    validation = None if eval_set is None else read_validation_data(eval_set, arguments, data)
    if params.loss is None:
        params = replace(params, loss=SquaredError() if data.classes is None else LogLoss())
    if (
        data.classes is not None
        and len(data.classes) == 1
        and data.classes != (1,)
        and task is None
    ):
        warn_user(f"y has only the class {data.classes[0]!r}, so predict gives 1, its probability")
    with closing(Progress(params.verbose)) as progress:
        parts = run_preset(data, validation, params, progress)
    _warn_if_too_light(data, parts)
    return Model(parts)


def _look_up_names(params: Params) -> Params:
    for argument, known in (("loss", list(BY_NAME)), ("metric", metrics.__all__)):
        name = params[argument]
        if isinstance(name, str) and name not in known:
            raise ValueError(f"unknown {argument} {name!r}; the names are {', '.join(known)}")
    return replace(params, loss=BY_NAME[params.loss]()) if isinstance(params.loss, str) else params


def _warn_if_too_light(data: Dataset, parts: ModelParts) -> None:
    forest, least = parts.forest, parts.params["min_child_weight"]
    if data.weights is None or forest.leaf_count > forest.tree_count or not forest.tree_count:
        return
    # No hessian of log loss is above 1/4 under Newton's method.
    if data.total_weight < (8 if data.classes else 2) * least:
        warn_user(
            f"no split is possible: the weights add up to {data.total_weight:.3g}, too little for "
            f"min_child_weight={least:g}. Scale the weights up, or lower it and reg_lambda"
        )
