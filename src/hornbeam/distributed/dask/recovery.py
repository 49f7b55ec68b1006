"""Runs a fit to its end: after a worker is lost, it makes another attempt on the others."""

import time
import uuid
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from hornbeam.distributed.dask import settings
from hornbeam.distributed.dask.attempt import Attempt, Share
from hornbeam.distributed.dask.cluster import Survey, Watch, survey
from hornbeam.distributed.dask.listener import Listener
from hornbeam.distributed.dask.messages import RowsLostError, WorkerLostError
from hornbeam.distributed.dask.placement import place, values_in
from hornbeam.distributed.dask.worker import Job
from hornbeam.model import Model

# How long the scheduler gets to notice a loss that a worker saw first. It may be only a connection.
_SECONDS_TO_NOTICE = 3.0
# How long a cluster may have no worker at all, as when its only one restarts.
_SECONDS_WITHOUT_WORKERS = 30.0
_POLL_SECONDS = 0.05


class Fit:
    """The client's side of one fit, over all its attempts."""

    def __init__(
        self, client: Any, job: Job, listener: Listener, sets: Sequence[Sequence[Any]]
    ) -> None:
        """Starts to compute `sets`: the partitions of the training rows, and of each eval set."""
        self._client, self._job, self._listener = client, job, listener
        self._recoveries_left = settings.most_recoveries()
        self._places = [(at, number) for at, each in enumerate(sets) for number in range(len(each))]
        self._partitions = client.compute([partition for each in sets for partition in each])
        self._attempts: list[Attempt] = []

    def run(self) -> Model:
        found = None
        while True:
            try:
                return self._attempt(found or self._await_partitions())
            except WorkerLostError as loss:
                if isinstance(loss, RowsLostError) or self._recoveries_left < 1:
                    raise
                self._recoveries_left -= 1
                self._await_notice()
                found = self._await_recomputed(loss)

    def _await_partitions(self) -> Survey:
        Watch(self._client, {}, ()).wait_for(self._partitions)
        found = survey(self._client, self._partitions)
        if not all(found.holders):
            raise WorkerLostError("a worker was lost with its partitions as the fit began")
        return found

    def _attempt(self, found: Survey) -> Model:
        heard = self._listener.heard()
        # Without checksums, nothing shows that the journals are of these rows.
        veterans = self._attempts[-1].watch.living(found.workers) if heard.checksums else []
        shares = self._shares(place(found, veterans, partial(self._count_values, found)))
        job = replace(self._job, name=uuid.uuid4().hex, heard=heard, replays=bool(veterans))
        self._attempts.append(attempt := Attempt(self._client, job, self._listener, found, shares))
        try:
            attempt.start()
            for earlier in self._attempts[:-1]:
                earlier.release()
            return attempt.finish()
        finally:
            attempt.stop()

    def _count_values(self, found: Survey) -> int:
        holders = Watch(self._client, found.workers, set(map(min, found.holders)))
        return sum(holders.gather(self._client.map(values_in, self._partitions, pure=False)))

    def _shares(self, owners: Sequence[str]) -> dict[str, Share]:
        shares: dict[str, Share] = {x: [{} for _ in self._job.layouts] for x in set(owners)}
        for owner, (at, number), rows in zip(owners, self._places, self._partitions, strict=True):
            shares[owner][at][number] = rows
        return shares

    def _await_notice(self) -> None:
        """Waits for the scheduler to drop the lost worker, so that it is not chosen again."""
        if not self._attempts:
            return
        deadline = time.monotonic() + _SECONDS_TO_NOTICE
        try:
            while time.monotonic() < deadline:
                self._attempts[-1].watch.check(now=True)
                time.sleep(_POLL_SECONDS)
        except WorkerLostError:
            return

    def _await_recomputed(self, loss: WorkerLostError) -> Survey:
        """Waits for Dask to compute the lost partitions again, for as long as it can."""
        last_with_workers = time.monotonic()
        while not all((found := survey(self._client, self._partitions)).holders):
            if found.is_beyond_recovery:
                raise RowsLostError(
                    f"{loss}, and Dask cannot compute its partitions again: they were scattered "
                    "or pinned to it, or now fail"
                ) from loss
            if found.has_running_workers:
                last_with_workers = time.monotonic()
            elif time.monotonic() - last_with_workers > _SECONDS_WITHOUT_WORKERS:
                raise WorkerLostError(f"{loss}, and no worker is left") from loss
            time.sleep(_POLL_SECONDS)
        return found

    def close(self) -> None:
        """Frees all that the fit held on the cluster."""
        for attempt in self._attempts:
            attempt.release()
        for partition in self._partitions:
            partition.release()
