"""Where a worker's event loop and the thread that trains hand each other letters and reports."""

import asyncio
import threading
import weakref
from collections.abc import Hashable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

# By fit and rank: how a task finds the inbox that an actor has made in the same process.
INBOXES: "weakref.WeakValueDictionary[tuple[str, int], Inbox]" = weakref.WeakValueDictionary()
_SHORT_WAIT_SECONDS = 0.01


class WorkerLostError(RuntimeError):
    """A worker died, or could not be reached, during a fit."""


class StoppedError(Exception):
    """The fit has ended elsewhere."""


@dataclass(frozen=True)
class Letter:
    """An object of its own, since Dask would turn tuples and lists into each other."""

    key: Hashable
    content: Any
    tag: str = ""


class Inbox:
    def __init__(self) -> None:
        self._letters: dict[Hashable, Letter] = {}
        self._changed = threading.Condition()
        self._ending: Exception | None = None
        self._loop: asyncio.AbstractEventLoop | None = None
        self._reports: list[Any] = []
        self._are_due = False
        self._woken = asyncio.Event()

    def put(self, letter: Letter) -> None:
        with self._changed:
            self._letters[letter.key] = letter
            self._changed.notify_all()

    def take(self, key: Hashable) -> Letter:
        with self._changed:
            self._changed.wait_for(lambda: self._ending or key in self._letters)
            self.require_open()
            return self._letters.pop(key)

    def close(self, cause: Exception | None = None) -> None:
        """The thread that trains will raise the first cause."""
        with self._changed:
            self._ending = self._ending or cause or StoppedError()
            self._changed.notify_all()
        self._wake()

    def require_open(self) -> None:
        if self._ending:
            # Its traceback will hold the fit's data, so the inbox must not hold it.
            ending, self._ending = self._ending, StoppedError()
            raise ending

    def report(self, report: Any, is_urgent: bool) -> None:
        with self._changed:
            self._reports.append(report)
            self._are_due |= is_urgent
        if is_urgent:
            self._wake()

    async def take_reports(self, seconds: float) -> list[Any]:
        """Waits this long for an urgent one."""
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
