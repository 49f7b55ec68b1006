"""Puts the report together, with the sections that suit the model's task."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from hornbeam._types import Floats
from hornbeam.data.drift import Finding
from hornbeam.data.row_values import offset_by_row
from hornbeam.data.targets import Targets
from hornbeam.formats.files import write_atomically
from hornbeam.inspection.booleans import with_booleans
from hornbeam.inspection.formatting import counted, rounded
from hornbeam.inspection.palette import SERIES
from hornbeam.inspection.sampling import affordable_rows, sample_rows
from hornbeam.losses.base import Task
from hornbeam.losses.kernel_loss import KernelLoss
from hornbeam.losses.names import saved_loss
from hornbeam.metric_names import parse_metric
from hornbeam.model import Model
from hornbeam.review import markup, regression
from hornbeam.review.classes import classes_section, commonest_outputs
from hornbeam.review.columns import drift_section, effects_section
from hornbeam.review.outcomes import Outcomes
from hornbeam.review.provenance import training_section
from hornbeam.review.scores import Scores, are_probabilities, compare, loss_of, usual_metrics
from hornbeam.runtime import VERSION, thread_count
from hornbeam.spec.model_spec import ModelSpec
from hornbeam.warn import keeping_warnings

_SAMPLED_ROWS = 2000


@dataclass(frozen=True, eq=False, repr=False)
class Report:
    """One page about a model, from `hb.report`. It shows itself in a notebook.

    Attributes:
        scores: By metric, the score of the `"model"` and that of the best `"constant"`.
    """

    scores: Scores
    _fragment: str = field(kw_only=True)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the page as one HTML file. If that fails, any file there stays as it was."""
        write_atomically(path, markup.page(self._fragment).encode())

    def _repr_html_(self) -> str:
        return self._fragment

    def __repr__(self) -> str:
        scores = ", ".join(f"{name} {rounded(x['model'])}" for name, x in self.scores.items())
        return f"<hornbeam.Report: {scores}; save(path) writes the page>"


def build_report(
    model: Model,
    X: Any,
    targets: Targets,
    predictions: Floats,
    metrics: Sequence[str],
    findings: Sequence[Finding],
    n_jobs: int | None,
) -> Report:
    """Makes the report from the rows, their targets and the model's predictions for them."""
    spec, encoder, threads = model._spec, model._predictor.encoder, thread_count(n_jobs)
    loss = loss_of(spec, targets.group is not None)
    _require_comparable(spec, loss, targets, metrics)
    _require_probabilities(spec, predictions)
    names = metrics or [*usual_metrics(spec, loss, targets), *["brier"] * spec.gives_probabilities]
    scores = compare(spec, loss, predictions, targets, targets, names)
    rows = _outcomes(targets, predictions)
    with keeping_warnings():  # `predict` has given them
        batch = encoder.open(X), _offsets_by_row(spec, targets)
        columns, most = (
            with_booleans(spec.schema, encoder, X),
            affordable_rows(spec.forest, _SAMPLED_ROWS),
        )
        sample = sample_rows(spec.schema, columns, encoder, [batch], most, threads, targets.weight)
    sections = [
        _heading(targets),
        _scores_section(scores),
        _fit_section(spec, loss, rows),
        effects_section(model, sample, _main_outputs(spec, rows), threads),
        drift_section(model, findings, len(predictions)),
        training_section(model),
    ]
    return Report(scores, _fragment=markup.styled("".join(sections)))


def _require_comparable(
    spec: ModelSpec, loss: KernelLoss, targets: Targets, metrics: Sequence[str]
) -> None:
    if spec.custom_loss_is_off_scale and not (loss.needs_groups or spec.classes or metrics):
        raise ValueError(
            f"the loss {spec.params.loss} does not predict on the scale of y; name a metric for it"
        )
    columns, outputs = targets.y[0].size, spec.forest.output_count
    if not spec.classes and loss._output_count(targets.y) != outputs:
        is_known = saved_loss(spec.params.loss) is not None
        hint = "" if is_known else "; its loss is not built in, so each output needs a column"
        raise ValueError(
            f"y has {counted(columns, 'column')}, which does not suit a model of "
            f"{counted(outputs, 'output')}{hint}"
        )


def _require_probabilities(spec: ModelSpec, predictions: Floats) -> None:
    if spec.link_traits.gives_class_number or (spec.classes and not are_probabilities(predictions)):
        raise ValueError(
            f"a report needs probabilities, which this model's {spec.link.name} link does not "
            "give; import one that was trained to give them"
        )


def _offsets_by_row(spec: ModelSpec, targets: Targets) -> Floats | None:
    offset = targets.offset
    return None if offset is None else offset_by_row(offset, spec.forest.output_count)


def _outcomes(targets: Targets, predictions: Floats) -> Outcomes:
    weights = targets.weights_or_ones()
    kept = weights > 0
    y, predicted = (each.reshape(len(kept), -1)[kept] for each in (targets.y, predictions))
    groups = None if targets.group is None else targets.group[kept]
    return Outcomes(y, predicted, weights[kept], groups)


def _heading(targets: Targets) -> str:
    rows = counted(len(targets.y), "row" if targets.weight is None else "weighted row")
    return "<h1>Model report</h1>" + markup.note(f"On {rows}, by hornbeam {VERSION}.")


def _scores_section(scores: Scores) -> str:
    lines = [
        [
            name,
            f"<b>{rounded(pair['model'])}</b>",
            rounded(pair["constant"]),
            "higher" if hasattr(parse_metric(name), "higher_is_better") else "lower",
        ]
        for name, pair in scores.items()
    ]
    about = (
        "The constant is the best one for these rows. "
        "Any rows from training would flatter the model."
    )
    headings = ["Metric", "Model", "Constant guess", "Better is"]
    return markup.section("Scores", markup.note(about), markup.table(headings, lines, range(1, 3)))


def _fit_section(spec: ModelSpec, loss: KernelLoss, rows: Outcomes) -> str:
    if loss.task is Task.CLASSIFICATION:
        return classes_section(spec, rows)
    if loss.needs_groups:
        return regression.ranking_section(rows)
    if loss._is_censored:
        return regression.survival_section(rows) if loss._has_events() else ""
    if spec.link_traits.gives_mean_and_std:
        return regression.normal_coverage_section(rows) + regression.residuals_section(
            spec, rows, [0]
        )
    if (levels := loss._quantile_levels()) and rows.y.shape[1] == 1:
        quantiles = dict(zip(levels, rows.predictions.T, strict=True))
        middle = int(np.abs(np.array(list(quantiles)) - 0.5).argmin())
        coverage = regression.coverage_section(rows, quantiles)
        return coverage + regression.residuals_section(spec, rows, [middle])
    if spec.custom_loss_is_off_scale or rows.y.shape != rows.predictions.shape:
        return ""
    return regression.residuals_section(spec, rows, list(range(rows.y.shape[1])))


def _main_outputs(spec: ModelSpec, rows: Outcomes) -> list[int]:
    """Chooses the outputs to draw. Classes go commonest first, to keep their colours."""
    if spec.gives_probabilities or spec.classes:
        return commonest_outputs(spec, rows)[: len(SERIES)]
    return list(range(spec.forest.output_count))[: len(SERIES)]
