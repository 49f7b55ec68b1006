"""Metrics that score predictions. Each is `f(y, prediction, weight=None) -> float`.

`prediction` is what `Model.predict` gives, and `weight` has a weight for each row. Classes are
numbers from 0, in the order of `model.classes`. Lower is better, unless a metric says otherwise.
Each one's name is also a value of the parameter `metric`.

Examples:
    >>> hb.metrics.rmse(y, model.predict(X))
    >>> hb.train(X, y, metric=["auc", "log_loss"])
"""

import functools
import math
from collections.abc import Callable, Sequence
from typing import Any, ParamSpec

import numpy as np

from hornbeam import _core, losses
from hornbeam._types import Array, Floats
from hornbeam.data.row_values import first_row, require_present
from hornbeam.data.targets import Targets, by_output
from hornbeam.diagnostics import Diagnostic
from hornbeam.distributed.reductions import LOCAL_REDUCTIONS, METRIC_REDUCTIONS, GroupedRows
from hornbeam.losses import _kernels
from hornbeam.losses.kernel_loss import KernelLoss
from hornbeam.losses.ranking import Queries, checked_cutoff
from hornbeam.losses.survival import by_time

__all__ = [
    "accuracy",
    "aft",
    "auc",
    "average_precision",
    "brier",
    "concordance",
    "cox",
    "f1",
    "gamma_deviance",
    "higher_is_better",
    "huber",
    "log_loss",
    "mae",
    "mape",
    "ndcg",
    "normal",
    "pinball",
    "poisson_deviance",
    "rmse",
    "tweedie_deviance",
]

_Arguments = ParamSpec("_Arguments")


def higher_is_better(metric: Callable[_Arguments, float]) -> Callable[_Arguments, float]:
    """Marks a metric of your own as one that early stopping should maximise.

    Args:
        metric: A function `f(y, prediction, weight)` that returns a number.

    Returns:
        A wrapper that gives the same scores.

    Examples:
        >>> hb.train(X, y, metric=hb.metrics.higher_is_better(profit))
    """

    @functools.wraps(metric)
    def wrapper(*arguments: _Arguments.args, **options: _Arguments.kwargs) -> float:
        return metric(*arguments, **options)

    wrapper.higher_is_better = True  # type: ignore[attr-defined]
    return wrapper


def rmse(y: Any, prediction: Any, weight: Any = None) -> float:
    """Computes the root mean squared error, over all the outputs."""
    target, predicted, weights = _read(y, prediction, weight, alike=True)
    return METRIC_REDUCTIONS.get().root_mean_square(by_output(predicted - target), weights)


def mae(y: Any, prediction: Any, weight: Any = None) -> float:
    """Computes the mean absolute error, over all the outputs."""
    target, predicted, weights = _read(y, prediction, weight, alike=True)
    return _mean(np.abs(predicted - target), weights)


def mape(y: Any, prediction: Any, weight: Any = None) -> float:
    """Computes the mean absolute error as a share of `y`, which must not be 0; 0.05 is 5%."""
    target, predicted, weights = _read(y, prediction, weight, alike=True)
    _require(target != 0, "mape divides by y, which is 0")
    return _mean(np.abs((predicted - target) / target), weights)


def huber(y: Any, prediction: Any, weight: Any = None, *, delta: float | None = None) -> float:
    """Computes the mean Huber loss, which is squared for small errors and linear for large.

    Args:
        y: The targets.
        prediction: The predicted targets.
        weight: Row weights.
        delta: The error at which it turns linear; by default, twice the median absolute deviation
            of `y`.
    """
    return _mean_loss(losses.Huber(delta), *_read(y, prediction, weight, alike=True))


def pinball(
    y: Any, prediction: Any, weight: Any = None, *, levels: float | Sequence[float] = 0.5
) -> float:
    """Computes the mean pinball loss of predicted quantiles, over the rows and the levels.

    Args:
        y: The targets.
        prediction: The quantiles, with a column for each level.
        weight: Row weights.
        levels: One level, or several that rise, between 0 and 1.
    """
    return _mean_loss(losses.Quantile(levels), *_read(y, prediction, weight))


def tweedie_deviance(y: Any, prediction: Any, weight: Any = None, *, power: float = 1.5) -> float:
    """Computes the mean Tweedie deviance, which is twice `losses.Tweedie`.

    Args:
        y: Amounts of 0 or more.
        prediction: Their predicted means, above 0.
        weight: Row weights.
        power: From 1, for Poisson, to 2, for gamma.
    """
    return 2 * _mean_loss(losses.Tweedie(power), *_read(y, prediction, weight, alike=True))


