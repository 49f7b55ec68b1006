"""The partial dependence plot: the mean prediction against a column's value."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from hornbeam import _core
from hornbeam._types import ColumnName, Label
from hornbeam.data.values import Kind
from hornbeam.inspection import partial_dependence as computing
from hornbeam.inspection.booleans import with_booleans
from hornbeam.inspection.formatting import column_title, label_text, prediction_title
from hornbeam.inspection.palette import GREY, SERIES
from hornbeam.inspection.partial_dependence import PartialDependence
from hornbeam.inspection.sampling import rows_in_memory, sample_rows
from hornbeam.model import Model, require_model
from hornbeam.plot.canvas import PLAIN, axes, axes_of_rows, legend, literal, require_positive
from hornbeam.plot.number_axis import number_axis, strips_beside
from hornbeam.plot.selecting import column_position, of_output
from hornbeam.runtime import thread_count
from hornbeam.spec.model_spec import output_position

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def partial_dependence(
    model: Model,
    X: Any,
    column: ColumnName,
    *,
    output: Label | None = None,
    offset: Any = None,
    margin: bool = False,
    max_points: int = 60,
    max_labels: int = 20,
    max_rows: int = 2000,
    ax: "Axes | None" = None,
) -> "Axes":
    """Plots the mean prediction when every row of `X` is given each value of a column in turn.

    Features that are derived from the column follow it.

    Args:
        model: A fitted model.
        X: Any table that `Model.predict` takes. The values to try come from it too.
        column: The column's name, or its position if the model was trained on an array.
        output: The class or output to show; by default, the eight that vary most.
        offset: The rows' offsets, as in `Model.predict`.
        margin: Whether to average the margin, and not the prediction.
        max_points: The most values of a number or a time to try.
        max_labels: The most labels of a category to draw: those that matter most.
        max_rows: The most rows to average over, sampled in the same way each time.
        ax: The Axes to draw on; by default, those of a new figure.

    Returns:
        The matplotlib Axes.

    Examples:
        >>> hb.plot.partial_dependence(model, X, "size")
    """
    require_model(model)
    require_positive(max_points=max_points, max_labels=max_labels, max_rows=max_rows)
    spec, predictor, threads = model._spec, model._predictor, thread_count(None)
    position = column_position(model.columns, column, "the model")
    chosen = None if output is None else [output_position(spec.output_labels, output)]
    link = _core.Link() if margin else computing.prediction_link(spec)
    batches, most = predictor.open_batches(X, offset), rows_in_memory(spec.forest, max_rows)
    columns = with_booleans(spec.schema, predictor.encoder, X)
    sample = sample_rows(spec.schema, columns, predictor.encoder, batches, most, threads)
    found = computing.partial_dependence(
        spec, predictor.scorer, sample, position, link, max_points, threads
    )
    shown = chosen or sorted(np.argsort(-np.ptp(found.means, axis=0))[: len(SERIES)].tolist())
    found = replace(found, means=found.means[:, shown])
    title = literal(prediction_title(spec, link is not spec.link), 48) + of_output(output)
    if found.column.kind is Kind.CATEGORY:
        ax = _by_label(ax, found, max_labels, title)
    else:
        ax = _by_number(axes(ax), found, title)
    if len(shown) > 1:
        legend(ax, ax.lines[-len(shown) :], [literal(spec.output_labels[k]) for k in shown])
    return ax


def _by_label(ax: "Axes | None", found: PartialDependence, most: int, title: str) -> "Axes":
    kept = found.main_labels(most)
    ax = axes_of_rows(ax, [literal(label_text(kept.column, code)) for code in kept.grid], 0.28)
    ax.grid(axis="y", color=GREY, alpha=0.2, linewidth=0.6)
    for means, colour in zip(kept.means.T, SERIES, strict=False):
        ax.plot(means, range(len(means)), "o", color=colour)
    heading = literal(column_title(kept.column.name), 48)
    if len(kept.grid) < len(found.grid):
        heading += f": the {len(kept.grid)} labels that matter most"
    ax.set_title(heading, loc="left", **PLAIN)
    ax.set_xlabel(title, **PLAIN)
    return ax


def _by_number(ax: "Axes", found: PartialDependence, title: str) -> "Axes":
    known = ~np.isnan(found.grid)
    x = number_axis(ax, found.column, found.grid[known])
    side = None if known.all() else strips_beside(ax, ["missing"])
    for means, colour in zip(found.means.T, SERIES, strict=False):
        ax.plot(x, means[known], color=colour, marker="o", markersize=2.5)
        if side is not None:
            side.plot(0, means[-1], "o", color=colour)
    ax.set_ylabel(title, **PLAIN)
    return ax
