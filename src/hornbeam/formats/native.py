"""A model as the arrays of hornbeam's own file; docs/model-file.md describes each."""

import json
from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from hornbeam._core import Forest, Link
from hornbeam._types import Array, Label
from hornbeam.calibration import Calibration
from hornbeam.data.schema import Column, Lookup, Offset, Schema
from hornbeam.data.values import Kind
from hornbeam.formats import bounded_json, container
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
_LABEL_TYPES = (str, int, float, bool)
_LABEL_PARSERS: tuple[Callable[[str], Label], ...] = (str, int, float, lambda text: text == "True")
_SCHEMA_FLAGS = (
    "underscored_names",
    "arrays_hold_codes",
    "absent_is_missing",
    "by_position",
    "partial_labels",
)


def write(parts: ModelParts) -> bytes:
    arrays = {
        **parts.forest.arrays(),
        **_schema_arrays(parts.schema),
        **_label_arrays("class", parts.classes or ()),
        "link_name": _text_array(parts.link.name),
        "link_scale": np.array([parts.link.scale]),
        "decision_threshold": np.array([float(parts.decision_threshold)]),
        "description": _text_array(_describe(parts)),
    }
    if calibration := parts.calibration:
        arrays["calibration_scores"] = calibration.scores
        arrays["calibration_spread"] = np.array([calibration.least_spread])
    return container.pack(arrays, _OPTIONAL)


