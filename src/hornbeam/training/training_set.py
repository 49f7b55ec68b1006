"""Training rows with what is fitted to them before any tree: initial margins and transforms."""

import math
from dataclasses import replace
from functools import partial

import numpy as np

from hornbeam import _core
from hornbeam._types import Array, Floats
from hornbeam.data.matrix import FeatureMatrix
from hornbeam.params import Params
from hornbeam.training.constraints import interaction_test
from hornbeam.training.dataset import Dataset
from hornbeam.transforms.base import FitContext, Fitted
from hornbeam.transforms.registry import transform_classes, transforms_of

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

    def __init__(self, data: Dataset, params: Params, threads: int) -> None:
        self.data = data
        self.initial_margins = _initial_margins(data, params)
        self._fitted = _fit_transforms(data, self.initial_margins, params, threads)
        operators = (each.operator for kind in self._fitted for each in kind.transforms)
        self.schema = replace(data.schema, transforms=tuple(operators))

    def training_features(self, seed: int) -> FeatureMatrix:
        """Adds the derived features to the training rows, cross-fitted on folds from `seed`."""
        derived: list[Array] = []
        for fitted in self._fitted:
            if fitted.training_features:
                derived += fitted.training_features(seed)
            elif operators := [each.operator for each in fitted.transforms]:
                derived.append(self.data.features.map_batches(partial(_derive, operators)))
        return self.data.features.with_features(derived)

    def with_derived_features(self, batch: FeatureMatrix) -> FeatureMatrix:
        """Adds the derived features to other rows, as the finished model will."""
        operators = list(self.schema.transforms)
        return batch.with_features([_derive(operators, batch)]) if operators else batch

    def category_counts(self, category_splits: str) -> list[int]:
        """Lists each feature's number of categories, or NUMERIC, or UNUSED if trees skip it."""
        counts = [NUMERIC] * self.schema.feature_count
        for position, column in self.schema.categories().items():
            counts[position] = len(column.labels)
        for position in {each for fitted in self._fitted for each in fitted.encoded_columns}:
            if not 0 < counts[position] <= _MOST_LABELS_FOR_SETS[category_splits]:
                counts[position] = UNUSED
        # The grower needs at least one feature, even if it cannot split.
        return counts if set(counts) != {UNUSED} else [0, *counts[1:]]


def _derive(operators: list[_core.Operator], batch: FeatureMatrix) -> Array:
    return _core.derive_features(operators, batch).T


def _initial_margins(data: Dataset, params: Params) -> Floats:
    given = 0.0 if data.init_model else params.initial_margin
    margins = np.ravel(data.best_constants() if given is None else given)
    if len(margins) not in (1, data.outputs) or not np.isfinite(margins).all():
        source = "the loss's best constant" if given is None else "initial_margin"
        raise ValueError(f"{source} must be one finite number or {data.outputs}: {margins}")
    return np.resize(margins, data.outputs).astype(np.float64)


def _fit_transforms(data: Dataset, initial: Floats, params: Params, threads: int) -> list[Fitted]:
    """Fits every kind of transform. A model that is being continued keeps those that it has."""
    if data.init_model:
        kept = transforms_of(data.schema)
        return [
            Fitted(kept, None, [position for each in kept for position in each.encoded_columns])
        ]

    def initial_derivatives() -> tuple[Floats, Floats | None]:
        loss, margins = data.loss, data.margins_at(initial)
        uses_line_search = loss._needs_line_search(data.targets, margins, params["method"])
        gradients, hessians = loss._derivatives(data.targets, data.outputs, threads)(margins)
        return gradients, None if uses_line_search else hessians

    context = FitContext(
        data.schema,
        data.features,
        data.targets,
        params,
        initial_derivatives,
        interaction_test(data.schema, params),
        threads,
    )
    return [kind.fit(context) for kind in transform_classes().values()]
