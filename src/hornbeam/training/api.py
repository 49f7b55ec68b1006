"""`hb.train`: reads the arguments, and hands them to a preset.

From there, `presets` makes a plan, mostly by `search`, and `final_run` carries it out. Both
run `loop.boost` on `Booster`s.
"""

from contextlib import closing
from dataclasses import replace
from typing import Any, Unpack

from hornbeam.diagnostics import Argument, Diagnostic
from hornbeam.keywords import Keywords
from hornbeam.losses.base import Objective, Task
from hornbeam.losses.names import as_objective, saved_loss
from hornbeam.metric_names import parse_metric
from hornbeam.model import Model
from hornbeam.params import Params, documents_parameters, hint_for_value, parse_params
from hornbeam.peer_objects import refuse_peer_data
from hornbeam.training import continuing
from hornbeam.training.callbacks import checked_callbacks
from hornbeam.training.dataset import Dataset
from hornbeam.training.eval_sets import unpack_eval_sets
from hornbeam.training.inputs import DataArguments, Inputs, read_inputs
from hornbeam.training.journal import NO_JOURNAL, Journal
from hornbeam.training.options import FitOptions
from hornbeam.training.outliers import warn_of_outliers
from hornbeam.training.presets import drop_unused_labels, run_preset
from hornbeam.training.progress import Progress
from hornbeam.training.time_limit import Deadline
from hornbeam.warn import warn_user


@documents_parameters
def train(
    X: Any,
    y: Any,
    *,
    sample_weight: Any = None,
    offset: Any = None,
    group: Any = None,
    time: Any = None,
    eval_set: Any = None,
    init_model: Any = None,
    callbacks: Any = None,
    **params: Unpack[Keywords],
) -> Model:
    """Fits a model of gradient-boosted trees to a table.

    Args:
        X: An array, a pandas, polars or Arrow frame, or a list of rows. Text, categories and
            missing values need no preparation. A `pyarrow.dataset.Dataset` or a polars
            LazyFrame is read in batches, and may be larger than memory.
        y: The target: an array, or the name of a column of `X`, which is then not a feature.
            Several columns, or a list of their names, make several outputs.
        sample_weight: Row weights, in either of the same two forms.
        offset: A known part of each row's margin, likewise. Prediction then requires one too.
        group: Each row's query, or any other id whose rows must be held out together.
        time: Each row's time, or the name of a column that stays a feature. The rows that are held
            out are then the latest.
        eval_set: Rows to score after each round: `(X, y)`, a frame with the same named columns,
            or a dict with the arguments above as keys. Of a list of those, the last decides when to
            stop, and the others are only scored.
        init_model: A model to continue, or its file, or another library's.
        callbacks: Functions of a `State`, called after each round.
        **params: Any of the training parameters, such as `learning_rate`. One that is not given
            comes from the preset.

    Returns:
        The fitted `Model`.

    Examples:
        >>> model = hb.train(frame, "price", monotone={"size": 1})
        >>> model.predict(new_rows)
    """
    arguments = DataArguments(X, y, sample_weight, offset, group, time)
    given = parse_params(params, callbacks)
    return fit_model(arguments, given, None, eval_set, init_model, callbacks)


def fit_model(
    arguments: DataArguments,
    given: Params,
    task: Task | None,
    eval_set: Any,
    init_model: Any,
    callbacks: Any,
    progress: Progress | None = None,
    journal: Journal = NO_JOURNAL,
) -> Model:
    """Reads the data and trains, for `hb.train`, the estimators and each Dask worker.

    `given` holds the caller's parameters. Only an estimator sets `task`; otherwise the loss or `y`
    decides it.
    """
    callbacks, deadline = checked_callbacks(callbacks), Deadline.from_now(given.time_limit, journal)
    inputs, params = read_arguments(arguments, given, task, init_model)
    data, recorded = inputs.training, params_to_record(given, inputs)
    eval_sets = list(map(inputs.read_eval_set, unpack_eval_sets(eval_set, *arguments[:2])))
    del inputs  # frees its copy of the targets, which includes the rows of zero weight
    if data.classes and len(data.classes) == 1 and data.classes != (1,) and task is None:
        warn_user(f"y has only the class {data.classes[0]!r}, so predict gives 1, its probability")
    with closing(progress or Progress(params.verbose)) as shown:
        model = run_preset(
            data, eval_sets, FitOptions(params, recorded, callbacks, shown, deadline, journal)
        )
    _warn_if_weights_forbid_splits(data, model)
    warn_of_overshoot(params.learning_rate)
    return drop_unused_labels(model, data)


def read_arguments(
    arguments: DataArguments, params: Params, task: Task | None, init_model: Any
) -> tuple[Inputs, Params]:
    """Reads the training rows, and completes the parameters with those of `init_model`."""
    refuse_peer_data(arguments.X, arguments.y)
    if init_spec := continuing.open_init_model(init_model):
        params = continuing.inherit(init_spec, params)
        if arguments.offset is None and init_spec.schema.offset:
            arguments = arguments._replace(offset=init_spec.schema.offset.column)
    for name in params.metric if isinstance(params.metric, tuple) else [params.metric]:
        if isinstance(name, str):
            parse_metric(name)  # refuses a wrong one, even if no rows are held out
    if params.loss is not None:
        params = replace(params, loss=_read_loss(params.loss))
    if params.preset == "best" and params.text is None and not init_spec:
        params = replace(params, text="auto")
    inputs = read_inputs(arguments, params, task, init_spec)
    if params.preset != "plain":
        warn_of_outliers(inputs.training, inputs.all_targets)
    return inputs, params


def _read_loss(given: Any) -> Objective:
    try:
        return as_objective(given)
    except ValueError as error:
        if hint := hint_for_value("loss", given):
            raise ValueError(f"{error}{hint}") from None
        raise


def params_to_record(given: Params, inputs: Inputs) -> Params:
    """Makes `model.given_params`: the parameters that repeat the fit on any machine."""
    loss, name = given.loss, inputs.target_format.loss._describe()
    is_object = loss is not None and not isinstance(loss, str)
    if inputs.target_format.is_estimators_loss or (is_object and saved_loss(name)):
        loss = name
    return replace(given, loss=loss, n_jobs=None, verbose=None)


def warn_of_overshoot(learning_rate: float | None) -> None:
    """Warns of a rate above 2, at which a Newton step ends farther from the minimum."""
    if learning_rate is not None and learning_rate > 2:
        problem = f"{learning_rate:g} overshoots by more than it corrects, so the fit may diverge"
        warn_user(Diagnostic(Argument("learning_rate"), f"{problem}; use at most 1"))


def _warn_if_weights_forbid_splits(data: Dataset, model: Model) -> None:
    least, has_splits = model.params["min_child_weight"], model.n_leaves > model.n_trees
    if data.targets.weight is None or has_splits or not model.n_trees:
        return
    # A split needs `least` on each side, and no hessian of log loss is above 1/4.
    if (total := data.targets.total_weight) < (8 if data.classes else 2) * least:
        problem = f"no split is possible: the weights add up to {total:.3g}, too little for "
        remedy = f"{least:g}. Scale the weights up, or lower it and reg_lambda"
        warn_user(Diagnostic(problem, Argument("min_child_weight"), remedy))
