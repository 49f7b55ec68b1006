"""A model as the arrays of hornbeam's own file; docs/model-file.md describes each.

The core reads and checks all that scoring needs. This adds the optional arrays.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np

from hornbeam import _core
from hornbeam._types import Array, Label
from hornbeam.data.schema import Schema
from hornbeam.formats import container
from hornbeam.formats.arrays import label_arrays, text_array
from hornbeam.formats.description import read_description, write_description
from hornbeam.formats.schema_arrays import schema_arrays, schema_of
from hornbeam.spec.calibration import Calibration
from hornbeam.spec.forest import ForestView
from hornbeam.spec.model_spec import ModelSpec

# Arrays that scoring does not need.
_OPTIONAL = {
    *("split_gain", "split_cover", "leaf_cover", "leaf_id"),
    *("column_lowest", "column_highest", "column_had_missing", "description"),
    *("calibration_scores", "calibration_spread"),
}


def write(spec: ModelSpec) -> bytes:
    arrays = {
        **spec.forest.arrays(),
        **_input_and_output_arrays(spec.schema, spec.link, spec.classes, spec.decision_threshold),
        "description": text_array(write_description(spec)),
    }
    if calibration := spec.calibration:
        arrays["calibration_scores"] = calibration.scores
        arrays["calibration_spread"] = np.array([calibration.least_spread])
    return container.pack(arrays, _OPTIONAL)


def read(content: bytes) -> ModelSpec:
    arrays, optional = _core.unpack(content)
    stored = _core.StoredModel(arrays, optional | _OPTIONAL)
    description = {}
    if "description" in arrays:
        description = read_description(_checked(arrays, "description", "u1").tobytes())
    return ModelSpec(
        schema_of(stored, _read_ranges(arrays)),
        stored.forest,
        stored.link,
        stored.classes or None,
        stored.decision_threshold,
        calibration=_read_calibration(arrays),
        **description,
    )


def assemble(
    schema: Schema,
    forest: ForestView,
    link: _core.Link,
    classes: tuple[Label, ...] | None,
    decision_threshold: float,
) -> ModelSpec:
    """Makes a model of parts from elsewhere, which the core checks as it would a file's."""
    arrays = forest.arrays() | _input_and_output_arrays(schema, link, classes, decision_threshold)
    checked = _core.StoredModel(arrays, _OPTIONAL)
    return ModelSpec(schema, checked.forest, link, classes, decision_threshold)


def _input_and_output_arrays(
    schema: Schema, link: _core.Link, classes: tuple[Label, ...] | None, decision_threshold: float
) -> dict[str, Array]:
    return {
        **schema_arrays(schema),
        **label_arrays("class", classes or ()),
        "link_name": text_array(link.name),
        "link_scale": np.array([link.scale]),
        "decision_threshold": np.array([float(decision_threshold)]),
    }


def _checked(arrays: Mapping[str, Array], name: str, dtype: str, size: int | None = None) -> Array:
    array = arrays.get(name)
    if array is None or array.dtype != dtype or size not in (None, array.size):
        raise ValueError(f"invalid model: the array {name!r} is absent or malformed")
    return array


def _read_ranges(arrays: Mapping[str, Array]) -> list[list[Any]]:
    if "column_lowest" not in arrays:
        return []
    columns = len(arrays["column_kind"])
    return [
        _checked(arrays, "column_lowest", "f8", columns).tolist(),
        _checked(arrays, "column_highest", "f8", columns).tolist(),
        (_checked(arrays, "column_had_missing", "u1", columns) != 0).tolist(),
    ]


def _read_calibration(arrays: Mapping[str, Array]) -> Calibration | None:
    if "calibration_scores" not in arrays:
        return None
    spread = float(_checked(arrays, "calibration_spread", "f8", 1)[0])
    return Calibration(_checked(arrays, "calibration_scores", "f8").copy(), spread)
