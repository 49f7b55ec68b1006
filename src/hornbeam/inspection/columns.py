"""What `model.schema` tells of each column."""

import datetime
from typing import Any, Literal, NamedTuple, get_args

from hornbeam._types import ColumnName, Label
from hornbeam.data.schema import Column, Schema
from hornbeam.data.values import Kind, Zone

# The first four are in the order of `Kind`.
KindName = Literal["number", "category", "datetime", "duration", "text"]


class ColumnSchema(NamedTuple):
    """One of the columns that a model reads, from `Model.schema`.

    Attributes:
        name: Its name, or its position if the model was trained on an array.
        kind: `"number"`, `"category"`, `"datetime"`, `"duration"` or `"text"`.
        labels: A category's labels, in the order of their codes; otherwise empty. Text has labels
            only if it is a category too.
        lowest: The lowest value in training, as a float, a datetime or a timedelta. A time is in
            UTC, and has no zone if training's had none. None for a category, and where the model
            does not know.
        highest: The highest value in training, likewise.
    """

    name: ColumnName
    kind: KindName
    labels: list[Label]
    lowest: Any
    highest: Any


def describe_columns(schema: Schema) -> list[ColumnSchema]:
    kinds, texts = get_args(KindName), schema.text_columns()
    return [
        ColumnSchema(
            column.name,
            "text" if position in texts else kinds[column.kind],
            list(column.labels),
            *_range_of(column, schema.zones.get(position, Zone.UNKNOWN)),
        )
        for position, column in enumerate(schema.columns)
    ]


def _range_of(column: Column, zone: Zone) -> list[Any]:
    is_unknown = (column.lowest, column.highest) == (Column(0).lowest, Column(0).highest)
    if column.kind is Kind.CATEGORY or is_unknown or column.lowest > column.highest:
        return [None, None]
    ends = map(column.decode, (column.lowest, column.highest))
    has_zone = zone in (Zone.UTC, Zone.LOCAL)
    return [
        end.replace(tzinfo=datetime.UTC) if has_zone and isinstance(end, datetime.datetime) else end
        for end in ends
    ]
