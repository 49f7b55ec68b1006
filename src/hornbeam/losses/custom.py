"""Completes a user's loss, of which only the gradients are sure to be known, to an `Objective`."""

import inspect
import math
from functools import partial
from typing import Any

import numpy as np

from hornbeam._types import Floats, Label
from hornbeam.data.targets import Targets, by_output, by_row, read_only
from hornbeam.diagnostics import Diagnostic, Row
from hornbeam.distributed.reductions import GroupedRows
from hornbeam.losses.base import Derivatives, Loss, Objective, Task
from hornbeam.losses.classes import LogLoss
from hornbeam.losses.kernel_loss import ROWS_IN_TRAINING, KernelLoss, overrides
from hornbeam.losses.line_search import find_constants, find_steps


class CustomObjective(Objective):
    """A loss whose `gradients` a user wrote: anew, or in a subclass of a built-in loss.

    A subclass keeps its parent's task and domain. Its gradients may be those of quite another
    function, so its start, step limit and metric are worked out from them. Where rows depend on
    each other, moving all the margins alike changes nothing, so it keeps those of its parent too.
    """

    def __init__(self, loss: Any) -> None:
        self._loss, self.link = loss, getattr(loss, "link", None)
        self._parent = parent = loss if isinstance(loss, KernelLoss) else None
        self._tied_parent = None if parent is None or parent.is_row_wise else parent
        task = getattr(loss, "task", None)
        self.task = task if isinstance(task, Task) else None
        for name in ("needs_groups", "is_row_wise", "predicts_on_target_scale"):
            setattr(self, name, bool(getattr(loss, name, getattr(Loss, name))))
        if self._tied_parent or self._is_overridden("has_useful_hessian"):
            self.has_useful_hessian = loss.has_useful_hessian
        self._is_censored = parent is not None and parent._is_censored
        self._default_metric = self._tied_parent._default_metric if self._tied_parent else None
        self._takes_group = (
            self.needs_groups and "group" in inspect.signature(loss.gradients).parameters
        )

    def gradients(self, y: Floats, margin: Floats) -> tuple[Floats, Floats]:
        gradients, hessians = self._call(Targets(y), by_output(margin))
        return by_row(gradients), by_row(hessians)

    def _call(self, targets: Targets, margins: Floats) -> tuple[Floats, Floats]:
        """Calls the user's `gradients` on read-only arrays, and checks the shape of its answer."""
        if not len(targets.y):  # a worker may have no rows, which a loss should not have to expect
            return np.zeros_like(margins), np.zeros_like(margins)
        y, margin, group = targets.y, by_row(margins), targets.group
        options = {"group": read_only(group)} if self._takes_group and group is not None else {}
        token = ROWS_IN_TRAINING.set(targets)
        try:
            answer = self._loss.gradients(read_only(y), read_only(margin), **options)
        finally:
            ROWS_IN_TRAINING.reset(token)
        shape = margin.shape
        is_pair = isinstance(answer, tuple | list) and len(answer) == 2
        if not is_pair or np.shape(answer[0]) != shape or np.shape(answer[1]) not in (shape, ()):
            raise ValueError(f"{self._describe()}.gradients must return (g, h), each {shape}")
        return by_output(answer[0]), by_output(np.broadcast_to(answer[1], shape))

    def _describe(self) -> str:
        return type(self._loss).__name__

    def _is_overridden(self, name: str) -> bool:
        return overrides(self._loss, self._parent._built_in if self._parent else Loss, name)

    def _user_method(self, name: str) -> Any:
        return self._parent._user_method(name) if self._parent else getattr(self._loss, name, None)

    def _check_target(self, y: Floats, argument: str) -> None:
        if self._parent:
            self._parent._check_target(y, argument)

    def _output_count(self, y: Floats) -> int:
        return self._parent._output_count(y) if self._parent else super()._output_count(y)

    def _output_names(self) -> tuple[Label, ...]:
        return self._parent._output_names() if self._parent else ()

    def _metric_options(self) -> dict[str, Any]:
        return self._tied_parent._metric_options() if self._tied_parent else {}

    def _step_limit(self, has_classes: bool) -> float:
        if self._tied_parent:
            return self._tied_parent._step_limit(has_classes)
        return LogLoss._largest_step if has_classes else math.inf

    def _best_margins(self, targets: Targets, outputs: int) -> Floats:
        if targets.offset is None and (best_constant := self._user_method("best_constant")):
            whole = targets.gathered()
            return np.ravel(best_constant(read_only(whole.y), read_only(whole.weights_or_ones())))
        if self._tied_parent:
            return self._tied_parent._best_margins(targets, outputs)
        offsets = 0.0 if targets.offset is None else by_output(targets.offset)
        # This names a faulty row, which the search could not.
        self._checked_call(targets, np.zeros((outputs, len(targets.y))) + offsets)
        return find_constants(partial(self._call, targets), targets, outputs)

    def _derivatives(self, targets: Targets, outputs: int, threads: int) -> Derivatives:
        return partial(self._checked_call, targets)

    def _slopes(self, targets: Targets, margins: Floats) -> Floats:
        return self._call(targets, margins)[0]

    def _needs_line_search(self, targets: Targets, margins: Floats, method: str) -> bool:
        """Whether the hessians are all 0 or, under Friedman's method, a constant that stands in."""
        if self.has_useful_hessian is not None:
            return not self.has_useful_hessian
        gradients, hessians = self._call(targets, margins)
        anywhere = targets.reductions.any
        if not (has_any := anywhere(hessians.any())) or method != "gradient":
            return not has_any
        with np.errstate(all="ignore"):
            moved = self._call(targets, margins + np.eye(len(margins), 1))
        varies = anywhere(not np.array_equal(moved[1], hessians))
        is_no_slope = anywhere(not np.allclose(moved[0][0] - gradients[0], hessians[0], rtol=1e-3))
        return is_no_slope and not varies

    def _best_steps(
        self, targets: Targets, margins: Floats, leaves: GroupedRows, output: int
    ) -> Floats:
        def slopes(steps: Floats) -> Floats:
            moved = margins.copy()
            moved[output] += steps[leaves.group_of_row]
            return leaves.sums(self._slopes(targets, moved)[output])

        scale = targets.maximum(np.abs(targets.y.T - margins[output]))
        return find_steps(slopes, leaves.group_count, scale)

    def _checked_call(self, targets: Targets, margins: Floats) -> tuple[Floats, Floats]:
        gradients, hessians = self._call(targets, margins)
        for holds, problem in (
            (np.isfinite(gradients), "a gradient that is not finite"),
            (np.isfinite(hessians), "a hessian that is not finite"),
            (hessians >= 0, "a negative hessian, which you could clip at 0,"),
        ):
            if not holds.all():
                row = Row(targets.position_in_table(int(np.argmin(holds.all(axis=0)))))
                raise ValueError(Diagnostic(f"{self._describe()} gave {problem} at training ", row))
        return gradients, hessians
