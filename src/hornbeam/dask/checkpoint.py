"""The client's copy of a model that is being trained, which outlives any worker."""

from dataclasses import replace

import numpy as np

from hornbeam import _core
from hornbeam._types import Array
from hornbeam.dask.worker import FinishedRound
from hornbeam.model import Model

# These describe the whole forest. Every other array has its trees one after another.
_WHOLE = ("forest_shape", "initial_margins", "missing_value")


class Checkpoint:
    def __init__(self, model: Model | None) -> None:
        self._model = model
        self._trees: list[dict[str, Array]] = []
        self._scores: list[dict[str, float]] = []

    def add(self, report: FinishedRound) -> None:
        if isinstance(report.news, Model):
            self._model = report.news
            return
        rounds = report.news["tree_round"] + np.uint32(report.number - 1)
        self._trees.append(report.news | {"tree_round": rounds})
        self._scores.append(report.scores)

    def model(self) -> Model | None:
        """Up to the last finished round. Before the first, it is `init_model`, or None."""
        if self._model is None or not self._trees:
            return self._model
        parts = self._model._parts
        arrays = parts.forest.arrays()
        for name in arrays.keys() - _WHOLE:
            arrays[name] = np.concatenate([arrays[name], *(trees[name] for trees in self._trees)])
        arrays["forest_shape"][2] += len(self._trees)
        history = {
            name: (*parts.history[name], *(scores[name] for scores in self._scores))
            for name in self._scores[0]
        }
        self._model = Model(replace(parts, forest=_core.Forest(arrays), history=history))
        self._trees, self._scores = [], []
        return self._model
