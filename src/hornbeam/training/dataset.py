"""Rows that are ready for boosting."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from hornbeam._core import Link
from hornbeam._types import Array, Features, Floats, Label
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
        return len(self.targets.y)

    @property
    def first_round(self) -> int:
        return self.base.forest.round_count if self.base else 0

    @property
    def total_weight(self) -> float:
        return self.rows if self.targets.weight is None else total(self.targets.weight)

    def take(self, rows: Array) -> "Dataset":
        return replace(
            self, features=take_rows(self.features, rows), targets=self.targets.take(rows)
        )

    def margins_at(self, constants: Floats) -> Floats:
        """`(outputs, rows)`, before any new tree."""
        margins = np.empty((self.outputs, self.rows))
        margins[:] = constants[:, None]
        if self.targets.offset is not None:
            margins += by_output(self.targets.offset)
        return margins


def take_rows(features: Features, rows: Array) -> Features:
    return [block[rows] for block in as_blocks(features)]


def as_blocks(features: Features) -> list[Any]:
    return features if isinstance(features, list) else [features]


def column_of(features: Features, position: int) -> Array:
    """A feature that is not sparse."""
    for block in as_blocks(features):
        width = 1 if len(block.shape) == 1 else block.shape[1]
        if position < width:
            column: Array = block if len(block.shape) == 1 else block[:, position]
            return column
        position -= width
    raise IndexError(position)
