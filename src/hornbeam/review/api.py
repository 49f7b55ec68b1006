"""`hb.report`, which reads the caller's rows."""

from collections.abc import Sequence
from typing import Any

from hornbeam.data.offsets import offsets_of_table
from hornbeam.data.row_values import is_reordered, warn_of_other_order
from hornbeam.model import Model, require_model
from hornbeam.review.page import Report, build_report
from hornbeam.review.scores import loss_of
from hornbeam.training.target_columns import TargetColumns
from hornbeam.training.target_format import TargetFormat
from hornbeam.training.weights import read_weights


def report(
    model: Model,
    X: Any,
    y: Any,
    *,
    sample_weight: Any = None,
    offset: Any = None,
    group: Any = None,
    metric: str | Sequence[str] | None = None,
    n_jobs: int | None = None,
) -> Report:
    """Makes a self-contained page for a model's reviewer, from rows whose targets are known.

    It has the scores beside a constant guess; calibration, ROC and lift, or residuals; the top
    columns with their effects; drift from the training data; and how the model was trained.

    Args:
        model: A fitted or imported model.
        X: A table in memory, best of rows that training has not seen.
        y: The targets, or the name of their column, as in `hb.train`.
        sample_weight: The rows' weights, or the name of their column.
        offset: The rows' offsets, as in `Model.predict`.
        group: For a ranking, each row's query, or the name of its column.
        metric: Names from `hb.metrics`; by default, those that suit the model.
        n_jobs: Threads; by default, all usable.

    Returns:
        A report, which shows itself in a notebook, and has `save(path)` and `scores`.

    Examples:
        >>> hb.report(model, test, "price").save("report.html")
    """
    require_model(model)
    spec, names = model._spec, [metric] if isinstance(metric, str) else list(metric or ())
    if hasattr(X, "__arrow_c_stream__") and not hasattr(X, "__len__"):
        raise TypeError(
            "X is a stream, but a report reads its rows several times; collect it first"
        )
    table = model._predictor.encoder.open(X, model._predictor.offset_column(offset))
    if not table.rows:
        raise ValueError("X has 0 rows; a report needs at least one")
    if y is None:
        raise ValueError("a report needs y, the targets of the rows")
    warn_of_other_order(table, {"y": y, "sample_weight": sample_weight, "group": group})
    weights = read_weights(table, sample_weight, "sample_weight")
    offsets = None
    if offset is not None or spec.schema.offset:
        offsets = offsets_of_table(spec.schema.offset, table, offset, spec.forest.output_count)
    target_format = TargetFormat(loss_of(spec, group is not None), spec.classes, {}, False)
    columns, expected = TargetColumns(table, y, "y"), list(spec.output_names)
    if is_reordered(columns.names, expected):
        raise ValueError(f"y has the columns {list(columns.names)}, not in the order {expected}")
    targets = target_format.read(table, columns, weights, offsets, group)
    findings = model.check(X, n_jobs=n_jobs)
    predictions = model.predict(X, offset=targets.offset, n_jobs=n_jobs)
    return build_report(model, X, targets, predictions, names, findings, n_jobs)
