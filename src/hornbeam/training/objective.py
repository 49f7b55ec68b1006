"""A loss bound to the training rows: where to start, the gradients, and the leaves' steps."""

import math
from typing import Any

import numpy as np

from hornbeam._types import Array, Floats
from hornbeam.losses import LogLoss
from hornbeam.losses.base import KernelLoss, LineSearchLoss, by_output, by_row
from hornbeam.losses.line_search import find_constants, find_steps
from hornbeam.losses.names import is_built_in
from hornbeam.sums import Leaves
from hornbeam.training.dataset import Dataset


def own_method(loss: Any, name: str) -> Any:
    """An optional method that the user wrote, and did not merely inherit from a built-in."""
    method = getattr(loss, name, None)
    return None if getattr(method, "__module__", "").startswith("hornbeam.") else method


def call_gradients(loss: Any, target: Floats, margins: Floats) -> tuple[Floats, Floats]:
    """Calls a user's loss on read-only arrays, and checks the shape of its answer."""
    if not len(target):  # a worker may have no rows, which a loss should not have to expect
        return np.zeros_like(margins), np.zeros_like(margins)
    arguments = [target.view(), by_row(margins).view()]
    for array in arguments:
        array.flags.writeable = False
    answer, shape = loss.gradients(*arguments), arguments[1].shape
    is_pair = isinstance(answer, tuple | list) and len(answer) == 2
    if not is_pair or np.shape(answer[0]) != shape or np.shape(answer[1]) not in (shape, ()):
        raise ValueError(f"{type(loss).__name__}.gradients must return (g, h), each {shape}")
    return by_output(answer[0]), by_output(np.broadcast_to(answer[1], shape))


class BuiltInObjective:
    """Margins, gradients and hessians are `(outputs, rows)`; hessians of None count as 1."""

    def __init__(self, loss: KernelLoss, data: Dataset, threads: int) -> None:
        self._loss, self._data = loss, data
        self._columns = by_output(data.targets.y)
        with_hessians = loss._constant_hessian is None
        self.gradients = loss._derivatives(data.targets, data.outputs, threads, with_hessians)
        self.largest_step = loss._largest_step

    def best_constants(self) -> Any:
        return self._loss._best_margins(self._data.targets, self._data.outputs)

    def begin(self, margins: Floats) -> bool:
        """Whether the leaves need a line search."""
        return isinstance(self._loss, LineSearchLoss)

    def best_steps(self, margins: Floats, leaves: Leaves, output: int) -> Floats:
        assert isinstance(self._loss, LineSearchLoss)
        residuals = self._columns[output % len(self._columns)] - margins[output]
        return self._loss._best_steps(residuals, leaves, output)


class OwnObjective:
    """The same for a user's loss, of which only the gradients are sure to be known."""

    def __init__(self, loss: Any, data: Dataset, method: str) -> None:
        self._loss, self._data, self._method = loss, data, method
        self._searches_line = False
        self.largest_step = math.inf if data.classes is None else LogLoss._largest_step

    def gradients(self, margins: Floats) -> tuple[Floats, Floats | None]:
        gradients, hessians = self._call(margins)
        self._require(np.isfinite(gradients), "a gradient that is not finite")
        self._require(np.isfinite(hessians), "a hessian that is not finite")
        self._require(hessians >= 0, "a negative hessian, which you could clip at 0,")
        return gradients, None if self._searches_line else hessians

    def best_constants(self) -> Any:
        data, targets = self._data, self._data.targets
        if targets.offset is None and (method := own_method(self._loss, "best_constant")):
            whole = targets.collected()
            return method(whole.y, np.ones(data.rows) if whole.weight is None else whole.weight)
        self.gradients(data.margins_at(np.zeros(1)))  # names a faulty row; the search could not
        return find_constants(self._call, targets, data.outputs)

    def begin(self, margins: Floats) -> bool:
        self._searches_line = not self._has_useful_hessian(margins)
        return self._searches_line

    def best_steps(self, margins: Floats, leaves: Leaves, output: int) -> Floats:
        def slopes(steps: Floats) -> Floats:
            moved = margins.copy()
            moved[output] += steps[leaves.of_row]
            return leaves.sums(self._call(moved)[0][output])

        scale = leaves.team.maximum(np.abs(self._data.targets.y.T - margins[output]))
        return find_steps(slopes, leaves.count, scale)

    def _call(self, margins: Floats) -> tuple[Floats, Floats]:
        return call_gradients(self._loss, self._data.targets.y, margins)

    def _has_useful_hessian(self, margins: Floats) -> bool:
        """Zeros never are. Under Friedman's method, nor is a constant that only stands in."""
        gradients, hessians = self._call(margins)
        team = self._data.targets.team
        if not (has_any := team.any(hessians.any())) or self._method != "gradient":
            return has_any
        with np.errstate(all="ignore"):
            moved = self._call(margins + np.eye(len(margins), 1))
        is_constant = team.all(np.array_equal(moved[1], hessians))
        is_slope = team.all(np.allclose(moved[0][0] - gradients[0], hessians[0], rtol=1e-3))
        return is_slope or not is_constant

    def _require(self, holds: Array, problem: str) -> None:
        if not holds.all():
            row = self._data.targets.team.positions(holds.shape[1])[np.argmin(holds.all(axis=0))]
            raise ValueError(f"{type(self._loss).__name__} gave {problem} at training row {row}")


def make_objective(data: Dataset, method: str, threads: int) -> BuiltInObjective | OwnObjective:
    if is_built_in(data.loss):
        return BuiltInObjective(data.loss, data, threads)
    return OwnObjective(data.loss, data, method)
