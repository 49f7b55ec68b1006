"""The workers that share a table's rows, and the few ways in which they talk.

Each runs the same training code on its own rows. They stay in step because every decision comes
from a sum, a maximum or a gather over all of them, whose result does not depend on the cuts.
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
    """Carries bytes between the workers, in order. `step` names a letter, at both ends."""

    rank: int
    size: int

    def send(self, rank: int, content: bytes, step: str) -> None:
        """Does not wait."""

    def receive(self, rank: int, step: str) -> bytes: ...


def _merge(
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
    has_guest = rank + paired < transport.size
    if has_guest:
        read(transport.receive(rank + paired, step), False)
    for stage in range(paired.bit_length() - 1):
        transport.send(rank ^ (1 << stage), write(), step)
        read(transport.receive(rank ^ (1 << stage), step), False)
    if has_guest:
        transport.send(rank + paired, write(), step)
    return None


@dataclass(frozen=True)
class Team:
    """Every worker must call the same methods in the same order. Alone, they cost nothing."""

    transport: Transport | None = None
    # How many rows each piece of the table has, and which pieces are this worker's, rising.
    sizes: tuple[int, ...] = ()
    own: tuple[int, ...] = ()

    @property
    def is_alone(self) -> bool:
        return self.transport is None

    def count(self, own_rows: int) -> int:
        """The rows of all the workers."""
        return own_rows if self.is_alone else sum(self.sizes)

    def runs(self) -> list[tuple[int, int, int]]:
        """Where each own piece begins and ends among the own rows, and begins in the table."""
        starts = [0, *accumulate(self.sizes)]
        ends = accumulate(self.sizes[piece] for piece in self.own)
        pairs = zip(self.own, ends, strict=True)
        return [(end - self.sizes[piece], end, starts[piece]) for piece, end in pairs]

    def positions(self, own_rows: int) -> Array:
        """Each own row's place in the whole table."""
        positions = np.arange(own_rows)
        for begin, end, start in self.runs():
            positions[begin:end] += start - begin
        return positions

    def take(self, rows: Array) -> "Team":
        """The team of some of the rows, which must rise."""
        if self.is_alone:
            return self
        sizes = np.zeros(len(self.sizes), np.int64)
        for piece, (begin, end, _) in zip(self.own, self.runs(), strict=True):
            sizes[piece] = np.searchsorted(rows, end) - np.searchsorted(rows, begin)
        return replace(self, sizes=tuple(self.sum(sizes).tolist()))

    def combine(self, values: Array, maxima: int = 0) -> None:
        """In place: the first `maxima` integers become their largest, and the rest their sums."""
        if self.transport is None:
            return

        def read(content: bytes, is_whole: bool) -> None:
            if is_whole:
                values[:maxima], values[maxima:] = np.iinfo(np.int64).min, 0
            _core.merge_packed(content, values, maxima)

        _merge(self.transport, f"combine {len(values)}", lambda: _core.pack(values), read)

    def sum(self, counts: Array) -> Array:
        totals = counts.astype(np.int64)
        self.combine(totals)
        return totals

    def gather(self, value: _T) -> list[_T]:
        """Each worker's value, in the same order on all."""
        if self.transport is None:
            return [value]
        by_rank = {self.transport.rank: value}

        def read(content: bytes, _: bool) -> None:
            by_rank.update(pickle.loads(content))

        _merge(self.transport, "gather", lambda: pickle.dumps(by_rank), read)
        return [by_rank[rank] for rank in sorted(by_rank)]

    def maximum(self, values: Array) -> float:
        return max(self.gather(float(values.max()) if values.size else -np.inf))

    def any(self, holds: Any) -> bool:
        return any(self.gather(bool(holds)))

    def all(self, holds: Any) -> bool:
        return all(self.gather(bool(holds)))

    def collect(self, values: Array) -> Array:
        """From a value for each own row, to one for each row of the whole table."""
        if self.is_alone:
            return values
        own = [(start, values[begin:end]) for begin, end, start in self.runs()]
        pieces = [piece for pieces in self.gather(own) for piece in pieces]
        return np.concatenate([rows for _, rows in sorted(pieces, key=lambda piece: piece[0])])


ALONE = Team()


def join_teams(teams: Sequence[Team]) -> Team:
    """The team of several sets of rows, one after another."""
    starts = [0, *accumulate(len(team.sizes) for team in teams)]
    own = (starts[index] + piece for index, team in enumerate(teams) for piece in team.own)
    return replace(teams[0], sizes=sum((team.sizes for team in teams), ()), own=tuple(own))
