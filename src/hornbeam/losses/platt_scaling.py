"""Fits Platt's scaling of a classifier's margins: one slope, and a shift for each output."""

import numpy as np

from hornbeam._types import Floats
from hornbeam.data.targets import Targets, by_row
from hornbeam.losses.classes import LogLoss

# The penalty on the slope's distance from 1, in rows. It keeps the slope finite where the classes
# do not overlap.
_PRIOR = 1.0
_MOST_STEPS, _TOLERANCE = 200, 1e-10


def fit_scaling(margins: Floats, y: Floats) -> tuple[float, Floats]:
    """Finds the slope and the shifts of `(outputs, rows)` margins that give the least log loss."""
    targets, loss = Targets(y), LogLoss()
    derivatives = loss._derivatives(targets, len(margins), 1)

    def totals(values: Floats) -> Floats:
        return np.array([targets.total(row) for row in values])

    def scaled(point: Floats) -> Floats:
        return np.asarray(point[0] * margins + point[1:, None])

    def cost(point: Floats) -> float:
        own = targets.total(loss.value(y, by_row(scaled(point))))
        return own + _PRIOR / 2 * float(np.square(point[0] - 1))

    def newton_step(point: Floats) -> Floats:
        gradients, hessians = derivatives(scaled(point))
        assert hessians is not None
        curvatures = totals(hessians) + _TOLERANCE
        # About these centres, the slope and the shifts hardly depend on each other.
        centres = totals(hessians * margins) / curvatures
        centred = margins - centres[:, None]
        gradient = sum(totals(gradients * centred)) + _PRIOR * (point[0] - 1)
        slope = -gradient / (sum(totals(hessians * centred * centred)) + _PRIOR)
        return np.append(slope, -totals(gradients) / curvatures - slope * centres)

    point = np.r_[1.0, np.zeros(len(margins))]
    least = cost(point)
    for _ in range(_MOST_STEPS):
        step = newton_step(point)
        while np.abs(step).max() > _TOLERANCE and not (lower := cost(point + step)) < least:
            step /= 2
        if not np.abs(step).max() > _TOLERANCE:
            break
        point, least = point + step, lower
    return float(point[0]), point[1:]
