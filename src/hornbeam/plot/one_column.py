"""The dependence plot: a column's SHAP value against its value."""

from typing import TYPE_CHECKING, Any

import numpy as np

from hornbeam._types import Array, ColumnName, Floats, Label
from hornbeam.data.schema import Column
from hornbeam.data.values import Kind
from hornbeam.explanation import Explanation
from hornbeam.inspection.formatting import column_title, counted, label_text
from hornbeam.inspection.palette import BLUE, GREY
from hornbeam.inspection.partial_dependence import label_sizes
from hornbeam.plot.canvas import PLAIN, axes, axes_of_rows, literal, require_positive
from hornbeam.plot.colouring import Colouring
from hornbeam.plot.number_axis import number_axis, strips_beside
from hornbeam.plot.selecting import column_position, largest, one_output, some_rows
from hornbeam.plot.swarm import CROSSES, DOTS, shap_axis, spread

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def dependence(
    explanation: Explanation,
    column: ColumnName,
    *,
    color: ColumnName | None = None,
    output: Label | None = None,
    max_labels: int = 20,
    max_rows: int = 5000,
    ax: "Axes | None" = None,
) -> "Axes":
    """Plots a column's SHAP value against its value, with a dot for each row.

    A category column has a line of dots for each of the labels whose values are largest.

    Args:
        explanation: The result of `Model.explain`.
        column: The column's name, or its position if the model was trained on an array.
        color: A second column to colour the dots by, which shows how the two interact.
        output: The class or output to show; by default, the one with the highest mean margin.
        max_labels: The most lines for the labels of a category. The last pools the others.
        max_rows: The most rows to draw, sampled in the same way each time.
        ax: The Axes to draw on; by default, those of a new figure.

    Returns:
        The matplotlib Axes.

    Examples:
        >>> hb.plot.dependence(model.explain(X), "size", color="city")
    """
    require_positive(max_labels=max_labels)
    position = column_position(explanation.columns, column, "the explanation")
    explanation, suffix = one_output(explanation, output)
    sample, described = some_rows(explanation, max_rows), explanation._columns[position]
    data, values = sample.data[:, position], sample.values[:, position]
    colouring = None if color is None else _colouring(sample, color)
    colours = colouring.colours() if colouring else None
    if described.kind is Kind.CATEGORY:
        ax = _by_label(ax, _label_groups(described, data, values, max_labels), values, colours)
        ax.set_title(literal(column_title(column), 48), loc="left", **PLAIN)
        shap_axis(ax, suffix)
    else:
        ax = _by_number(axes(ax), described, data, values, colours)
        ax.set_ylabel(f"SHAP value{suffix}", **PLAIN)
    if colouring:
        colouring.draw_key(ax)
    return ax


def _colouring(explanation: Explanation, column: ColumnName) -> Colouring:
    position = column_position(explanation.columns, column, "the explanation")
    return Colouring(explanation._columns[position], explanation.data[:, position])


def _style(colours: Floats | None, rows: Array, is_missing: bool) -> dict[str, Any]:
    style = CROSSES if is_missing else {**DOTS, "color": BLUE}
    return style if colours is None else {**style, "color": colours[rows]}


# A label, the rows that have it, and whether they are the missing ones.
_Group = tuple[str, Array, bool]


def _label_groups(column: Column, data: Floats, values: Floats, most: int) -> list[_Group]:
    missing = np.isnan(data)
    codes, places, counts = np.unique(data[~missing], return_inverse=True, return_counts=True)
    shown, rest = largest(label_sizes(np.bincount(places, np.abs(values[~missing])), counts), most)
    groups = [(literal(label_text(column, code)), data == code, False) for code in codes[shown]]
    groups.sort(key=lambda group: -values[group[1]].mean())
    if rest:
        groups.append((counted(len(rest), "other label"), np.isin(data, codes[rest]), False))
    if missing.any():
        groups.append((label_text(column, np.nan), missing, True))
    return groups


def _by_label(
    ax: "Axes | None", groups: list[_Group], values: Floats, colours: Floats | None
) -> "Axes":
    ax = axes_of_rows(ax, [label for label, _, _ in groups], row_height=0.28)
    ax.grid(axis="y", color=GREY, alpha=0.2, linewidth=0.6)
    for place, (_, rows, is_missing) in enumerate(groups):
        y = place + spread(values[rows], float(np.ptp(values)))
        ax.scatter(values[rows], y, **_style(colours, rows, is_missing))
    return ax


def _by_number(
    ax: "Axes", column: Column, data: Floats, values: Floats, colours: Floats | None
) -> "Axes":
    finite = np.isfinite(data)
    x = number_axis(ax, column, data[finite])
    ax.axhline(0, color=GREY, linewidth=0.8, zorder=0)
    ax.scatter(x, values[finite], **_style(colours, finite, False))
    off_axis = {"-inf": data == -np.inf, "inf": data == np.inf, "missing": np.isnan(data)}
    if strips := {name: rows for name, rows in off_axis.items() if rows.any()}:
        side = strips_beside(ax, strips)
        side.axhline(0, color=GREY, linewidth=0.8, zorder=0)
        for place, rows in enumerate(strips.values()):
            x = place + spread(values[rows], float(np.ptp(values)))
            side.scatter(x, values[rows], **_style(colours, rows, True))
    return ax
