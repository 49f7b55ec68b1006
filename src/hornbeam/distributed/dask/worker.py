"""What runs on each worker for a whole fit: a task that trains, and an actor for the client."""

import weakref
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import distributed

from hornbeam import _core
from hornbeam.distributed.checkpoint import FinishedRound
from hornbeam.distributed.communicator import Communicator
from hornbeam.distributed.dask.checksums import checksum
from hornbeam.distributed.dask.messages import (
    QUEUES,
    Message,
    MessageQueue,
    RowsLostError,
    StoppedError,
)
from hornbeam.distributed.dask.partitions import Layout
from hornbeam.distributed.dask.transport import DaskTransport, accept_messages
from hornbeam.model import Model
from hornbeam.params import Params
from hornbeam.spec.forest import ForestView
from hornbeam.training.api import fit_model
from hornbeam.training.callbacks import State
from hornbeam.training.inputs import DataArguments
from hornbeam.training.journal import NO_JOURNAL, Journal
from hornbeam.training.progress import Progress
from hornbeam.warn import keeping_warnings


@dataclass(frozen=True)
class Checksums:
    """An attempt's first report: the checksum of each partition, by its set and its number."""

    by_partition: Mapping[tuple[int, int], int]


@dataclass(frozen=True)
class Decision:
    """The learning rate that the callbacks set after a round, and whether they ended the fit."""

    learning_rate: float
    stops: bool


@dataclass(frozen=True)
class Heard:
    """The reports that the client has from earlier attempts, which workers must not repeat."""

    checksums: Checksums | None = None
    stages: int = 0
    # By round, for each one that was reported.
    decisions: Mapping[int, Decision] = field(default_factory=dict)
    seconds: float = 0.0


@dataclass(frozen=True)
class Job:
    """All that a worker needs for an attempt at a fit, apart from its rows."""

    fit: str
    # The layout of the training rows, and then of each eval set.
    layouts: Sequence[Layout]
    # Whether each eval set was a pair (X, y), which need not have the named weights.
    are_pairs: Sequence[bool]
    params: Params
    init_model: Model | None
    # Whether to wait for the client's callbacks after each round.
    has_callbacks: bool
    # The attempt's own name, and whether the workers are to go on from their journals.
    name: str = ""
    replays: bool = False
    heard: Heard = field(default_factory=Heard)


class Stage(NamedTuple):
    """A report for the progress bar. With no name, one more round of the present stage is done."""

    name: str = ""
    rounds: int = 0
    scores: Mapping[str, float] = {}


@dataclass
class _Keeper:
    """Holds a worker's journal from one attempt to the next, while any of their actors lives."""

    journal: Journal = NO_JOURNAL


_KEEPERS: "weakref.WeakValueDictionary[tuple[str, str], _Keeper]" = weakref.WeakValueDictionary()


def _keeper_of(fit: str) -> _Keeper:
    # By address too, as several workers may share a process.
    return _KEEPERS.setdefault((fit, distributed.get_worker().address), _Keeper())


class WorkerActor:
    """The actor through which the client reaches a worker. Coroutines never wait for a thread."""

    def __init__(self, fit: str, attempt: str, rank: int) -> None:
        self._queue = QUEUES[attempt, rank] = MessageQueue()
        self._keeper = _keeper_of(fit)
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

    def __init__(self, transport: DaskTransport, job: Job) -> None:
        super().__init__(False)
        self._transport, self._has_callbacks = transport, job.has_callbacks
        self._heard, self._stages = job.heard, 0
        self._no_trees: _core.Forest | None = None

    def begin(self, stage: str, rounds: int) -> None:
        self._report_stage(Stage(stage, rounds))

    def advance(self, scores: Mapping[str, float]) -> None:
        self._transport.round += 1
        self._report_stage(Stage(scores=scores))

    def after_round(self, state: State) -> None:
        decision, queue = self._heard.decisions.get(state.round), self._transport.queue
        if decision is None and self._transport.rank == 0:
            report = FinishedRound(
                state.round, state.scores, state.learning_rate, self._update(state)
            )
            queue.report(report, is_urgent=True)
        if self._has_callbacks:
            decision = decision or queue.take(state.round).content
            state.learning_rate, state._stopped = decision.learning_rate, decision.stops

    def _update(self, state: State) -> Model | ForestView:
        if self._no_trees is not None:
            return ForestView.of(_core.extend_forest(self._no_trees, [state._trees]))
        model = state.model()
        self._no_trees = model._spec.forest.first_rounds(0)
        return model

    def _report_stage(self, stage: Stage) -> None:
        self._transport.queue.require_open()
        self._stages += 1
        if self._transport.rank == 0 and self._stages > self._heard.stages:
            self._transport.queue.report(stage, is_urgent=False)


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
    journal = _take_over_journal(job, Communicator(shared))
    checksums = _checked_checksums(job, shares, Communicator(shared))
    if transport.rank == 0:
        transport.queue.report(checksums, is_urgent=True)
    training, *held_out = (
        layout.arguments(share, shared) for layout, share in zip(job.layouts, shares, strict=True)
    )
    arguments, forms = DataArguments(**training), zip(held_out, job.are_pairs, strict=True)
    eval_set = [(each["X"], each["y"]) if is_pair else each for each, is_pair in forms] or None
    reporter = _Reporter(transport, job)
    model = fit_model(
        arguments,
        job.params,
        None,
        eval_set,
        job.init_model,
        reporter.after_round,
        reporter,
        journal,
    )
    if len(set(Communicator(shared).allgather(zlib.crc32(model.to_bytes()[:-4])))) > 1:
        raise RuntimeError("the workers made different models; they must run the same release")
    return model


def _take_over_journal(job: Job, comm: Communicator) -> Journal:
    """Starts this attempt's journal with the entries that every worker has from the last."""
    keeper = _keeper_of(job.fit)
    entries = (keeper.journal.entries if job.replays else None) or []
    # A copy, as the last attempt's thread may not have stopped yet.
    journal = Journal(entries[: min(comm.allgather(len(entries)))], job.heard.seconds)
    keeper.journal = journal
    return journal


def _checked_checksums(job: Job, shares: Sequence[dict[int, Any]], comm: Communicator) -> Checksums:
    own = {(at, n): checksum(rows) for at, share in enumerate(shares) for n, rows in share.items()}
    found = {place: value for each in comm.allgather(own) for place, value in each.items()}
    before = job.heard.checksums.by_partition if job.heard.checksums else found
    if changed := [place for place in found if found[place] != before[place]]:
        at, number = min(changed)
        raise RowsLostError(
            f"a worker was lost, and partition {number} of {'eval_set' if at else 'X'} had other "
            "rows, or another order, when it was computed again; write it to Parquet first"
        )
    return Checksums(found)
