"""The base classes of the built-in losses, whose gradients come from compiled kernels."""

import inspect
import json
import math
from abc import abstractmethod
from collections.abc import Callable, Sequence
from contextvars import ContextVar
from dataclasses import replace
from typing import Any, ClassVar, TypeVar

import numpy as np

from hornbeam import _core, param_checks
from hornbeam._types import Array, Floats
from hornbeam.data.row_values import first_row
from hornbeam.data.targets import Targets, by_output, by_row
from hornbeam.diagnostics import Diagnostic
from hornbeam.distributed.reductions import GroupedRows
from hornbeam.losses.base import Derivatives, Objective, Task

# The rows for which training is calling a user's `gradients`. That may call its parent's, whose
# arguments have no place for the weights and the groups that tie the rows together.
ROWS_IN_TRAINING: ContextVar[Targets | None] = ContextVar("rows_in_training", default=None)


class KernelLoss(Objective):
    """A built-in loss. Its instance's attributes are its constructor's arguments."""

    name: ClassVar[str]
    task = Task.REGRESSION
    has_useful_hessian = True

    # The class that `built_in` marked: this one, or the parent of a user's subclass.
    _built_in: ClassVar[type["KernelLoss"]]
    # The metrics that a report gives after the default one.
    _other_metrics: tuple[str, ...] = ("rmse", "mae")
    # Set if training needs no hessians: the value of any that the kernel does not write.
    _constant_hessian: ClassVar[int | None] = None
    _largest_step: ClassVar[float] = math.inf
    _kernel: ClassVar[object]

    def gradients(self, y: Floats, margin: Floats) -> tuple[Floats, Floats]:
        """Computes each row's first and second derivative by its margin, without its weight."""
        return self._gradients_of(self._targets_of(y), margin)

    def best_constant(self, y: Floats, weight: Floats | None = None) -> Any:
        """Finds the one margin, or one for each output, that fits these rows best."""
        targets = Targets(np.asarray(y, np.float64), weight)
        loss = self._fitted_to(targets)
        margins = loss._best_margins(targets, loss._output_count(targets.y))
        return float(margins[0]) if len(margins) == 1 else margins

    def _describe(self) -> str:
        defaults = vars(self._built_in())
        arguments = [getattr(self, name) for name in defaults]
        is_default = arguments == list(defaults.values())
        return self._built_in.name + ("" if is_default else f"({json.dumps(arguments)[1:-1]})")

    def _user_method(self, name: str) -> Any:
        return getattr(self, name) if overrides(self, self._built_in, name) else None

    def _check_target(self, y: Floats, argument: str) -> None:
        self._require(np.isfinite(y), y, argument, "finite")

    def _metric_options(self) -> dict[str, Any]:
        return vars(self)

    def _quantile_levels(self) -> tuple[float, ...]:
        """Lists the rising levels of the quantiles that it predicts, if it does."""
        return ()

    def _has_events(self) -> bool:
        """Whether `y` is a time, and whether the event was seen then."""
        return self._is_censored

    def _step_limit(self, has_classes: bool) -> float:
        return self._largest_step

    def _derivatives(self, targets: Targets, outputs: int, threads: int) -> Derivatives:
        return self._by_output(targets, outputs, threads, self._constant_hessian is None)

    def _by_output(
        self, targets: Targets, outputs: int, threads: int, with_hessians: bool
    ) -> Derivatives:
        """Runs the kernel for each output, on its own column of `y` or on the only one."""
        columns = by_output(targets.y)
        if len(columns) not in (1, outputs):
            raise ValueError(f"y has {len(columns)} columns, but there are {outputs} margins")
        gradients = np.empty((outputs, len(targets.y)))
        hessians = np.full_like(gradients, self._constant_hessian or 0) if with_hessians else None

        def compute(margins: Floats) -> tuple[Floats, Floats | None]:
            for output in range(outputs):
                own = slice(output, output + 1)
                _core.run_loss_kernel(
                    self._kernel,
                    self._parameters(output),
                    columns[own] if len(columns) > 1 else columns,
                    margins[own],
                    gradients[own],
                    None if hessians is None else hessians[own],
                    None,
                    threads,
                )
            return gradients, hessians

        return compute

    def _parameters(self, output: int) -> Sequence[float]:
        """Gives the numbers that the kernel takes for an output."""
        return ()

    def _targets_of(self, y: Floats) -> Targets:
        targets, training = Targets(np.asarray(y, np.float64)), ROWS_IN_TRAINING.get()
        if self.is_row_wise or training is None or len(training.y) != len(targets.y):
            return targets
        return replace(targets, weight=training.weight, group=training.group)

    def _gradients_of(self, targets: Targets, margin: Floats) -> tuple[Floats, Floats]:
        loss, margins = self._fitted_to(targets), by_output(margin)
        if self._constant_hessian is None:
            gradients, hessians = loss._derivatives(targets, len(margins), 1)(margins)
        else:
            gradients, hessians = loss._by_output(targets, len(margins), 1, True)(margins)
        assert hessians is not None
        return by_row(gradients), by_row(hessians)

    def _require(self, holds: Array, y: Floats, argument: str, domain: str) -> None:
        if not holds.all():
            row = first_row(~holds, argument)
            need = f"the {self.name} loss needs {argument} to be {domain}"
            raise ValueError(Diagnostic(f"{need}, but ", row, f" is {y[row.index].tolist()}"))

    def __repr__(self) -> str:
        arguments = ", ".join(f"{name}={value!r}" for name, value in vars(self).items())
        return f"{type(self).__name__}({arguments})"