def poisson_deviance(y: Any, prediction: Any, weight: Any = None) -> float:
    """Computes the mean Poisson deviance of counts, which is twice `losses.Poisson`."""
    return 2 * _mean_loss(losses.Poisson(), *_read(y, prediction, weight, alike=True))


def gamma_deviance(y: Any, prediction: Any, weight: Any = None) -> float:
    """Computes the mean gamma deviance of positive amounts, which is twice `losses.Gamma`."""
    return 2 * _mean_loss(losses.Gamma(), *_read(y, prediction, weight, alike=True))


def normal(y: Any, prediction: Any, weight: Any = None) -> float:
    """Computes the mean negative log-likelihood of predicted normal distributions.

    Args:
        y: The targets.
        prediction: `(n, 2)` means and standard deviations, as under `loss="normal"`.
        weight: Row weights.
    """
    target, predicted, weights = _read(y, prediction, weight)
    if target.ndim != 1 or predicted.shape[1:] != (2,):
        raise ValueError(f"the prediction has shape {predicted.shape}, not 2 for each row of y")
    margins = np.column_stack([predicted[:, 0], _logs(predicted[:, 1])])
    return _mean(losses.Normal().value(target, margins), weights)


def cox(y: Any, prediction: Any, weight: Any = None) -> float:
    """Computes the mean of Cox's negative log partial likelihood.

    Args:
        y: `(n, 2)` times, each with 1 if the event was seen then, or else 0.
        prediction: Relative hazards, above 0.
        weight: Row weights.
    """
    target, hazards, weights = _read(y, prediction, weight)
    losses.Cox()._check_target(target, "y")
    return _mean(losses.Cox().value(target, _logs(hazards), weights), weights)


def aft(
    y: Any, prediction: Any, weight: Any = None, *, scale: float = 1.0, intervals: bool = False
) -> float:
    """Computes the mean negative log-likelihood of an accelerated failure time model.

    Args:
        y: `(n, 2)` times, each with 1 if the event was seen then, or else 0.
        prediction: Median times, above 0.
        weight: Row weights.
        scale: The scale of the logistic noise on the log time.
        intervals: Whether the columns of `y` are instead the earliest and the latest time.
    """
    return _mean_loss(losses.AFT(scale, intervals), *_read(y, prediction, weight))


def log_loss(y: Any, prediction: Any, weight: Any = None) -> float:
    """Computes the log loss, or cross-entropy, of predicted probabilities.

    Args:
        y: Class numbers from 0, a column of 0 and 1 for each label, or probabilities.
        prediction: A column for each class, or the probability of a 1 for each value of `y`.
        weight: Row weights.
    """
    target, predicted, weights = _read(y, prediction, weight)
    _require_probabilities(predicted)
    truth, least = _indicators(target, predicted, soft=True), np.finfo(np.float64).eps
    terms = truth * _core.log(np.maximum(predicted, least))
    if target.ndim < predicted.ndim:
        return -_mean(terms.sum(axis=1), weights)
    return -_mean(terms + (1 - truth) * _core.log(np.maximum(1 - predicted, least)), weights)


def brier(y: Any, prediction: Any, weight: Any = None) -> float:
    """Computes the Brier score: the mean squared error of probabilities.

    With three classes or more, a row's errors are added up.
    """
    target, predicted, weights = _read(y, prediction, weight)
    _require_probabilities(predicted)
    errors = np.square(predicted - _indicators(target, predicted, soft=True))
    has_many_classes = target.ndim < predicted.ndim and predicted.shape[1] > 2
    return _mean(errors.sum(axis=1) if has_many_classes else errors, weights)


@higher_is_better
def f1(y: Any, prediction: Any, weight: Any = None) -> float:
    """Computes the F1 score of the second of two classes, or its mean over classes or labels.

    Higher is better. A row is given its likeliest class, or each label that is above 0.5. A class
    that is neither in `y` nor predicted is left out, and such a label scores 0.
    """
    target, predicted, weights = _read(y, prediction, weight)
    has_classes, total = target.ndim < predicted.ndim, METRIC_REDUCTIONS.get().total
    truths = by_output(1.0 * _indicators(target, predicted))
    if not has_classes:
        chosen = by_output(predicted) > 0.5
    else:
        chosen = predicted.argmax(axis=1) == np.arange(len(truths))[:, None]
        if len(truths) == 2:
            truths, chosen = truths[1:], chosen[1:]
    scores = [
        2 * total(truth * guess, weights) / size if size else 0.0
        for truth, guess in zip(truths, chosen, strict=True)
        if (size := total(truth + guess, weights)) or not has_classes
    ]
    return math.fsum(scores) / max(len(scores), 1)


