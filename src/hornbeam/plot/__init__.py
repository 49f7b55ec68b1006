"""Plots of a model and of its explanations. Each takes `ax=` and returns the Axes."""

from hornbeam.plot.columns import importance, summary
from hornbeam.plot.curve import learning_curve
from hornbeam.plot.one_column import dependence
from hornbeam.plot.one_row import waterfall
from hornbeam.plot.one_tree import tree
from hornbeam.plot.partial import partial_dependence

__all__ = [
    "dependence",
    "importance",
    "learning_curve",
    "partial_dependence",
    "summary",
    "tree",
    "waterfall",
]
