"""Letters between a fit's workers, over Dask's own connections to their usual ports.

A call to an actor is a request and a reply, each wrapped several times. A tree needs a score of
letters, so they go one way instead, as bytes, on a connection that lasts the fit.
"""

import asyncio
from collections import Counter
from collections.abc import Sequence
from itertools import count
from typing import Any

from distributed.comm import connect
from distributed.protocol import to_serialize

from hornbeam.dask.inbox import INBOXES, Inbox, Letter, WorkerLostError

_HANDLER = "hornbeam_letters"
# A longer letter gets frames of its own, which cost more to set up but have no limit of size.
_MOST_BYTES_INLINE = 2**20


class Post:
    """A team's transport."""

    def __init__(self, worker: Any, fit: str, rank: int, addresses: Sequence[str]) -> None:
        self.rank, self.size, self.inbox = rank, len(addresses), INBOXES[fit, rank]
        self.round = 0
        self._worker, self._fit, self._addresses = worker, fit, addresses
        self._outboxes: dict[int, asyncio.Queue[Any]] = {}
        self._received: Counter[int] = Counter()

    def send(self, rank: int, content: bytes, step: str) -> None:
        if rank not in self._outboxes:
            self._outboxes[rank] = asyncio.Queue()
            self._worker.loop.add_callback(self._carry, rank)
        wrapped = to_serialize(content) if len(content) > _MOST_BYTES_INLINE else content
        self._worker.loop.add_callback(self._outboxes[rank].put_nowait, (self._tag(step), wrapped))

    def receive(self, rank: int, step: str) -> bytes:
        letter = self.inbox.take((rank, self._received[rank]))
        self._received[rank] += 1
        if letter.tag != self._tag(step):
            raise RuntimeError(
                f"the workers are out of step: one is at '{self._tag(step)}' and another at "
                f"'{letter.tag}'. A loss or metric must give the same answer on each of them"
            )
        content: bytes = letter.content
        return content

    def close(self) -> None:
        """Letters that are on their way still arrive."""
        self.inbox.close()
        for outbox in self._outboxes.values():
            self._worker.loop.add_callback(outbox.put_nowait, None)

    def _tag(self, step: str) -> str:
        return f"round {self.round}, {step}"

    async def _carry(self, rank: int) -> None:
        opening = {"op": _HANDLER, "reply": False, "close": True, "fit": self._fit, "rank": rank}
        opening |= {"sender": self.rank, "address": self._worker.address}
        try:
            connection = await connect(self._addresses[rank], **self._worker.connection_args)
            try:
                await connection.write(opening)
                while letter := await self._outboxes[rank].get():
                    await connection.write(letter)
                await connection.write(())
            finally:
                await connection.close()
        except OSError as error:
            self.inbox.close(_lost(self._addresses[rank], error))
        except Exception as error:  # nobody else awaits this coroutine
            self.inbox.close(error)


def accept_letters(worker: Any) -> None:
    worker.handlers[_HANDLER] = _deliver


async def _deliver(comm: Any, fit: str, rank: int, sender: int, address: str) -> None:
    """Dask passes the connection to a parameter named `comm`. An empty letter is the last."""
    inbox = INBOXES.get((fit, rank)) or Inbox()  # the fit may have ended here
    try:
        for number in count():
            if not (letter := await comm.read()):
                return
            inbox.put(Letter((sender, number), letter[1], letter[0]))
    except OSError as error:
        inbox.close(_lost(address, error))
    except Exception as error:
        inbox.close(error)


def _lost(address: str, error: OSError) -> WorkerLostError:
    return WorkerLostError(f"the worker {address} died, or could not be reached: {error}")
