"""The loss that learns a mean and a spread."""

from typing import Self

import numpy as np

from hornbeam import _core
from hornbeam._types import Floats, Label
from hornbeam.data.targets import Targets, by_output
from hornbeam.losses import _kernels
from hornbeam.losses.base import Derivatives
from hornbeam.losses.kernel_loss import KernelLoss, built_in, joint_derivatives

_HALF_LOG_OF_TWO_PI = 0.9189385332046728


@built_in
class Normal(KernelLoss):
    """The negative log-likelihood of a normal distribution, whose mean and spread are both learnt.

    The two margins are the mean and the logarithm of the standard deviation.
    """

    name = "normal"
    link = "normal"

    def value(self, y: Floats, margin: Floats) -> Floats:
        """Computes each row's negative log-likelihood at its two margins."""
        means, logs = by_output(margin)
        return np.asarray(
            np.square((y - means) * _core.exp(-logs)) / 2 + logs + _HALF_LOG_OF_TWO_PI
        )

    def gradients(self, y: Floats, margin: Floats) -> tuple[Floats, Floats]:
        """Computes the plain derivatives. Training rescales them, to be free of y's unit."""
        means, logs = by_output(margin)
        precisions, errors = _core.exp(-2 * logs), means - y
        squares = errors * errors * precisions
        return np.c_[errors * precisions, 1 - squares], np.c_[precisions, 2 * squares]

    def _output_count(self, y: Floats) -> int:
        if y.ndim > 1:
            raise ValueError(f"the normal loss takes one column of y, not {y.shape[1]}")
        return 2

    def _output_names(self) -> tuple[Label, ...]:
        return "mean", "std"

    def _fitted_to(self, targets: Targets) -> Self:
        if targets.offset is not None and len(by_output(targets.offset)) != 2:
            raise ValueError(
                "under the normal loss, offset needs two columns: for the mean, and for the "
                "logarithm of the standard deviation"
            )
        return self

    def _best_margins(self, targets: Targets, outputs: int) -> Floats:
        means, logs = np.zeros((2, 1)) if targets.offset is None else by_output(targets.offset)
        mean = targets.mean(targets.y - means)
        errors = (targets.y - means - mean) * _core.exp(-logs)
        spread = targets.reductions.root_mean_square(errors[None], targets.weight)
        # A target that never varies still gets a finite margin.
        return np.append(mean, _core.log(np.array([spread or abs(mean) * 2.0**-52 or 1.0])))

    def _derivatives(self, targets: Targets, outputs: int, threads: int) -> Derivatives:
        log_unit = self._best_margins(targets, outputs)[1:]
        parameters = [*log_unit.tolist(), *_core.exp(-log_unit).tolist()]
        return joint_derivatives(
            _kernels.NORMAL_GRADIENTS, parameters, by_output(targets.y), outputs, threads
        )
