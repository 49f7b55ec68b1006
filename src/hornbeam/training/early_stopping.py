"""Scores held-out rows after each round, and says when to stop."""

import math

from hornbeam._types import Floats
from hornbeam.training.evaluation import Metric


class EarlyStopping:
    """Records metrics round by round, and tracks the best round by the first of them.

    It stops after `patience` rounds without improvement, or never if that is 0.
    """

    def __init__(self, metrics: list[Metric], initial_margins: Floats, patience: int) -> None:
        self._metrics, self._patience = metrics, patience
        self.history: dict[str, list[float]] = {metric.name: [] for metric in metrics}
        self.rounds = self.best_rounds = 0
        # The best score, negated if higher is better.
        self.best_cost = math.inf
        for metric in metrics:
            if metric.is_cumulative:
                metric.score(initial_margins)

    def record(self, margins: Floats) -> dict[str, float]:
        """Scores the margins after one more round."""
        self.rounds += 1
        latest = {metric.name: metric.score(margins) for metric in self._metrics}
        for name, score in latest.items():
            if math.isnan(score):
                raise ValueError(f"the metric {name} is NaN after round {self.rounds}")
            self.history[name].append(score)
        if self._metrics:
            first = self._metrics[0]
            cost = -latest[first.name] if first.higher_is_better else latest[first.name]
            if self.best_rounds == 0 or cost < self.best_cost:
                self.best_rounds, self.best_cost = self.rounds, cost
        return latest

    def should_stop(self) -> bool:
        return 0 < self._patience <= self.rounds - self.best_rounds
