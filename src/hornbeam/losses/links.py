"""Finds the link of a loss. A model file can hold only the links that the core has."""

from typing import Any

import numpy as np

from hornbeam._core import Link
from hornbeam.losses.base import Objective, Task

_NAMES = ("identity", "sigmoid", "exp", "softplus", "softmax", "sort", "normal")


def link_of(loss: Objective, class_count: int, outputs: int) -> Link:
    """Finds the core's link for a loss. `class_count` is 0 where the target is numbers."""
    link = getattr(loss, "link", None)
    if link is None:
        if not class_count:
            return Link("sigmoid" if loss.task is Task.CLASSIFICATION else "identity")
        return Link("sigmoid" if class_count > outputs else "softmax")
    for name in _NAMES:
        if link == name or (callable(link) and _behaves_as(link, name, outputs)):
            return Link(name)
    raise ValueError(
        f"the link of {loss._describe()} must be one of {', '.join(_NAMES)}, so that the model "
        "can be saved and scored without its code"
    )


def _behaves_as(function: Any, name: str, outputs: int) -> bool:
    if name == "normal" and outputs != 2:
        return False
    margins = np.linspace(-9, 9, 37 * outputs).reshape(outputs, -1).T.copy()
    expected = Link(name).apply(margins)
    actual = function(margins if outputs > 1 else margins[:, 0])
    return np.size(actual) == expected.size and np.allclose(
        np.reshape(actual, expected.shape), expected, rtol=1e-6, atol=1e-12
    )
