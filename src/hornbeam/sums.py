"""Sums over rows in the core's fixed point, whose bits do not depend on the order of the rows."""

from typing import NamedTuple

from hornbeam import _core
from hornbeam._types import Array, Floats


class Leaves(NamedTuple):
    """Weighted rows, each in one of some leaves or in none (-1); by default, all in one."""

    weights: Floats | None
    of_row: Array | None = None
    count: int = 1  # type: ignore[assignment]
    threads: int = 1

    def sums(self, values: Floats) -> Floats:
        return _core.grouped_sums(values, *self)

    def quantiles(self, values: Floats, level: float) -> Floats:
        return _core.grouped_quantiles(
            values, self.weights, self.of_row, self.count, level, self.threads
        )


def total(values: Floats, weights: Floats | None = None) -> float:
    return float(Leaves(weights).sums(values)[0])


def weighted_mean(values: Floats, weights: Floats | None) -> float:
    return total(values, weights) / (len(values) if weights is None else total(weights))


def weighted_median(values: Floats, weights: Floats | None) -> float:
    return float(Leaves(weights).quantiles(values, 0.5)[0])
