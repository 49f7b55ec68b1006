"""One attempt at a fit, on a fixed set of workers, as the client sees it."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any

import dask

from hornbeam.distributed.checkpoint import FinishedRound
from hornbeam.distributed.dask.client_calls import call
from hornbeam.distributed.dask.cluster import LIVENESS_CHECK_SECONDS, Survey, Watch
from hornbeam.distributed.dask.listener import Listener
from hornbeam.distributed.dask.messages import Message, WorkerLostError
from hornbeam.distributed.dask.worker import Checksums, Job, Stage, WorkerActor, fit_share
from hornbeam.model import Model
from hornbeam.warn import warn_user

# For the training rows and then each eval set, a worker's partitions by number.
Share = list[dict[int, Any]]


class Attempt:
    """Starts the workers' tasks, and watches over them until they end or a worker is lost.

    Attributes:
        watch: Covers the workers that train.
    """

    def __init__(
        self, client: Any, job: Job, listener: Listener, found: Survey, shares: Mapping[str, Share]
    ) -> None:
        self._client, self._job, self._listener, self._shares = client, job, listener, shares
        self._workers = sorted(shares)
        self.watch = Watch(client, found.workers, self._workers)
        # Until every task has its partitions, it needs the workers that send them too.
        self._needed = Watch(client, found.workers, {*shares, *map(min, found.holders)})
        self._actor_futures: list[Any] = []
        self._actors: list[Any] = []
        self._tasks: list[Any] = []

    def start(self) -> None:
        client, job = self._client, self._job
        pinned = [{"workers": [address], "pure": False} for address in self._workers]
        # The caller's annotations may retry or move a partition, but a share runs once, in place.
        with dask.annotate(retries=0, allow_other_workers=False):
            for rank, pin in enumerate(pinned):
                actor = client.submit(WorkerActor, job.fit, job.name, rank, actor=True, **pin)
                self._actor_futures.append(actor)
            self._actors = self._needed.gather(self._actor_futures)
            for rank, address in enumerate(self._workers):
                share = self._shares[address]
                task = client.submit(fit_share, job, rank, self._workers, *share, **pinned[rank])
                self._tasks.append(task)

    def finish(self) -> Model:
        while True:
            has_ended = all(task.done() for task in self._tasks)
            with self._reaching(0):
                reports = self._await(
                    self._actors[0].take_reports(LIVENESS_CHECK_SECONDS * (not has_ended))
                )
            self._needed.check()  # one that has restarted would report the first rounds again
            for report in reports.content:
                self._read(report)
            self._needed.require_no_failure(self._tasks)
            if has_ended:
                break
        results = self._needed.gather(self._tasks)
        if None in results:  # Dask ran the task again, on a worker that restarted at its address
            raise WorkerLostError(f"the worker {self._workers[results.index(None)]} was lost")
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
            self._needed.check(now=True)
            raise WorkerLostError(f"the worker {self._workers[rank]} was lost") from error

    def _await(self, reply: Any) -> Any:
        while True:
            with suppress(TimeoutError):
                return reply.result(LIVENESS_CHECK_SECONDS)
            self._needed.check()

    def _read(self, report: Checksums | Stage | FinishedRound) -> None:
        if isinstance(report, Checksums):
            self._needed = self.watch
            self._listener.note_start(report)
        elif isinstance(report, Stage):
            self._listener.show(report)
        else:
            decision = self._listener.decide(report)
            if self._job.has_callbacks:
                self._tell_workers(Message(report.number, decision))

    def _tell_workers(self, message: Message) -> None:
        self._needed.check()
        for rank, actor in enumerate(self._actors):
            with self._reaching(rank):
                actor.put(message)

    def stop(self) -> None:
        """Ends every task at its next message or round. The actors keep the journals."""
        for actor, task in zip(self._actors, self._tasks, strict=False):
            if not task.done():
                with suppress(OSError, RuntimeError):
                    actor.close()
        self._cancel(self._tasks)

    def release(self) -> None:
        """Frees the actors, and with them the journals that no later attempt has taken over."""
        self._actors = []
        self._cancel(self._actor_futures)

    def _cancel(self, futures: list[Any]) -> None:
        """Frees tasks on the cluster, even if a traceback still refers to them."""
        with suppress(OSError, RuntimeError):  # the client may be closed
            if futures:
                call(self._client.cancel, list(futures))
        futures.clear()
