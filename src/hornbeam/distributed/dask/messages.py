"""The queue between a worker's event loop and the thread that trains."""

import asyncio
import threading
import weakref
from collections.abc import Hashable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

# By fit and rank: how a task finds the queue that an actor has made in the same process.
QUEUES: "weakref.WeakValueDictionary[tuple[str, int], MessageQueue]" = weakref.WeakValueDictionary()
_SHORT_WAIT_SECONDS = 0.01


class WorkerLostError(RuntimeError):
    """The error raised when a worker dies, or cannot be reached, during a fit."""


class RowsLostError(WorkerLostError):
    """The loss of a worker whose rows cannot be had again, so that another attempt is of no use."""


class StoppedError(Exception):
    """The signal to a worker that the fit has ended elsewhere."""


@dataclass(frozen=True)
class Message:
    """One message. It is no tuple, since Dask would turn tuples and lists into each other."""

    key: Hashable
    content: Any
    tag: str = ""


class MessageQueue:
    """The messages that have reached a worker, and its reports that await the client."""

    def __init__(self) -> None:
        self._messages: dict[Hashable, Message] = {}
        self._changed = threading.Condition()
        self._ending: Exception | None = None
        self._loop: asyncio.AbstractEventLoop | None = None
        self._reports: list[Any] = []
        self._are_due = False
        self._woken = asyncio.Event()

    def put(self, message: Message) -> None:
        with self._changed:
            self._messages[message.key] = message
            self._changed.notify_all()

    def take(self, key: Hashable) -> Message:
        with self._changed:
            self._changed.wait_for(lambda: self._ending or key in self._messages)
            self.require_open()
            return self._messages.pop(key)

    def close(self, cause: Exception | None = None) -> None:
        """Ends the fit here. The thread that trains will raise the first cause."""
        with self._changed:
            self._ending = self._ending or cause or StoppedError()
            self._changed.notify_all()
        self._wake()

    def require_open(self) -> None:
        if self._ending:
            # Its traceback will hold the fit's data, so the queue must not hold it.
            ending, self._ending = self._ending, StoppedError()
            raise ending

    def report(self, report: Any, is_urgent: bool) -> None:
        with self._changed:
            self._reports.append(report)
            self._are_due |= is_urgent
        if is_urgent:
            self._wake()

    async def take_reports(self, seconds: float) -> list[Any]:
        """Takes the reports, after waiting up to this long for an urgent one."""
        self._loop = asyncio.get_running_loop()
        self._woken.clear()
        if not self._are_due:
            with suppress(TimeoutError):
                limit = _SHORT_WAIT_SECONDS if self._ending else seconds
                await asyncio.wait_for(self._woken.wait(), limit)
        with self._changed:
            reports, self._reports, self._are_due = self._reports, [], False
        return reports

    def _wake(self) -> None:
        if self._loop and not self._loop.is_closed():
            self._loop.call_soon_threadsafe(self._woken.set)
