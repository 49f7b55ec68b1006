"""Reads one of XGBoost's trees."""

from typing import Any

import numpy as np

from hornbeam._types import Array, Floats
from hornbeam.formats.importers.builder import LEAF, SourceTree
from hornbeam.formats.importers.parsing import integers, reals, threshold_for_float32
from hornbeam.spec.forest import CATEGORICAL, FLOAT32_CODES, MISSING_LEFT

# XGBoost's own limit. A set takes a bit for every code up to its largest.
_MAX_CATEGORIES = 2**24


def float32s(values: Any) -> Floats:
    """Reads float32 values. JSON holds the shortest decimal of each, which is another double."""
    return reals(values).astype(np.float32).astype(np.float64)


def read_tree(tree: Any, weight: float, output: int, round_number: int) -> SourceTree:
    left, right = integers(tree["left_children"]), integers(tree["right_children"])
    conditions = reals(tree["split_conditions"]).astype(np.float32)
    is_leaf = left == LEAF
    by_set = integers(tree.get("split_type", np.zeros_like(left))) == 1
    # Listed categories go right. And nothing is below -inf, which `x <= t` can only say mirrored.
    mirrored = (by_set | (conditions == -np.inf)) & ~is_leaf
    missing_left = (integers(tree["default_left"]) != 0) != mirrored
    thresholds = threshold_for_float32(np.nextafter(conditions, np.float32(-np.inf)))
    unknown = np.zeros(len(left))  # older trees with vector leaves have no gains or covers
    return SourceTree(
        left=np.where(mirrored, right, left),
        right=np.where(mirrored, left, right),
        feature=integers(tree["split_indices"]),
        threshold=np.where(mirrored, np.inf, thresholds),
        flags=missing_left * MISSING_LEFT + by_set * (CATEGORICAL | FLOAT32_CODES),
        gain=float32s(tree.get("loss_changes", unknown)) / 2,
        cover=float32s(tree.get("sum_hessian", unknown)),
        leaf_id=np.arange(len(left)),
        value=_leaf_values(tree, conditions, np.where(is_leaf, right, 0)) * weight,
        sets=_read_sets(tree) if by_set.any() else {},
        output=output,
        round=round_number,
    )


def _leaf_values(tree: Any, conditions: Array, vector_numbers: Array) -> Array:
    width = int(tree["tree_param"].get("size_leaf_vector", 1))
    if width <= 1:
        return conditions.astype(np.float64)[:, np.newaxis]
    if "leaf_weights" not in tree:  # before 3.2, every node has a vector
        return float32s(tree["base_weights"]).reshape(-1, width)
    vectors = float32s(tree["leaf_weights"]).reshape(-1, width)
    if len(vector_numbers) > 2 * len(vectors) or np.any(vector_numbers < 0):
        raise ValueError("a leaf has no values")
    return vectors[vector_numbers]


def _read_sets(tree: Any) -> dict[int, Array]:
    codes = integers(tree["categories"])
    nodes, starts, sizes = (
        integers(tree[f"categories_{name}"]).tolist() for name in ("nodes", "segments", "sizes")
    )
    if sum(sizes) != len(codes):
        raise ValueError("a tree's category sets do not match its codes")
    if codes.max(initial=0) >= _MAX_CATEGORIES:
        raise ValueError(f"a category code is not below {_MAX_CATEGORIES:,}")
    sets = {}
    for node, start, size in zip(nodes, starts, sizes, strict=True):
        if not 0 <= start <= start + size <= len(codes):
            raise ValueError("a category set is out of range")
        sets[node] = codes[start : start + size]
    return sets
