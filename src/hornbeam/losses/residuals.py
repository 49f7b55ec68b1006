"""Losses of the residual y - F."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any, Self

import numpy as np

from hornbeam._types import Floats, Label
from hornbeam.data.targets import Targets, by_output
from hornbeam.distributed.reductions import GroupedRows
from hornbeam.losses import _kernels
from hornbeam.losses.kernel_loss import (
    KernelLoss,
    LineSearchLoss,
    add_outputs,
    built_in,
    checked_number,
    checked_positive,
)


def _residuals(y: Floats, margin: Floats) -> Floats:
    return by_output(y) - by_output(margin)


@built_in
class SquaredError(KernelLoss):
    """Half the squared residual, ½(y - F)², under which a model predicts the mean."""

    name = "squared_error"
    _default_metric = "rmse"
    _constant_hessian = 1
    _follows_outliers = True
    _kernel = _kernels.SQUARED_GRADIENTS

    def value(self, y: Floats, margin: Floats) -> Floats:
        """Computes each row's loss at its margin."""
        return add_outputs(np.square(_residuals(y, margin)) / 2)

    def _best_margins(self, targets: Targets, outputs: int) -> Floats:
        return np.array([targets.mean(y) for y in targets.less_offset(outputs)])


@built_in
class AbsoluteError(LineSearchLoss):
    """The absolute residual, |y - F|, under which a model predicts the median."""

    name = "absolute_error"
    _default_metric = "mae"
    _kernel = _kernels.PINBALL_GRADIENTS

    def value(self, y: Floats, margin: Floats) -> Floats:
        """Computes each row's loss at its margin."""
        return add_outputs(np.abs(_residuals(y, margin)))

    def _best_shifts(self, residuals: Floats, leaves: GroupedRows, output: int) -> Floats:
        return leaves.quantiles(residuals, 0.5)

    def _parameters(self, output: int) -> Sequence[float]:
        return 1, 1


@built_in
class Quantile(LineSearchLoss):
    """The pinball loss, under which a model predicts quantiles that never cross.

    Args:
        levels: One level, or several that rise, between 0 and 1. Each gets an output.

    Examples:
        >>> low, high = hb.train(X, y, loss=hb.losses.Quantile([0.05, 0.95])).predict(X).T
    """

    name = "quantile"
    _default_metric = "pinball"
    _other_metrics = ()
    _kernel = _kernels.PINBALL_GRADIENTS

    def __init__(self, levels: float | Sequence[float] = 0.5) -> None:
        given: Any = levels
        self.levels = tuple(
            checked_number(level, "a quantile's level", "between 0 and 1", lambda x: 0 < x < 1)
            for level in (given if np.ndim(given) else [given])
        )
        if not self.levels or any(low >= high for low, high in pairwise(self.levels)):
            raise ValueError(f"the levels of Quantile must rise, but they are {levels!r}")

    @property
    def link(self) -> str:
        """The link, which sorts the predictions if there are several levels."""
        return "sort" if len(self.levels) > 1 else "identity"

    def _output_count(self, y: Floats) -> int:
        if y.ndim > 1 and len(self.levels) > 1:
            raise ValueError("Quantile takes several levels or several columns of y, but not both")
        return max(len(self.levels), super()._output_count(y))

    def _quantile_levels(self) -> tuple[float, ...]:
        return self.levels

    def _output_names(self) -> tuple[Label, ...]:
        return self.levels if len(self.levels) > 1 else ()

    def value(self, y: Floats, margin: Floats) -> Floats:
        """Computes each row's loss at its margin."""
        residuals, levels = _residuals(y, margin), np.array(self.levels)[:, None]
        return add_outputs(np.maximum(levels * residuals, (levels - 1) * residuals))

    def _best_shifts(self, residuals: Floats, leaves: GroupedRows, output: int) -> Floats:
        return leaves.quantiles(residuals, self._parameters(output)[0])

    def _parameters(self, output: int) -> Sequence[float]:
        level = self.levels[output if len(self.levels) > 1 else 0]
        return level, 1 - level


@built_in
class Huber(LineSearchLoss):
    """Huber's loss, which is squared for small residuals and linear for outliers.

    Args:
        delta: The residual at which it turns linear. By default it is twice the median absolute
            deviation of the target, which for a normal target is Huber's 1.345 standard deviations.
    """

    name = "huber"
    _default_metric = "huber"
    _kernel = _kernels.HUBER_GRADIENTS

    def __init__(self, delta: float | None = None) -> None:
        self.delta = None if delta is None else checked_positive(delta, "Huber's delta")

    def _fitted_to(self, targets: Targets) -> Self:
        if self.delta is not None:
            return self
        outputs = max(len(by_output(x)) for x in (targets.y, targets.offset) if x is not None)
        spreads = []
        for y in targets.less_offset(outputs):
            deviations = np.abs(y - targets.quantile(y, 0.5))
            # Where most of the target is one value, the median deviation is 0.
            spread = targets.quantile(deviations, 0.5)
            spreads.append(spread or targets.mean(deviations))
        return type(self)(2 * max(spreads) or 1.0)

    def value(self, y: Floats, margin: Floats) -> Floats:
        """Computes each row's loss at its margin."""
        (delta,) = self._fitted_to(Targets(np.asarray(y, np.float64)))._parameters(0)
        sizes = np.abs(_residuals(y, margin))
        clipped = np.minimum(sizes, delta)
        return add_outputs(clipped * (sizes - clipped / 2))

    def _best_shifts(self, residuals: Floats, leaves: GroupedRows, output: int) -> Floats:
        """Goes from each leaf's median by reweighted means, each of which lowers the loss."""
        (delta,), steps = self._parameters(output), leaves.quantiles(residuals, 0.5)
        for _ in range(100):
            left = residuals - steps[0 if leaves.group_of_row is None else leaves.group_of_row]
            weights = delta / np.maximum(np.abs(left), delta)
            sums, totals = leaves.sums(left * weights), leaves.sums(weights)
            moves = np.divide(sums, totals, out=np.zeros(leaves.group_count), where=totals > 0)
            steps += moves
            if np.abs(moves).max() <= 2**-16 * delta:
                break
        return steps

    def _parameters(self, output: int) -> Sequence[float]:
        assert self.delta is not None
        return (self.delta,)
