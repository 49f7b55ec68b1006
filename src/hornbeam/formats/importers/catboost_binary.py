"""Reads a `.cbm` file into the document that CatBoost's JSON would give, and into its tables."""

from typing import Any, NamedTuple

import numpy as np

from hornbeam._types import Array
from hornbeam.formats.importers.catboost_features import TEXT_REFUSAL
from hornbeam.formats.importers.catboost_statistics import (
    EMPTY_KEY,
    MEAN_TYPES,
    STATISTIC_TYPES,
    Counts,
)
from hornbeam.formats.importers.flatbuffer import Buffer, Table
from hornbeam.formats.importers.parsing import declared_count
from hornbeam.formats.options import Refusal

MAGIC = b"CBM1"

_VERSION, _TABLES_PART = "FlabuffersModel_v1", "static_provider_v1"
_NAN_TREATMENTS = ("AsIs", "AsFalse", "AsTrue")
_BUCKET = np.dtype([("key", "<u8"), ("row", "<u4")])

_Fields = dict[str, Any]


class BinaryModel(NamedTuple):
    document: _Fields
    tables: dict[str, Counts]  # by the identifiers in the document
    unknown: set[str]


class _Parts:
    """Takes the sizes and FlatBuffers of a file in turn."""

    def __init__(self, content: bytes) -> None:
        self.rest = memoryview(content)[len(MAGIC) :]
        self.buffers: list[Buffer] = []

    def size(self) -> int:
        size = int.from_bytes(self._take(4), "little")
        return int.from_bytes(self._take(8), "little") if size == 2**32 - 1 else size

    def root(self, name: str, slots: int) -> Table:
        self.buffers.append(Buffer(self._take(self.size())))
        return self.buffers[-1].root(name, slots)

    def _take(self, size: int) -> memoryview:
        if size > len(self.rest):
            raise ValueError("it stops early")
        taken, self.rest = self.rest[:size], self.rest[size:]
        return taken


def parse(content: bytes) -> BinaryModel:
    parts = _Parts(content)
    core = parts.root("the model", 4)
    if (version := core.text(0)) != _VERSION:
        raise Refusal(f"CatBoost's format {version[:60]!r} is not supported")
    document = _read_forest(core.table(1, "the trees", 19))
    document["model_info"] = {x.text(0): x.text(1) for x in core.tables(2, "a note", 2)}
    tables = {}
    for name in core.texts(3):
        if name != _TABLES_PART:
            raise Refusal(f"CatBoost's model part {name[:60]!r} is not supported")
        for _ in range(parts.size()):
            table = parts.root("a table of counts", 5)
            base = _read_base(table)
            tables[base["identifier"]] = _read_counts(table, base["ctr_type"])
    unknown = {name for buffer in parts.buffers for name in buffer.unknown}
    return BinaryModel(document, tables, unknown | ({"bytes at its end"} if parts.rest else set()))


def _read_forest(forest: Table) -> _Fields:
    if any(forest.count(slot) for slot in (12, 13, 18)):
        raise Refusal(TEXT_REFUSAL)
    numeric = list(map(_read_numeric, forest.tables(5, "a number", 6)))
    statistics = list(map(_read_statistic, forest.tables(7, "a statistic", 2)))
    categorical = [_column(each, 0, 2) for each in forest.tables(4, "a category", 4)]
    one_hot = {
        each.number(0, "i", -1): each.array(1, "<i4").tolist()
        for each in forest.tables(6, "a one-hot feature", 3)
    }
    categorical = [
        each | {"values": one_hot.pop(each["feature_index"], [])} for each in categorical
    ]
    tests = _list_tests(numeric, categorical, statistics)
    outputs = declared_count(forest.number(0, "i"), "outputs")
    biases = forest.array(16, "<f8").tolist() or [forest.number(15, "d")] * outputs
    leaves = _Leaves(forest.array(8, "<f8").reshape(-1, outputs), forest.array(9, "<f8"))
    splits = [
        tests[number] if 0 <= number < len(tests) else None
        for number in forest.array(1, "<i4").tolist()
    ]
    is_nested = forest.count(10) > 0
    read_trees = _nested_trees if is_nested else _oblivious_trees
    return {
        "features_info": {
            "float_features": numeric,
            "categorical_features": categorical,
            "ctrs": statistics,
        },
        "scale_and_bias": [forest.number(14, "d", 1), biases],
        "trees" if is_nested else "oblivious_trees": read_trees(forest, splits, leaves),
    }


def _column(feature: Table, first_slot: int, name_slot: int) -> _Fields:
    return {
        "feature_index": feature.number(first_slot, "i", -1),
        "flat_feature_index": feature.number(first_slot + 1, "i", -1),
        "feature_id": feature.text(name_slot),
    }


def _read_numeric(feature: Table) -> _Fields:
    treatment = _NAN_TREATMENTS[feature.number(5, "B")]
    return _column(feature, 1, 4) | {
        "borders": feature.array(3, "<f4").tolist(),
        "has_nans": feature.number(0, "?"),
        "nan_value_treatment": treatment,
    }


