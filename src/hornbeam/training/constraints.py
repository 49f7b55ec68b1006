"""Translates `monotone` and `interactions` from the names of columns to the numbers of features.

`sources` has, for each feature that the grower sees, the positions of the columns it is made from.
"""

from collections.abc import Callable, Iterable

from hornbeam._types import ColumnName
from hornbeam.data.schema import Schema
from hornbeam.data.values import Kind
from hornbeam.params import Params
from hornbeam.training.dataset import Dataset

_Sources = list[tuple[int, ...]]


def _positions(schema: Schema, names: Iterable[ColumnName], argument: str) -> list[int]:
    known = {column.name: position for position, column in enumerate(schema.columns)}
    if unknown := [name for name in names if name not in known]:
        raise ValueError(f"{argument} names {unknown[0]!r}, which is not a feature column of X")
    return [known[name] for name in names]


def monotone_directions(data: Dataset, params: Params, sources: _Sources) -> list[int]:
    """Gives 1, -1 or 0 for each feature; nothing if all are 0."""
    given = params.monotone or {}
    by_position = dict(zip(_positions(data.schema, given, "monotone"), given.values(), strict=True))
    if not any(given.values()):
        return []
    if data.link.name == "softmax" and data.outputs > 1:
        raise ValueError(
            "monotone cannot be used with a softmax over several classes, whose probabilities "
            "cannot all move one way"
        )
    for position, direction in by_position.items():
        column = data.schema.columns[position]
        if direction and column.kind is Kind.CATEGORY and column.labels:
            raise ValueError(f"monotone names {column.name!r}, whose categories have no order")
    return [by_position.get(columns[0], 0) for columns in sources]


def _column_groups(schema: Schema, params: Params) -> list[set[int]]:
    return [set(_positions(schema, names, "interactions")) for names in params.interactions or ()]


def interaction_test(schema: Schema, params: Params) -> Callable[[int, int], bool]:
    """Makes a test of whether the columns at two positions may meet."""
    groups = _column_groups(schema, params)
    return lambda *pair: params.interactions is None or any(set(pair) <= group for group in groups)


def interaction_groups(schema: Schema, params: Params, sources: _Sources) -> list[list[int]]:
    """Lists the features that may meet on a path. A column in no given group meets no other."""
    if params.interactions is None:
        return []
    groups = _column_groups(schema, params)
    listed: set[int] = set().union(*groups)
    alone: dict[int, list[int]] = {}
    for feature, columns in enumerate(sources):
        if len(columns) == 1 and columns[0] not in listed:
            alone.setdefault(columns[0], []).append(feature)
    members = (
        [f for f, columns in enumerate(sources) if set(columns) <= group] for group in groups
    )
    return [*members, *alone.values()] or [[]]
