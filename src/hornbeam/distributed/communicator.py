"""Collective operations between the workers that share a table's rows.

Each worker runs the same training code on its own rows. They stay in step because every decision
comes from an allreduce or an allgather, whose result does not depend on how the rows are cut.
"""

import pickle
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate
from typing import Any, Protocol, TypeVar

import numpy as np

from hornbeam import _core
from hornbeam._types import Array

_T = TypeVar("_T")


class Transport(Protocol):
    """Carries bytes between the workers, in order. `step` names a message, at both ends."""

    rank: int
    size: int

    def send(self, rank: int, content: bytes, step: str) -> None:
        """Sends a message without waiting for it to arrive."""

    def receive(self, rank: int, step: str) -> bytes:
        """Waits for that worker's next message."""


def _recursive_doubling(
    transport: Transport, step: str, write: Callable[[], bytes], read: Callable[[bytes, bool], None]
) -> None:
    """Merges the workers' states. `read` takes another's, and whether that includes this one's.

    In each stage a worker swaps with one other, so n workers need log2(n) stages, and none is a
    hub. Those beyond a power of two hand their state to a partner, and wait for the result.
    """
    rank, paired = transport.rank, 1 << (transport.size.bit_length() - 1)
    if rank >= paired:
        transport.send(rank - paired, write(), step)
        return read(transport.receive(rank - paired, step), True)
    has_extra_partner = rank + paired < transport.size
    if has_extra_partner:
        read(transport.receive(rank + paired, step), False)
    for stage in range(paired.bit_length() - 1):
        transport.send(rank ^ (1 << stage), write(), step)
        read(transport.receive(rank ^ (1 << stage), step), False)
    if has_extra_partner:
        transport.send(rank + paired, write(), step)
    return None


@dataclass(frozen=True)
class Communicator:
    """One worker's link to the others, and the place of its rows in the whole table.

    Every worker must call the same methods in the same order. In one process, they cost nothing.
    """

    transport: Transport | None = None
    # How many rows each partition of the table has, and which ones are this worker's, rising.
    sizes: tuple[int, ...] = ()
    own: tuple[int, ...] = ()

    @property
    def is_local(self) -> bool:
        """Whether this process has all the rows."""
        return self.transport is None

    def total_rows(self, local_rows: int) -> int:
        """Counts the rows of all the workers."""
        return local_rows if self.is_local else sum(self.sizes)

    def row_ranges(self) -> list[tuple[int, int, int]]:
        """Lists each local partition's start and end here, and its start in the whole table."""
        starts = [0, *accumulate(self.sizes)]
        ends = accumulate(self.sizes[partition] for partition in self.own)
        pairs = zip(self.own, ends, strict=True)
        return [(end - self.sizes[partition], end, starts[partition]) for partition, end in pairs]

    def positions(self, local_rows: int) -> Array:
        """Gives each local row's position in the whole table."""
        positions = np.arange(local_rows)
        for begin, end, start in self.row_ranges():
            positions[begin:end] += start - begin
        return positions

    def take(self, rows: Array) -> "Communicator":
        """Makes the communicator for a subset of the local rows, given in rising order."""
        if self.is_local:
            return self
        sizes = np.zeros(len(self.sizes), np.int64)
        for partition, (begin, end, _) in zip(self.own, self.row_ranges(), strict=True):
            sizes[partition] = np.searchsorted(rows, end) - np.searchsorted(rows, begin)
        return replace(self, sizes=tuple(self.sum(sizes).tolist()))

    def allreduce(self, values: Array, maxima: int = 0) -> None:
        """Replaces the first `maxima` integers by their largest, and the rest by their sums."""
        if self.transport is None:
            return

        def read(content: bytes, is_whole: bool) -> None:
            if is_whole:
                values[:maxima], values[maxima:] = np.iinfo(np.int64).min, 0
            _core.merge_packed(content, values, maxima)

        step = f"allreduce {len(values)}"
        _recursive_doubling(self.transport, step, lambda: _core.pack(values), read)

    def allgather(self, value: _T) -> list[_T]:
        """Lists every worker's value, in the same order on all of them."""
        if self.transport is None:
            return [value]
        by_rank = {self.transport.rank: value}

        def read(content: bytes, _: bool) -> None:
            by_rank.update(pickle.loads(content))

        _recursive_doubling(self.transport, "allgather", lambda: pickle.dumps(by_rank), read)
        return [by_rank[rank] for rank in sorted(by_rank)]

    def sum(self, counts: Array) -> Array:
        totals = counts.astype(np.int64)
        self.allreduce(totals)
        return totals

    def any(self, holds: Any) -> bool:
        return any(self.allgather(bool(holds)))

    def all(self, holds: Any) -> bool:
        return all(self.allgather(bool(holds)))

    def gather_rows(self, values: Array) -> Array:
        """Turns a value for each local row into one for each row of the whole table."""
        if self.is_local:
            return values
        own = [(start, values[begin:end]) for begin, end, start in self.row_ranges()]
        pieces = [piece for pieces in self.allgather(own) for piece in pieces]
        return np.concatenate([rows for _, rows in sorted(pieces, key=lambda piece: piece[0])])


LOCAL = Communicator()


def concatenate_rows(comms: Sequence[Communicator]) -> Communicator:
    """Makes the communicator for several sets of rows, one after another."""
    starts = [0, *accumulate(len(comm.sizes) for comm in comms)]
    own = (starts[index] + each for index, comm in enumerate(comms) for each in comm.own)
    return replace(comms[0], sizes=sum((comm.sizes for comm in comms), ()), own=tuple(own))
