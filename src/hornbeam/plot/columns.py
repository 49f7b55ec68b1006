"""Plots that rank the columns: importance, and the SHAP summary."""

from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from hornbeam._types import Label
from hornbeam.data.values import Kind
from hornbeam.explanation import Explanation
from hornbeam.inspection.booleans import is_boolean
from hornbeam.inspection.formatting import column_title, rounded
from hornbeam.inspection.palette import BLUE, GREY
from hornbeam.model import Model
from hornbeam.plot.canvas import PLAIN, axes_of_rows, literal
from hornbeam.plot.colouring import LOW_TO_HIGH, ranks
from hornbeam.plot.selecting import fold_columns, of_output, one_output, some_rows
from hornbeam.plot.swarm import CROSSES, DOTS, shap_axis, spread

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.collections import PathCollection

_UNORDERED = "#cc79a7"
_TITLES = {
    "gain": "total gain",
    "splits": "number of splits",
    "effect": "mean effect on the margin",
}


def importance(
    model: Model,
    kind: Literal["gain", "splits", "effect"] = "gain",
    *,
    output: Label | None = None,
    max_columns: int = 15,
    ax: "Axes | None" = None,
) -> "Axes":
    """Plots each column's importance as a bar, largest first.

    Args:
        model: A fitted model.
        kind: The total gain, the number of splits or the effect on the margin, as
            in `Model.importance`.
        output: A class or an output, to count only its trees.
        max_columns: The most lines to draw. The last adds up the columns that do not fit.
        ax: The Axes to draw on; by default, those of a new figure.

    Returns:
        The matplotlib Axes.

    Examples:
        >>> hb.plot.importance(model, "splits")
    """
    amounts = np.array(list(model.importance(kind, output=output).values()))
    names = [literal(column_title(name)) for name in model.columns]
    lengths, labels, shown = fold_columns(amounts, amounts, names, max_columns)
    ax = axes_of_rows(ax, labels, row_height=0.28)
    colours = [BLUE if place < len(shown) else GREY for place in range(len(labels))]
    bars = ax.barh(range(len(labels)), lengths, height=0.7, color=colours)
    ax.bar_label(bars, [rounded(length) for length in lengths], padding=3, fontsize="small")
    ax.set_xlim(min(lengths.min(), 0), 1.14 * lengths.max() or 1)
    if kind == "gain" and not any(model.importance().values()):
        ax.set_title('this model records no gains; try kind="splits"', loc="left")
    ax.set_xlabel(_TITLES[kind] + of_output(output), **PLAIN)
    return ax


def summary(
    explanation: Explanation,
    *,
    output: Label | None = None,
    max_columns: int = 15,
    max_rows: int = 2000,
    ax: "Axes | None" = None,
) -> "Axes":
    """Plots SHAP values as a beeswarm: a dot for each row and column, coloured by its value.

    Args:
        explanation: The result of `Model.explain`.
        output: The class or output to show; by default, the one with the highest mean margin.
        max_columns: The most lines to draw. The last adds up the columns that do not fit.
        max_rows: The most rows to draw, sampled in the same way each time.
        ax: The Axes to draw on; by default, those of a new figure.

    Returns:
        The matplotlib Axes.

    Examples:
        >>> hb.plot.summary(model.explain(X))
    """
    explanation, suffix = one_output(explanation, output)
    sizes = np.abs(explanation.values).mean(axis=0)
    sample = some_rows(explanation, max_rows)
    names = [literal(column_title(name)) for name in explanation.columns]
    values, labels, shown = fold_columns(sample.values, sizes, names, max_columns)
    ax = axes_of_rows(ax, labels, row_height=0.4)
    span, key, scale = float(np.ptp(values)), {}, None
    for place, x in enumerate(values.T):
        y = place + spread(x, span)
        if place == len(shown):
            ax.scatter(x, y, color=GREY, **DOTS)
            continue
        data = sample.data[:, shown[place]]
        known = ~np.isnan(data)
        column = sample._columns[shown[place]]
        if column.kind is Kind.CATEGORY and not is_boolean(column):
            key["category"] = ax.scatter(x[known], y[known], color=_UNORDERED, **DOTS)
        else:
            ranked = ranks(data[known])
            scale = ax.scatter(x[known], y[known], c=ranked, cmap=LOW_TO_HIGH, clim=(0, 1), **DOTS)
        if not known.all():
            key["missing"] = ax.scatter(x[~known], y[~known], **CROSSES)
    shap_axis(ax, suffix)
    _explain_colours(ax, scale, key)
    return ax


def _explain_colours(
    ax: "Axes", scale: "PathCollection | None", key: "dict[str, PathCollection]"
) -> None:
    if scale is not None:
        bar = ax.figure.colorbar(scale, cax=ax.inset_axes((1.02, 0.05, 0.02, 0.9)))
        bar.set_ticks([0, 1], labels=["low", "high"])
        bar.set_label("the row's value", labelpad=-16)
    if key:
        above: dict[str, Any] = {"loc": "lower right", "bbox_to_anchor": (1, 1), "borderaxespad": 0}
        ax.legend(key.values(), key, ncols=2, frameon=False, markerscale=1.8, **above)
