"""`monotone` and `interactions`, from the names of columns to the numbers of features."""

from collections.abc import Iterable

from hornbeam._types import ColumnName
from hornbeam.data.values import Kind
from hornbeam.params import Params
from hornbeam.training.dataset import Dataset


def _positions(data: Dataset, names: Iterable[ColumnName], argument: str) -> list[int]:
    known = {column.name: position for position, column in enumerate(data.schema.columns)}
    if unknown := [name for name in names if name not in known]:
        raise ValueError(f"{argument} names {unknown[0]!r}, which is not a feature column of X")
    return [known[name] for name in names]


def monotone_directions(data: Dataset, params: Params) -> list[int]:
    """1, -1 or 0 for each feature; empty if all are 0."""
    given = params.monotone or {}
    by_position = dict(zip(_positions(data, given, "monotone"), given.values(), strict=True))
    if not any(given.values()):
        return []
    if data.link.name == "softmax" and data.outputs > 1:
        raise ValueError(
            "monotone cannot be used with a softmax over several classes, whose probabilities "
            "cannot all move one way"
        )
    directions = [by_position.get(position, 0) for position in range(len(data.schema.columns))]
    for column, direction in zip(data.schema.columns, directions, strict=True):
        if direction and column.kind is Kind.CATEGORY and column.labels:
            raise ValueError(f"monotone names {column.name!r}, whose categories have no order")
    return directions


def interaction_groups(data: Dataset, params: Params) -> list[list[int]]:
    """The features that may meet on a path. A column in no given group meets no other."""
    if params.interactions is None:
        return []
    groups = [set(_positions(data, names, "interactions")) for names in params.interactions]
    alone = set(range(len(data.schema.columns))).difference(*groups)
    return [sorted(group) for group in groups] + [[position] for position in sorted(alone)]