def read(content: bytes) -> ModelParts:
    arrays, optional = container.unpack(content)
    reader = _Reader(arrays)
    parts = ModelParts(
        _read_schema(reader),
        Forest(arrays),
        Link(reader.text("link_name"), reader.numbers("link_scale", "f8", 1)[0]),
        reader.labels("class") or None,
        reader.numbers("decision_threshold", "f8", 1)[0],
        *_read_description(reader.text("description")),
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


def _text_array(text: str) -> Array:
    return np.frombuffer(text.encode(errors="surrogatepass"), np.uint8)


def _label_arrays(prefix: str, labels: Sequence[Label]) -> dict[str, Array]:
    texts = [str(label).encode(errors="surrogatepass") for label in labels]
    return {
        f"{prefix}_types": np.array([_LABEL_TYPES.index(type(x)) for x in labels], np.uint8),
        f"{prefix}_ends": np.cumsum([len(text) for text in texts], dtype=np.uint64),
        f"{prefix}_text": np.frombuffer(b"".join(texts), np.uint8),
    }


def _schema_arrays(schema: Schema) -> dict[str, Array]:
    columns = schema.columns
    flags = sum(getattr(schema, name) << bit for bit, name in enumerate(_SCHEMA_FLAGS))
    offset = schema.offset
    offset_names = [] if offset is None or offset.column is None else [offset.column]
    return {
        **(_label_arrays("offset", offset_names) if offset else {}),
        **(_lookup_arrays(schema.lookups) if schema.lookups else {}),
        "schema_flags": np.array([flags], np.uint8),
        **_label_arrays("column_name", [column.name for column in columns]),
        "column_kind": np.array([column.kind for column in columns], np.uint8),
        "column_categories": np.array([len(column.labels) for column in columns], np.uint32),
        **_label_arrays("category", [label for column in columns for label in column.labels]),
        "column_lowest": np.array([column.lowest for column in columns], np.float64),
        "column_highest": np.array([column.highest for column in columns], np.float64),
        "column_had_missing": np.array([column.had_missing for column in columns], np.uint8),
    }


def _lookup_arrays(lookups: Sequence[Lookup]) -> dict[str, Array]:
    shapes = [(len(each.columns), len(each.keys), each.values.shape[1]) for each in lookups]
    return {
        "lookup_shape": np.array(shapes, np.uint32).reshape(-1),
        "lookup_columns": np.array(
            [column for each in lookups for column in each.columns], np.uint32
        ),
        "lookup_keys": np.concatenate([each.keys for each in lookups]),
        "lookup_values": np.concatenate([each.values.reshape(-1) for each in lookups]),
    }


class _Reader:
    """Hands out arrays after checking their type and size, and notes which it gave."""

    def __init__(self, arrays: dict[str, Array]) -> None:
        self._arrays = arrays
        self.used: set[str] = set()

    def __contains__(self, name: str) -> bool:
        return name in self._arrays

    def array(self, name: str, dtype: str, size: int | None = None) -> Array:
        array = self._arrays.get(name)
        if array is None or array.dtype != dtype or size not in (None, array.size):
            raise ValueError(f"invalid model: the array {name!r} is absent or malformed")
        self.used.add(name)
        return array

    def numbers(self, name: str, dtype: str, size: int | None = None) -> list[Any]:
        return list(self.array(name, dtype, size).tolist())

    def text(self, name: str) -> str:
        return self.array(name, "u1").tobytes().decode(errors="replace")

    def labels(self, prefix: str) -> tuple[Any, ...]:
        types = self.numbers(f"{prefix}_types", "u1")
        bounds = [0, *self.numbers(f"{prefix}_ends", "u8", len(types))]
        text = self.array(f"{prefix}_text", "u1", bounds[-1]).tobytes()
        try:
            if bounds != sorted(bounds):
                raise ValueError
            return tuple(
                _LABEL_PARSERS[kind](text[start:end].decode(errors="surrogatepass"))
                for kind, (start, end) in zip(types, pairwise(bounds), strict=True)
            )
        except (ValueError, IndexError):
            raise ValueError(f"invalid model: the {prefix} labels are malformed") from None


def _read_schema(reader: _Reader) -> Schema:
    names, labels = reader.labels("column_name"), reader.labels("category")
    kinds = reader.numbers("column_kind", "u1", len(names))
    bounds = np.cumsum([0, *reader.numbers("column_categories", "u4", len(names))]).tolist()
    (flags,) = reader.numbers("schema_flags", "u1", 1)
    if (
        bounds[-1] != len(labels)
        or max(kinds, default=0) > max(Kind)
        or flags >> len(_SCHEMA_FLAGS)
    ):
        raise ValueError("invalid model: its columns are malformed")
    columns = map(
        Column,
        names,
        map(Kind, kinds),
        (labels[start:end] for start, end in pairwise(bounds)),
        reader.numbers("column_lowest", "f8", len(names)),
        reader.numbers("column_highest", "f8", len(names)),
        map(bool, reader.numbers("column_had_missing", "u1", len(names))),
    )
    switches = {name: bool(flags >> bit & 1) for bit, name in enumerate(_SCHEMA_FLAGS)}
    return Schema(
        tuple(columns), **switches, offset=_read_offset(reader), lookups=_read_lookups(reader)
    )


def _read_lookups(reader: _Reader) -> tuple[Lookup, ...]:
    if "lookup_shape" not in reader:
        return ()
    numbers = reader.numbers("lookup_shape", "u4")
    if len(numbers) % 3 or 0 in numbers or not numbers:
        raise ValueError("invalid model: a look-up is malformed")

    def pieces(name: str, dtype: str, sizes: list[int]) -> list[Array]:
        return np.split(
            reader.array(name, dtype, sum(sizes)).copy(), np.cumsum(sizes[:-1], dtype=int)
        )

    key_counts, widths = numbers[1::3], numbers[2::3]
    value_counts = [(keys + 1) * width for keys, width in zip(key_counts, widths, strict=True)]
    return tuple(
        Lookup(tuple(columns.tolist()), keys, values.reshape(len(keys) + 1, -1))
        for columns, keys, values in zip(
            pieces("lookup_columns", "u4", numbers[::3]),
            pieces("lookup_keys", "u8", key_counts),
            pieces("lookup_values", "f4", value_counts),
            strict=True,
        )
    )


def _read_offset(reader: _Reader) -> Offset | None:
    if "offset_types" not in reader:
        return None
    if len(names := reader.labels("offset")) > 1:
        raise ValueError("invalid model: it has more than one offset column")
    return Offset(names[0] if names else None)


def _read_calibration(reader: _Reader) -> Calibration | None:
    if "calibration_scores" not in reader:
        return None
    (spread,) = reader.numbers("calibration_spread", "f8", 1)
    return Calibration(reader.array("calibration_scores", "f8").copy(), spread)


def _read_description(text: str) -> tuple[Params, dict[str, tuple[float, ...]], int]:
    try:
        description = bounded_json.parse(text.encode())
        # A later release may have written parameters that this one lacks.
        params = Params(**{name: description["params"].get(name) for name in Params()})
        history = {name: tuple(map(float, row)) for name, row in description["history"].items()}
        inherited_rounds = int(description.get("inherited_rounds", 0))
    except (ValueError, TypeError, KeyError, AttributeError, RecursionError, OverflowError):
        raise ValueError("invalid model: its description is malformed") from None
    return params, history, inherited_rounds
