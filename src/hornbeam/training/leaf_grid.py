"""Rounds leaves to grids on which their sums are exact, as every preset but `"plain"` does."""

import numpy as np

from hornbeam import _core
from hornbeam._types import Floats
from hornbeam.spec.forest import ForestView

# All the leaves on a row's paths may add up to this many times the first round's largest.
_HEADROOM = 2.0**14


class LeafGrid:
    """The finest step that each output's leaves may have, and initial margins that lie on it.

    A tree's own grid has 16 bits for its largest leaf, so late and small trees keep their
    precision. But a float64 sum has only 53 bits, and its last is the finest step.
    """

    def __init__(self, initial_margins: Floats, largest_leaves: Floats) -> None:
        """Sets the grid by the size of each output's largest leaf in the model's first round."""
        with np.errstate(over="ignore"):
            bounds = np.abs(initial_margins) + _HEADROOM * largest_leaves
        self._finest_steps = np.spacing(np.minimum(bounds, 2.0**1023))
        self.initial_margins = np.rint(initial_margins / self._finest_steps) * self._finest_steps

    @classmethod
    def for_new_model(cls, initial: Floats, trees: list[_core.Tree], weight: float) -> "LeafGrid":
        largest = [np.abs(tree.on_grid(weight, 0).leaf_values).max() for tree in trees]
        return cls(initial, np.resize(largest, len(initial)))

    @classmethod
    def for_continuing(cls, forest: _core.Forest) -> "LeafGrid":
        """Finds a model's grid again, so that a fit in two parts gives the trees of a whole one."""
        first = ForestView.of(forest.first_rounds(1))
        largest = np.zeros(forest.output_count)
        outputs = np.repeat(first.tree_output, first.tree_splits + 1)
        for k in range(first.leaf_width):
            np.maximum.at(largest, outputs + k, np.abs(first.leaf_value).max(axis=1))
        return cls(first.initial_margins, largest)

    def round(self, trees: list[_core.Tree], weight: float) -> list[_core.Tree]:
        """Multiplies a round's leaves by `weight`, and rounds them."""
        steps = self._finest_steps.reshape(len(trees), -1).max(axis=1)
        pairs = zip(trees, steps.tolist(), strict=True)
        return [tree.on_grid(weight, step) for tree, step in pairs]
