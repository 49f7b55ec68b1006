"""What the scheduler knows of the workers and the partitions, and whether the workers live."""

import math
import time
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from hornbeam.distributed.dask.client_calls import call, require_open
from hornbeam.distributed.dask.messages import WorkerLostError

LIVENESS_CHECK_SECONDS = 0.5
POLL_SECONDS = 0.005
# By default, Dask begins to spill a worker's data at this share of its memory limit.
_USABLE_MEMORY = 0.6


@dataclass(frozen=True)
class Worker:
    """One worker, as the scheduler sees it."""

    # A worker may restart on the same port, so its address does not identify it.
    process: str
    threads: int
    spare_bytes: float


@dataclass(frozen=True)
class Survey:
    """The workers by address, and for each partition its holders and its size in bytes."""

    workers: dict[str, Worker]
    holders: list[list[str]]
    sizes: list[int]
    has_running_workers: bool
    # Whether a partition has failed, or needs data or a worker that the cluster no longer has.
    is_beyond_recovery: bool


def survey(client: Any, partitions: Sequence[Any] = ()) -> Survey:
    found: Survey = call(client.run_on_scheduler, _survey, [each.key for each in partitions])
    return found


def _survey(keys: Sequence[Any], dask_scheduler: Any) -> Survey:
    tasks = [dask_scheduler.tasks.get(key) for key in keys]
    is_running = bool(dask_scheduler.running)
    has_failed = any(task is None or task.state == "erred" for task in tasks)
    may_be_stuck = is_running and bool(dask_scheduler.unrunnable)
    return Survey(
        {address: _describe(worker) for address, worker in dask_scheduler.workers.items()},
        [sorted(each.address for each in (task and task.who_has) or ()) for task in tasks],
        [task.get_nbytes() if task else 0 for task in tasks],
        is_running,
        has_failed or (may_be_stuck and _need_absent_worker(tasks)),
    )


def _describe(worker: Any) -> Worker:
    spare = _USABLE_MEMORY * (worker.memory_limit or math.inf) - worker.memory.process
    return Worker(worker.server_id, worker.nthreads, spare)


def _need_absent_worker(tasks: Sequence[Any]) -> bool:
    """Whether any of the tasks waits for one that no worker is allowed to run."""
    waiting, seen = list(tasks), set(tasks)
    while waiting:
        if (task := waiting.pop()).state == "no-worker":
            return True
        unseen = set(task.waiting_on or ()) - seen
        waiting += unseen
        seen |= unseen
    return False


class Watch:
    """Notices the loss of some workers, whose pinned tasks would not fail, but wait for them."""

    def __init__(
        self, client: Any, workers: Mapping[str, Worker], watched: Collection[str]
    ) -> None:
        self._client, self._last_check = client, time.monotonic()
        self._processes = {address: workers[address].process for address in sorted(watched)}

    def living(self, workers: Mapping[str, Worker]) -> list[str]:
        """Lists the watched workers that are among these."""
        present = self._processes.keys() & workers
        return sorted(each for each in present if workers[each].process == self._processes[each])

    def check(self, now: bool = False) -> None:
        """Raises if a worker is gone. Unless `now`, it asks the scheduler only every so often."""
        require_open(self._client)
        if now or time.monotonic() - self._last_check > LIVENESS_CHECK_SECONDS:
            self._last_check = time.monotonic()
            if lost := self._processes.keys() - self.living(survey(self._client).workers):
                raise WorkerLostError(f"the worker {min(lost)} died or left during the fit")

    def wait_for(self, futures: Sequence[Any]) -> None:
        while futures := [each for each in futures if each.status != "finished"]:
            self.require_no_failure(futures)
            time.sleep(POLL_SECONDS)

    def gather(self, futures: Sequence[Any]) -> Any:
        self.wait_for(futures)
        return call(self._client.gather, futures, check=self.check)

    def require_no_failure(self, futures: Sequence[Any]) -> None:
        failed = [each for each in futures if each.status in ("error", "cancelled")]
        self.check(now=bool(failed))
        if failed:
            call(self._client.gather, failed[0], check=self.check)