@higher_is_better
def accuracy(y: Any, prediction: Any, weight: Any = None) -> float:
    """Computes the share of rows whose likeliest class is right, or whose labels all are.

    Higher is better.
    """
    target, predicted, weights = _read(y, prediction, weight)
    truth = _indicators(target, predicted)
    if target.ndim < predicted.ndim:
        return _mean(1.0 * (predicted.argmax(axis=1) == target), weights)
    return _mean(by_output((predicted > 0.5) == truth).min(axis=0), weights)


@higher_is_better
def auc(y: Any, prediction: Any, weight: Any = None) -> float:
    """Computes the area under the ROC curve.

    Higher is better. With several classes or labels it is the mean of their areas, each against the
    rest.

    Args:
        y: Class numbers from 0, or a column of 0 and 1 for each label.
        prediction: Probabilities, or any scores that rise with them.
        weight: Row weights.
    """

    def area(positives: Floats, negatives: Floats) -> float:
        ahead = (np.cumsum(positives) - positives / 2) / LOCAL_REDUCTIONS.total(positives)
        return LOCAL_REDUCTIONS.mean(ahead, negatives)

    return _mean_over_curves(area, y, prediction, weight)


@higher_is_better
def average_precision(y: Any, prediction: Any, weight: Any = None) -> float:
    """Computes the average precision: the mean of the precision at each positive row.

    Higher is better. With several classes or labels it is the mean over them, each against the
    rest.
    """

    def area(positives: Floats, negatives: Floats) -> float:
        return LOCAL_REDUCTIONS.mean(
            np.cumsum(positives) / np.cumsum(positives + negatives), positives
        )

    return _mean_over_curves(area, y, prediction, weight)


@higher_is_better
def ndcg(y: Any, prediction: Any, weight: Any = None, *, group: Any = None, k: int = 10) -> float:
    """Computes the mean NDCG of each query's first `k` rows, with gains of `2**y - 1`.

    Higher is better. A query weighs the mean of its rows' weights, and is left out if none of them
    is relevant.

    Args:
        y: Each row's relevance, from 0.
        prediction: Scores, of which the highest comes first.
        weight: Row weights.
        group: Each row's query. Without it, the rows are one query.
        k: How many places count.

    Examples:
        >>> hb.metrics.ndcg(relevance, model.predict(X), group=query, k=5)
    """
    relevance, scores, weights = _read(y, prediction, weight, alike=True)
    losses.LambdaRank()._check_target(relevance, "y")
    ids = np.zeros(np.shape(y)) if group is None else np.asarray(group)
    if ids.shape != np.shape(y):
        raise ValueError(f"group has shape {ids.shape}, but y has {np.shape(y)}")
    ids = ids if weight is None else ids[np.asarray(weight) > 0]
    queries = Queries(ids, relevance, checked_cutoff(k))
    has_relevant = queries.best_dcg > 0
    over_queries = METRIC_REDUCTIONS.get().take(queries.rows_standing_for(has_relevant))
    if not over_queries.count(int(has_relevant.sum())):
        return 1.0
    ratios = queries.dcg(scores)[has_relevant] / queries.best_dcg[has_relevant]
    return over_queries.mean(
        ratios, (np.bincount(queries.number, weights) / queries.sizes)[has_relevant]
    )


@higher_is_better
def concordance(y: Any, prediction: Any, weight: Any = None, *, risk: bool = True) -> float:
    """Computes Harrell's C: the share of comparable pairs of rows that are put in order.

    Higher is better.

    Args:
        y: `(n, 2)` times, each with 1 if the event was seen then, or else 0.
        prediction: Hazards, as from Cox's loss, or times, as from AFT.
        weight: Row weights.
        risk: True if the predictions are hazards, and False if they are times.
    """
    target, predicted, weights = _read(y, prediction, weight)
    losses.Cox()._check_target(target, "y")
    ranks = np.unique(predicted if risk else -predicted, return_inverse=True)[1]
    pairs = by_time(_kernels.CONCORDANT_PAIRS, Targets(target, weights))(by_output(ranks))
    concordant, comparable = (LOCAL_REDUCTIONS.total(each[0], weights) for each in pairs)
    if not comparable:
        raise ValueError("concordance needs an event that another row outlasts")
    return concordant / comparable


