"""The waterfall plot: how one row's SHAP values add up to its margin, and so its prediction."""

import operator
from typing import TYPE_CHECKING, Any

import numpy as np

from hornbeam._types import Floats, Label
from hornbeam.explanation import Explanation
from hornbeam.inspection.formatting import brief, column_title, rounded, signed
from hornbeam.inspection.palette import BLUE, GREY, RED
from hornbeam.plot.canvas import PLAIN, axes_of_rows, literal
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
    """Plots one row's SHAP values as steps from the base value to its margin and its prediction.

    Args:
        explanation: The result of `Model.explain`.
        row: The row's position in the explanation.
        output: The class or output to show; by default, the one with the row's highest margin.
        max_columns: The most lines to draw. The last adds up the columns that do not fit.
        ax: The Axes to draw on; by default, those of a new figure.

    Returns:
        The matplotlib Axes.

    Examples:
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
    ends = [(0, levels[0], levels[0]), (len(levels), levels[-1], levels[-1])]
    labels = ["base value", *labels, "margin"]
    if single.predictions is not None:
        ends.append((len(labels), levels[-1], single.predictions[0]))
        labels.append("prediction")
    ax = axes_of_rows(ax, labels)
    _draw_steps(ax, steps, levels)
    _draw_ends(ax, ends)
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


def _draw_ends(ax: "Axes", ends: list[tuple[int, float, float]]) -> None:
    """Marks each end, given as its line, its place on the margin's axis and its value."""
    lines, places, _ = zip(*ends, strict=True)
    ax.plot(places, lines, "o", color=ax.xaxis.label.get_color(), markersize=5)
    ax.vlines(places[-1], lines[1], lines[-1], color=GREY, linewidth=0.8, linestyle=":", zorder=0)
    beside: dict[str, Any] = {"textcoords": "offset points", "va": "center", "weight": "bold"}
    for line, place, value in ends:
        ax.annotate(rounded(value), (place, line), (6, 0), **beside)
