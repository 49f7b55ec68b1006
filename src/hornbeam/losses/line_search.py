"""A line search that needs only the slope of a convex loss."""

from collections.abc import Callable
from functools import partial

import numpy as np

from hornbeam._types import Array, Floats
from hornbeam.data.targets import Targets, by_output
from hornbeam.losses.base import Derivatives

_HALVINGS = 54


def find_steps(slopes: Callable[[Floats], Floats], count: int, scale: float) -> Floats:
    """Finds where each of `count` slopes reaches zero; 0 for one that never does.

    `scale` is roughly how far away that may be.
    """
    with np.errstate(all="ignore"):
        direction = -np.sign(slopes(np.zeros(count)))

        def falls_at(distances: Floats) -> Array:
            return slopes(direction * distances) * direction < 0

        near, far = np.zeros(count), np.full(count, min(scale, 1.0) or 1.0)
        while (falling := falls_at(far)).any():
            if far.max() > 1024 * max(scale, 1.0):
                direction[falling] = 0
                break
            near, far = np.where(falling, far, near), np.where(falling, 4 * far, far)
        for _ in range(_HALVINGS):
            middle = near / 2 + far / 2
            falling = falls_at(middle)
            near, far = np.where(falling, middle, near), np.where(falling, far, middle)
    steps: Floats = direction * far
    return steps


def find_constants(derivatives: Derivatives, targets: Targets, outputs: int) -> Floats:
    """Finds the best constant of each output in turn, for a loss with no formula for it."""
    offsets = 0.0 if targets.offset is None else by_output(targets.offset)
    margins = np.zeros((outputs, len(targets.y))) + offsets
    finite = np.nan_to_num(targets.y, posinf=0, neginf=0)
    scale = targets.maximum(np.abs(margins)) + targets.maximum(np.abs(finite))
    constants = np.zeros(outputs)

    def slope(output: int, step: Floats) -> Floats:
        moved = margins.copy()
        moved[output] += step
        return np.array([targets.total(derivatives(moved)[0][output])])

    for output in range(outputs):
        constants[output] = find_steps(partial(slope, output), 1, scale)[0]
        margins[output] += constants[output]
    return constants
