"""Reads CatBoost's two layouts of a tree: oblivious and nested."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from hornbeam._types import Array
from hornbeam.formats.importers.builder import LEAF, SourceTree
from hornbeam.formats.importers.parsing import integers, reals, threshold_for_float32
from hornbeam.spec.forest import CATEGORICAL, MISSING_LEFT


class Test(NamedTuple):
    """A split's test, which is true above `border` or, if there are `codes`, for any of them."""

    column: int
    border: float
    nan_is_true: bool
    codes: tuple[int, ...]


_TestReader = Callable[[Any], Test]
_NO_TEST = Test(0, 0.0, False, ())


def numbers_of(stored: Any) -> list[Any]:
    """Reads a list of numbers, which CatBoost may write as a bare number for one output."""
    return stored if isinstance(stored, list) else [stored]


def read_oblivious_tree(tree: Any, read_test: _TestReader, outputs: int) -> SourceTree:
    """Expands an oblivious tree into a full binary tree.

    Split d gives bit d of a leaf's index, so with the last split at the root, leaves lie in order.
    """
    tests = [read_test(split) for split in reversed(tree["splits"] or [])]
    values = reals(tree["leaf_values"]).reshape(-1, outputs)
    if len(values) != 2 ** len(tests):
        raise ValueError("a tree's leaves do not match its depth")
    weights = reals(tree.get("leaf_weights") or np.zeros(len(values)))
    widths = 2 ** np.arange(len(tests) + 1)
    splits = len(values) - 1
    nodes = np.arange(splits + len(values))
    return _tree(
        [*tests, _NO_TEST],
        test_of=np.repeat(np.arange(len(widths)), widths),
        children=np.where(nodes < splits, [2 * nodes + 1, 2 * nodes + 2], LEAF),
        cover=np.concatenate([weights.reshape(width, -1).sum(axis=1) for width in widths]),
        leaf_id=nodes - splits,
        leaf_values=values,
    )


def read_nested_tree(tree: Any, read_test: _TestReader, outputs: int) -> SourceTree:
    nodes, children = flatten(tree)
    is_leaf = children[0] == LEAF
    cover = reals([node.get("weight", 0) for node in nodes])
    for node in np.flatnonzero(~is_leaf)[::-1]:
        cover[node] = cover[children[:, node]].sum()
    values = [numbers_of(node["value"]) for node in nodes if "split" not in node]
    if any(len(value) != outputs for value in values):
        raise ValueError("a leaf does not have one value for each output")
    return _tree(
        [read_test(node["split"]) if "split" in node else _NO_TEST for node in nodes],
        test_of=np.arange(len(nodes)),
        children=children,
        cover=cover,
        leaf_id=np.cumsum(is_leaf) - 1,
        leaf_values=reals([number for value in values for number in value]).reshape(-1, outputs),
    )


def flatten(root: Any) -> tuple[list[Any], Array]:
    """Lists nodes in the order that CatBoost numbers leaves: depth first, a leaf before a split."""
    nodes: list[Any] = []
    children: list[list[int]] = []
    pending = [(root, [LEAF], 0)]
    while pending:
        node, siblings, side = pending.pop()
        siblings[side] = len(nodes)
        nodes.append(node)
        children.append([LEAF, LEAF])
        if "split" in node:
            both = [(node["right"], children[-1], 1), (node["left"], children[-1], 0)]
            pending += sorted(both, key=lambda entry: "split" not in entry[0])
    return nodes, np.array(children).T


def _tree(
    tests: Sequence[Test],
    *,
    test_of: Array,
    children: Array,
    cover: Array,
    leaf_id: Array,
    leaf_values: Array,
) -> SourceTree:
    """Builds the tree. `children` holds each node's child for a false test, then for a true one."""
    by_set = np.array([bool(test.codes) for test in tests])[test_of]
    nan_is_true = np.array([test.nan_is_true for test in tests])[test_of]
    borders = np.array([test.border for test in tests]).astype(np.float32)
    codes = [np.array(test.codes, np.int64) for test in tests]
    left, right = np.where(by_set, children[::-1], children)
    value = np.zeros((len(left), leaf_values.shape[1]))
    value[left == LEAF] = leaf_values
    return SourceTree(
        left=left,
        right=right,
        feature=integers([test.column for test in tests])[test_of],
        threshold=threshold_for_float32(borders)[test_of],
        flags=np.where(by_set, CATEGORICAL, ~nan_is_true * MISSING_LEFT),
        gain=np.zeros(len(left)),
        cover=cover,
        leaf_id=leaf_id,
        value=value,
        sets={node: codes[test_of[node]] for node in np.flatnonzero(by_set).tolist()},
    )
