"""Turns a metric, or the loss itself, into a score of margins."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from hornbeam._types import Floats
from hornbeam.losses.base import by_row
from hornbeam.losses.names import describe_loss, is_built_in
from hornbeam.metric_names import ROW_WISE, parse_metric, with_options
from hornbeam.sums import metrics_across
from hornbeam.training.dataset import Dataset
from hornbeam.training.objective import call_gradients, own_method


class Judge(NamedTuple):
    name: str
    # From `(outputs, rows)` margins.
    score: Callable[[Floats], float]
    higher_is_better: bool = False


def metric_name(metric: Any) -> str:
    if isinstance(metric, str):
        return metric
    function = getattr(metric, "func", metric)  # functools.partial
    return str(getattr(function, "__name__", type(function).__name__))


def choose_judges(metric: Any, data: Dataset) -> list[Judge]:
    """The first decides when to stop."""
    if metric is None:
        return [_judge_by_loss(data)]
    judges = [_judge_by(each, data) for each in (metric if isinstance(metric, tuple) else [metric])]
    if len({judge.name for judge in judges}) < len(judges):
        raise ValueError("two metrics have the same name")
    return judges


def _judge_by(metric: Any, data: Dataset) -> Judge:
    function, targets = parse_metric(metric) if isinstance(metric, str) else metric, data.targets
    if not targets.team.is_alone and function not in ROW_WISE:
        return _on_collected_rows(partial(_judge_by, metric), data)
    measure = with_options(function, data.loss, targets.group)
    weights = np.ones(data.own_rows) if targets.weight is None else targets.weight

    def score(margins: Floats) -> float:
        predictions = by_row(data.link.apply(margins.T).T)
        try:
            with metrics_across(targets.team):
                return float(measure(targets.y, predictions, weights))
        except ValueError as error:
            if not isinstance(metric, str):
                raise
            raise ValueError(
                f"{metric} cannot score the {data.rows:,} held-out rows: {error}"
            ) from None

    rises = any(
        getattr(f, "higher_is_better", False) for f in (function, getattr(function, "func", 0))
    )
    return Judge(metric_name(metric), score, rises)


def _on_collected_rows(make_judge: Callable[[Dataset], Judge], data: Dataset) -> Judge:
    """Every worker gets all the held-out margins each round, and scores them."""
    judge, team = make_judge(replace(data, targets=data.targets.collected())), data.targets.team
    return judge._replace(score=lambda margins: judge.score(team.collect(margins.T).T))


def _judge_by_loss(data: Dataset) -> Judge:
    loss, targets = data.loss, data.targets
    value, name = own_method(loss, "value"), describe_loss(loss).partition("(")[0]
    if value and not targets.team.is_alone:  # it may give one number for all the rows
        return _on_collected_rows(_judge_by_loss, data)
    if is_built_in(loss) and value is None:
        if loss._default_metric:
            return _judge_by(loss._default_metric, data)
        value = loss.value  # margins tell more than predictions that may have saturated
    if value is None:
        return Judge(LossChange.NAME, LossChange(data))
    columns = data.outputs if targets.y.ndim > 1 else 1

    def score(margins: Floats) -> float:
        values = np.asarray(value(targets.y, by_row(margins)) if data.own_rows else [], np.float64)
        if values.ndim == 0:
            return float(values)
        return targets.mean(values.sum(axis=tuple(range(1, values.ndim)))) / columns

    return Judge(name, score)


class LossChange:
    """Follows a loss that gives no values, by integrating its gradient along the margins' path."""

    NAME = "loss_change"

    def __init__(self, data: Dataset) -> None:
        self._loss, self._targets = data.loss, data.targets
        self._last: Floats | None = None
        self._change = 0.0

    def __call__(self, margins: Floats) -> float:
        if self._last is not None:
            # Two-point Gauss quadrature of the step.
            step, targets = margins - self._last, self._targets
            for share in (0.5 - math.sqrt(3) / 6, 0.5 + math.sqrt(3) / 6):
                slopes = call_gradients(self._loss, targets.y, self._last + share * step)[0]
                self._change += targets.mean((slopes * step).sum(axis=0)) / 2
        self._last = margins.copy()
        return self._change
