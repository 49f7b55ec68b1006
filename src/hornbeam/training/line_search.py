"""A line search that needs only the slope of a convex loss."""

from collections.abc import Callable

import numpy as np

from hornbeam._types import Array, Floats

_HALVINGS = 54


def find_steps(slopes: Callable[[Floats], Floats], count: int, scale: float) -> Floats:
    """Where each of `count` slopes reaches zero; 0 for one that never does.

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
