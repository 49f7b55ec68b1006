"""Small first models on a sample of the rows, which show what is worth deriving from numbers."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from itertools import compress
from typing import Any, TypeAlias

import numpy as np

from hornbeam import _core
from hornbeam._types import Floats
from hornbeam.data.matrix import FeatureMatrix
from hornbeam.data.schema import Column, Schema
from hornbeam.data.splitting import random_keys
from hornbeam.data.targets import Targets, by_row
from hornbeam.data.values import Kind
from hornbeam.spec.forest import ForestView
from hornbeam.transforms.derivatives import InitialDerivatives

# Boosts squared error with these parameters. Training provides it, as it lies above this layer.
Trainer: TypeAlias = Callable[[Schema, FeatureMatrix, Targets, Mapping[str, Any]], _core.Forest]

_SAMPLE_ROWS, _MOST_NUMBERS, _MOST_CATEGORIES = 8000, 64, 16
_SHAPE = {"max_depth": 0, "max_leaves": 16, "min_samples_leaf": 5, "min_samples_category": 20}
_SETTINGS = _SHAPE | {"learning_rate": 0.15, "max_bins": 63, "vector_leaves": True}


class Pilot:
    """A sample of the training rows, of which every worker has all, and its useful columns.

    Attributes:
        numbers: The positions of the columns that are no categories, the most useful first.
        residuals: The sample's `(outputs, rows)` negated gradients, which its models are fitted to.
        weights: The sample's weights, or None.
    """

    def __init__(
        self,
        schema: Schema,
        features: FeatureMatrix,
        targets: Targets,
        derivatives: InitialDerivatives,
        left_out: Collection[int],
        trainer: Trainer,
    ) -> None:
        comm, local_rows = targets.comm, len(targets.y)
        keys = random_keys(comm.positions(local_rows), 0) % np.uint64(comm.total_rows(local_rows))
        rows = np.flatnonzero(keys < _SAMPLE_ROWS)
        gather, weights = comm.take(rows).gather_rows, derivatives.relative_weights()
        outputs = derivatives.heaviest_outputs()
        self.residuals = np.array([gather(derivatives.residuals(k)[rows]) for k in outputs])
        self.weights = None if weights is None else gather(weights[rows])
        self._features, self._trainer = features.take(rows), trainer
        if not (comm.is_local and features.is_in_memory):
            dense = self._features.map_batches(lambda batch: _core.read_columns(batch).T)
            self._features = FeatureMatrix([gather(dense)])
        gains = gains_of(self._train(schema, self._features, {"n_estimators": 50}))
        ranked = np.argsort(-gains, kind="stable")[: np.count_nonzero(gains > 0)].tolist()
        useful = {at: schema.columns[at] for at in ranked if at not in left_out}
        categories = [at for at in useful if useful[at].kind is Kind.CATEGORY]
        self.numbers = [at for at in useful if at not in categories][:_MOST_NUMBERS]
        if targets.time is not None:  # a count of days would lead later rows far astray
            is_time = (self.values(self.numbers) == gather(targets.time[rows])).all(axis=1)
            counters = {
                at for at in compress(self.numbers, is_time) if useful[at].kind is Kind.NUMBER
            }
            self.numbers = [at for at in self.numbers if at not in counters]
        # Later models see these too, lest numbers be credited for standing in for them.
        others = [at for at in ranked if at in categories or at in left_out][:_MOST_CATEGORIES]
        self._others = [schema.columns[at] for at in others]
        self._other_values = self.values(others)

    def values(self, positions: Sequence[int]) -> Floats:
        """Copies some of the sample's columns, as `(columns, rows)`."""
        return _core.read_columns(self._features, list(positions))

    def fit(self, numbers: Floats, **params: Any) -> _core.Forest:
        """Trains on `(features, rows)` numbers, which are the forest's first features."""
        columns = [*map(Column, range(len(numbers))), *self._others]
        named = tuple(replace(each, name=at) for at, each in enumerate(columns))
        return self._train(Schema(named), self.with_others(numbers), params)

    def with_others(self, numbers: Floats) -> FeatureMatrix:
        """Makes the features that a forest from `fit` takes, for the first rows of the sample."""
        return FeatureMatrix([numbers.T, self._other_values[:, : numbers.shape[1]].T])

    def _train(
        self, schema: Schema, features: FeatureMatrix, params: Mapping[str, Any]
    ) -> _core.Forest:
        targets = Targets(np.ascontiguousarray(by_row(self.residuals)), self.weights)
        return self._trainer(schema, features, targets, {**_SETTINGS, **params})


def gains_of(forest: _core.Forest) -> Floats:
    """Adds up the gain of each feature."""
    view = ForestView.of(forest)
    return np.bincount(view.split_feature, view.split_gain, view.feature_count).astype(np.float64)
