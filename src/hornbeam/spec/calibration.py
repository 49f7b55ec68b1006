"""Split-conformal intervals (Lei and others, 2018), scaled by a quantile model's own widths."""

import math
from dataclasses import dataclass

import numpy as np

from hornbeam._types import Floats
from hornbeam.diagnostics import Diagnostic, Row

# What each link can give, and so what a target must keep within.
_RANGES = {"exp": (0, math.inf), "softplus": (0, math.inf), "sigmoid": (0, 1)}


@dataclass(frozen=True, eq=False)
class Calibration:
    """The errors on calibration rows, from which intervals of any coverage are made."""

    # Rising: how far each calibration row was from its centre, in units of its spread.
    scores: Floats
    # Added to every row's spread, so that none is 0.
    least_spread: float

    def __post_init__(self) -> None:
        scores = self.scores
        is_rising = len(scores) > 0 and scores[0] >= 0 and (scores[1:] >= scores[:-1]).all()
        if not is_rising or not 0 < self.least_spread < math.inf:
            raise ValueError("invalid model: its calibration is malformed")

    @np.errstate(over="ignore", invalid="ignore")  # a prediction or a score may be infinite
    def intervals(self, predictions: Floats, link: str, coverage: float) -> Floats:
        # Rounding first keeps 0.9 times 20 from counting as a little over 18.
        rank = max(math.ceil(round((len(self.scores) + 1) * coverage, 9)), 1)
        if rank > len(self.scores):
            needed = math.ceil(round(coverage / (1 - coverage), 9))
            raise ValueError(
                f"a coverage of {coverage} needs {needed:,} calibration rows, but the model had "
                f"{len(self.scores):,}"
            )
        centres, spreads = _centres_and_spreads(predictions)
        # Widened a little, lest rounding shut out a target that many rows share.
        reach = self.scores[rank - 1] * (spreads + self.least_spread) * (1 + 2.0**-48)
        ends = np.nextafter(np.c_[centres - reach, centres + reach], [-np.inf, np.inf])
        clipped: Floats = np.clip(ends, *_RANGES.get(link, (-math.inf, math.inf)))
        return clipped


def calibrate(predictions: Floats, y: Floats, link: str) -> Calibration:
    lowest, highest = _RANGES.get(link, (-math.inf, math.inf))
    if (outside := (y < lowest) | (y > highest)).any():
        row = int(outside.argmax())
        raise ValueError(
            Diagnostic(f"y is {y[row]} at ", Row(row, "y"), f", which the {link} link cannot reach")
        )
    centres, spreads = _centres_and_spreads(predictions)
    least_spread = math.fsum(spreads / len(spreads)) / 100 or 1.0
    return Calibration(np.sort(np.abs(y - centres) / (spreads + least_spread)), least_spread)


def _centres_and_spreads(predictions: Floats) -> tuple[Floats, Floats]:
    if predictions.ndim == 1:
        return predictions, np.zeros(len(predictions))
    low, high = predictions[:, 0] / 2, predictions[:, -1] / 2
    return low + high, high - low
