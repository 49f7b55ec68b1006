"""Features as training holds them: blocks in memory, or columns that are read again when needed."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

import numpy as np

from hornbeam import _core
from hornbeam._types import Array, Features
from hornbeam.team import Team

# The lowest and the highest value, and whether any is missing.
Range: TypeAlias = tuple[float, float, bool]


@dataclass(frozen=True)
class Streamed:
    """Neighbouring features that are not in memory."""

    # One pass over a table: each batch's count of rows, and its numbers by column position.
    scan: Callable[[], Iterator[tuple[int, dict[int, Array]]]]
    positions: tuple[int, ...]
    shape: tuple[int, int]
    # Which of the table's rows these are; None for all.
    kept: Array | None = None
    transform: Callable[[Array], Array] = np.asarray

    def __getitem__(self, rows: Array) -> "Streamed":
        """The rows must rise."""
        kept = np.zeros(self.shape[0], bool)
        kept[rows] = True
        if self.kept is not None:
            within, kept = kept, self.kept.copy()
            kept[self.kept] = within
        return replace(self, shape=(len(rows), self.shape[1]), kept=kept)


def as_blocks(features: Features) -> list[Any]:
    return features if isinstance(features, list) else [features]


def take_rows(features: Features, rows: Array) -> Features:
    return [block[rows] for block in as_blocks(features)]


def column_of(features: Features, position: int) -> Array:
    """A feature that is in memory, and not sparse."""
    for block in as_blocks(features):
        width = 1 if len(block.shape) == 1 else block.shape[1]
        if position < width:
            column: Array = block if len(block.shape) == 1 else block[:, position]
            return column
        position -= width
    raise IndexError(position)


def is_streamed(features: Features) -> bool:
    return any(isinstance(block, Streamed) for block in as_blocks(features))


def batches_of(features: Features) -> Iterator[list[Any]]:
    """The features of one range of rows after another, in memory. There is at least one."""
    blocks = as_blocks(features)
    first = next((block for block in blocks if isinstance(block, Streamed)), None)
    if first is None:
        yield blocks
        return
    scanned = done = 0
    for count, numbers in first.scan():
        rows = slice(None) if first.kept is None else first.kept[scanned : scanned + count]
        size = count if isinstance(rows, slice) else int(np.count_nonzero(rows))
        batch = []
        for block in blocks:
            if isinstance(block, Streamed):
                batch += [block.transform(numbers[position][rows]) for position in block.positions]
            else:
                batch.append(block[done : done + size])
        yield batch
        scanned, done = scanned + count, done + size


def by_batch(function: Callable[[Features], Array], features: Features) -> Array:
    """The rows that `function` gives for each batch, together."""
    results = [function(batch) for batch in batches_of(features)]
    return results[0] if len(results) == 1 else np.concatenate(results)


def find_ranges(features: Features, team: Team, threads: int) -> list[Range]:
    return merge_ranges((_core.find_ranges(batch, threads) for batch in batches_of(features)), team)


def merge_ranges(parts: Iterable[list[Range]], team: Team) -> list[Range]:
    return _widest(team.gather(_widest(parts)))


def _widest(parts: Iterable[list[Range]]) -> list[Range]:
    first, *others = parts
    for ranges in others:
        pairs = zip(first, ranges, strict=True)
        first = [(min(a[0], b[0]), max(a[1], b[1]), a[2] or b[2]) for a, b in pairs]
    return first
