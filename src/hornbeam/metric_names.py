"""The built-in metrics by name, and the arguments that a metric is given."""

import inspect
from collections.abc import Callable
from functools import partial
from typing import Any

from hornbeam import metrics
from hornbeam._types import Array
from hornbeam.losses.base import Objective
from hornbeam.params import hint_for_value

MetricFunction = Callable[..., float]

# Means over rows, which workers can add up without sending the rows.
ROW_WISE: tuple[MetricFunction, ...] = (
    *(metrics.rmse, metrics.mae, metrics.huber, metrics.pinball, metrics.poisson_deviance),
    *(metrics.gamma_deviance, metrics.tweedie_deviance, metrics.log_loss, metrics.aft),
    *(metrics.accuracy, metrics.brier, metrics.f1, metrics.mape, metrics.normal),
)
# Means over groups, likewise, as no two workers share a group.
GROUP_WISE: tuple[MetricFunction, ...] = (metrics.ndcg,)
BY_NAME: dict[str, MetricFunction] = {
    name: getattr(metrics, name) for name in metrics.__all__ if name != "higher_is_better"
}


def parse_metric(name: str) -> MetricFunction:
    if name not in BY_NAME:
        hint = hint_for_value("metric", name)
        raise ValueError(f"unknown metric {name!r}; the names are {', '.join(BY_NAME)}{hint}")
    return BY_NAME[name]


def with_options(metric: MetricFunction, loss: Objective, group: Array | None) -> MetricFunction:
    """Binds a metric's options, such as the groups, leaving `f(y, prediction, weight)`."""
    options = {"group": group}
    # hornbeam's own metrics share the loss's arguments, such as its quantile levels.
    if getattr(metric, "__module__", "") == metrics.__name__:
        if getattr(loss, "link", None) == "normal" and metric is not metrics.normal:
            return lambda y, prediction, weight: metric(y, prediction[:, 0], weight)
        options |= loss._metric_options()
    parameters = parameters_of(metric)
    bound = partial(metric, **{key: options[key] for key in options.keys() & parameters})
    if parameters.get("sample_weight") is not inspect.Parameter.KEYWORD_ONLY:
        return bound
    # It is written as scikit-learn's are.
    return lambda y, prediction, weight: bound(y, prediction, sample_weight=weight)


def unwrapped(metric: Any) -> tuple[Any, dict[str, Any]]:
    """Finds the function under any partials and decorators, and the keywords that they bind."""
    keywords: dict[str, Any] = {}
    while isinstance(metric := inspect.unwrap(metric), partial):
        metric, keywords = metric.func, metric.keywords | keywords
    return metric, keywords


def is_from_sklearn(metric: Any) -> bool:
    return str(getattr(unwrapped(metric)[0], "__module__", "")).startswith("sklearn.")


def parameters_of(function: MetricFunction) -> dict[str, object]:
    """Gives the kind of each parameter."""
    try:
        return {name: each.kind for name, each in inspect.signature(function).parameters.items()}
    except (TypeError, ValueError):  # compiled code may not tell
        return {}
