"""Keeps a few extreme targets or weights from deciding a whole fit."""

from dataclasses import replace

import numpy as np

from hornbeam._types import Floats
from hornbeam.data.targets import Targets
from hornbeam.diagnostics import Argument, Diagnostic, Row
from hornbeam.training.dataset import Dataset
from hornbeam.warn import warn_user

# Up to so many rows count as a few, if they are at most one in a hundred.
_MOST_ROWS, _ROWS_FOR_EACH = 10, 100
# Each must be this many times the size of any other, which a long tail seldom gives.
_LEAST_GAP = 50


def without_outliers(data: Dataset) -> Dataset:
    """Clips each outlying target to the range of the others."""
    if (found := _find_outliers(data, data.targets)) is None:
        return data
    return replace(data, targets=replace(data.targets, y=found))


def warn_of_outliers(data: Dataset, targets: Targets) -> None:
    """Names the first row that `without_outliers` changes. `targets` has those of no weight too."""
    if (found := _find_outliers(data, targets)) is None:
        return
    changed = np.flatnonzero(found != targets.y).tolist()
    own = [(targets.position_in_table(row), targets.y[row], found[row]) for row in changed]
    (row, value, limit), *others = sorted(x for part in targets.comm.allgather(own) for x in part)
    more = f", as are {len(others)} more" if others else ""
    problem = f" would outweigh all the other rows, and is taken as {limit:.6g}{more}; mend it, or"
    remedy = Argument("loss"), "'huber'"
    warn_user(Diagnostic(f"y of {value:.6g} at ", Row(row, "y"), f"{problem} pass ", *remedy))


def with_capped_weights(data: Dataset) -> Dataset:
    """Caps the weights that each outweigh all the rest, at the largest of the rest."""
    weights = data.targets.weight
    if weights is None or (limit := _limit(weights, 1, data.targets)) is None:
        return data
    return replace(data, targets=replace(data.targets, weight=np.minimum(weights, limit)))


def _find_outliers(data: Dataset, targets: Targets) -> Floats | None:
    """Gives the targets with their outliers clipped, or None if they have none."""
    if not data.loss._follows_outliers or targets.y.ndim > 1:
        return None
    (values,), has_weight = targets.less_offset(1), targets.weights_or_ones() > 0
    median = targets.reductions.grouped(has_weight.astype(np.float64)).quantiles(values, 0.5)[0]
    deviations = (values / 2 - median / 2) * has_weight  # whole ones could overflow
    if (limit := _limit(np.abs(deviations), 2, targets)) is None:
        return None
    is_ordinary = np.abs(deviations) <= limit
    others = values[is_ordinary & has_weight]
    drawn_in = np.clip(values, -targets.maximum(-others), targets.maximum(others))
    return np.where(is_ordinary, targets.y, targets.y - values + drawn_in)


def _limit(sizes: Floats, power: int, targets: Targets) -> float | None:
    """Finds the largest ordinary size, if a few others each outweigh all that are ordinary."""
    few = min(_MOST_ROWS, targets.reductions.count(len(sizes)) // _ROWS_FOR_EACH)
    own = np.partition(sizes, -few - 1)[-few - 1 :] if len(sizes) > few else sizes
    largest = np.sort(np.concatenate(targets.comm.allgather(own)))[::-1].tolist()
    for count in range(few, 0, -1):
        least, limit = largest[count - 1 : count + 1]
        if 0 < limit < least / _LEAST_GAP:
            shares = np.where(sizes <= limit, sizes, 0) / least
            if targets.reductions.total(shares * shares if power == 2 else shares) < 1:
                return float(limit)
    return None
