"""One tree of a model as nodes, which the text dump and the picture both read."""

import operator
from collections.abc import Iterator
from dataclasses import dataclass
from math import inf

import numpy as np

from hornbeam._types import Floats
from hornbeam.describing.questions import Question, Rule, ask
from hornbeam.formats.splits import codes_in_bitset
from hornbeam.parts import ModelParts


@dataclass(frozen=True, eq=False)
class Leaf:
    number: int  # as `predict_leaves` reports it
    values: Floats
    cover: float


@dataclass(frozen=True, eq=False)
class Split:
    question: Question
    yes: int
    no: int
    gain: float
    cover: float


class Tree:
    """As in the model file, a node is a split's number, or the complement of a leaf's position."""

    def __init__(self, parts: ModelParts, number: int) -> None:
        count, number = parts.forest.tree_count, operator.index(number)
        if not -count <= number < count:
            raise ValueError(f"there is no tree {number}: the model has {count:,}, counted from 0")
        self.number = number = number % count
        self._parts, self._arrays = parts, parts.forest.arrays()
        arrays = self._arrays
        self.split_count = int(arrays["tree_splits"][number])
        self.root = 0 if self.split_count else ~0
        self.round = int(arrays["tree_round"][number]) + 1
        first_output, self._width = int(arrays["tree_output"][number]), arrays["forest_shape"][1]
        # The outputs that a leaf adds to; empty if the model has only one.
        self.outputs = parts.output_labels[first_output : first_output + int(self._width)]
        self._first_split = int(arrays["tree_splits"][:number].sum())
        self._word_ends = np.cumsum(arrays["split_set_words"], dtype=np.int64)

    def walk(self, start: int, max_depth: float = inf) -> Iterator[tuple[int, int]]:
        """Each node from `start` down and its depth, with the yes side first."""
        pending = [(start, 0)]
        while pending:
            node, depth = pending.pop()
            yield node, depth
            if node >= 0 and depth < max_depth:
                pending += [(child, depth + 1) for child in reversed(self.children(node))]

    def children(self, node: int) -> tuple[int, int]:
        at = self._first_split + node
        return int(self._arrays["split_left"][at]), int(self._arrays["split_right"][at])

    def leaf(self, node: int) -> Leaf:
        arrays, at = self._arrays, self._first_split + self.number + ~node
        values = arrays["leaf_value"].reshape(-1, self._width)[at]
        return Leaf(int(arrays["leaf_id"][at]), values, float(arrays["leaf_cover"][at]))

    def split(self, node: int) -> Split:
        arrays, at = self._arrays, self._first_split + node
        end = self._word_ends[at]
        words = arrays["set_words"][end - int(arrays["split_set_words"][at]) : end]
        rule = Rule(
            int(arrays["split_feature"][at]),
            float(arrays["split_threshold"][at]),
            codes_in_bitset(words),
            int(arrays["split_flags"][at]),
            self._parts.forest.missing_value,
        )
        gain, cover = float(arrays["split_gain"][at]), float(arrays["split_cover"][at])
        return Split(ask(rule, self._parts.schema), *self.children(node), gain, cover)

    def name(self, node: int) -> str:
        return f"split {node}" if node >= 0 else f"leaf {self.leaf(node).number}"
