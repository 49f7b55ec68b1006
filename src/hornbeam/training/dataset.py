"""Rows that are ready for boosting."""

from dataclasses import dataclass, replace

import numpy as np

from hornbeam._core import Engine, Link
from hornbeam._types import Array, Floats, Label
from hornbeam.data.matrix import FeatureMatrix
from hornbeam.data.row_values import offset_by_row
from hornbeam.data.schema import Schema
from hornbeam.data.splitting import Fold, RandomSplitter
from hornbeam.data.targets import Targets, by_output, by_row
from hornbeam.losses.base import Objective
from hornbeam.params import Params
from hornbeam.spec.links import LinkTraits, traits_of
from hornbeam.spec.model_spec import ModelSpec


@dataclass(frozen=True)
class Dataset:
    """Encoded features and targets, like XGBoost's `DMatrix`, with their loss and its link."""

    schema: Schema
    features: FeatureMatrix
    targets: Targets
    classes: tuple[Label, ...] | None
    loss: Objective
    link: Link
    outputs: int
    # The model being continued, and its `(rows, outputs)` margins without the offset.
    init_model: ModelSpec | None = None
    init_model_margins: Floats | None = None
    output_names: tuple[Label, ...] = ()

    @property
    def rows(self) -> int:
        """The number of rows, over all the workers of a distributed fit."""
        return self.targets.reductions.count(self.local_rows)

    @property
    def local_rows(self) -> int:
        """The number of rows in this process."""
        return len(self.targets.y)

    @property
    def link_traits(self) -> LinkTraits:
        return traits_of(self.link)

    @property
    def first_round(self) -> int:
        return self.init_model.forest.round_count if self.init_model else 0

    def trees_a_round(self, params: Params) -> int:
        return 1 if params.vector_leaves else self.outputs

    def next_rounds(self, count: int) -> range:
        """Numbers `count` new rounds, after any that `init_model` has."""
        return range(self.first_round, self.first_round + count)

    def take(self, rows: Array) -> "Dataset":
        margins = None if self.init_model_margins is None else self.init_model_margins[rows]
        features, targets = self.features.take(rows), self.targets.take(rows)
        return replace(self, features=features, targets=targets, init_model_margins=margins)

    def splitter(self, seed: int) -> RandomSplitter:
        return RandomSplitter(self.targets, seed, by_class=self.classes is not None)

    def split(self, fold: Fold) -> tuple["Dataset", "Dataset"]:
        """Divides the rows into training and validation rows."""
        return self.take(fold.training), self.take(fold.held_out)

    def without_features(self, folds: list[Array]) -> "Dataset":
        """Takes the rows of one fold after another, with only what a metric needs of them."""
        targets = self.targets.take_in_turn(folds)
        return replace(self, features=FeatureMatrix([]), targets=targets, init_model_margins=None)

    def margins_at(self, constants: Floats) -> Floats:
        """Makes the `(outputs, rows)` starting margins: constant + offset + `init_model`."""
        margins = np.empty((self.outputs, self.local_rows))
        margins[:] = constants[:, None]
        if (known := self._known_margins()) is not None:
            margins += by_output(known)
        return margins

    def best_constants(self) -> Floats:
        """Finds each output's best starting constant, given the offset and `init_model`."""
        targets = replace(self.targets, offset=self._known_margins())
        return self.loss._best_margins(targets, self.outputs)

    def _known_margins(self) -> Floats | None:
        if self.init_model_margins is None:
            return self.targets.offset
        return by_row(add_offset(self.init_model_margins, self.targets.offset).T)


def margins_of(model: ModelSpec, features: FeatureMatrix, threads: int) -> Floats:
    """Scores rows that are encoded already, as `(rows, outputs)` margins without any offset."""
    scorer = model.scorer()
    inputs = features.with_features(features.text_scores(model.schema.transforms, threads))
    return inputs.map_batches(lambda rows: scorer.predict(rows, Link(), threads, Engine.AUTOMATIC))


def add_offset(margins: Floats, offset: Floats | None) -> Floats:
    return margins if offset is None else margins + offset_by_row(offset, margins.shape[1])
