"""The numbers behind the report's charts. Every row has a weight above 0."""

import numpy as np

from hornbeam._types import Array, Floats


def equal_bins(scores: Floats, weights: Floats, count: int) -> Array:
    """Numbers rows by rising score, in up to `count` bins of equal weight. Ties stay together."""
    places = np.unique(scores, return_inverse=True)[1]
    shares = np.bincount(places, weights / weights.sum())
    bins = np.floor((np.cumsum(shares) - shares / 2) * count)
    return np.unique(bins, return_inverse=True)[1][places]


def binned_means(x: Floats, y: Floats, weights: Floats, count: int = 10) -> tuple[Array, Array]:
    """Averages `x` and `y` in bins of `x`. For probabilities, that is the calibration curve."""
    bins = equal_bins(x, weights, count)
    shares = weights / np.bincount(bins, weights)[bins]
    return np.bincount(bins, x * shares), np.bincount(bins, y * shares)


class RocCurve:
    """The ROC curve: the weight of the positives and of the negatives at or above each score."""

    def __init__(self, truth: Floats, scores: Floats, weights: Floats) -> None:
        places = np.unique(-scores, return_inverse=True)[1]
        self._positives, self._negatives = (
            np.r_[0, np.cumsum(np.bincount(places, side * weights))] for side in (truth, 1 - truth)
        )
        self.has_both_sides = bool(self._positives[-1] and self._negatives[-1])

    def rates(self) -> tuple[Floats, Floats]:
        """Gives the rates of false positives and of true positives."""
        return self._negatives / self._negatives[-1], self._positives / self._positives[-1]

    def auc(self) -> float:
        """Computes the area under the curve. Unlike `metrics.auc`, it takes soft targets too."""
        false, true = self.rates()
        return float(np.diff(false) @ (true[1:] + true[:-1]) / 2)

    def lift(self, shares: Floats) -> Floats:
        """Gives the rate of positives in the top shares of the rows, over that in all of them."""
        rows = self._positives + self._negatives
        return np.asarray(np.interp(shares, rows / rows[-1], self.rates()[1]) / shares)


def kaplan_meier(times: Floats, events: Floats, weights: Floats) -> tuple[Array, Array]:
    """Estimates the share of rows without an event after each distinct time."""
    distinct, places = np.unique(times, return_inverse=True)
    at_risk = np.cumsum(np.bincount(places, weights)[::-1])[::-1]
    return distinct, np.cumprod(1 - np.bincount(places, weights * events) / at_risk)


def relevance_by_position(
    relevance: Floats, scores: Floats, weights: Floats, groups: Array, most: int
) -> Floats:
    """Averages the relevance at each of the first positions of a query, when sorted by score."""
    order = np.lexsort((-scores, groups))
    positions = np.arange(len(order)) - np.searchsorted(groups[order], groups[order])
    totals = np.bincount(positions, (relevance * weights)[order])
    return np.asarray(totals / np.bincount(positions, weights[order]))[:most]
