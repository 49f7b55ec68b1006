"""Losses of the time until an event that may not have been seen."""

from dataclasses import replace
from typing import Any

import numpy as np

from hornbeam import _core
from hornbeam._types import Floats
from hornbeam.data.targets import Targets, by_output
from hornbeam.losses import _kernels
from hornbeam.losses.base import Derivatives
from hornbeam.losses.groups import GroupKernel
from hornbeam.losses.kernel_loss import KernelLoss, built_in, checked_positive, joint_derivatives
from hornbeam.losses.line_search import find_constants

_SOFTPLUS = _core.Link("softplus")


def times_and_events(y: Floats) -> tuple[Floats, Floats]:
    """Splits `y` into its two columns. A lone column is of times at which the event was seen."""
    return (y, np.ones(len(y))) if y.ndim == 1 else (y[:, 0], y[:, 1])


def by_time(kernel: object, targets: Targets) -> GroupKernel:
    """Makes a kernel read the rows in order of time, with their events and weights."""
    times, events = times_and_events(targets.y)
    weights = targets.weights_or_ones()
    # Only their ratios matter, and the kernels square their sums.
    columns = np.array([times, events, weights / weights.max()])
    return GroupKernel(kernel, columns, np.lexsort((-events, times)))


class SurvivalLoss(KernelLoss):
    """A loss of censored times. `y` is the time, and 1 if the event was seen then or else 0."""

    link = "exp"
    predicts_on_target_scale = False
    _is_censored = True
    _largest_step = 2.0

    def _check_target(self, y: Floats, argument: str) -> None:
        if y.ndim > 1 and y.shape[1] != 2:
            raise ValueError(f"the {self.name} loss needs {argument} to have two columns")
        self._check_rows(y, argument)

    def _output_count(self, y: Floats) -> int:
        return 1

    def _check_rows(self, y: Floats, argument: str) -> None:
        times, events = times_and_events(y)
        holds = (times >= 0) & (times < np.inf) & ((events == 0) | (events == 1))
        self._require(holds, y, argument, "a finite time from 0 and then an event of 0 or 1")


@built_in
class Cox(SurvivalLoss):
    """Cox's partial likelihood, with Breslow's rule for ties. It predicts relative hazards.

    `y` has two columns: the time, and 1 if the event was seen then, or else 0.

    Examples:
        >>> hb.train(patients, ["days", "died"], loss="cox")
    """

    name = "cox"
    is_row_wise = False
    _other_metrics = ("concordance",)
    _default_metric = "cox"

    def value(self, y: Floats, margin: Floats, weight: Floats | None = None) -> Floats:
        """Computes each event's term, which depends on the weights of all who were at risk."""
        targets = Targets(np.asarray(y, np.float64), weight)
        values: Floats = by_time(_kernels.COX_VALUES, targets)(by_output(margin))[0][0]
        if weight is not None:  # the kernel saw them divided by the largest
            values += times_and_events(targets.y)[1] * _core.log(weight.max(keepdims=True))
        return values

    def _best_margins(self, targets: Targets, outputs: int) -> Floats:
        return np.zeros(1)

    def _derivatives(self, targets: Targets, outputs: int, threads: int) -> Derivatives:
        return by_time(_kernels.COX_GRADIENTS, targets)


@built_in
class AFT(SurvivalLoss):
    """The accelerated failure time loss, under which a model predicts median times.

    The log time is the margin plus logistic noise. `y` has two columns: the time, and 1 if the
    event was seen then, or else 0.

    Args:
        scale: The scale of the noise.
        intervals: Whether the columns of `y` are instead the earliest and the latest time at which
            the event can have been, which may be 0 and infinity.
    """

    name = "aft"

    def __init__(self, scale: float = 1.0, intervals: bool = False) -> None:
        self.scale, self.intervals = checked_positive(scale, "AFT's scale"), bool(intervals)

    @property
    def _other_metrics(self) -> tuple[str, ...]:  # type: ignore[override]
        return () if self.intervals else ("concordance",)

    def _has_events(self) -> bool:
        return not self.intervals

    def _metric_options(self) -> dict[str, Any]:
        return {**vars(self), "risk": False}

    def value(self, y: Floats, margin: Floats) -> Floats:
        """Computes the negative log-likelihood of the log time."""
        earliest, latest = self._log_bounds(np.asarray(y, np.float64))
        tails = _SOFTPLUS.apply(np.array([earliest - margin, margin - latest]) / self.scale)
        widths = (earliest - latest) / self.scale
        masses = np.where(widths == 0, 1 / self.scale, 1 - _core.exp(widths))
        values: Floats = tails[0] + tails[1] - _core.log(masses)
        return values

    def _best_margins(self, targets: Targets, outputs: int) -> Floats:
        bounds = replace(targets, y=self._log_bounds(targets.y).T)
        # If no event was seen, the loss falls for ever, and the time must stay finite.
        return np.clip(find_constants(self._derivatives(targets, 1, 1), bounds, 1), -100, 100)

    def _derivatives(self, targets: Targets, outputs: int, threads: int) -> Derivatives:
        bounds = self._log_bounds(targets.y)
        return joint_derivatives(_kernels.AFT_GRADIENTS, (self.scale,), bounds, 1, threads)

    def _check_rows(self, y: Floats, argument: str) -> None:
        if self.intervals and y.ndim > 1:
            earliest, latest = y.T
            holds = (earliest >= 0) & (earliest < np.inf) & (earliest <= latest) & (latest > 0)
            self._require(holds, y, argument, "two times in order, from 0 and not both 0")
        else:
            super()._check_rows(y, argument)
            times, events = times_and_events(y)
            self._require((times > 0) | (events == 0), y, argument, "above 0 at an event")

    def _log_bounds(self, y: Floats) -> Floats:
        if self.intervals and y.ndim > 1:
            return _core.log(by_output(y))
        times, events = times_and_events(y)
        return _core.log(np.array([times, np.where(events, times, np.inf)]))
