"""Totals, means, maxima and quantiles over the rows of all the workers.

They are all that a loss or a metric sees of workers. Sums are in the core's fixed point, so their
bits depend on neither the order of the rows nor how they are cut.
"""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from hornbeam import _core
from hornbeam._types import Array, Floats
from hornbeam.distributed.communicator import LOCAL, Communicator


class GroupedRows(NamedTuple):
    """Weighted rows, each in one group, such as a leaf, or in none (-1); by default, all in one."""

    weights: Floats | None
    group_of_row: Array | None = None
    group_count: int = 1
    threads: int = 1
    comm: Communicator = LOCAL

    def sums(self, values: Floats) -> Floats:
        """Adds up each group's weighted values."""
        return _core.grouped_sums(values, self)

    def quantiles(self, values: Floats, level: float) -> Floats:
        """Finds each group's weighted quantile."""
        return _core.grouped_quantiles(values, self, level)


@dataclass(frozen=True)
class Reductions:
    """Reduces a value for each local row to one number for the whole table."""

    comm: Communicator = LOCAL

    def count(self, local_rows: int) -> int:
        return self.comm.total_rows(local_rows)

    def take(self, rows: Array) -> "Reductions":
        """Makes the reductions over a subset of the local rows, given in rising order."""
        return Reductions(self.comm.take(rows))

    def total(self, values: Floats, weights: Floats | None = None) -> float:
        return float(self.grouped(weights).sums(values)[0])

    def mean(self, values: Floats, weights: Floats | None = None) -> float:
        whole = self.count(len(values)) if weights is None else self.total(weights)
        return self.total(values, weights) / whole

    def maximum(self, values: Array) -> float:
        return max(self.comm.allgather(float(values.max()) if values.size else -math.inf))

    def any(self, holds: object) -> bool:
        """Whether a condition holds on any worker, given whether it holds on this one."""
        return self.comm.any(holds)

    def root_mean_square(self, columns: Floats, weights: Floats | None) -> float:
        """Computes the root mean square of `(columns, rows)` values, at any scale."""
        # Scaling by a power of two is exact, and keeps the squares from overflow and underflow.
        exponent = math.frexp(self.maximum(np.abs(columns)))[1]
        means = [self.mean(each * each, weights) for each in np.ldexp(columns, -exponent)]
        return math.ldexp(math.sqrt(math.fsum(means) / len(means)), exponent)

    def grouped(
        self,
        weights: Floats | None,
        group_of_row: Array | None = None,
        group_count: int = 1,
        threads: int = 1,
    ) -> GroupedRows:
        return GroupedRows(weights, group_of_row, group_count, threads, self.comm)


LOCAL_REDUCTIONS = Reductions()
# A metric's arguments are public, and have no place to say whose rows it is to cover.
METRIC_REDUCTIONS: ContextVar[Reductions] = ContextVar("reductions", default=LOCAL_REDUCTIONS)


@contextmanager
def metrics_using(reductions: Reductions) -> Iterator[None]:
    """Makes the built-in metrics cover the rows of all the workers."""
    token = METRIC_REDUCTIONS.set(reductions)
    try:
        yield
    finally:
        METRIC_REDUCTIONS.reset(token)
