"""A loss bound to the training rows: where to start, the gradients, and the leaves' steps."""

import math
from typing import Any

import numpy as np

from hornbeam import _core
from hornbeam._types import Array, Floats
from hornbeam.losses.base import KernelLoss, by_output, by_row
from hornbeam.training.dataset import Dataset
from hornbeam.training.line_search import find_steps

# A margin this large already makes a probability 1 in float64. Without λ, the Newton step of a
# confidently wrong row can be many orders of magnitude larger.
_LARGEST_CLASS_STEP = 36.0


def has_kernel(loss: Any) -> bool:
    """False for a subclass with gradients of its own, which its parent's kernel would ignore."""
    return isinstance(loss, KernelLoss) and type(loss).gradients is KernelLoss.gradients


def own_method(loss: Any, name: str) -> Any:
    """An optional method of the loss, unless it belongs to a built-in that the user has changed."""
    method = getattr(loss, name, None)
    inherited = getattr(method, "__module__", "").startswith("hornbeam.")
    return None if inherited and not has_kernel(loss) else method


def call_gradients(loss: Any, target: Floats, margins: Floats) -> tuple[Floats, Floats]:
    """Calls a user's loss on read-only arrays, and checks the shape of its answer."""
    arguments = [target.view(), by_row(margins).view()]
    for array in arguments:
        array.flags.writeable = False
    answer, shape = loss.gradients(*arguments), arguments[1].shape
    is_pair = isinstance(answer, tuple | list) and len(answer) == 2
    if not is_pair or np.shape(answer[0]) != shape or np.shape(answer[1]) not in (shape, ()):
        raise ValueError(f"{type(loss).__name__}.gradients must return (g, h), each {shape}")
    return by_output(answer[0]), by_output(np.broadcast_to(answer[1], shape))


class Objective:
    """Margins, gradients and hessians are `(outputs, rows)`."""

    def __init__(self, loss: Any, data: Dataset, method: str, threads: int) -> None:
        self._loss, self._data, self._method, self._threads = loss, data, method, threads
        self._buffers: tuple[Floats, Floats | None] | None = None
        self.searches_line = False
        self.largest_step = math.inf if data.classes is None else _LARGEST_CLASS_STEP
        if has_kernel(loss):
            shape = data.outputs, data.rows
            hessians = np.empty(shape) if loss.constant_hessian is None else None
            self._buffers = np.empty(shape), hessians
            self.searches_line = loss.constant_hessian == 0

    def start(self, initial_margin: float | tuple[float, ...] | None) -> Floats:
        """The margins before the first round."""
        data = self._data
        constants = np.ravel(self._best_constant() if initial_margin is None else initial_margin)
        if len(constants) not in (1, data.outputs) or not np.isfinite(constants).all():
            source = "the loss's best constant" if initial_margin is None else "initial_margin"
            raise ValueError(f"{source} must be one finite number or {data.outputs}: {constants}")
        margins = np.empty((data.outputs, data.rows))
        margins[:] = constants[:, None]
        if self._buffers is None:
            self.searches_line = not self._has_useful_hessian(margins)
        return margins

    def gradients(self, margins: Floats) -> tuple[Floats, Floats | None]:
        """The hessians are None where the trees should take them as 1."""
        if self._buffers is not None:
            kernel = self._loss.gradient_kernel(len(margins))
            _core.run_loss_kernel(kernel, self._data.target, margins, *self._buffers, self._threads)
            return self._buffers
        gradients, hessians = call_gradients(self._loss, self._data.target, margins)
        self._require(np.isfinite(gradients), "a gradient that is not finite")
        self._require(np.isfinite(hessians), "a hessian that is not finite")
        self._require(hessians >= 0, "a negative hessian, which you could clip at 0,")
        return gradients, None if self.searches_line else hessians

    def best_steps(self, margins: Floats, output: int, leaf_of_row: Array, leaves: int) -> Floats:
        """The step that minimises the loss over each leaf's rows."""
        data = self._data
        if exact := own_method(self._loss, "best_steps"):
            steps: Floats = exact(
                data.target, margins[output], data.weights, leaf_of_row, leaves, self._threads
            )
            return steps

        def slopes(steps: Floats) -> Floats:
            moved = margins.copy()
            moved[output] += steps[leaf_of_row]
            gradients = call_gradients(self._loss, data.target, moved)[0][output]
            return _core.grouped_sums(gradients, data.weights, leaf_of_row, leaves, self._threads)

        return find_steps(slopes, leaves, float(np.abs(data.target - margins[output]).max()))

    def _best_constant(self) -> Any:
        data = self._data
        if method := own_method(self._loss, "best_constant"):
            has_ones = data.weights is None and not has_kernel(self._loss)
            return method(data.target, np.ones(data.rows) if has_ones else data.weights)
        margins, one_leaf = np.zeros((data.outputs, data.rows)), np.zeros(data.rows, np.int32)
        self.gradients(margins)  # names a faulty row, which the search could not
        for output in range(data.outputs):
            margins[output] += self.best_steps(margins, output, one_leaf, 1)
        return margins[:, 0]

    def _has_useful_hessian(self, margins: Floats) -> bool:
        """Zeros never are. Under Friedman's method, nor is a constant that only stands in."""
        gradients, hessians = call_gradients(self._loss, self._data.target, margins)
        if not hessians.any() or self._method != "gradient":
            return bool(hessians.any())
        with np.errstate(all="ignore"):
            first_output = np.eye(len(margins), 1)
            moved = call_gradients(self._loss, self._data.target, margins + first_output)
        is_constant = np.array_equal(moved[1], hessians)
        return not is_constant or np.allclose(moved[0][0] - gradients[0], hessians[0], rtol=1e-3)

    def _require(self, holds: Array, problem: str) -> None:
        if not holds.all():
            row = int(np.argmin(holds.all(axis=0)))
            raise ValueError(f"{type(self._loss).__name__} gave {problem} at training row {row}")
