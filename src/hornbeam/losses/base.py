"""The interface of a loss."""

from abc import ABC, abstractmethod
from typing import ClassVar

import numpy as np

from hornbeam import _core
from hornbeam._types import Floats


class Loss(ABC):
    """A loss needs only `gradients`. It may also define:

    - `link`: "identity", "sigmoid", "softmax", "exp" or "softplus", or a method of the margin
      that equals one of them. The default is the identity, or probabilities for classes.
    - `value(y, margin)`: each row's loss, which early stopping then watches.
    - `best_constant(y, weight)`: the margin to start from; otherwise it is searched for.

    `margin` is `(n,)`, or `(n, K)` for K > 2 classes. Classes reach `y` as numbers from 0.
    """

    @abstractmethod
    def gradients(self, y: Floats, margin: Floats) -> tuple[Floats, Floats]:
        """Each row's first and second derivative with respect to the margin, unweighted."""


class KernelLoss(Loss):
    """A loss whose gradients come from a compiled kernel."""

    name: ClassVar[str]
    # None for the mean of `value`.
    default_metric: ClassVar[str | None] = None
    # The hessian of every row, if it is 1, or 0 and so of no use.
    constant_hessian: ClassVar[int | None] = None

    @abstractmethod
    def gradient_kernel(self, outputs: int) -> object:
        """One of the kernels in _kernels.pyx."""

    def gradients(self, y: Floats, margin: Floats) -> tuple[Floats, Floats]:
        margins = by_output(margin)
        gradients = np.empty_like(margins)
        hessians = np.full_like(margins, self.constant_hessian or 0)
        kernel = self.gradient_kernel(len(margins))
        _core.run_loss_kernel(kernel, np.asarray(y, np.float64), margins, gradients, hessians, 1)
        return by_row(gradients), by_row(hessians)


def by_output(margin: Floats) -> Floats:
    """From a user's `(n,)` or `(n, K)` to the `(K, n)` that training keeps."""
    return np.ascontiguousarray(np.atleast_2d(np.transpose(margin)), np.float64)


def by_row(margins: Floats) -> Floats:
    return margins[0] if len(margins) == 1 else margins.T
