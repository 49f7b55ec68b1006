"""The weights and the groups of the rows."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from hornbeam._types import Array, Floats, Label
from hornbeam.data.raw import Numbers
from hornbeam.data.row_values import as_numbers, read_column, require_present
from hornbeam.data.table import Table
from hornbeam.sums import Leaves, total
from hornbeam.team import Team
from hornbeam.training.targets import Target


def read_weights(table: Table, value: Any, argument: str) -> Floats | None:
    if value is None:
        return None
    weights = as_numbers([read_column(table, value, argument)], argument)
    if (weights < 0).any():
        row = int(np.argmax(weights < 0))
        raise ValueError(f"{argument} is negative at row {row}: {weights[row]}")
    return _usable(weights, argument, table.team)


def _usable(weights: Floats, argument: str, team: Team) -> Floats:
    if not team.any(weights.any()):
        raise ValueError(f"{argument} is zero for every row")
    if not np.isfinite(total(weights, None, team)):
        raise ValueError(f"the sum of {argument} is too large for float64")
    return weights


def rows_with_weight(weights: Floats | None, team: Team) -> Array | None:
    """None for all."""
    return None if weights is None or team.all(weights.all()) else np.flatnonzero(weights)


def read_groups(table: Table, value: Any, argument: str) -> Array | None:
    """Each row's position among the sorted ids."""
    if value is None:
        return None
    column = read_column(table, value, argument)
    require_present(np.where(column.missing_rows(), np.nan, 0), argument)
    ids = column.values if isinstance(column, Numbers) else column.as_labels()[1]
    return np.unique(ids, return_inverse=True)[1].astype(np.int32)


class ClassWeights:
    """What `class_weight` multiplies each class's rows by."""

    def __init__(self, given: str | Mapping[Label, float] | None, has_classes: bool) -> None:
        if given is not None and not has_classes:
            raise ValueError("class_weight needs y to be one column of classes; use sample_weight")
        self._given = given
        self._factors = dict(given) if isinstance(given, Mapping) else {}

    def learn(
        self, classes: tuple[Label, ...], numbers: Floats, weights: Floats | None, team: Team
    ) -> None:
        """`numbers` has the class of each row whose weight is not zero."""
        unknown = [label for label in self._factors if label not in classes]
        # As in scikit-learn, a fold may lack a class, so long as all that it has are named.
        if unknown and not all(label in self._factors for label in classes):
            raise ValueError(f"class_weight names {unknown[0]!r}, which is not a class of y")
        if self._given == "balanced":
            weights = np.ones(len(numbers)) if weights is None else weights[weights > 0]
            totals = Leaves(None, numbers.astype(np.int32), len(classes), team=team).sums(weights)
            factors = total(weights, None, team) / len(classes) / totals
            self._factors = dict(zip(classes, factors.tolist(), strict=True))

    def classes_with_weight(self, classes: tuple[Label, ...]) -> tuple[Label, ...]:
        return tuple(label for label in classes if self._factors.get(label, 1))

    def apply(self, target: Target, weights: Floats | None) -> Floats | None:
        if not self._factors:
            return weights
        factors = target.look_up(self._factors, 1)
        return _usable(
            factors if weights is None else factors * weights, "class_weight", target.team
        )
