"""Rows that are ready for boosting."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from hornbeam._core import Engine, Link
from hornbeam._types import Array, Features, Floats, Label
from hornbeam.data.features import by_batch, take_rows
from hornbeam.data.row_values import offset_by_row
from hornbeam.data.schema import Schema
from hornbeam.losses.base import Targets, by_output
from hornbeam.parts import ModelParts
from hornbeam.sums import total


@dataclass(frozen=True)
class Dataset:
    schema: Schema
    features: Features
    # With classes, `y` holds their numbers. With a base, the offset includes its margins.
    targets: Targets
    classes: tuple[Label, ...] | None
    loss: Any
    link: Link
    outputs: int
    # The model that training continues.
    base: ModelParts | None = None

    @property
    def rows(self) -> int:
        """Of all the workers together."""
        return self.targets.team.count(self.own_rows)

    @property
    def own_rows(self) -> int:
        return len(self.targets.y)

    @property
    def first_round(self) -> int:
        return self.base.forest.round_count if self.base else 0

    @property
    def total_weight(self) -> float:
        weight = self.targets.weight
        return self.rows if weight is None else total(weight, None, self.targets.team)

    def take(self, rows: Array) -> "Dataset":
        return replace(
            self, features=take_rows(self.features, rows), targets=self.targets.take(rows)
        )

    def margins_at(self, constants: Floats) -> Floats:
        """`(outputs, rows)`, before any new tree."""
        margins = np.empty((self.outputs, self.own_rows))
        margins[:] = constants[:, None]
        if self.targets.offset is not None:
            margins += by_output(self.targets.offset)
        return margins


def margins_of(
    model: ModelParts, features: Features, offset: Floats | None, threads: int
) -> Floats:
    """`(rows, outputs)`, for rows that are encoded already."""
    scorer = model.scorer()
    margins = by_batch(
        lambda rows: scorer.predict(rows, Link(), threads, Engine.AUTOMATIC), features
    )
    if offset is not None:
        margins += offset_by_row(offset, model.forest.output_count)
    return margins
