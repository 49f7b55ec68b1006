"""The built-in metrics by name, and the arguments that a metric is given."""

import inspect
from collections.abc import Callable
from functools import partial

from hornbeam import metrics
from hornbeam._types import Array
from hornbeam.losses.base import Objective

MetricFunction = Callable[..., float]

# Means over rows, which workers can add up without sending the rows.
ROW_WISE: tuple[MetricFunction, ...] = (
    *(metrics.rmse, metrics.mae, metrics.huber, metrics.pinball, metrics.poisson_deviance),
    *(metrics.gamma_deviance, metrics.tweedie_deviance, metrics.log_loss, metrics.aft),
    metrics.accuracy,
)
BY_NAME: dict[str, MetricFunction] = {
    name: getattr(metrics, name) for name in metrics.__all__ if name != "higher_is_better"
}


def parse_metric(name: str) -> MetricFunction:
    if name not in BY_NAME:
        raise ValueError(f"unknown metric {name!r}; the names are {', '.join(BY_NAME)}")
    return BY_NAME[name]


def with_options(metric: MetricFunction, loss: Objective, group: Array | None) -> MetricFunction:
    """Binds a metric's options, such as the groups, leaving `f(y, prediction, weight)`."""
    options = {"group": group}
    # hornbeam's own metrics share the loss's arguments, such as its quantile levels.
    if getattr(metric, "__module__", "") == metrics.__name__:
        options |= loss._metric_options()
    parameters = _parameters(metric)
    bound = partial(metric, **{key: options[key] for key in options.keys() & parameters})
    if parameters.get("sample_weight") is not inspect.Parameter.KEYWORD_ONLY:
        return bound
    return lambda y, prediction, weight: bound(
        y, prediction, sample_weight=weight
    )  # scikit-learn's


def _parameters(function: MetricFunction) -> dict[str, object]:
    """Gives the kind of each parameter."""
    try:
        return {name: each.kind for name, each in inspect.signature(function).parameters.items()}
    except (TypeError, ValueError):  # compiled code may not tell
        return {}
