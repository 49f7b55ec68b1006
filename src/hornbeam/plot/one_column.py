"""The dependence plot: a column's SHAP value against its value."""

from datetime import datetime
from difflib import get_close_matches
from typing import TYPE_CHECKING

import numpy as np

from hornbeam._types import Array, ColumnName, Floats, Label
from hornbeam.data.schema import Column
from hornbeam.data.values import Kind
from hornbeam.explanation import Explanation
from hornbeam.inspection.formatting import brief, column_title, counted
from hornbeam.plot.canvas import BLUE, GREY, PLAIN, axes, axes_of_rows, literal, require_positive
from hornbeam.plot.selecting import largest, one_output, some_rows
from hornbeam.plot.swarm import CROSSES, DOTS, shap_axis, spread

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_SECONDS_IN = {"days": 86_400, "hours": 3_600, "minutes": 60}


def dependence(
    explanation: Explanation,
    column: ColumnName,
    *,
    output: Label | None = None,
    max_labels: int = 20,
    max_rows: int = 5000,
    ax: "Axes | None" = None,
) -> "Axes":
    """Plots a column's SHAP value against its value, with a dot for each row.

    A category column has a line of dots for each of its commonest labels.

    Args:
        explanation: The result of `Model.explain`.
        column: The column's name, or its position if the model was trained on an array.
        output: The class or output to show; by default, the one with the highest mean margin.
        max_labels: The most lines for the labels of a category. The last pools the rarer ones.
        max_rows: The most rows to draw, sampled in the same way each time.
        ax: The Axes to draw on; by default, those of a new figure.

    Returns:
        The matplotlib Axes.

    Example:
        >>> hb.plot.dependence(model.explain(X), "size")
    """
    require_positive(max_labels=max_labels)
    position = _position(explanation.columns, column)
    explanation, suffix = one_output(explanation, output)
    sample, described = some_rows(explanation, max_rows), explanation._columns[position]
    data, values = sample.data[:, position], sample.values[:, position]
    if described.kind is Kind.CATEGORY:
        ax = _by_label(ax, _label_groups(described, data, values, max_labels), values)
        ax.set_title(literal(column_title(column), 48), loc="left", **PLAIN)
        shap_axis(ax, suffix)
    else:
        ax = _by_number(axes(ax), described, data, values)
        ax.set_ylabel(f"SHAP value{suffix}", **PLAIN)
    return ax


def _position(names: list[ColumnName], column: ColumnName) -> int:
    if column not in names:
        nearest = get_close_matches(str(column), list(map(str, names)), n=1)
        hint = f"; did you mean {nearest[0]!r}?" if nearest else ""
        raise ValueError(f"the explanation has no column {column!r}{hint}")
    return names.index(column)


# A label, the rows that have it, and whether they are the missing ones.
_Group = tuple[str, Array, bool]


def _label_groups(column: Column, data: Floats, values: Floats, most: int) -> list[_Group]:
    missing = np.isnan(data)
    codes, counts = np.unique(data[~missing], return_counts=True)
    shown, rest = largest(counts, most)
    groups = [(literal(brief(column.decode(code))), data == code, False) for code in codes[shown]]
    groups.sort(key=lambda group: -values[group[1]].mean())
    if rest:
        groups.append((counted(len(rest), "other label"), np.isin(data, codes[rest]), False))
    if missing.any():
        groups.append(("missing or unseen", missing, True))
    return groups


def _by_label(ax: "Axes | None", groups: list[_Group], values: Floats) -> "Axes":
    ax = axes_of_rows(ax, [label for label, _, _ in groups], row_height=0.28)
    ax.grid(axis="y", color=GREY, alpha=0.2, linewidth=0.6)
    for place, (_, rows, is_missing) in enumerate(groups):
        y = place + spread(values[rows], float(np.ptp(values)))
        ax.scatter(values[rows], y, **(CROSSES if is_missing else {**DOTS, "color": BLUE}))
    return ax


def _by_number(ax: "Axes", column: Column, data: Floats, values: Floats) -> "Axes":
    from matplotlib.dates import ConciseDateFormatter

    finite = np.isfinite(data)
    x, unit = _in_units(column, data[finite])
    ax.axhline(0, color=GREY, linewidth=0.8, zorder=0)
    ax.scatter(x, values[finite], color=BLUE, **DOTS)
    if x.dtype.kind == "M":
        locator = ax.xaxis.get_major_locator()
        ax.xaxis.set_major_formatter(ConciseDateFormatter(locator))  # type: ignore[no-untyped-call]
    ax.set_xlabel(literal(column_title(column.name), 48) + unit, **PLAIN)
    off_axis = {"-inf": data == -np.inf, "inf": data == np.inf, "missing": np.isnan(data)}
    if strips := {name: values[rows] for name, rows in off_axis.items() if rows.any()}:
        _draw_beside(ax, strips, float(np.ptp(values)))
    return ax


def _in_units(column: Column, data: Floats) -> tuple[Array, str]:
    if column.kind is Kind.NUMBER or not len(data):
        return data, ""
    if all(isinstance(column.decode(end), datetime) for end in (data.min(), data.max())):
        return np.round(data * 1e6).astype("datetime64[us]"), ""
    for unit, seconds in _SECONDS_IN.items():
        if np.abs(data).max() >= 3 * seconds:
            return data / seconds, f" ({unit})"
    return data, " (seconds)"


def _draw_beside(ax: "Axes", strips: dict[str, Floats], span: float) -> None:
    """Draws missing and infinite values in narrow strips beside the x axis."""
    side = ax.inset_axes((1.02, 0, 0.1 * len(strips), 1), sharey=ax)
    side.axhline(0, color=GREY, linewidth=0.8, zorder=0)
    for place, values in enumerate(strips.values()):
        side.scatter(place + spread(values, span), values, **CROSSES)
    side.set_xticks(range(len(strips)), strips)
    side.set_xlim(-0.5, len(strips) - 0.5)
    # Below, its labels would meet the last of the x axis.
    side.tick_params(length=0, labelleft=False, labelbottom=False, labeltop=True)
    side.set_facecolor((0.5, 0.5, 0.5, 0.08))
    side.spines[:].set_visible(False)
