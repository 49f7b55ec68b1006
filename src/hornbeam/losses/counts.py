"""Losses of counts and amounts, whose margin is the logarithm of the mean."""

from collections.abc import Sequence

import numpy as np

from hornbeam import _core
from hornbeam._types import Floats
from hornbeam.data.targets import Targets, by_output
from hornbeam.losses import _kernels
from hornbeam.losses.kernel_loss import KernelLoss, add_outputs, built_in, checked_number


class _PowerVariance(KernelLoss):
    """Half the deviance of a target whose variance grows as a power of its mean."""

    link = "exp"
    # Where the mean is far from the target, a Newton step goes many times too far.
    _largest_step = 2.0
    power: float
    _kernel = _kernels.TWEEDIE_GRADIENTS

    def _check_target(self, y: Floats, argument: str) -> None:
        super()._check_target(y, argument)
        if self.power == 2:
            self._require(y > 0, y, argument, "above 0")
        self._require(y >= 0, y, argument, "0 or more")

    def value(self, y: Floats, margin: Floats) -> Floats:
        """Computes half of each row's deviance at its margin."""
        targets, margins, power = by_output(y), by_output(margin), self.power
        # The logarithm of a zero is only ever multiplied by that zero.
        logs = _core.log(np.where(targets == 0, 1, targets))
        if power == 1:
            return add_outputs(targets * (logs - margins) - targets + _core.exp(margins))
        if power == 2:
            return add_outputs(margins - logs + _core.exp(logs - margins) - 1)
        saturated = targets * _core.exp((1 - power) * logs) / ((1 - power) * (2 - power))
        observed = targets * _core.exp((1 - power) * margins) / (1 - power)
        return add_outputs(saturated - observed + _core.exp((2 - power) * margins) / (2 - power))

    def _best_margins(self, targets: Targets, outputs: int) -> Floats:
        shape = outputs, len(targets.y)
        offsets = np.broadcast_to(
            0.0 if targets.offset is None else by_output(targets.offset), shape
        )
        columns = zip(np.broadcast_to(by_output(targets.y), shape), offsets, strict=True)
        return np.array([self._best_margin(y, offset, targets) for y, offset in columns])

    def _best_margin(self, y: Floats, offset: Floats, targets: Targets) -> float:
        centre = targets.maximum(offset) / 2 - targets.maximum(-offset) / 2
        observed = targets.total(y * _core.exp((1 - self.power) * (offset - centre)))
        expected = targets.total(_core.exp((2 - self.power) * (offset - centre)))
        # A target that is always 0 still gets a finite margin.
        return float(_core.log(np.array([observed / expected or 2.0**-64]))[0] - centre)

    def _parameters(self, output: int) -> Sequence[float]:
        return (self.power,)


@built_in
class Poisson(_PowerVariance):
    """Poisson's loss, for counts, or for rates with their exposures as weights."""

    name = "poisson"
    _default_metric = "poisson_deviance"
    power = 1.0


@built_in
class Gamma(_PowerVariance):
    """The gamma loss, for positive amounts whose spread is in proportion to their size."""

    name = "gamma"
    _default_metric = "gamma_deviance"
    power = 2.0


@built_in
class Tweedie(_PowerVariance):
    """Tweedie's loss, for amounts that are often 0, such as the cost of claims.

    Args:
        power: From 1, for Poisson, to 2, for gamma.

    Examples:
        >>> hb.train(X, cost, loss=hb.losses.Tweedie(1.2))
    """

    name = "tweedie"
    _default_metric = "tweedie_deviance"

    def __init__(self, power: float = 1.5) -> None:
        self.power = checked_number(power, "Tweedie's power", "from 1 to 2", lambda x: 1 <= x <= 2)
