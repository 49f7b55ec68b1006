"""What runs on each worker for a whole fit: a task that trains, and an actor for the client."""

import weakref
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import distributed

from hornbeam import _core
from hornbeam.distributed.checkpoint import FinishedRound
from hornbeam.distributed.communicator import Communicator
from hornbeam.distributed.dask.messages import QUEUES, Message, MessageQueue, StoppedError
from hornbeam.distributed.dask.partitions import Layout
from hornbeam.distributed.dask.transport import DaskTransport, accept_messages
from hornbeam.model import Model
from hornbeam.params import Params
from hornbeam.spec.forest import ForestView
from hornbeam.training.api import fit_model
from hornbeam.training.callbacks import State
from hornbeam.training.inputs import DataArguments
from hornbeam.training.progress import Progress
from hornbeam.warn import keeping_warnings


@dataclass(frozen=True)
class Job:
    """All that a worker needs for a fit, apart from its rows."""

    name: str
    # That of the training rows, and then that of each eval set.
    layouts: Sequence[Layout]
    # Whether each eval set was a pair (X, y), which need not have the named weights.
    are_pairs: Sequence[bool]
    params: Params
    init_model: Model | None
    # Whether to wait for the client's callbacks after each round.
    has_callbacks: bool


class Stage(NamedTuple):
    """A report for the progress bar. With no name, one more round of the present stage is done."""

    name: str = ""
    rounds: int = 0
    scores: Mapping[str, float] = {}


class WorkerActor:
    """The actor through which the client reaches a worker. Coroutines never wait for a thread."""

    def __init__(self, fit: str, rank: int) -> None:
        self._queue = QUEUES[fit, rank] = MessageQueue()
        # Dask drops an actor whose client has gone, and that must end the fit too.
        weakref.finalize(self, self._queue.close)
        accept_messages(distributed.get_worker())

    async def put(self, message: Message) -> None:
        self._queue.put(message)

    async def close(self) -> None:
        self._queue.close()

    async def take_reports(self, seconds: float) -> Message:
        return Message("reports", await self._queue.take_reports(seconds))


class _Reporter(Progress):
    """Stands in for the progress bar and the callbacks, which are on the client."""

    def __init__(self, transport: DaskTransport, has_callbacks: bool) -> None:
        super().__init__(False)
        self._transport, self._has_callbacks = transport, has_callbacks
        self._no_trees: _core.Forest | None = None

    def begin(self, stage: str, rounds: int) -> None:
        self._report(Stage(stage, rounds))

    def advance(self, scores: Mapping[str, float]) -> None:
        self._transport.round += 1
        self._report(Stage(scores=scores))

    def after_round(self, state: State) -> None:
        if self._transport.rank == 0:
            update = self._update(state)
            self._report(FinishedRound(state.round, state.scores, state.learning_rate, update))
        if self._has_callbacks:
            state.learning_rate, state._stopped = self._transport.queue.take(state.round).content

    def _update(self, state: State) -> Model | ForestView:
        if self._no_trees is not None:
            return ForestView.of(_core.extend_forest(self._no_trees, [state._trees]))
        model = state.model()
        self._no_trees = model._spec.forest.first_rounds(0)
        return model

    def _report(self, report: Stage | FinishedRound) -> None:
        self._transport.queue.require_open()
        if self._transport.rank == 0:
            self._transport.queue.report(report, is_urgent=isinstance(report, FinishedRound))


def fit_share(
    job: Job,
    rank: int,
    addresses: Sequence[str],
    training: dict[int, Any],
    *held_out: dict[int, Any],
) -> tuple[Model | None, list[str]] | None:
    """Trains on a worker's rows. Gives the warnings, and on rank 0 the model; None if stopped."""
    if (job.name, rank) not in QUEUES:
        return None
    worker = distributed.get_worker()
    # Two fits could otherwise each hold the only thread of a worker that the other needs.
    distributed.secede()
    job = replace(
        job, params=replace(job.params, n_jobs=job.params.n_jobs or worker.state.nthreads)
    )
    transport = DaskTransport(worker, job.name, rank, addresses)
    try:
        with keeping_warnings() as warnings:
            model = _fit(job, transport, [training, *held_out])
    except StoppedError:
        return None
    except Exception as error:
        error.add_note(f"On the worker {worker.address}, with the partitions {sorted(training)}.")
        raise
    finally:
        transport.close()
    return model if rank == 0 else None, warnings


def _fit(job: Job, transport: DaskTransport, shares: Sequence[dict[int, Any]]) -> Model:
    shared = transport if transport.size > 1 else None
    training, *held_out = (
        layout.arguments(share, shared) for layout, share in zip(job.layouts, shares, strict=True)
    )
    arguments, forms = DataArguments(**training), zip(held_out, job.are_pairs, strict=True)
    eval_set = [(each["X"], each["y"]) if is_pair else each for each, is_pair in forms] or None
    reporter = _Reporter(transport, job.has_callbacks)
    model = fit_model(
        arguments, job.params, None, eval_set, job.init_model, reporter.after_round, reporter
    )
    if len(set(Communicator(shared).allgather(zlib.crc32(model.to_bytes()[:-4])))) > 1:
        raise RuntimeError("the workers made different models; they must run the same release")
    return model
