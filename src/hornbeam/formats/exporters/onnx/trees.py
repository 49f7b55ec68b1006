"""Writes a forest as one `TreeEnsemble` in double precision.

The operator has no initial margin, no tree of a single leaf and no vector leaf. So an initial
margin is a first tree, which also keeps the order of the sum; a single leaf hangs below a node that
sends every row left; and a tree with vector leaves is written once for each output.
"""

from typing import Any, NamedTuple

import numpy as np

from hornbeam._types import Array
from hornbeam.formats.exporters.onnx.graph import ExportError, Graph, require_room
from hornbeam.formats.exporters.onnx.splits import add_tested_values, membership_values
from hornbeam.spec.forest import MISSING_LEFT, ForestView

_AT_MOST, _MEMBER = 0, 6
_SUM, _NO_TRANSFORM = 1, 0
_LEAST_NODE_BYTES = 32
# onnxruntime recurses down a tree as it loads, and a deeper one could overflow its stack.
_MOST_LEVELS = 1000


class _Nodes(NamedTuple):
    """The operator's nodes. A child is a node's number, or the complement of a leaf's."""

    column: Array
    threshold: Array
    mode: Array
    missing_left: Array
    left: Array
    right: Array

    def shifted(self, nodes: Array | int, leaves: Array | int) -> "_Nodes":
        left, right = (_shift(side, nodes, leaves) for side in (self.left, self.right))
        return self._replace(left=left, right=right)


def add_margins(graph: Graph, features: str, forest: ForestView) -> str:
    """Adds the nodes that give the `(n, outputs)` margins."""
    (leaf_count, width), outputs = forest.leaf_value.shape, len(forest.initial_margins)
    require_room(_LEAST_NODE_BYTES * width * leaf_count)
    values, columns = add_tested_values(graph, features, forest)
    splits, roots = _number_globally(forest, columns)
    _require_shallow(splits, roots)
    copies, roots = _copy_for_each_output(splits, roots, width, leaf_count)
    targets, weights = _leaves(forest)
    initial_roots = ~(width * leaf_count + np.arange(outputs))
    nodes, roots = _raise_single_leaves(copies, np.r_[initial_roots, roots], len(weights) - 1)
    # onnxruntime 1.23 takes a root for a leaf if its children have the same number, even
    # where one is a node. Unused leaves at the front keep a leaf's number above its sibling's.
    unused = int(forest.tree_splits.max(initial=0))
    nodes = nodes.shifted(0, unused)
    members = np.tile(membership_values(forest), width)
    return graph.apply(
        "TreeEnsemble",
        values,
        n_targets=outputs,
        aggregate_function=_SUM,
        post_transform=_NO_TRANSFORM,
        tree_roots=roots.tolist(),
        leaf_targetids=np.pad(targets, (unused, 0)).tolist(),
        leaf_weights=np.pad(weights, (unused, 0)),
        membership_values=members if len(members) else None,
        **_node_attributes(nodes),
    )


def _number_globally(forest: ForestView, columns: Array) -> tuple[_Nodes, Array]:
    """Renumbers splits and leaves across the whole forest, and finds each root."""
    sizes, first_splits, first_leaves = forest.tree_splits, forest.first_splits, forest.first_leaves
    shifts = np.repeat(first_splits, sizes), np.repeat(first_leaves, sizes)
    splits = _Nodes(
        column=columns,
        threshold=forest.split_threshold,
        mode=np.where(forest.tests_set, _MEMBER, _AT_MOST),
        missing_left=forest.split_flags & MISSING_LEFT,
        left=forest.split_left.astype(np.int64),
        right=forest.split_right.astype(np.int64),
    )
    return splits.shifted(*shifts), np.where(sizes > 0, first_splits, ~first_leaves)


def _shift(children: Array, nodes: Array | int, leaves: Array | int) -> Array:
    return np.where(children < 0, children - leaves, children + nodes)


def _require_shallow(splits: _Nodes, level: Array) -> None:
    for _ in range(_MOST_LEVELS + 1):
        level = level[level >= 0]
        if not len(level):
            return
        level = np.concatenate([splits.left[level], splits.right[level]])
    raise ExportError(f"a tree is over {_MOST_LEVELS:,} levels deep")


def _copy_for_each_output(
    splits: _Nodes, roots: Array, width: int, leaf_count: int
) -> tuple[list[_Nodes], Array]:
    """Copies each tree for each output, keeping the roots in the order of the sum."""
    shifts = [(copy * len(splits.left), copy * leaf_count) for copy in range(width)]
    copies = [splits.shifted(*each) for each in shifts]
    return copies, np.column_stack([_shift(roots, *each) for each in shifts]).ravel()


def _leaves(forest: ForestView) -> tuple[Array, Array]:
    """Lists the outputs and values of each copy's leaves, the initial margins and a spare leaf."""
    initial = forest.initial_margins
    first_outputs = np.repeat(forest.tree_output, forest.tree_splits + 1)
    outputs = (first_outputs + np.arange(forest.leaf_width)[:, None]).ravel()
    values = forest.leaf_value.T.ravel()
    return np.r_[outputs, np.arange(len(initial)), 0], np.r_[values, initial, 0.0]


def _raise_single_leaves(
    groups: list[_Nodes], roots: Array, spare_leaf: int
) -> tuple[_Nodes, Array]:
    """Joins all the nodes, with a new one above each root that is a leaf."""
    is_leaf = roots < 0
    count = int(is_leaf.sum())
    parents = _Nodes(
        column=np.full(count, 0),
        threshold=np.full(count, np.inf),
        mode=np.full(count, _AT_MOST),
        missing_left=np.full(count, 1),
        left=roots[is_leaf],
        right=np.full(count, ~spare_leaf),
    )
    nodes = _Nodes(*map(np.concatenate, zip(*groups, parents, strict=True)))
    return nodes, np.where(is_leaf, len(nodes.left) - count + np.cumsum(is_leaf) - 1, roots)


def _node_attributes(nodes: _Nodes) -> dict[str, Any]:
    attributes = {
        "nodes_featureids": nodes.column.tolist(),
        "nodes_splits": nodes.threshold,
        "nodes_modes": nodes.mode.astype(np.uint8),
        "nodes_missing_value_tracks_true": nodes.missing_left.tolist(),
    }
    for side, children in (("true", nodes.left), ("false", nodes.right)):
        attributes[f"nodes_{side}leafs"] = (children < 0).astype(int).tolist()
        attributes[f"nodes_{side}nodeids"] = np.maximum(children, ~children).tolist()
    return attributes
