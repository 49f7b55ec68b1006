"""Split-conformal intervals (Lei and others, 2018), scaled by a model's own spreads."""

import math

import numpy as np

from hornbeam._core import Calibration, Link
from hornbeam._types import Floats
from hornbeam.diagnostics import Diagnostic, Row
from hornbeam.spec.links import traits_of


def calibrate(predictions: Floats, y: Floats, link: Link) -> Calibration:
    """Scores each row's error in units of its spread. The core makes intervals from those."""
    lowest, highest = link.range
    if (outside := (y < lowest) | (y > highest)).any():
        row = int(outside.argmax())
        raise ValueError(
            Diagnostic(
                f"y is {y[row]} at ", Row(row, "y"), f", which the {link.name} link cannot reach"
            )
        )
    centres, spreads = _centres_and_spreads(predictions, link)
    # Quantiles may coincide, and so need some room. A standard deviation is never 0.
    divisor = 1e6 if traits_of(link).gives_mean_and_std else 100
    least_spread = math.fsum(spreads / len(spreads)) / divisor or 1.0
    return Calibration(np.sort(np.abs(y - centres) / (spreads + least_spread)), least_spread)


def _centres_and_spreads(predictions: Floats, link: Link) -> tuple[Floats, Floats]:
    if predictions.shape[1] == 1:
        return predictions[:, 0], np.zeros(len(predictions))
    if traits_of(link).gives_mean_and_std:
        return predictions[:, 0], predictions[:, 1]
    low, high = predictions[:, 0] / 2, predictions[:, -1] / 2
    return low + high, high - low
