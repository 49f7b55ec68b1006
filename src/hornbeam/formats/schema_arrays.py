"""Writes a schema as the arrays of a model file, and takes it back from the core's reader."""

from collections.abc import Sequence

import numpy as np

from hornbeam._core import Operator, StoredModel
from hornbeam._types import Array
from hornbeam.data.label_arrays import label_arrays
from hornbeam.data.schema import FLAGS, Column, Offset, Schema
from hornbeam.data.values import Coding, DroppedLabels, Kind, Zone

_KINDS = tuple(Kind)


def arrays_beside_columns(schema: Schema) -> dict[str, Array]:
    """Writes a schema's offset and transforms."""
    offset = schema.offset
    offset_names = [] if offset is None or offset.column is None else [offset.column]
    return {
        **(label_arrays("offset", offset_names) if offset else {}),
        **_transform_arrays(schema.transforms),
    }


def _transform_arrays(transforms: Sequence[Operator]) -> dict[str, Array]:
    """Joins the arrays of each kind's transforms end to end."""
    pieces: dict[str, list[Array]] = {}
    for transform in transforms:
        for name, array in transform.arrays().items():
            pieces.setdefault(f"{transform.kind}_{name}", []).append(array)
    return {name: np.concatenate(arrays) for name, arrays in pieces.items()}


def schema_of(stored: StoredModel) -> Schema:
    """Builds the schema that the core has read."""
    core = stored.schema
    schema = Schema(
        tuple(Column(each[0], _KINDS[each[1]], *each[2:]) for each in core.columns()),
        **{name: bool(core.flags >> bit & 1) for bit, name in enumerate(FLAGS)},
        offset=Offset(next(iter(stored.offset_columns), None)) if stored.needs_offset else None,
        transforms=tuple(stored.transforms),
        zones={position: Zone(zone) for position, zone in core.zones().items()},
        time_zones={},
        ordered=frozenset(core.ordered()),
        dropped_labels={at: DroppedLabels(kind) for at, kind in core.dropped_labels().items()},
        codings={at: Coding(coding) for at, coding in core.codings().items()},
    )
    vars(schema)["core"] = core  # which need not be made again
    return schema
