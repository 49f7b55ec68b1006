"""Spreads dots that would hide each other."""

from typing import TYPE_CHECKING, Any

import numpy as np

from hornbeam._types import Floats
from hornbeam.inspection.palette import GREY
from hornbeam.plot.canvas import PLAIN

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_BINS, _WIDEST, _LONGEST_STEP = 120, 0.38, 0.07
DOTS: dict[str, Any] = {"s": 11, "linewidths": 0, "alpha": 0.8, "rasterized": True}
CROSSES: dict[str, Any] = {**DOTS, "marker": "x", "linewidths": 0.7, "color": GREY}


def spread(values: Floats, span: float) -> Floats:
    """Computes beeswarm offsets, wider where more values fall. `span` is the axis's range."""
    bins = np.floor((values - values.min()) / (span or 1) * _BINS)
    order = np.lexsort((np.random.default_rng(0).random(len(values)), bins))
    place = np.empty(len(values))
    place[order] = np.arange(len(values)) - np.searchsorted(bins[order], bins[order])
    steps = np.ceil(place / 2) * np.where(place % 2, 1, -1)
    offsets: Floats = steps * min(_LONGEST_STEP, _WIDEST / max(steps.max(), 1))
    return offsets


def shap_axis(ax: "Axes", suffix: str) -> None:
    ax.axvline(0, color=GREY, linewidth=0.8, zorder=0)
    ax.set_xlabel(f"SHAP value{suffix}", **PLAIN)
