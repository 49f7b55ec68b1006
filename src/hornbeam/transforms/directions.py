"""The linear algebra that finds the weights of linear features.

It gives the same bits on every machine, which BLAS and LAPACK do not. Matrices are small, and hold
one variable in each row.
"""

import numpy as np

from hornbeam._types import Floats
from hornbeam.distributed.reductions import LOCAL_REDUCTIONS

_PENALTY, _MOST_CLUSTERS, _CLUSTERING_STEPS = 3.0, 4, 10


def ridge(inputs: Floats, targets: Floats, weights: Floats | None) -> Floats:
    """Finds the `(targets, inputs)` weights of ridge regressions on centred inputs."""
    total = LOCAL_REDUCTIONS.total
    columns = np.vstack([inputs, targets])
    system = np.array([[total(row * column, weights) for column in columns] for row in inputs])
    system[:, : len(inputs)] += _PENALTY * np.eye(len(inputs))
    # Gauss-Jordan elimination needs no pivoting, as the matrix is positive definite.
    for place in range(len(inputs)):
        pivot = system[place] / system[place, place]
        system -= system[:, place, None] * pivot
        system[place] = pivot
    return system[:, len(inputs) :].T


def typical_directions(slopes: Floats) -> Floats:
    """Clusters `(inputs, rows)` slopes by their lines, and gives each cluster's as a row.

    A slope and its opposite lie on one line. Long slopes count for more.
    """
    centres = _distant_slopes(slopes, _MOST_CLUSTERS)
    for _ in range(_CLUSTERING_STEPS if len(centres) else 0):
        along = np.array([_dot(slopes, centre[:, None]) for centre in centres])
        nearest = np.abs(along).argmax(axis=0).astype(np.int32)
        clusters = LOCAL_REDUCTIONS.grouped(None, nearest, len(centres))
        signs = np.sign(along[nearest, np.arange(len(nearest))])
        centres = _of_length_one(np.array([clusters.sums(row * signs) for row in slopes])).T
    return centres


def _distant_slopes(slopes: Floats, count: int) -> Floats:
    """Picks slopes in turn, each the one that lies farthest from the lines of those before."""
    squared_lengths = _dot(slopes, slopes)
    distances, centres = squared_lengths, np.zeros((0, len(slopes)))
    while len(centres) < count and distances.max() > 1e-6 * squared_lengths.max():
        centre = _of_length_one(slopes[:, distances.argmax(), None])
        along = _dot(slopes, centre)
        distances = np.minimum(distances, squared_lengths - along * along)
        centres = np.vstack([centres, centre.T])
    return centres


def _dot(first: Floats, second: Floats) -> Floats:
    """Multiplies the columns of two matrices. A running sum has one order of adding."""
    return np.asarray(np.cumsum(first * second, axis=0)[-1])


def _of_length_one(columns: Floats) -> Floats:
    lengths = np.sqrt(_dot(columns, columns))
    return columns / np.where(lengths > 0, lengths, 1)
