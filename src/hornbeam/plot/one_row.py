"""The waterfall plot: how one row's SHAP values add up to its margin."""

import operator
from typing import TYPE_CHECKING

import numpy as np

from hornbeam._types import Floats, Label
from hornbeam.explanation import Explanation
from hornbeam.inspection.formatting import brief, column_title, rounded, signed
from hornbeam.plot.canvas import BLUE, GREY, PLAIN, RED, axes_of_rows, literal
from hornbeam.plot.selecting import fold_columns, one_output

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def waterfall(
    explanation: Explanation,
    row: int = 0,
    *,
    output: Label | None = None,
    max_columns: int = 12,
    ax: "Axes | None" = None,
) -> "Axes":
    """Plots one row's SHAP values as steps from the base value to the row's margin.

    Args:
        explanation: The result of `Model.explain`.
        row: The row's position in the explanation.
        output: The class or output to show; by default, the one with the row's highest margin.
        max_columns: The most lines to draw. The last adds up the columns that do not fit.
        ax: The Axes to draw on; by default, those of a new figure.

    Returns:
        The matplotlib Axes.

    Example:
        >>> hb.plot.waterfall(model.explain(X), row=3)
    """
    if not -len(explanation) <= operator.index(row) < len(explanation):
        raise ValueError(f"there is no row {row}: the explanation has {len(explanation):,}")
    single, suffix = one_output(explanation[row], output)
    names = [
        f"{literal(column_title(name), 28)} = {literal(brief(value), 26)}"
        for name, value in zip(single.columns, single.display_data()[0], strict=True)
    ]
    steps, labels, _ = fold_columns(single.values[0], np.abs(single.values[0]), names, max_columns)
    levels = single.base_values[0] + np.r_[0, np.cumsum(steps)]
    ax = axes_of_rows(ax, ["base value", *labels, "margin"])
    _draw_steps(ax, steps, levels)
    _draw_ends(ax, levels)
    room = 0.16 * (float(np.ptp(levels)) or abs(levels[0]) or 1)
    ax.set_xlim(levels.min() - room, levels.max() + room)
    ax.set_xlabel(f"margin{suffix}", **PLAIN)
    return ax


def _draw_steps(ax: "Axes", steps: Floats, levels: Floats) -> None:
    places = np.arange(len(levels))
    colours = [RED if step > 0 else BLUE for step in steps]
    bars = ax.barh(places[1:], steps, height=0.66, left=levels[:-1], color=colours)
    ax.bar_label(bars, [signed(step) for step in steps], padding=4, fontsize="small")
    ax.vlines(levels, places, places + 1, color=GREY, linewidth=0.8, zorder=0)


def _draw_ends(ax: "Axes", levels: Floats) -> None:
    ends = [(levels[0], 0), (levels[-1], len(levels))]
    ax.plot(*zip(*ends, strict=True), "o", color=ax.xaxis.label.get_color(), markersize=5)
    for end in ends:
        ax.annotate(
            rounded(end[0]), end, (6, 0), textcoords="offset points", va="center", weight="bold"
        )