def _read(
    y: Any, prediction: Any, weight: Any, alike: bool = False
) -> tuple[Floats, Floats, Floats | None]:
    target, predicted = np.asarray(y, np.float64), np.asarray(prediction, np.float64)
    shapes = target.shape, predicted.shape
    is_table = all(
        len(shape) in (1, 2) and METRIC_REDUCTIONS.get().count(shape[0]) for shape in shapes
    )
    if not is_table or len(target) != len(predicted) or (alike and shapes[0] != shapes[1]):
        raise ValueError(f"y and the prediction have shapes {shapes[0]} and {shapes[1]}")
    weights = None if weight is None else np.asarray(weight, np.float64)
    if weights is not None and (
        weights.shape != shapes[0][:1] or (len(weights) and not weights.min() >= 0 < weights.max())
    ):
        raise ValueError("there must be a weight of 0 or more for each row, and one above 0")
    require_present(target, "y")
    require_present(predicted, "the prediction")
    if weights is None or weights.all():
        return target, predicted, weights
    return target[weights > 0], predicted[weights > 0], weights[weights > 0]


def _require(holds: Array, problem: str) -> None:
    if not holds.all():
        raise ValueError(Diagnostic(f"{problem} at ", first_row(~holds, "prediction")))


def _require_probabilities(prediction: Floats) -> None:
    _require((prediction >= 0) & (prediction <= 1), "the prediction is not a probability")


def _logs(prediction: Floats) -> Floats:
    _require((prediction > 0) & (prediction < np.inf), "the prediction is not finite and above 0")
    return _core.log(prediction)


def _mean(values: Floats, weights: Floats | None) -> float:
    columns, reductions = by_output(values), METRIC_REDUCTIONS.get()
    return math.fsum(reductions.mean(column, weights) for column in columns) / len(columns)


def _mean_loss(loss: KernelLoss, y: Floats, prediction: Floats, weights: Floats | None) -> float:
    loss._check_target(y, "y")
    outputs = loss._output_count(y)
    if prediction.size != outputs * len(y):
        raise ValueError(f"the prediction has shape {prediction.shape}, not {outputs} for each row")
    margins = _logs(prediction) if getattr(loss, "link", None) == "exp" else prediction
    fitted: Any = loss._fitted_to(Targets(y, reductions=METRIC_REDUCTIONS.get()))
    return _mean(fitted.value(y, margins), weights) / outputs


def _indicators(y: Floats, prediction: Floats, soft: bool = False) -> Array:
    """Gives the true classes as 0 and 1, in the shape of the prediction."""
    if y.ndim < prediction.ndim:
        truth: Array = y[:, None] == np.arange(prediction.shape[1])
        if not truth.any(axis=1).all():
            raise ValueError(f"y must hold class numbers from 0 to {prediction.shape[1] - 1}")
        return truth
    if y.shape != prediction.shape:
        raise ValueError(f"y and the prediction have shapes {y.shape} and {prediction.shape}")
    if not ((y >= 0) & (y <= 1) if soft else (y == 0) | (y == 1)).all():
        raise ValueError("y must hold class numbers from 0 to 1")
    return y


def _mean_over_curves(
    area: Callable[[Floats, Floats], float], y: Any, prediction: Any, weight: Any
) -> float:
    """Averages `area` over the classes. It gets both sides' weight at each score, highest first."""
    target, predicted, weights = _read(y, prediction, weight)
    areas, truths = [], by_output(_indicators(target, predicted))
    for truth, scores in zip(truths, by_output(predicted), strict=True):
        places = np.unique(-scores, return_inverse=True)[1].astype(np.int32)
        count = int(places.max()) + 1
        sides = [GroupedRows(weights, places, count).sums(side) for side in (truth, 1 - truth)]
        if all(side.any() for side in sides):
            areas.append(area(*(side[sides[0] + sides[1] > 0] for side in sides)))
    if not areas:
        raise ValueError("this metric needs both positive and negative rows")
    return math.fsum(areas) / len(areas)