class LineSearchLoss(KernelLoss):
    """A built-in loss of the residual alone, whose hessian is of no use."""

    has_useful_hessian = False
    _constant_hessian = 0

    @abstractmethod
    def _best_shifts(self, residuals: Floats, leaves: GroupedRows, output: int) -> Floats:
        """Finds for each leaf the number that fits its rows' residuals best."""

    def _best_steps(
        self, targets: Targets, margins: Floats, leaves: GroupedRows, output: int
    ) -> Floats:
        y = targets.y if targets.y.ndim == 1 else targets.y[:, output]
        return self._best_shifts(y - margins[output], leaves, output)

    def _best_margins(self, targets: Targets, outputs: int) -> Floats:
        columns = enumerate(targets.less_offset(outputs))
        return np.array([self._best_shifts(y, targets.as_one_group(), k)[0] for k, y in columns])


_BuiltIn = TypeVar("_BuiltIn", bound=type[KernelLoss])
BUILT_IN_LOSSES: dict[str, type[KernelLoss]] = {}


def built_in(loss: _BuiltIn) -> _BuiltIn:
    """Marks a class as one of hornbeam's own losses, and makes its name known."""
    BUILT_IN_LOSSES[loss.name] = loss._built_in = loss
    return loss


def overrides(loss: Any, parent: type, name: str) -> bool:
    """Whether a loss has an attribute other than the one that it would inherit from `parent`."""
    own = inspect.getattr_static(loss, name, None)
    return own is not inspect.getattr_static(parent, name, None)


def joint_derivatives(
    kernel: object, parameters: Sequence[float], columns: Floats, outputs: int, threads: int
) -> Derivatives:
    """Makes the derivatives of a kernel that sees all of a row's targets and margins at once."""
    gradients, hessians = np.empty((2, outputs, columns.shape[1]))

    def compute(margins: Floats) -> tuple[Floats, Floats]:
        _core.run_loss_kernel(
            kernel, parameters, columns, margins, gradients, hessians, None, threads
        )
        return gradients, hessians

    return compute


def checked_number(value: Any, name: str, wanted: str, holds: Callable[[float], bool]) -> float:
    return float(param_checks.apply(param_checks.real(wanted, holds), name, value))


def checked_positive(value: Any, name: str) -> float:
    return float(param_checks.apply(param_checks.POSITIVE, name, value))


def add_outputs(values: Floats) -> Floats:
    """Adds `(K, n)` losses up to one for each row."""
    totals: Floats = np.add.reduce(values, axis=0)
    return totals
