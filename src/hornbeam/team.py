"""The workers that share a table's rows, and the few ways in which they talk.

Each runs the same training code on its own rows. They stay in step because every decision comes
from a sum, a maximum or a gather over all of them, whose result does not depend on the cuts.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate
from typing import Any, Protocol, TypeVar

import numpy as np

from hornbeam._types import Array

_T = TypeVar("_T")


class Transport(Protocol):
    rank: int

    def merge(self, value: _T, operation: Callable[[_T, _T], _T], step: str) -> _T:
        """Every worker's value, merged in any order. None is changed. `step` names the call."""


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

        def merge(first: Array, second: Array) -> Array:
            merged: Array = np.add(first, second, dtype=np.int64)
            merged[:maxima] = np.maximum(first[:maxima], second[:maxima])
            return merged

        # Most nodes' sums fit in half the bytes.
        fits = -(2**31) <= values.min(initial=0) <= values.max(initial=0) < 2**31
        sent = values.astype(np.int32 if fits else np.int64)
        values[:] = self.transport.merge(sent, merge, f"combine {len(values)}")

    def sum(self, counts: Array) -> Array:
        totals = counts.astype(np.int64)
        self.combine(totals)
        return totals

    def gather(self, value: _T) -> list[_T]:
        """Each worker's value, in the same order on all."""
        if self.transport is None:
            return [value]
        by_rank = self.transport.merge({self.transport.rank: value}, lambda a, b: a | b, "gather")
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
