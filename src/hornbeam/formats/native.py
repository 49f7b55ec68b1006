"""A model as the arrays of hornbeam's own file; docs/model-file.md describes each."""

import json

import numpy as np

from hornbeam._core import Forest, Link
from hornbeam.calibration import Calibration
from hornbeam.formats import bounded_json, container
from hornbeam.formats.arrays import Reader, label_arrays, text_array
from hornbeam.formats.schema_arrays import read_schema, schema_arrays
from hornbeam.params import Params
from hornbeam.parts import ModelParts

# Arrays that scoring does not need.
_OPTIONAL = {
    *("split_gain", "split_cover", "leaf_cover", "leaf_id"),
    *("column_lowest", "column_highest", "column_had_missing", "description"),
    *("calibration_scores", "calibration_spread"),
}
_FOREST_ARRAYS = {
    *("forest_shape", "initial_margins", "missing_value", "set_words", "leaf_value"),
    *("tree_splits", "tree_output", "tree_round", "split_feature", "split_threshold"),
    *("split_left", "split_right", "split_flags", "split_set_words"),
}


def write(parts: ModelParts) -> bytes:
    arrays = {
        **parts.forest.arrays(),
        **schema_arrays(parts.schema),
        **label_arrays("class", parts.classes or ()),
        "link_name": text_array(parts.link.name),
        "link_scale": np.array([parts.link.scale]),
        "decision_threshold": np.array([float(parts.decision_threshold)]),
        "description": text_array(_describe(parts)),
    }
    if calibration := parts.calibration:
        arrays["calibration_scores"] = calibration.scores
        arrays["calibration_spread"] = np.array([calibration.least_spread])
    return container.pack(arrays, _OPTIONAL)


def read(content: bytes) -> ModelParts:
    arrays, optional = container.unpack(content)
    reader = Reader(arrays)
    parts = ModelParts(
        read_schema(reader),
        Forest(arrays),
        Link(reader.text("link_name"), reader.numbers("link_scale", "f8", 1)[0]),
        reader.labels("class") or None,
        reader.numbers("decision_threshold", "f8", 1)[0],
        *_read_description(reader),
        _read_calibration(reader),
    )
    if unknown := sorted(arrays.keys() - reader.used - _FOREST_ARRAYS - _OPTIONAL - optional):
        raise ValueError(
            f"the model needs {unknown[0]!r}, which this release lacks; upgrade hornbeam"
        )
    return parts


def _describe(parts: ModelParts) -> str:
    params = {
        name: list(value.items()) if isinstance(value, dict) else value
        for name, value in parts.params.items()
    }
    history, inherited = dict(parts.history), parts.inherited_rounds
    return json.dumps({"params": params, "history": history, "inherited_rounds": inherited})


def _read_calibration(reader: Reader) -> Calibration | None:
    if "calibration_scores" not in reader:
        return None
    (spread,) = reader.numbers("calibration_spread", "f8", 1)
    return Calibration(reader.array("calibration_scores", "f8").copy(), spread)


def _read_description(reader: Reader) -> tuple[Params, dict[str, tuple[float, ...]], int]:
    if "description" not in reader:
        return Params(), {}, 0
    text = reader.text("description")
    try:
        description = bounded_json.parse(text.encode())
        # A later release may have written parameters that this one lacks.
        params = Params(**{name: description["params"].get(name) for name in Params()})
        history = {name: tuple(map(float, row)) for name, row in description["history"].items()}
        inherited_rounds = int(description.get("inherited_rounds", 0))
    except (ValueError, TypeError, KeyError, AttributeError, RecursionError, OverflowError):
        raise ValueError("invalid model: its description is malformed") from None
    return params, history, inherited_rounds
