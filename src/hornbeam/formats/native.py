"""A model as the arrays of hornbeam's own file; docs/model-file.md describes each.

The core reads and checks them all, but for the description.
"""

import numpy as np

from hornbeam import _core
from hornbeam._types import Array, Label
from hornbeam.data.label_arrays import label_arrays, text_array
from hornbeam.data.schema import Schema
from hornbeam.formats import container
from hornbeam.formats.description import read_description, write_description
from hornbeam.formats.schema_arrays import arrays_beside_columns, schema_of
from hornbeam.spec.forest import ForestView
from hornbeam.spec.model_spec import ModelSpec

# Arrays that scoring does not need.
_OPTIONAL = {
    *("split_gain", "split_cover", "leaf_cover", "leaf_id"),
    *("column_lowest", "column_highest", "column_had_missing", "column_zone", "description"),
    *("column_ordered", "calibration_scores", "calibration_spread"),
    *label_arrays("metadata_key", ()),
    *label_arrays("metadata_value", ()),
}


def write(spec: ModelSpec) -> bytes:
    schema, (trees, optional) = spec.schema, spec.forest.packed_arrays()
    arrays = {
        **trees,
        **arrays_beside_columns(schema),
        **schema.column_arrays(dict(enumerate(schema.columns))),
        **_output_arrays(spec.link, spec.classes, spec.decision_threshold),
        "description": text_array(write_description(spec)),
    }
    if calibration := spec.calibration:
        arrays["calibration_scores"] = calibration.scores()
        arrays["calibration_spread"] = np.array([calibration.least_spread])
    if spec.link.is_calibrated:
        arrays["link_slope"] = np.array([spec.link.slope])
        arrays["link_shifts"] = np.array(spec.link.shifts)
    if spec.metadata:
        arrays |= label_arrays("metadata_key", list(spec.metadata))
        arrays |= label_arrays("metadata_value", list(spec.metadata.values()))
    return container.pack(arrays, optional | _OPTIONAL)


def read(content: bytes) -> ModelSpec:
    arrays, optional = _core.unpack(content)
    stored = _core.StoredModel(arrays, optional | _OPTIONAL)
    description = {}
    if "description" in arrays:
        if arrays["description"].dtype != np.uint8:
            raise ValueError("invalid model: the array 'description' is absent or malformed")
        description = read_description(arrays["description"].tobytes())
    return ModelSpec(
        schema_of(stored),
        stored.forest,
        stored.link,
        stored.classes or None,
        stored.decision_threshold,
        calibration=stored.calibration,
        metadata=dict(zip(*stored.metadata, strict=True)),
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
    arrays = forest.arrays() | arrays_beside_columns(schema)
    arrays |= _output_arrays(link, classes, decision_threshold)
    checked = _core.StoredModel(arrays, _OPTIONAL, schema.core)
    return ModelSpec(schema, checked.forest, link, classes, decision_threshold)


def _output_arrays(
    link: _core.Link, classes: tuple[Label, ...] | None, decision_threshold: float
) -> dict[str, Array]:
    return {
        **label_arrays("class", classes or ()),
        "link_name": text_array(link.name),
        "link_scale": np.array([link.scale]),
        "decision_threshold": np.array([float(decision_threshold)]),
    }
