"""What each split of a forest tests, put so that `TreeEnsemble` can test it.

The operator knows none of the split flags. So each feature is prepared once for every combination
of flags that it is tested with, and a split reads its own copy.
"""

import math
from collections.abc import Mapping

import numpy as np

from hornbeam._types import Array, Floats
from hornbeam.formats.onnx.features import CODE_LIMIT
from hornbeam.formats.onnx.graph import DOUBLE, INT64, Graph, require_room
from hornbeam.formats.splits import (
    CATEGORICAL,
    FLOAT32_CODES,
    LIGHTGBM_ZERO,
    MISSING_LEFT,
    ZERO_IS_MISSING,
)

# A set holds keys, and "missing" is a key like any other, because onnxruntime merges neighbouring
# tests of membership whatever their sides for NaN. No value has the first key, which stands in for
# an empty set. All are positive, so that a small set fits onnxruntime's bit mask.
_NO_VALUE, _MISSING, _FIRST_CODE = 1.0, 2.0, 3.0
_NO_CODE = CODE_LIMIT


def add_tested_values(
    graph: Graph, features: str, forest: Mapping[str, Array]
) -> tuple[str, Array]:
    """A matrix of prepared features, and the column of it that each split reads."""
    preparations = forest["split_flags"] & (CATEGORICAL | ZERO_IS_MISSING | FLOAT32_CODES)
    missing_value = float(forest["missing_value"][0])
    parts, places, width = [], np.zeros(len(preparations), np.int64), 0
    for flags in np.unique(preparations).tolist():
        chosen = preparations == flags
        used, positions = np.unique(forest["split_feature"][chosen], return_inverse=True)
        places[chosen], width = width + positions, width + len(used)
        values = _mark_missing(graph, graph.take(features, used), flags, missing_value)
        parts.append(_set_keys(graph, values, flags) if flags & CATEGORICAL else values)
    return graph.join(parts or [features]), places


def set_members(forest: Mapping[str, Array]) -> tuple[Array, Array]:
    """For each member of each set, in order: its split, and its code."""
    counts, words = forest["split_set_words"].astype(np.int64), forest["set_words"]
    used = np.flatnonzero(words)
    bits = np.unpackbits(words[used].astype("<u4").view(np.uint8), bitorder="little")
    require_room(8 * int(np.count_nonzero(bits)))
    places, bit_numbers = np.divmod(np.flatnonzero(bits), 32)
    ends = np.cumsum(counts)
    splits = np.searchsorted(ends, used[places], side="right")
    return splits, (used[places] - (ends - counts)[splits]) * 32 + bit_numbers


def membership_values(forest: Mapping[str, Array]) -> Floats:
    """The keys that go left at each split that tests a set, each list ended by NaN."""
    flags = forest["split_flags"]
    tests_set = flags & CATEGORICAL != 0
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
    truncated = apply("Cast", apply("Where", is_code, values, _NO_CODE), to=INT64)
    keys = apply("Add", apply("Cast", truncated, to=DOUBLE), _FIRST_CODE)
    return apply("Where", apply("IsNaN", values), _MISSING, keys)
