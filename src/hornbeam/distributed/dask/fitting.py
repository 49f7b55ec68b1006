"""`hb.dask.train`: checks the arguments, takes the collections apart and runs the fit."""

import uuid
from contextlib import closing
from contextvars import Context
from typing import Any, Unpack

import distributed

from hornbeam.distributed.checkpoint import Checkpoint
from hornbeam.distributed.dask.listener import Listener
from hornbeam.distributed.dask.partitions import take_apart, without_unused_columns
from hornbeam.distributed.dask.recovery import Fit
from hornbeam.distributed.dask.worker import Job
from hornbeam.keywords import Keywords
from hornbeam.losses.names import as_objective, saved_loss
from hornbeam.model import Model
from hornbeam.params import Params, documents_parameters, parse_params
from hornbeam.training.callbacks import checked_callbacks
from hornbeam.training.continuing import open_init_model
from hornbeam.training.eval_sets import unpack_eval_sets
from hornbeam.training.progress import Progress


@documents_parameters
def train(
    client: distributed.Client,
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
    """Fits a model to a Dask frame or array: the very model that `hb.train` would give.

    Each data argument is a collection with X's partitions, or names columns of X. A small table is
    moved to one worker.

    If a worker is lost, the fit goes on without it. Any exception from the fit has an attribute
    `model`: the model up to the last finished round, to pass as `init_model`, or None.

    Args:
        client: A `distributed.Client` that is not asynchronous.
        X: A Dask frame, or a Dask array of two dimensions.
        y: The target.
        sample_weight: Row weights.
        offset: A known part of each row's margin.
        group: Each row's query or other id. Each group must lie within one partition.
        time: Each row's time. The rows that are held out are then the latest.
        eval_set: Dask collections to score after each round, in the forms that `hb.train` takes.
        init_model: A model to continue, or its file, or another library's.
        callbacks: Functions of a `State`, which run in this process.
        **params: Any of the training parameters. `n_jobs` is each worker's threads; by default,
            those that Dask gave it.

    Returns:
        The fitted `Model`.

    Raises:
        WorkerLostError: If a lost worker's rows cannot be had again, or the fit has recovered three
            times already.

    Examples:
        >>> model = hb.dask.train(client, dd.read_parquet("flights"), "late")
    """
    given = parse_params(params, callbacks)
    if not isinstance(client, distributed.Client) or client.asynchronous:
        raise TypeError(f"client must be a distributed.Client that is not asynchronous: {client!r}")
    callbacks = checked_callbacks(callbacks)
    init_model = Model(spec) if (spec := open_init_model(init_model)) else None
    arguments = {"X": X, "y": y, "sample_weight": sample_weight, "offset": offset, "group": group}
    arguments["time"] = time
    held = unpack_eval_sets(eval_set, X, y)
    sets = [arguments, *(each.arguments for each in held)]
    _refuse_what_needs_all_rows(given, init_model)
    # In a fresh context, as Dask warns of any frame that is made under the caller's annotations.
    simpler = Context().run(without_unused_columns, *sets)
    owners = ["", *(f"{each.name}'s " for each in held)]
    layouts, partitions = zip(*map(take_apart, simpler, owners), strict=True)
    are_pairs = [each.is_pair for each in held]
    job = Job(uuid.uuid4().hex, layouts, are_pairs, given, init_model, bool(callbacks))
    checkpoint = Checkpoint(init_model)
    try:
        with client.as_current(), closing(Progress(given.verbose)) as progress:
            listener = Listener(checkpoint, callbacks, progress)
            with closing(Fit(client, job, listener, partitions)) as fit:
                return fit.run()
    except BaseException as error:
        error.model = checkpoint.model()  # type: ignore[attr-defined]
        raise


def _refuse_what_needs_all_rows(params: Params, init_model: Model | None) -> None:
    given = params.loss or (init_model.params.loss if init_model else None)
    # The workers report an unknown name.
    loss = saved_loss(given) if given is None or isinstance(given, str) else as_objective(given)
    if loss and not (loss.is_row_wise or loss.needs_groups):
        what = f"the {loss._bare_name()} loss, whose rows depend on each other"
    elif params.max_bins == "exact":
        what = "max_bins='exact', which needs every distinct value"
    else:
        return
    raise ValueError(f"hb.dask.train cannot take {what}; use hb.train")
