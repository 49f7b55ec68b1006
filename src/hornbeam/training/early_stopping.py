"""Scores held-out rows after each round, and says when to stop."""

import math

from hornbeam._types import Floats
from hornbeam.diagnostics import Argument, Diagnostic
from hornbeam.params import Params
from hornbeam.training.dataset import Dataset
from hornbeam.training.evaluation import choose_metrics
from hornbeam.warn import warn_user

# The loss must fall by this share while a metric stalls, before the metric is blamed.
_LEAST_FALL = 0.05


class EarlyStopping:
    """Records metrics round by round, and tracks the best round by the first of them.

    It stops after `early_stopping_rounds` without improvement, or never if that is 0.
    """

    def __init__(self, held_out: Dataset, initial_margins: Floats, params: Params) -> None:
        self._metrics = choose_metrics(params.metric, held_out)
        self._held_out, self._params = held_out, params
        self.history: dict[str, list[float]] = {metric.name: [] for metric in self._metrics}
        self.latest: dict[str, float] = {}
        self.rounds = self.best_rounds = 0
        # The best score, negated if higher is better.
        self.best_cost = math.inf
        self._first_margins = self._last_margins = initial_margins
        for metric in self._metrics:
            if metric.is_cumulative:
                metric.score(initial_margins)

    def record(self, margins: Floats) -> dict[str, float]:
        """Scores the margins after one more round."""
        self.latest = {metric.name: metric.score(margins) for metric in self._metrics}
        self.repeat()
        first = self._metrics[0]
        cost = -self.latest[first.name] if first.higher_is_better else self.latest[first.name]
        if self.best_rounds == 0 or cost < self.best_cost:
            self.best_rounds, self.best_cost = self.rounds, cost
        if self.rounds == 1 and self._params.metric is not None:
            self._first_margins = margins.copy()
        self._last_margins = margins
        return dict(self.latest)

    def repeat(self) -> None:
        """Records the latest scores for one more round."""
        self.rounds += 1
        for name, score in self.latest.items():
            if math.isnan(score):
                raise ValueError(f"the metric {name} is NaN after round {self.rounds}")
            self.history[name].append(score)

    def should_stop(self) -> bool:
        return 0 < (self._params.early_stopping_rounds or 0) <= self.rounds - self.best_rounds

    def warn_if_stalled(self, has_eval_set: bool) -> None:
        """Warns of a fit that its metric or its `eval_set` has ended at the first round."""
        if self.best_rounds != 1 or not self.should_stop():
            return
        problem = (
            f"{self._metrics[0].name} never improved after the first round, so the fit ends there"
        )
        if self._params.metric is not None and self._loss_has_fallen():
            remedy = " empty, or wrap yours in hb.metrics.higher_is_better if it should rise"
            warn_user(
                Diagnostic(f"{problem}, though the loss fell; leave ", Argument("metric"), remedy)
            )
        elif has_eval_set:
            remedy = " are like the training rows, and that the columns say something of y"
            warn_user(
                Diagnostic(f"{problem}; check that the rows of ", Argument("eval_set"), remedy)
            )

    def _loss_has_fallen(self) -> bool:
        loss = choose_metrics(None, self._held_out)[0]
        first, last = map(loss.score, (self._first_margins, self._last_margins))
        return (last - first if loss.higher_is_better else first - last) > _LEAST_FALL * abs(first)
