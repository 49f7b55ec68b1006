"""The loss of classes and of probabilities."""

from typing import Any

import numpy as np

from hornbeam import _core
from hornbeam._types import Floats
from hornbeam.data.targets import Targets, by_output
from hornbeam.distributed.reductions import LOCAL_REDUCTIONS
from hornbeam.losses import _kernels
from hornbeam.losses.base import Derivatives, Task
from hornbeam.losses.kernel_loss import KernelLoss, add_outputs, built_in, joint_derivatives
from hornbeam.losses.line_search import find_constants

_SOFTMAX = _core.Link("softmax")


def _is_softmax(y: Floats, outputs: int) -> bool:
    return y.ndim == 1 and outputs > 1


def _log_shares(totals: Floats) -> Floats:
    # A class whose weight vanishes beside the others' still gets a finite margin.
    return _core.log(np.maximum(totals / totals.max(), 2.0**-64))


@built_in
class LogLoss(KernelLoss):
    """Cross-entropy: of a softmax for three or more classes, and otherwise of a sigmoid.

    A sigmoid's target may be any probability, and each column of `y` gets a sigmoid of its own.
    """

    name = "log_loss"
    task = Task.CLASSIFICATION
    _other_metrics = ()
    # A margin this large already makes a probability 1 in float64. Without λ, the Newton step of a
    # confidently wrong row can be many orders of magnitude larger.
    _largest_step = 36.0
    _kernel = _kernels.BINARY_GRADIENTS

    def _check_target(self, y: Floats, argument: str) -> None:
        domain = "classes, or probabilities from 0 to 1 if it is continuous"
        self._require((y >= 0) & (y <= 1), y, argument, domain)

    def value(self, y: Floats, margin: Floats) -> Floats:
        """Computes each row's loss at its margin."""
        margins, targets = by_output(margin), by_output(y)
        if _is_softmax(np.asarray(y), len(margins)):
            if not 0 <= targets.min() <= targets.max() < len(margins):
                raise ValueError("y must hold class numbers, from 0")
            kernel = _kernels.SOFTMAX_VALUES
        else:
            self._check_target(targets.T, "y")
            kernel, targets, margins = _kernels.BINARY_VALUES, *_end_to_end(targets, margins)
        values = np.empty(margins.shape[1])
        _core.run_loss_kernel(kernel, (), targets, margins, values, None, None, 1)
        return add_outputs(values.reshape(-1, len(y)))

    def best_constant(self, y: Floats, weight: Floats | None = None) -> Any:
        """Finds the one margin, or one for each class or label, that fits these rows best."""
        if np.ndim(y) == 1 and np.max(y) > 1:
            return self._best_margins(Targets(np.asarray(y), weight), int(np.max(y)) + 1)
        return super().best_constant(y, weight)

    def _best_margins(self, targets: Targets, outputs: int) -> Floats:
        """Gives the log-odds for a sigmoid, and the shares' centred logarithms for a softmax."""
        if _is_softmax(targets.y, outputs):
            return self._softmax_margins(targets, outputs)
        if targets.offset is not None:
            return find_constants(self._derivatives(targets, outputs, 1), targets, outputs)
        totals = [[targets.total(1 - y), targets.total(y)] for y in by_output(targets.y)]
        return np.array([np.diff(_log_shares(np.array(pair)))[0] for pair in totals])

    def _softmax_margins(self, targets: Targets, outputs: int) -> Floats:
        weights = targets.weights_or_ones()
        by_class = targets.reductions.grouped(None, targets.y.astype(np.int32), outputs)
        margins = wanted = _log_shares(by_class.sums(weights))
        # With offsets, every class is scaled again and again towards the share that it should have.
        for _ in range(100 if targets.offset is not None else 0):
            assert targets.offset is not None
            shares = _SOFTMAX.apply(by_output(targets.offset).T + margins)
            gaps = wanted - _log_shares(np.array([targets.total(each) for each in shares.T]))
            margins = margins + gaps
            if np.ptp(gaps) < 1e-6:
                break
        return margins - LOCAL_REDUCTIONS.mean(margins)

    def _derivatives(self, targets: Targets, outputs: int, threads: int) -> Derivatives:
        if not _is_softmax(targets.y, outputs):
            return super()._derivatives(targets, outputs, threads)
        return joint_derivatives(
            _kernels.SOFTMAX_GRADIENTS, (), by_output(targets.y), outputs, threads
        )


def _end_to_end(*arrays: Floats) -> list[Floats]:
    return [array.reshape(1, -1) for array in arrays]
