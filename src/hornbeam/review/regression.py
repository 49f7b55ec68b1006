"""The report's sections for a model of numbers: residuals, coverage, survival or a ranking."""

from statistics import NormalDist

import numpy as np

from hornbeam._types import Floats
from hornbeam.inspection.formatting import rounded
from hornbeam.inspection.palette import RED, SERIES
from hornbeam.review import curves, markup, scales
from hornbeam.review.chart import Chart
from hornbeam.review.outcomes import Outcomes
from hornbeam.spec.model_spec import ModelSpec

_MOST_DOTS, _MOST_TARGETS, _MOST_POSITIONS, _BARS = 1500, 6, 20, 30
_NORMAL_LEVELS = (0.01, 0.05, 0.25, 0.5, 0.75, 0.95, 0.99)


def residuals_section(spec: ModelSpec, rows: Outcomes, outputs: list[int]) -> str:
    """Charts each column of `y` against its output in `outputs`."""
    parts = []
    for y, output in zip(rows.y.T, outputs[:_MOST_TARGETS], strict=False):
        charts = _residual_charts(y, rows.predictions[:, output], rows.weights)
        figures = markup.grid(chart.html() for chart in charts)
        if spec.output_labels:
            figures = markup.subsection(
                f"Output {markup.text(spec.output_labels[output])}", figures
            )
        parts.append(figures)
    about = (
        "A residual is the actual value less the prediction. The orange line joins the means of "
        "each tenth of the rows; the most extreme values are drawn at the edges."
    )
    about += f" These are the first {_MOST_TARGETS} targets." * (len(outputs) > _MOST_TARGETS)
    return markup.section("Residuals", markup.note(about), *parts)


def _usual_range(values: Floats) -> Floats:
    return np.asarray(np.quantile(values, [0.002, 0.998], method="nearest"))


def _residual_charts(y: Floats, predicted: Floats, weights: Floats) -> list[Chart]:
    residuals, dots = y - predicted, np.random.default_rng(0).permutation(len(y))[:_MOST_DOTS]
    centres, means = curves.binned_means(predicted, y, weights)
    ends, spread = _usual_range(predicted), np.r_[0, _usual_range(residuals)]
    x, errors = scales.of_numbers(ends, "prediction"), scales.of_numbers(spread, "residual")
    actual = scales.of_numbers(np.r_[ends, _usual_range(y)], "actual")
    fit = Chart("Actual against predicted", x, actual).dots(predicted[dots], y[dots], is_cloud=True)
    left = Chart("Residuals against predicted", x, errors)
    left.dots(predicted[dots], residuals[dots], is_cloud=True).guide(ends, [0, 0])
    bars = np.minimum(errors.share(residuals) * _BARS, _BARS - 1).astype(np.intp)
    heights = 100 * np.bincount(bars, weights / weights.sum(), _BARS)
    sizes = Chart("Spread of residuals", errors, scales.of_numbers(np.r_[0, heights], "% of rows"))
    return [
        fit.guide(ends, ends).dotted_line(centres, means, RED),
        left.dotted_line(centres, means - centres, RED),
        sizes.histogram(np.linspace(errors.low, errors.high, _BARS + 1), heights),
    ]


def normal_coverage_section(rows: Outcomes) -> str:
    means, deviations = rows.predictions.T
    bounds = {x: means + deviations * NormalDist().inv_cdf(x) for x in _NORMAL_LEVELS}
    return coverage_section(rows, bounds)


def coverage_section(rows: Outcomes, quantiles: dict[float, Floats]) -> str:
    """Compares each level with the share of the rows that lie at or below its quantile."""
    levels, shares = list(quantiles), [rows.mean(rows.y[:, 0] <= x) for x in quantiles.values()]
    chart = Chart("Calibration", scales.of_shares("level"), scales.of_shares("rows at or below"))
    chart.guide([0, 1], [0, 1]).dotted_line(levels, shares)
    lines = [[f"{100 * x:g}%", f"{share:.1%}"] for x, share in zip(levels, shares, strict=True)]
    return markup.section(
        "Coverage",
        markup.note("The share of the rows at or below a predicted quantile should be its level."),
        markup.grid([chart.html(), markup.table(["Level", "At or below"], lines, range(2))]),
    )


def survival_section(rows: Outcomes) -> str:
    (times, events), predicted = rows.y.T, rows.predictions[:, 0]
    x, y = scales.of_numbers(np.r_[0, times], "time"), scales.of_shares("rows with no event yet")
    chart, labels = Chart("Kaplan-Meier curves", x, y), []
    quarters = curves.equal_bins(predicted, rows.weights, 4)
    for quarter, colour in zip(range(quarters.max() + 1), SERIES, strict=False):
        own = quarters == quarter
        at, left = curves.kaplan_meier(times[own], events[own], rows.weights[own])
        chart.line(np.r_[0, np.repeat(at, 2)], np.repeat(np.r_[1, left], 2)[:-1], colour)
        labels.append(f"{rounded(predicted[own].min(), 3)} to {rounded(predicted[own].max(), 3)}")
    return markup.section(
        "Survival",
        markup.note("The rows are in quarters by their prediction; the curves should lie apart."),
        markup.key(zip(labels, SERIES, strict=False)),
        markup.grid([chart.html()]),
    )


def ranking_section(rows: Outcomes) -> str:
    assert rows.groups is not None
    relevance = rows.y[:, 0]
    found, best = (
        curves.relevance_by_position(relevance, scores, rows.weights, rows.groups, _MOST_POSITIONS)
        for scores in (rows.predictions[:, 0], relevance)
    )
    positions = 1 + np.arange(len(found))
    x = scales.of_numbers(positions, "position in the query", are_whole=True)
    y = scales.of_numbers(np.r_[0, best, found], "mean relevance")
    chart = Chart("Relevance by position", x, y).guide(positions, best)
    return markup.section(
        "Ranking",
        markup.note("Each query is sorted by the model. The dashed line is the best order."),
        markup.grid([chart.dotted_line(positions, found).html()]),
    )
