"""Messages between a fit's workers, over Dask's own connections to their usual ports.

A call to an actor is a request and a reply, each wrapped several times. A tree needs a score of
messages, so they go one way instead, as bytes, on a connection that lasts the fit.
"""

import asyncio
from collections import Counter
from collections.abc import Sequence
from itertools import count
from typing import Any

from distributed.comm import connect
from distributed.protocol import to_serialize

from hornbeam.distributed.dask.messages import QUEUES, Message, MessageQueue, WorkerLostError

_HANDLER = "hornbeam_messages"
# A longer message gets frames of its own, which cost more to set up but have no limit of size.
_MOST_BYTES_INLINE = 2**20


class DaskTransport:
    """One worker's connections to the others of its fit."""

    def __init__(self, worker: Any, fit: str, rank: int, addresses: Sequence[str]) -> None:
        self.rank, self.size, self.queue = rank, len(addresses), QUEUES[fit, rank]
        self.round = 0
        self._worker, self._fit, self._addresses = worker, fit, addresses
        self._outgoing: dict[int, asyncio.Queue[Any]] = {}
        self._received: Counter[int] = Counter()

    def send(self, rank: int, content: bytes, step: str) -> None:
        if rank not in self._outgoing:
            self._outgoing[rank] = asyncio.Queue()
            self._worker.loop.add_callback(self._carry, rank)
        wrapped = to_serialize(content) if len(content) > _MOST_BYTES_INLINE else content
        self._worker.loop.add_callback(self._outgoing[rank].put_nowait, (self._tag(step), wrapped))

    def receive(self, rank: int, step: str) -> bytes:
        message = self.queue.take((rank, self._received[rank]))
        self._received[rank] += 1
        if message.tag != self._tag(step):
            raise RuntimeError(
                f"the workers are out of step: one is at '{self._tag(step)}' and another at "
                f"'{message.tag}'. A loss or metric must give the same answer on each of them"
            )
        content: bytes = message.content
        return content

    def close(self) -> None:
        """Ends the connections. Messages that are on their way still arrive."""
        self.queue.close()
        for outgoing in self._outgoing.values():
            self._worker.loop.add_callback(outgoing.put_nowait, None)

    def _tag(self, step: str) -> str:
        return f"round {self.round}, {step}"

    async def _carry(self, rank: int) -> None:
        opening = {"op": _HANDLER, "reply": False, "close": True, "fit": self._fit, "rank": rank}
        opening |= {"sender": self.rank, "address": self._worker.address}
        try:
            connection = await connect(self._addresses[rank], **self._worker.connection_args)
            try:
                await connection.write(opening)
                while message := await self._outgoing[rank].get():
                    await connection.write(message)
                await connection.write(())
            finally:
                await connection.close()
        except OSError as error:
            self.queue.close(_lost(self._addresses[rank], error))
        except Exception as error:  # nobody else awaits this coroutine
            self.queue.close(error)


def accept_messages(worker: Any) -> None:
    worker.handlers[_HANDLER] = _deliver


async def _deliver(comm: Any, fit: str, rank: int, sender: int, address: str) -> None:
    """Queues a connection's messages, up to an empty one. Dask requires the name `comm`."""
    queue = QUEUES.get((fit, rank)) or MessageQueue()  # the fit may have ended here
    try:
        for number in count():
            if not (message := await comm.read()):
                return
            queue.put(Message((sender, number), message[1], message[0]))
    except OSError as error:
        queue.close(_lost(address, error))
    except Exception as error:
        queue.close(error)


def _lost(address: str, error: OSError) -> WorkerLostError:
    return WorkerLostError(f"the worker {address} died, or could not be reached: {error}")
