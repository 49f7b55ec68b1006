"""Sums over rows in the core's fixed point, whose bits do not depend on the order of the rows."""

from hornbeam import _core
from hornbeam._types import Floats


def total(values: Floats, weights: Floats | None = None) -> float:
    return float(_core.grouped_sums(values, weights, None, 1, 1)[0])


def weighted_mean(values: Floats, weights: Floats | None) -> float:
    return total(values, weights) / (len(values) if weights is None else total(weights))


def weighted_median(values: Floats, weights: Floats | None) -> float:
    return float(_core.grouped_quantiles(values, weights, None, 1, 0.5, 1)[0])
