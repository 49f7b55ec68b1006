"""Weighs the members of a blend by their predictions for held-out rows."""

from collections.abc import Callable
from itertools import product

import numpy as np

from hornbeam._types import Floats
from hornbeam.training.dataset import Dataset
from hornbeam.training.evaluation import choose_metrics

# The penalty on weights for differing from equal, and the least share that is worth its trees.
_PENALTY, _LEAST_SHARE = 20.0, 0.15


def blend_weights(held_out: Dataset, initial: Floats, margins: list[Floats]) -> Floats:
    """Finds the members' weights. For classes their sum is free, and acts as a temperature."""
    equal, metric = np.full(len(margins), 1 / len(margins)), choose_metrics(None, held_out)[0]
    if metric.is_cumulative:
        return equal
    steps = [each - initial for each in margins]

    def score(weights: Floats) -> float:
        return metric.score(
            sum((w * step for w, step in zip(weights, steps, strict=True)), initial)
        )

    # Log loss has a natural unit. Any other is measured against itself.
    unit = 1.0 if held_out.classes else abs(score(equal)) or 1.0
    scale = held_out.rows / unit * (-1 if metric.higher_is_better else 1)

    def cost(weights: Floats) -> float:
        return scale * score(weights) + _PENALTY * float(np.square(weights - equal).sum())

    axes = np.eye(len(margins))
    moves = [a - b for a, b in product(axes, repeat=2) if (a != b).any()]
    weights = _pattern_search(cost, equal, moves + ([*axes, *-axes] if held_out.classes else []))
    kept = np.where(weights >= _LEAST_SHARE * weights.sum(), weights, 0)
    return kept * float(weights.sum() / kept.sum())


def _pattern_search(cost: Callable[[Floats], float], point: Floats, moves: list[Floats]) -> Floats:
    """Minimises `cost` among weights from 0 to 2 that are not all 0."""
    least = cost(point)
    for size in (1 / 4, 1 / 16, 1 / 64):
        improved = True
        while improved:
            improved = False
            for move in moves:
                moved = point + size * move
                if moved.min() >= 0 and 0 < moved.max() <= 2 and (value := cost(moved)) < least:
                    point, least, improved = moved, value, True
    return point
