"""Turns a metric, or the loss itself, into a score of the held-out rows' margins."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from hornbeam._types import Floats
from hornbeam.data.targets import by_row, read_only
from hornbeam.distributed.reductions import metrics_using
from hornbeam.metric_names import (
    GROUP_WISE,
    ROW_WISE,
    is_from_sklearn,
    parameters_of,
    parse_metric,
    with_options,
)
from hornbeam.params import name_of_code
from hornbeam.training.dataset import Dataset

_FORM = (
    "write f(y, prediction, weight) to return one number, and wrap it in "
    "hb.metrics.higher_is_better if it should rise"
)


class Metric(NamedTuple):
    """A metric that is bound to some rows."""

    name: str
    # Scores `(outputs, rows)` margins.
    score: Callable[[Floats], float]
    higher_is_better: bool = False
    # Whether it adds up changes from call to call, and so must see every round in turn.
    is_cumulative: bool = False


def choose_metrics(given: Any, data: Dataset) -> list[Metric]:
    """Binds the `metric` parameter to rows. The first metric decides when to stop."""
    if given is None:
        return [_metric_of_loss(data)]
    metrics = [_bind(each, data) for each in (given if isinstance(given, tuple) else [given])]
    if len(set(names := [metric.name for metric in metrics])) < len(metrics):
        raise ValueError(f"two metrics have the same name: {', '.join(names)}")
    return metrics


def _bind(given: Any, data: Dataset) -> Metric:
    function, targets = parse_metric(given) if isinstance(given, str) else given, data.targets
    adds_up = function in ROW_WISE or (function in GROUP_WISE and targets.group is not None)
    if not targets.comm.is_local and not adds_up:
        return _on_gathered_rows(partial(_bind, given), data)
    if is_from_sklearn(function):
        from hornbeam.training import sklearn_metrics

        return Metric(name_of_code(given), *sklearn_metrics.bind(function, data))
    # A user's function always gets weights. Ours are quicker without.
    has_weights = targets.weight is not None or not isinstance(given, str)
    y, weights = read_only(targets.y), read_only(targets.weights_or_ones()) if has_weights else None
    group = None if targets.group is None else read_only(targets.group)
    measure = with_options(function, data.loss, group)

    def score(margins: Floats) -> float:
        predictions = by_row(data.link.apply(margins.T).T)
        try:
            with metrics_using(targets.reductions):
                return _as_score(measure(y, read_only(predictions), weights), given)
        except TypeError as error:
            if 0 < len(parameters_of(function)) < 3:  # as LightGBM's and XGBoost's have
                error.add_note(f"For the metric {name_of_code(given)}, {_FORM}.")
            raise
        except ValueError as error:
            if not isinstance(given, str):
                raise
            raise ValueError(
                f"{given} cannot score the {data.rows:,} held-out rows: {error}"
            ) from None

    rises = any(
        getattr(f, "higher_is_better", False) for f in (function, getattr(function, "func", 0))
    )
    return Metric(name_of_code(given), score, rises)


def _as_score(result: Any, metric: Any) -> float:
    if isinstance(result, tuple):  # LightGBM's and XGBoost's give their name too
        raise TypeError(f"the metric {name_of_code(metric)} gave a tuple; {_FORM}")
    return float(result)


def _on_gathered_rows(bind: Callable[[Dataset], Metric], data: Dataset) -> Metric:
    """Makes a metric for which every worker gets all the held-out margins in each round."""
    metric, comm = bind(replace(data, targets=data.targets.gathered())), data.targets.comm
    return metric._replace(score=lambda margins: metric.score(comm.gather_rows(margins.T).T))


def _metric_of_loss(data: Dataset) -> Metric:
    """Chooses the user's `value`, the loss's usual metric, its own `value`, or its change."""
    loss, targets = data.loss, data.targets
    value = loss._user_method("value")
    if value and not targets.comm.is_local:  # it may give one number for all the rows
        return _on_gathered_rows(_metric_of_loss, data)
    if not value and loss._default_metric:
        return _bind(loss._default_metric, data)
    # Margins tell more than predictions that may have saturated.
    value = value or getattr(loss, "value", None)
    if value is None:
        return Metric("loss_change", _LossChange(data), is_cumulative=True)
    columns = data.outputs if targets.y.ndim > 1 else 1

    def score(margins: Floats) -> float:
        values = np.asarray(
            value(read_only(targets.y), read_only(by_row(margins))) if data.local_rows else [],
            np.float64,
        )
        if values.ndim == 0:
            return float(values)
        return targets.mean(values.sum(axis=tuple(range(1, values.ndim)))) / columns

    return Metric(loss._bare_name(), score)


class _LossChange:
    """Follows a loss that gives no values, by integrating its gradient along the margins' path."""

    def __init__(self, data: Dataset) -> None:
        self._loss, self._targets = data.loss, data.targets
        self._last: Floats | None = None
        self._change = 0.0

    def __call__(self, margins: Floats) -> float:
        if self._last is not None:
            # Two-point Gauss quadrature of the step.
            step, targets = margins - self._last, self._targets
            for share in (0.5 - math.sqrt(3) / 6, 0.5 + math.sqrt(3) / 6):
                slopes = self._loss._slopes(targets, self._last + share * step)
                self._change += targets.mean((slopes * step).sum(axis=0)) / 2
        self._last = margins.copy()
        return self._change
