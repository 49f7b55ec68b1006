"""The report's section for a classifier: calibration, ROC, lift and decisions."""

from dataclasses import dataclass

import numpy as np

from hornbeam._types import Array, Floats, Label
from hornbeam.inspection.formatting import rounded
from hornbeam.inspection.palette import SERIES
from hornbeam.review import markup, scales
from hornbeam.review.chart import Chart
from hornbeam.review.curves import RocCurve, binned_means
from hornbeam.review.markup import text
from hornbeam.review.outcomes import Outcomes
from hornbeam.spec.model_spec import ModelSpec

_MOST_LISTED = 20
_TOP_SHARES = np.linspace(0.02, 1, 50)


@dataclass(frozen=True)
class _Class:
    """One class or label, against the rest."""

    label: Label
    truth: Floats
    chances: Floats
    is_chosen: Array
    curve: RocCurve


def classes_section(spec: ModelSpec, rows: Outcomes) -> str:
    classes, count = _commonest(spec, rows), rows.predictions.shape[1]
    drawn = [each for each in classes if each.curve.has_both_sides][: len(SERIES)]
    about = "Dashed lines show perfect calibration, and a constant guess."
    if count > 1:
        some = "Each" if len(drawn) == count else f"Each of {len(drawn)} common ones, of {count:,},"
        about = f"{some} is set against the rest. {about}"
    elif spec.classes:
        about = f"The positive class is <b>{text(spec.classes[-1])}</b>. {about}"
    key = markup.key(zip((each.label for each in drawn), SERIES, strict=False)) * (count > 1)
    charts = [_calibration(drawn, rows), _roc(drawn), _lift(drawn)] if drawn else []
    rule = f"a threshold of {spec.decision_threshold:.4g}" if spec.has_threshold else ""
    return markup.section(
        "Calibration, ROC and lift",
        markup.note(about if drawn else "The charts need rows of more than one class."),
        key + markup.grid(chart.html() for chart in charts),
    ) + markup.section(
        f"Decisions, by {rule or 'the likeliest class'}",
        _by_class(classes, rows),
        markup.note(f"These are the {len(classes)} commonest.") * (len(classes) < count),
        _confusion(spec, rows),
    )


def _indicators(spec: ModelSpec, numbers: Array) -> Array:
    """Spreads class numbers over a column for each output. Under a threshold, they have one."""
    if spec.has_threshold:
        return numbers
    return np.asarray(numbers.reshape(-1, 1) == np.arange(spec.forest.output_count))


def commonest_outputs(spec: ModelSpec, rows: Outcomes) -> list[int]:
    """Orders the outputs by how common their classes or labels are."""
    shares = [rows.mean(truth) for truth in _indicators(spec, rows.y).T]
    return sorted(range(len(shares)), key=lambda output: -shares[output])


def _commonest(spec: ModelSpec, rows: Outcomes) -> list[_Class]:
    labels = spec.output_labels or (spec.classes or (1,))[-1:]
    truths, found = _indicators(spec, rows.y), []
    choices = _indicators(spec, spec.label_numbers(rows.predictions))
    for k in commonest_outputs(spec, rows)[:_MOST_LISTED]:
        truth, chances = 1.0 * truths[:, k], rows.predictions[:, k]
        curve = RocCurve(truth, chances, rows.weights)
        found.append(_Class(labels[k], truth, chances, choices[:, k], curve))
    return found


def _calibration(classes: list[_Class], rows: Outcomes) -> Chart:
    curves = [binned_means(each.chances, each.truth, rows.weights) for each in classes]
    ends = np.array([0, max(np.max(curve) for curve in curves)])  # a rare class stays near 0
    x, y = (scales.of_numbers(ends, title) for title in ("predicted probability", "actual rate"))
    chart = Chart("Calibration", x, y).guide(ends, ends)
    for curve, colour in zip(curves, SERIES, strict=False):
        chart.dotted_line(*curve, colour)
    return chart


def _roc(classes: list[_Class]) -> Chart:
    x, y = scales.of_shares("false positive rate"), scales.of_shares("true positive rate")
    chart = Chart("ROC", x, y).guide([0, 1], [0, 1])
    for each, colour in zip(classes, SERIES, strict=False):
        chart.line(*each.curve.rates(), colour)
    return chart


def _lift(classes: list[_Class]) -> Chart:
    lifts = [each.curve.lift(_TOP_SHARES) for each in classes]
    y = scales.of_numbers(np.r_[0, np.max(lifts)], "times the overall rate")
    chart = Chart("Lift", scales.of_shares("top share of the rows"), y)
    for lift, colour in zip(lifts, SERIES, strict=False):
        chart.line(_TOP_SHARES, lift, colour)
    return chart.guide([0, 1], [1, 1])


def _by_class(classes: list[_Class], rows: Outcomes) -> str:
    def line(each: _Class) -> list[str]:
        actual, chosen = rows.mean(each.truth), rows.mean(each.is_chosen)
        hits = rows.mean(each.truth * each.is_chosen)
        ratios = (f"{hits / total:.1%}" if total else "n/a" for total in (chosen, actual))
        shares = (f"{100 * share:.3g}%" for share in (actual, rows.mean(each.chances), chosen))
        auc = f"{each.curve.auc():.3f}" if each.curve.has_both_sides else "n/a"
        return [text(each.label), *shares, *ratios, auc]

    headings = ["", "Actual", "Mean probability", "Chosen", "Precision", "Recall", "AUC"]
    return markup.table(headings, map(line, classes), range(1, 7))


def _confusion(spec: ModelSpec, rows: Outcomes) -> str:
    if not spec.classes or len(spec.classes) > len(SERIES):
        return ""
    count, chosen = len(spec.classes), spec.label_numbers(rows.predictions).ravel()
    cells = np.bincount(rows.y[:, 0].astype(np.intp) * count + chosen, rows.weights, count**2)
    lines = [
        [text(label, 60), *map(rounded, totals)]
        for label, totals in zip(spec.classes, cells.reshape(count, -1).tolist(), strict=True)
    ]
    headings = ["Actual ↓, chosen →", *(text(label, 32) for label in spec.classes)]
    return markup.subsection("Confusion matrix", markup.table(headings, lines, range(1, count + 1)))
