"""Starts a fit on the workers that hold the data, and watches over it."""

import time
import uuid
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from contextvars import Context
from typing import Any, Unpack

import dask
import distributed

from hornbeam.distributed.checkpoint import Checkpoint, FinishedRound
from hornbeam.distributed.dask.client_calls import call, require_open
from hornbeam.distributed.dask.messages import Message, WorkerLostError
from hornbeam.distributed.dask.partitions import take_apart, without_unused_columns
from hornbeam.distributed.dask.worker import Job, Stage, WorkerActor, fit_share
from hornbeam.keywords import Keywords
from hornbeam.losses.names import as_objective, saved_loss
from hornbeam.model import Model
from hornbeam.params import Params, documents_parameters, parse_params
from hornbeam.training.callbacks import Callback, State, checked_callbacks, run_callbacks
from hornbeam.training.continuing import open_init_model
from hornbeam.training.eval_sets import unpack_eval_sets
from hornbeam.training.progress import Progress
from hornbeam.warn import warn_user

_LIVENESS_CHECK_SECONDS = 0.5
_START_POLL_SECONDS = 0.005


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

    The other data arguments are collections with X's partitions, or names of its columns. Callbacks
    run in this process. `n_jobs` is each worker's threads; by default, those that Dask gave it.

    Any exception from the fit has an attribute `model`: the model up to the last finished round, to
    pass as `init_model`, or None. The death of a worker is a `WorkerLostError`.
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
    has_groups = any(each.get("group") is not None for each in sets)
    _refuse_what_needs_all_rows(given, init_model, has_groups)
    # In a fresh context, as Dask warns of any frame that is made under the caller's annotations.
    simpler = Context().run(without_unused_columns, *sets)
    owners = ["", *(f"{each.name}'s " for each in held)]
    layouts, partitions = zip(*map(take_apart, simpler, owners), strict=True)
    are_pairs = [each.is_pair for each in held]
    job = Job(uuid.uuid4().hex, layouts, are_pairs, given, init_model, bool(callbacks))
    checkpoint = Checkpoint(init_model)
    try:
        with client.as_current(), closing(_Fit(client, job, checkpoint, callbacks)) as fit:
            fit.start(partitions)
            return fit.finish()
    except BaseException as error:
        error.model = checkpoint.model()  # type: ignore[attr-defined]
        raise


def _refuse_what_needs_all_rows(params: Params, init_model: Model | None, has_groups: bool) -> None:
    given = params.loss or (init_model.params.loss if init_model else None)
    # The workers report an unknown name.
    loss = saved_loss(given) if given is None or isinstance(given, str) else as_objective(given)
    if loss and not loss.is_row_wise:
        what = f"the {loss._describe().partition('(')[0]} loss, whose rows depend on each other"
    elif has_groups:
        what = "group, as a group's rows may lie on different workers"
    elif params.max_bins == "exact":
        what = "max_bins='exact', which needs every distinct value"
    else:
        return
    raise ValueError(f"hb.dask.train cannot take {what}; use hb.train")


def _worker_processes(dask_scheduler: Any) -> dict[str, str]:
    """Identifies the process at each address, since a worker may restart on the same port."""
    return {address: worker.server_id for address, worker in dask_scheduler.workers.items()}


