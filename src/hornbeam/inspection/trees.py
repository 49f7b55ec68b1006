"""One tree of a model as nodes, which the text dump and the picture both read."""

import operator
from collections.abc import Iterator
from dataclasses import dataclass
from math import inf

from hornbeam._types import Floats
from hornbeam.inspection.conditions import condition_of
from hornbeam.spec.condition import Condition
from hornbeam.spec.forest import ForestView
from hornbeam.spec.model_spec import ModelSpec


@dataclass(frozen=True, eq=False)
class Leaf:
    number: int  # as `predict_leaves` reports it
    values: Floats
    cover: float


@dataclass(frozen=True, eq=False)
class Split:
    condition: Condition
    yes: int
    no: int
    gain: float
    cover: float


class Tree:
    """One tree of a model. A node is a split's number, or the complement of a leaf's position."""

    def __init__(self, spec: ModelSpec, number: int) -> None:
        count, number = spec.forest.tree_count, operator.index(number)
        if not -count <= number < count:
            raise ValueError(f"there is no tree {number}: the model has {count:,}, counted from 0")
        self.number = number = number % count
        self._schema = spec.schema
        self._forest = forest = ForestView.of(spec.forest)
        self.split_count = int(forest.tree_splits[number])
        self.root = 0 if self.split_count else ~0
        self.round = int(forest.tree_round[number]) + 1
        first_output = int(forest.tree_output[number])
        # The outputs that a leaf adds to; empty if the model has only one.
        self.outputs = spec.output_labels[first_output : first_output + forest.leaf_width]
        self._first_split = int(forest.first_splits[number])
        self._first_leaf = int(forest.first_leaves[number])

    def walk(self, start: int, max_depth: float = inf) -> Iterator[tuple[int, int]]:
        """Yields each node from `start` down and its depth, with the yes side first."""
        pending = [(start, 0)]
        while pending:
            node, depth = pending.pop()
            yield node, depth
            if node >= 0 and depth < max_depth:
                pending += [(child, depth + 1) for child in reversed(self.children(node))]

    def children(self, node: int) -> tuple[int, int]:
        at = self._first_split + node
        return int(self._forest.split_left[at]), int(self._forest.split_right[at])

    def leaf(self, node: int) -> Leaf:
        forest, at = self._forest, self._first_leaf + ~node
        return Leaf(int(forest.leaf_id[at]), forest.leaf_value[at], float(forest.leaf_cover[at]))

    def split(self, node: int) -> Split:
        forest, at = self._forest, self._first_split + node
        condition = condition_of(forest.split_test(at), self._schema)
        gain, cover = float(forest.split_gain[at]), float(forest.split_cover[at])
        return Split(condition, *self.children(node), gain, cover)

    def name(self, node: int) -> str:
        return f"split {node}" if node >= 0 else f"leaf {self.leaf(node).number}"
