"""Bins the features, whether the rows are in memory, in batches or on several workers."""

import numpy as np

from hornbeam import _core
from hornbeam.data.matrix import FeatureMatrix, merge_ranges
from hornbeam.data.targets import Targets


def fit_binning(
    features: FeatureMatrix,
    category_counts: list[int],
    targets: Targets,
    max_bins: int | None,
    least_rows: int,
    threads: int,
) -> _core.Binning:
    """Finds each feature's bin edges, from quantiles of a sample of the rows.

    The sample is drawn by position, so the edges do not depend on where the table is cut. Unless
    `least_rows` is 0, features that plainly cannot fill two leaves of that size get no bins.
    """
    comm = targets.comm
    sample = _core.Sample(comm, len(targets.y), targets.weight, max_bins)
    if comm.is_local and features.is_in_memory:
        return _core.Binning(features, category_counts, None, sample, least_rows, threads)

    batch_ranges, pieces, rows, done = [], [], sample.rows.astype(np.int64), 0
    for batch in features.batches():
        batch_ranges.append(_core.find_ranges(batch, threads))
        first, last = np.searchsorted(rows, [done, done + batch.rows])
        pieces.append(batch.take(rows[first:last] - done))
        done += batch.rows
    samples = comm.allgather((sample.weights, FeatureMatrix.stack(pieces)))
    pooled = FeatureMatrix.stack([matrix for _, matrix in samples])
    whole = sample.pooled(pooled.rows, np.concatenate([weights for weights, _ in samples]))
    return _core.Binning(
        pooled, category_counts, merge_ranges(batch_ranges, comm), whole, least_rows, threads
    )
