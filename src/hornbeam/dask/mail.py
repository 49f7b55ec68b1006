"""Messages between a fit's workers, and from their leader to the client, through Dask's actors."""

import asyncio
import threading
import weakref
from collections.abc import Callable, Hashable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, TypeVar

_T = TypeVar("_T")
_CHECK_SECONDS = 0.5
# How the task that trains finds the mailbox in its own process.
_INBOXES: "weakref.WeakValueDictionary[tuple[str, int], Inbox]" = weakref.WeakValueDictionary()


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
    """Filled on the worker's event loop, and read by the thread that trains."""

    def __init__(self) -> None:
        self._letters: dict[Hashable, Letter] = {}
        self._changed = threading.Condition()
        self._is_closed = False
        self._loop: asyncio.AbstractEventLoop | None = None
        self._reports: list[Any] = []
        self._reported = asyncio.Event()

    def put(self, letter: Letter) -> None:
        with self._changed:
            self._letters[letter.key] = letter
            self._changed.notify_all()

    def close(self) -> None:
        with self._changed:
            self._is_closed = True
            self._changed.notify_all()

    def require_open(self) -> None:
        if self._is_closed:
            raise StoppedError

    def take(self, key: Hashable, while_waiting: Callable[[], None] = lambda: None) -> Letter:
        while True:
            with self._changed:
                self._changed.wait_for(
                    lambda: self._is_closed or key in self._letters, _CHECK_SECONDS
                )
                self.require_open()
                if key in self._letters:
                    return self._letters.pop(key)
            while_waiting()

    def report(self, report: Any) -> None:
        with self._changed:
            self._reports.append(report)
        if self._loop:
            self._loop.call_soon_threadsafe(self._reported.set)

    async def take_reports(self, seconds: float) -> list[Any]:
        self._loop = asyncio.get_running_loop()
        self._reported.clear()
        if not self._reports:
            with suppress(TimeoutError):
                await asyncio.wait_for(self._reported.wait(), seconds)
        with self._changed:
            reports, self._reports = self._reports, []
        return reports


class Mailbox:
    """The actor. Its methods are coroutines, so that they never wait for a thread."""

    def __init__(self, fit: str, rank: int) -> None:
        self._inbox = _INBOXES[fit, rank] = Inbox()
        # Dask drops an actor whose client has gone, and that must end the fit too.
        weakref.finalize(self, self._inbox.close)

    async def put(self, letter: Letter) -> None:
        self._inbox.put(letter)

    async def close(self) -> None:
        self._inbox.close()

    async def take_reports(self, seconds: float) -> Letter:
        return Letter("reports", await self._inbox.take_reports(seconds))


class Post:
    """A team's transport. In each stage a worker swaps what it has with one other, so n workers
    need log2(n) stages, and none of them is a hub."""

    def __init__(self, fit: str, rank: int, mailboxes: Sequence[Any]) -> None:
        if (fit, rank) not in _INBOXES:
            raise StoppedError
        self.rank, self.inbox, self._mailboxes = rank, _INBOXES[fit, rank], mailboxes
        self.round = 0
        self._calls = 0
        self._last_sent: dict[int, Any] = {}

    def merge(self, value: _T, operation: Callable[[_T, _T], _T], step: str) -> _T:
        self._calls += 1
        rank, size, tag = self.rank, len(self._mailboxes), f"round {self.round}, {step}"
        # Those beyond a power of two hand their value to a partner, and wait for the result.
        paired = 1 << (size.bit_length() - 1)
        if rank >= paired:
            self._send(rank - paired, value, tag)
            result: _T = self._receive(rank - paired, tag)
            return result
        if rank + paired < size:
            value = operation(value, self._receive(rank + paired, tag))
        for stage in range(paired.bit_length() - 1):
            self._send(rank ^ (1 << stage), value, tag)
            value = operation(value, self._receive(rank ^ (1 << stage), tag))
        if rank + paired < size:
            self._send(rank + paired, value, tag)
        return value

    def _send(self, rank: int, value: Any, tag: str) -> None:
        letter = Letter((self._calls, self.rank), value, tag)
        self._last_sent[rank] = self._mailboxes[rank].put(letter)

    def _receive(self, rank: int, tag: str) -> Any:
        letter = self.inbox.take((self._calls, rank), self._check_deliveries)
        if letter.tag != tag:
            raise RuntimeError(
                f"the workers are out of step: one is at '{tag}' and another at '{letter.tag}'. "
                "A loss or metric must give the same answer on each of them"
            )
        return letter.content

    def _check_deliveries(self) -> None:
        for sent in self._last_sent.values():
            try:
                if sent.done():
                    sent.result()
            except (OSError, KeyError) as error:  # the worker has gone, or its actor has
                raise WorkerLostError(f"a worker could not be reached: {error!r}") from error