def _read_statistic(feature: Table) -> _Fields:
    statistic = feature.table(0, "a statistic's settings", 6)
    return _read_base(statistic) | {
        "target_border_idx": statistic.number(1, "i"),
        "prior_numerator": statistic.number(2, "f"),
        "prior_denomerator": statistic.number(3, "f", 1),  # as CatBoost spells it
        "shift": statistic.number(4, "f"),
        "scale": statistic.number(5, "f", 1),
        "borders": feature.array(1, "<f4").tolist(),
    }


def _read_base(owner: Table) -> _Fields:
    """Reads what a table of counts is of."""
    base = owner.table(0, "a statistic's base", 3)
    combination = base.table(0, "a combination", 3)
    labels = combination.array(0, "<i4").tolist()
    above, equal = (
        combination.array(1, "<i4,<f4").tolist(),
        combination.array(2, "<i4,<i4").tolist(),
    )
    kind, elements = STATISTIC_TYPES[base.number(1, "B")], []
    for name, fields, items in (
        ("cat_feature_value", ["cat_feature_index"], list(zip(labels))),
        ("float_feature", ["float_feature_index", "border"], above),
        ("cat_feature_exact_value", ["cat_feature_index", "value"], equal),
    ):
        elements += [dict(zip(fields, x, strict=True), combination_element=name) for x in items]
    identifier = repr((labels, above, equal, kind, base.number(2, "i")))
    return {"identifier": identifier, "ctr_type": kind, "elements": elements}


def _read_counts(table: Table, kind: str) -> Counts:
    buckets, stored = table.array(1, np.uint8).view(_BUCKET), table.array(2, np.uint8)
    buckets = buckets[buckets["key"] != EMPTY_KEY]
    if kind in MEAN_TYPES:
        rows = np.column_stack([stored.view("<f4")[::2], stored.view("<i4")[1::2]])
    else:
        width = table.number(4, "i") if kind in ("Borders", "Buckets") else 1
        rows = stored.view("<i4").reshape(-1, declared_count(width, "outputs"))
    if len(buckets) > len(rows):
        raise ValueError("a table has more keys than rows")
    return Counts(buckets["key"], rows[buckets["row"]], table.number(3, "i"))


def _list_tests(
    numeric: list[_Fields], categorical: list[_Fields], statistics: list[_Fields]
) -> list[_Fields]:
    """Lists every test, in the order in which splits number them."""
    tests = [
        {"split_type": "FloatFeature", "float_feature_index": each["feature_index"], "border": x}
        for each in numeric
        for x in each["borders"]
    ]
    tests += [
        {"split_type": "OneHotFeature", "cat_feature_index": each["feature_index"], "value": x}
        for each in categorical
        for x in each["values"]
    ]
    numbers = range(len(tests), len(tests) + sum(len(each["borders"]) for each in statistics))
    return tests + [{"split_type": "OnlineCtr", "split_index": number} for number in numbers]


class _Leaves(NamedTuple):
    values: Array  # (leaves, outputs)
    weights: Array  # empty if the file has none


def _oblivious_trees(forest: Table, splits: list[Any], leaves: _Leaves) -> list[_Fields]:
    trees, end = [], 0
    depths, starts = forest.array(2, "<u4").tolist(), forest.array(3, "<u4").tolist()
    for depth, start in zip(depths, starts, strict=True):
        own = slice(end, end := end + 2 ** min(depth, 63))
        if end > len(leaves.values) or start + depth > len(splits):
            raise ValueError("a tree's leaves do not match its depth")
        stored = {
            "leaf_values": leaves.values[own].ravel(),
            "leaf_weights": leaves.weights[own].tolist(),
        }
        trees.append(stored | {"splits": splits[start : start + depth]})
    return trees


def _nested_trees(forest: Table, splits: list[Any], leaves: _Leaves) -> list[_Fields]:
    """Follows each node's steps to its children. A step of 0 ends at the node's own leaf."""
    steps, offsets = forest.array(10, "<u2,<u2").tolist(), forest.array(11, "<u4").tolist()
    unused_nodes, unused_leaves = set(range(len(steps))), set(range(len(leaves.values)))

    def take(unused: set[int], number: int) -> int:
        if number not in unused:
            raise ValueError("a node is out of range, or has two parents")
        unused.remove(number)
        return number

    def leaf(node: int) -> _Fields:
        number = take(unused_leaves, offsets[node] // leaves.values.shape[1])
        weight = float(leaves.weights[number]) if len(leaves.weights) else 0.0
        return {"value": leaves.values[number].tolist(), "weight": weight}

    pending: list[tuple[int, _Fields]] = [(x, {}) for x in forest.array(3, "<u4").tolist()]
    trees = [fields for _, fields in pending]
    while pending:
        node, fields = pending.pop()
        if not any(steps[take(unused_nodes, node)]):
            fields |= leaf(node)
            continue
        fields["split"] = splits[node]
        for side, step in zip(("left", "right"), steps[node], strict=True):
            fields[side] = {} if step else leaf(node)
            pending += [(node + step, fields[side])] if step else []
    return trees
