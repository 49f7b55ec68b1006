"""The client's copy of a model that is being trained, which outlives any worker."""

from dataclasses import replace
from typing import NamedTuple

from hornbeam import _core
from hornbeam.model import Model
from hornbeam.spec.forest import ForestView


class FinishedRound(NamedTuple):
    """A worker's report of a round."""

    number: int
    scores: dict[str, float]
    learning_rate: float
    # The whole model in an attempt's first report, and then only each round's trees.
    update: Model | ForestView


class Checkpoint:
    """A model, and the rounds that have been reported since it was last put together."""

    def __init__(self, model: Model | None) -> None:
        self._model = model
        self._rounds: list[ForestView] = []
        self._scores: list[dict[str, float]] = []

    def add(self, report: FinishedRound) -> None:
        if isinstance(report.update, Model):
            self._model, self._rounds, self._scores = report.update, [], []
            return
        self._rounds.append(report.update)
        self._scores.append(report.scores)

    def model(self) -> Model | None:
        """Gives the model up to the last finished round; before any, `init_model` or None."""
        if self._model is None or not self._rounds:
            return self._model
        spec = self._model._spec
        forest = _core.Forest(ForestView.of(spec.forest).extended(self._rounds).arrays())
        history = {
            name: (*spec.history[name], *(scores[name] for scores in self._scores))
            for name in self._scores[0]
        }
        self._model = Model(replace(spec, forest=forest, history=history))
        self._rounds, self._scores = [], []
        return self._model
