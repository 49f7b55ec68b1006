"""Training rows with what is fitted to them before any tree: initial margins and transforms."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

from hornbeam import _core
from hornbeam._types import Array, Floats
from hornbeam.data.matrix import FeatureMatrix
from hornbeam.params import DERIVED_FEATURES, Params
from hornbeam.training.constraints import monotone_columns
from hornbeam.training.dataset import Dataset
from hornbeam.transforms.base import Fitted

# What `category_counts` gives for a feature that is not split by sets of categories.
NUMERIC, UNUSED = -1, -2
# By `category_splits`, the most labels of a column that trees still split into sets of labels.
# Beyond 255, sets overfit more than they add to a target encoding, and outgrow a byte.
_MOST_LABELS_FOR_SETS = {"sets": math.inf, "both": 255, "statistics": 0}


class TrainingSet:
    """Training rows with their initial margins and transforms, which several boosters may share.

    Attributes:
        initial_margins: Where boosting starts, for each output.
        schema: The schema of `data`, with the fitted transforms.
    """

    def __init__(
        self, data: Dataset, initial_margins: Floats, fitted: Sequence[Fitted], threads: int
    ) -> None:
        self.data, self.initial_margins = data, initial_margins
        self._fitted, self._threads = fitted, threads
        operators = (each.operator for kind in fitted for each in kind.transforms)
        self.schema = replace(data.schema, transforms=tuple(operators))

    def training_features(self, seed: int) -> FeatureMatrix:
        """Adds the derived features to the training rows, cross-fitted on folds from `seed`."""
        derived: list[Array] = []
        pending: list[_core.Operator] = []
        for fitted in self._fitted:
            if fitted.training_features:
                derived += self._derive(pending) + fitted.training_features(seed)
                pending = []
            else:
                pending += [each.operator for each in fitted.transforms]
        return self.data.features.with_features(derived + self._derive(pending))

    def _derive(self, operators: list[_core.Operator]) -> list[Array]:
        """Computes some features of the training rows as for any other rows, in one pass."""
        features = self.data.features
        blocks = features.text_scores(operators, self._threads)
        if others := [each for each in operators if not each.reads_text]:
            blocks.append(features.map_batches(partial(_from_numbers, others)))
        return blocks

    def batches_of(self, features: FeatureMatrix) -> Iterator[FeatureMatrix]:
        """Yields other rows with the derived features that the finished model will give them."""
        others = [each for each in self.schema.transforms if not each.reads_text]
        scores = features.text_scores(self.schema.transforms, self._threads)
        for batch in features.with_features(scores).batches():
            yield batch.with_features([_from_numbers(others, batch)]) if others else batch

    def category_counts(self, params: Params) -> list[int]:
        """Lists each feature's number of categories, or NUMERIC, or UNUSED if trees skip it."""
        schema, counts = self.schema, [NUMERIC] * self.schema.feature_count
        for position, column in schema.categories().items():
            counts[position] = NUMERIC if position in schema.ordered else len(column.labels)
        encoded = {each for fitted in self._fitted for each in fitted.encoded_columns}
        for position in encoded.difference(schema.ordered):
            if not 0 < counts[position] <= _MOST_LABELS_FOR_SETS[params["category_splits"]]:
                counts[position] = UNUSED
        # Other members may have asked for kinds of features that this one is to do without.
        first = len(schema.columns)
        for each in schema.transforms if not self.data.init_model else ():
            if each.kind in DERIVED_FEATURES and each.kind not in params["derived_features"]:
                counts[first : first + each.width] = [UNUSED] * each.width
            first += each.width
        # A model that is continued may have features of a column that is only now constrained.
        if monotone := monotone_columns(self.data, params):
            for feature, sources in enumerate(schema.feature_sources()):
                if feature >= len(schema.columns) and not monotone.keys().isdisjoint(sources):
                    counts[feature] = UNUSED
        # The grower needs at least one feature, even if it cannot split.
        return counts if set(counts) != {UNUSED} else [0, *counts[1:]]


def _from_numbers(operators: list[_core.Operator], batch: FeatureMatrix) -> Array:
    return _core.derive_features(operators, batch).T
