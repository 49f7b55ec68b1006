"""Scores held-out rows after each round, and says when to stop."""

import math

from hornbeam._types import Floats
from hornbeam.training.judges import Judge, LossChange


class Monitor:
    def __init__(self, judges: list[Judge], margins: Floats, patience: int) -> None:
        """`margins` are those of the held-out rows, which the caller keeps up to date."""
        self._judges, self._margins, self._patience = judges, margins, patience
        self.history: dict[str, list[float]] = {judge.name: [] for judge in judges}
        self.best_rounds = 0
        if isinstance(judges[0].score, LossChange):
            judges[0].score(margins)

    def record(self) -> None:
        for judge in self._judges:
            scores = self.history[judge.name]
            scores.append(judge.score(self._margins))
            if math.isnan(scores[-1]):
                raise ValueError(f"the metric {judge.name} is NaN after round {len(scores)}")
        first = self._judges[0]
        scores, sign = self.history[first.name], -1 if first.higher_is_better else 1
        if self.best_rounds == 0 or sign * scores[-1] < sign * scores[self.best_rounds - 1]:
            self.best_rounds = len(scores)

    def should_stop(self) -> bool:
        return 0 < self._patience <= len(self.history[self._judges[0].name]) - self.best_rounds
