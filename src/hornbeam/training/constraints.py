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


def monotone_columns(data: Dataset, params: Params) -> dict[int, int]:
    """Gives 1 or -1 for each constrained column, by position."""
    given, schema = params.monotone or {}, data.schema
    pairs = zip(_positions(schema, given, "monotone") if given else (), given.values(), strict=True)
    directions = {position: direction for position, direction in pairs if direction}
    if directions and data.link_traits.gives_class_probabilities and data.outputs > 1:
        raise ValueError(
            "monotone cannot be used with a softmax over several classes, whose probabilities "
            "cannot all move one way"
        )
    for position in directions:
        column = schema.columns[position]
        if position in data.features.texts:
            raise ValueError(f"monotone names {column.name!r}, which is read as text")
        if column.kind is Kind.CATEGORY and column.labels and position not in schema.ordered:
            raise ValueError(
                f"monotone names {column.name!r}, whose categories have no order; give it an "
                "ordered categorical type"
            )
    return directions


def monotone_directions(data: Dataset, params: Params, sources: _Sources) -> list[int]:
    """Gives 1, -1 or 0 for each feature; nothing if all are 0."""
    directions = monotone_columns(data, params)
    return [directions.get(columns[0], 0) for columns in sources] if directions else []


def _column_groups(schema: Schema, params: Params) -> list[set[int]]:
    return [set(_positions(schema, names, "interactions")) for names in params.interactions or ()]


def interaction_test(schema: Schema, params: Params) -> Callable[..., bool]:
    """Makes a test of whether the columns at some positions may meet."""
    groups = _column_groups(schema, params)
    return lambda *some: params.interactions is None or any(set(some) <= group for group in groups)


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
