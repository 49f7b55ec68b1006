"""The built-in metrics by name, and the arguments that a metric is given."""

import inspect
from collections.abc import Callable
from functools import partial
from typing import Any

from hornbeam import metrics
from hornbeam._types import Array
from hornbeam.losses.names import is_built_in

Metric = Callable[..., float]

# Means over rows, which workers can add up without sending the rows.
ROW_WISE: tuple[Metric, ...] = (
    *(metrics.rmse, metrics.mae, metrics.huber, metrics.pinball, metrics.poisson_deviance),
    *(metrics.gamma_deviance, metrics.tweedie_deviance, metrics.log_loss, metrics.aft),
    metrics.accuracy,
)
BY_NAME: dict[str, Metric] = {
    name: getattr(metrics, name) for name in metrics.__all__ if name != "higher_is_better"
}


def parse_metric(name: str) -> Metric:
    if name not in BY_NAME:
        raise ValueError(f"unknown metric {name!r}; the names are {', '.join(BY_NAME)}")
    return BY_NAME[name]


def with_options(metric: Metric, loss: Any, group: Array | None) -> Metric:
    """As `f(y, prediction, weight)`, with the groups if it takes them."""
    options = {"group": group}
    # hornbeam's own metrics share the loss's arguments, such as its quantile levels.
    if is_built_in(loss) and getattr(metric, "__module__", "") == metrics.__name__:
        options |= loss._metric_options()
    return partial(metric, **{key: options[key] for key in options.keys() & _parameters(metric)})


def _parameters(function: Metric) -> set[str]:
    try:
        return set(inspect.signature(function).parameters)
    except (TypeError, ValueError):  # compiled code may not tell
        return set()
