"""Scores held-out rows after each round, and says when to stop."""

import math

from hornbeam._types import Floats
from hornbeam.training.judges import Judge, LossChange


class Monitor:
    """The first judge decides. With none, there is nothing to record."""

    def __init__(self, judges: list[Judge], initial_margins: Floats, patience: int) -> None:
        self._judges, self._patience = judges, patience
        self.history: dict[str, list[float]] = {judge.name: [] for judge in judges}
        self.rounds = self.best_rounds = 0
        self.best_cost = math.inf
        if judges and isinstance(judges[0].score, LossChange):
            judges[0].score(initial_margins)

    def record(self, margins: Floats) -> dict[str, float]:
        self.rounds += 1
        latest = {judge.name: judge.score(margins) for judge in self._judges}
        for name, score in latest.items():
            if math.isnan(score):
                raise ValueError(f"the metric {name} is NaN after round {self.rounds}")
            self.history[name].append(score)
        if self._judges:
            first = self._judges[0]
            cost = -latest[first.name] if first.higher_is_better else latest[first.name]
            if self.best_rounds == 0 or cost < self.best_cost:
                self.best_rounds, self.best_cost = self.rounds, cost
        return latest

    def should_stop(self) -> bool:
        return 0 < self._patience <= self.rounds - self.best_rounds
