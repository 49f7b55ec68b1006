"""Rewrites a forest's split tests in the terms of `TreeEnsemble`.

The operator knows none of the split flags. So each feature is prepared once for every combination
of flags that it is tested with, and a split reads its own copy.
"""

import math

import numpy as np

from hornbeam._types import Array, Floats
from hornbeam.formats.exporters.onnx.graph import CODE_LIMIT, Graph, require_room
from hornbeam.spec.forest import (
    CATEGORICAL,
    FLOAT32_CODES,
    LIGHTGBM_ZERO,
    MISSING_LEFT,
    ZERO_IS_MISSING,
    ForestView,
)

# A set holds keys, and "missing" is a key like any other, because onnxruntime merges neighbouring
# tests of membership whatever their sides for NaN. No value has the first key, which stands in for
# an empty set. All are positive, so that a small set fits onnxruntime's bit mask.
_NO_VALUE, _MISSING, _FIRST_CODE = 1.0, 2.0, 3.0
_NO_CODE = CODE_LIMIT


def add_tested_values(graph: Graph, features: str, forest: ForestView) -> tuple[str, Array]:
    """Adds a matrix of prepared features, and gives the column of it that each split reads."""
    preparations = forest.split_flags & (CATEGORICAL | ZERO_IS_MISSING | FLOAT32_CODES)
    missing_value = forest.missing_value
    parts, places, width = [], np.zeros(len(preparations), np.int64), 0
    for flags in np.unique(preparations).tolist():
        chosen = preparations == flags
        used, positions = np.unique(forest.split_feature[chosen], return_inverse=True)
        places[chosen], width = width + positions, width + len(used)
        values = _mark_missing(graph, graph.take(features, used), flags, missing_value)
        parts.append(_set_keys(graph, values, flags) if flags & CATEGORICAL else values)
    return graph.join(parts or [features]), places


def set_members(forest: ForestView) -> tuple[Array, Array]:
    """Lists the splits and the codes of all the sets' members, if a graph has room for them."""
    require_room(8 * forest.count_set_members())
    return forest.set_members()


def membership_values(forest: ForestView) -> Floats:
    """Lists the keys that go left at each split that tests a set, each list ended by NaN."""
    flags = forest.split_flags
    tests_set = forest.tests_set
    owners, codes = set_members(forest)
    is_read = tests_set[owners] & (codes < CODE_LIMIT)
    owners, codes = owners[is_read], codes[is_read]
    sets = np.flatnonzero(tests_set)
    with_missing = sets[flags[sets] & MISSING_LEFT != 0]
    empty = np.setdiff1d(sets, np.r_[owners, with_missing])
    splits = np.concatenate([empty, with_missing, owners, sets])
    keys = [
        np.full(len(empty), _NO_VALUE),
        np.full(len(with_missing), _MISSING),
        codes + _FIRST_CODE,
        np.full(len(sets), math.nan),
    ]
    return np.concatenate(keys)[np.argsort(splits, kind="stable")]


def _mark_missing(graph: Graph, values: str, flags: int, missing_value: float) -> str:
    apply = graph.apply
    if not math.isnan(missing_value):
        with np.errstate(over="ignore"):
            rounded = float(np.float32(missing_value))
        is_missing = apply("Equal", graph.round_to_float32(values), rounded)
        values = apply("Where", is_missing, math.nan, values)
    if flags & ZERO_IS_MISSING:
        is_zero = apply("LessOrEqual", apply("Abs", values), LIGHTGBM_ZERO)
        values = apply("Where", is_zero, math.nan, values)
    return values


def _set_keys(graph: Graph, values: str, flags: int) -> str:
    apply = graph.apply
    if flags & FLOAT32_CODES:
        values = graph.round_to_float32(values)
        is_large_enough = apply("GreaterOrEqual", values, 0.0)
    else:
        is_large_enough = apply("Greater", values, -1.0)
    is_code = apply("And", is_large_enough, apply("Less", values, CODE_LIMIT))
    truncated = graph.cast(apply("Where", is_code, values, _NO_CODE), np.int64)
    keys = apply("Add", graph.cast(truncated, np.float64), _FIRST_CODE)
    return apply("Where", apply("IsNaN", values), _MISSING, keys)
