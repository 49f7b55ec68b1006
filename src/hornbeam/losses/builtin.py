"""The losses that have names."""

import numpy as np

from hornbeam import _core
from hornbeam._types import Array, Floats
from hornbeam.losses import _kernels
from hornbeam.losses.base import KernelLoss, by_output
from hornbeam.sums import weighted_mean


class SquaredError(KernelLoss):
    """½(y - F)²."""

    name = "squared_error"
    default_metric = "rmse"
    constant_hessian = 1

    def gradient_kernel(self, outputs: int) -> object:
        return _kernels.SQUARED_GRADIENTS

    def value(self, y: Floats, margin: Floats) -> Floats:
        return np.square(np.subtract(y, margin)) / 2

    def best_constant(self, y: Floats, weight: Floats | None = None) -> float:
        return weighted_mean(y, weight)


class AbsoluteError(KernelLoss):
    """|y - F|."""

    name = "absolute_error"
    default_metric = "mae"
    constant_hessian = 0

    def gradient_kernel(self, outputs: int) -> object:
        return _kernels.ABSOLUTE_GRADIENTS

    def value(self, y: Floats, margin: Floats) -> Floats:
        return np.abs(np.subtract(y, margin))

    def best_constant(self, y: Floats, weight: Floats | None = None) -> float:
        return float(_core.grouped_quantiles(y, weight, None, 1, 0.5, 1)[0])

    def best_steps(
        self,
        y: Floats,
        margin: Floats,
        weight: Floats | None,
        leaf_of_row: Array,
        leaf_count: int,
        threads: int,
    ) -> Floats:
        """The exact line search: each leaf's median residual."""
        return _core.grouped_quantiles(y - margin, weight, leaf_of_row, leaf_count, 0.5, threads)


class LogLoss(KernelLoss):
    """Cross-entropy: of a sigmoid for two classes, and of a softmax for more."""

    name = "log_loss"

    def gradient_kernel(self, outputs: int) -> object:
        return _kernels.BINARY_GRADIENTS if outputs == 1 else _kernels.SOFTMAX_GRADIENTS

    def value(self, y: Floats, margin: Floats) -> Floats:
        margins, classes = by_output(margin), np.asarray(y, np.float64)
        if not 0 <= classes.min() <= classes.max() <= max(len(margins) - 1, 1):
            raise ValueError("y must hold class numbers, from 0")
        kernel = _kernels.BINARY_VALUES if len(margins) == 1 else _kernels.SOFTMAX_VALUES
        values = np.empty(len(classes))
        _core.run_loss_kernel(kernel, classes, margins, values, None, 1)
        return values

    def best_constant(self, y: Floats, weight: Floats | None = None) -> Floats:
        """The log-odds for two classes, and otherwise the centred logarithms of their shares."""
        classes = np.asarray(y).astype(np.int32)
        weights = np.ones(len(classes)) if weight is None else weight
        totals = _core.grouped_sums(weights, None, classes, int(classes.max()) + 1, 1)
        # A class whose weight vanishes beside the others' still gets a finite margin.
        logs = _core.log(np.maximum(totals / totals.max(), 2.0**-64))
        return logs[1:] - logs[0] if len(logs) == 2 else logs - weighted_mean(logs, None)


BY_NAME = {loss.name: loss for loss in (SquaredError, AbsoluteError, LogLoss)}
