"""The report's sections on the columns: their effects, and their drift from the training data."""

from collections.abc import Sequence

import numpy as np

from hornbeam._types import Floats
from hornbeam.data.drift import Finding
from hornbeam.data.values import Kind
from hornbeam.inspection.formatting import (
    brief,
    column_title,
    counted,
    in_units,
    label_text,
    prediction_title,
    rounded,
    shortened,
)
from hornbeam.inspection.palette import SERIES
from hornbeam.inspection.partial_dependence import PartialDependence, partial_dependence
from hornbeam.inspection.sampling import RowSample
from hornbeam.model import Model
from hornbeam.review import markup, scales
from hornbeam.review.chart import Chart
from hornbeam.review.markup import text

_MOST_LISTED, _MOST_DRAWN, _MOST_LABELS, _POINTS, _MOST_FINDINGS = 12, 6, 10, 30, 30
_PROBLEMS = {
    "out_of_range": "outside the range in training",
    "unseen_category": "a label that training did not have",
    "missing_value": "missing, as none was in training",
    "time_zone": "a time zone unlike that in training",
}


def effects_section(model: Model, sample: RowSample, outputs: list[int], threads: int) -> str:
    """Ranks the columns by their SHAP values, and draws the first ones for some outputs."""
    spec, scorer = model._spec, model._predictor.scorer
    try:
        values = scorer.explain(sample.inputs, threads, False)[0]
    except ValueError as error:  # some imported models have no covers
        return markup.section("Top columns", markup.note(f"Not available: {text(error, 300)}."))
    sizes = sample.weights @ np.abs(values).sum(axis=2)
    ranked = [at for at in np.argsort(-sizes, kind="stable")[:_MOST_LISTED].tolist() if sizes[at]]
    if not ranked:
        return markup.section("Top columns", markup.note("No column moves the predictions."))
    drawn = [at for at in ranked if at not in spec.schema.text_columns()][:_MOST_DRAWN]
    found = (
        partial_dependence(spec, scorer, sample, x, spec.link, _POINTS, threads) for x in drawn
    )
    charts = markup.grid(_chart(each, outputs).html() for each in found)
    labels = [spec.output_labels[k] for k in outputs] if spec.output_labels else []
    about = (
        f"The {text(prediction_title(spec, False))} if every row had the same value of one column "
        "(partial dependence), for a category at the labels that matter most."
    )
    key = markup.key(zip(labels, SERIES, strict=False)) if labels else ""
    return markup.section(
        "Top columns",
        _ranking(sample, sizes, ranked, len(spec.output_labels) > 1),
        markup.subsection("Their effects", charts and markup.note(about) + key + charts),
    )


def _ranking(sample: RowSample, sizes: Floats, ranked: list[int], has_outputs: bool) -> str:
    lines = [
        [
            text(column_title(sample.columns[at].name)),
            rounded(sizes[at], 3),
            f"{sizes[at] / sizes.sum():.1%}",
            markup.bar(260 * (sizes[at] / sizes.max())),
        ]
        for at in ranked
    ]
    about = (
        "How far each column moves a row's margin: the mean size of its SHAP values"
        f"{', added over the outputs' * has_outputs}, on {counted(len(sample.inputs), 'row')}."
    )
    return markup.note(about) + markup.table(["Column", "Effect", "Share", ""], lines, range(1, 3))


def _chart(found: PartialDependence, outputs: list[int]) -> Chart:
    title = column_title(found.column.name)
    if found.column.kind is not Kind.CATEGORY:
        return _number_chart(title, found, found.means[:, outputs])
    found = found.main_labels(_MOST_LABELS)
    labels = [shortened(label_text(found.column, code), 20) for code in found.grid]
    means = found.means[:, outputs]
    x = scales.of_numbers(means.ravel(), "", 4)
    chart = Chart(title, x, scales.of_labels(labels))
    for own, colour in zip(means.T, SERIES, strict=False):
        chart.dots(own, range(len(own)), colour)
    return chart


def _number_chart(title: str, found: PartialDependence, means: Floats) -> Chart:
    known = ~np.isnan(found.grid)
    x, unit = in_units(found.column, found.grid[known])
    if x.dtype.kind == "M":
        x, scale = found.grid[known], scales.of_times(found.grid[known])
    else:
        scale = scales.of_numbers(x, unit.strip(" ()"), are_whole=bool((x == np.floor(x)).all()))
    place = None
    if not known.all():
        scale, place = scales.with_place(scale, "missing")
    chart = Chart(title, scale, scales.of_numbers(means.ravel(), ""))
    for own, colour in zip(means.T, SERIES, strict=False):
        (chart.line if len(x) > _MOST_LABELS else chart.dotted_line)(x, own[known], colour)
        if place is not None:
            chart.dots([place], own[-1:], colour)
    return chart


def drift_section(model: Model, findings: Sequence[Finding], rows: int) -> str:
    lines = [
        [
            text(column_title(each.column)),
            _PROBLEMS[each.problem],
            f"{each.count:,}",
            f"{100 * each.count / rows:.3g}%",
            "" if each.example is None else text(_example(each.example), 60),
        ]
        for each in sorted(findings, key=lambda each: -each.count)[:_MOST_FINDINGS]
    ]
    about = "These are values" if lines else "The rows have no values"
    about += " that training never saw. A shift among familiar values does not show here."
    if len(findings) > len(lines):
        about += f" The {len(lines)} commonest of {len(findings):,} findings are listed."
    if model.params.loss is None:
        about += " An imported model does not record its ranges, so only labels are checked."
    headings = ["Column", "Finding", "Rows", "Share", "Example"]
    table = markup.table(headings, lines, range(2, 4)) if lines else ""
    return markup.section("Drift from the training data", markup.note(about), table)


def _example(value: object) -> str:
    return brief(value.item() if isinstance(value, np.generic) else value)