class _Fit:
    """The client's side of one fit."""

    def __init__(
        self, client: Any, job: Job, checkpoint: Checkpoint, callbacks: Sequence[Callback]
    ) -> None:
        self._client, self._job, self._checkpoint = client, job, checkpoint
        self._callbacks, self._progress = callbacks, Progress(job.params.verbose)
        self._workers: list[str] = []
        self._processes: dict[str, str] = {}
        self._actors: list[Any] = []
        self._futures: list[Any] = []
        self._tasks: list[Any] = []
        self._last_check = time.monotonic()

    def start(self, sets: Sequence[list[Any]]) -> None:
        """Starts the workers, given the partitions of the training rows and of each eval set."""
        partitions = self._client.compute([each for partitions in sets for each in partitions])
        shares = self._share_out(partitions, [len(each) for each in sets])
        self._workers = sorted(shares)
        self._processes = call(self._client.run_on_scheduler, _worker_processes)
        # The caller's annotations may retry or move a partition, but a share runs once, in place.
        with dask.annotate(retries=0, allow_other_workers=False):
            self._submit(shares)

    def _submit(self, shares: dict[str, list[dict[int, Any]]]) -> None:
        client, job = self._client, self._job
        pinned = [{"workers": [address], "pure": False} for address in self._workers]
        actors = [
            client.submit(WorkerActor, job.name, rank, actor=True, **pin)
            for rank, pin in enumerate(pinned)
        ]
        self._futures += actors
        self._wait_for(actors)
        self._actors = call(client.gather, actors)
        for rank, address in enumerate(self._workers):
            share = shares[address]
            task = client.submit(fit_share, job, rank, self._workers, *share, **pinned[rank])
            self._tasks.append(task)

    def _share_out(
        self, partitions: list[Any], counts: list[int]
    ) -> dict[str, list[dict[int, Any]]]:
        """Finds each worker's partitions of each set, by number. `counts` has each set's total."""
        self._futures += partitions
        self._wait_for(partitions)
        holders = call(self._client.who_has, partitions)
        shares: dict[str, list[dict[int, Any]]] = {}
        places = [(at, number) for at, count in enumerate(counts) for number in range(count)]
        for (at, number), partition in zip(places, partitions, strict=True):
            if not holders[partition.key]:
                raise WorkerLostError("a worker was lost with its partitions as the fit began")
            share = shares.setdefault(min(holders[partition.key]), [{} for _ in counts])
            share[at][number] = partition
        return shares

    def _wait_for(self, futures: list[Any]) -> None:
        while futures := [each for each in futures if each.status != "finished"]:
            self._require_no_failure(futures)
            time.sleep(_START_POLL_SECONDS)

    def finish(self) -> Model:
        while True:
            has_ended = all(task.done() for task in self._tasks)
            with self._reaching(0):
                reports = self._await(
                    self._actors[0].take_reports(_LIVENESS_CHECK_SECONDS * (not has_ended))
                )
            self._require_workers()  # one that has restarted would report the first rounds again
            for report in reports.content:
                self._read(report)
            self._require_no_failure(self._tasks)
            if has_ended:
                break
        results = call(self._client.gather, self._tasks)
        for message in dict.fromkeys(each for _, warnings in results for each in warnings):
            warn_user(message)
        model: Model = results[0][0]
        return model

    @contextmanager
    def _reaching(self, rank: int) -> Iterator[None]:
        """Reports a failed call to a worker's actor as the loss of that worker."""
        try:
            yield
        except (OSError, RuntimeError, KeyError) as error:
            self._require_workers(now=True)
            raise WorkerLostError(f"the worker {self._workers[rank]} was lost") from error

    def _await(self, reply: Any) -> Any:
        while True:
            with suppress(TimeoutError):
                return reply.result(_LIVENESS_CHECK_SECONDS)
            self._require_workers()

    def _read(self, report: Stage | FinishedRound) -> None:
        if isinstance(report, Stage):
            if report.name:
                self._progress.begin(report.name, report.rounds)
            else:
                self._progress.advance(report.scores)
            return
        self._checkpoint.add(report)
        if self._callbacks:
            state = State(report.learning_rate, self._checkpoint.model)  # type: ignore[arg-type]
            run_callbacks(self._callbacks, state, report.number - 1, [], report.scores)
            self._require_workers()
            for rank, actor in enumerate(self._actors):
                with self._reaching(rank):
                    actor.put(Message(report.number, (state.learning_rate, state._stopped)))

    def _require_no_failure(self, tasks: list[Any]) -> None:
        failed = [task for task in tasks if task.status in ("error", "cancelled")]
        self._require_workers(now=bool(failed))
        if failed:
            call(self._client.gather, failed[0])

    def _require_workers(self, now: bool = False) -> None:
        """Raises if a worker is gone, since its pinned task would not fail, but wait for it."""
        require_open(self._client)
        if now or time.monotonic() - self._last_check > _LIVENESS_CHECK_SECONDS:
            self._last_check = time.monotonic()
            living = call(self._client.run_on_scheduler, _worker_processes)
            for address in self._workers:
                if address not in living or living[address] != self._processes.get(address):
                    raise WorkerLostError(f"the worker {address} died or left during the fit")

    def close(self) -> None:
        """Ends every task at its next message or round, and frees what the fit held."""
        self._progress.close()
        for actor in self._actors:
            with suppress(OSError, RuntimeError):
                actor.close()
        with suppress(OSError, RuntimeError):  # the client may be closed
            call(self._client.cancel, self._tasks)
        for future in self._futures:
            future.release()
