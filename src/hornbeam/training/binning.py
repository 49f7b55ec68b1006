"""From features to bins, whether the rows are in memory, in batches or on several workers."""

from typing import Any

import numpy as np

from hornbeam import _core
from hornbeam._types import Features
from hornbeam.data.features import batches_of, is_streamed, merge_ranges
from hornbeam.losses.base import Targets


def fit_binning(
    features: Features, kinds: list[int], targets: Targets, max_bins: int | None, threads: int
) -> _core.Binning:
    """The sample is drawn by position, so the edges do not depend on where the table is cut."""
    team = targets.team
    sample = _core.Sample(team, len(targets.y), targets.weight, max_bins)
    if team.is_alone and not is_streamed(features):
        return _core.Binning(features, kinds, _core.find_ranges(features, threads), sample, threads)

    ranges, pieces, rows, done = [], [], sample.rows.astype(np.int64), 0
    for batch in batches_of(features):
        ranges.append(_core.find_ranges(batch, threads))
        first, last = np.searchsorted(rows, [done, done + len(batch[0])])
        pieces.append([block[rows[first:last] - done] for block in batch])
        done += len(batch[0])
    weights, *pooled = _stack(team.gather([sample.weights, *_stack(pieces)]))
    whole = sample.pooled(len(pooled[0]), weights)
    return _core.Binning(pooled, kinds, merge_ranges(ranges, team), whole, threads)


def _stack(pieces: list[list[Any]]) -> list[Any]:
    return [np.concatenate(blocks) for blocks in zip(*pieces, strict=True)]
