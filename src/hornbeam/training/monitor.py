"""Scores held-out rows after each round, and says when to stop."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from hornbeam import _core, metrics
from hornbeam._types import Floats
from hornbeam.losses.base import by_row
from hornbeam.sums import weighted_mean
from hornbeam.training.dataset import Dataset
from hornbeam.training.objective import call_gradients, has_kernel, own_method

# From `(outputs, rows)` margins to a score.
Judge = Callable[[Floats], float]


def choose_judge(metric: Any, loss: Any, link: _core.Link, data: Dataset) -> tuple[str, Judge]:
    """The name and the function of the score to watch."""
    if metric is None and has_kernel(loss):
        metric = loss.default_metric
    if metric is None:
        return _judge_by_loss(loss, data)
    function = getattr(metrics, metric) if isinstance(metric, str) else metric
    weights = np.ones(data.rows) if data.weights is None else data.weights

    def judge(margins: Floats) -> float:
        return float(function(data.target, by_row(link.apply(margins.T).T), weights))

    return name_of(metric), judge


def name_of(choice: Any) -> str:
    """What to call a loss or a metric in a saved model."""
    if isinstance(choice, str):
        return choice
    return str(
        choice.name if has_kernel(choice) else getattr(choice, "__name__", type(choice).__name__)
    )


def _judge_by_loss(loss: Any, data: Dataset) -> tuple[str, Judge]:
    if value := own_method(loss, "value"):

        def judge(margins: Floats) -> float:
            values = np.asarray(value(data.target, by_row(margins)), np.float64)
            return float(values) if values.ndim == 0 else weighted_mean(values, data.weights)

        return name_of(loss), judge
    return "loss_change", _LossChange(loss, data)


class _LossChange:
    """Follows a loss that gives no values, by integrating its gradient along the margins' path."""

    def __init__(self, loss: Any, data: Dataset) -> None:
        self._loss, self._data = loss, data
        self._last: Floats | None = None
        self._change = 0.0

    def __call__(self, margins: Floats) -> float:
        if self._last is not None:
            # Two-point Gauss quadrature of the step.
            step = margins - self._last
            for share in (0.5 - math.sqrt(3) / 6, 0.5 + math.sqrt(3) / 6):
                slopes = call_gradients(self._loss, self._data.target, self._last + share * step)[0]
                self._change += weighted_mean((slopes * step).sum(axis=0), self._data.weights) / 2
        self._last = margins.copy()
        return self._change


class Monitor:
    def __init__(self, router: _core.Router, margins: Floats, judge: Judge, patience: int) -> None:
        self._router, self._margins, self._judge, self._patience = router, margins, judge, patience
        self.scores: list[float] = []
        self.best_rounds = 0
        if isinstance(judge, _LossChange):
            judge(margins)

    def should_stop(self, trees: list[_core.Tree]) -> bool:
        self._router.add_leaves(trees, self._margins)
        score = self._judge(self._margins)
        if math.isnan(score):
            raise ValueError(f"the metric is NaN after round {len(self.scores) + 1}")
        self.scores.append(score)
        if self.best_rounds == 0 or score < self.scores[self.best_rounds - 1]:
            self.best_rounds = len(self.scores)
        return 0 < self._patience <= len(self.scores) - self.best_rounds
