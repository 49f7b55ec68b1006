"""The interface of a loss."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Self, TypeAlias

import numpy as np

from hornbeam import _core, param_checks
from hornbeam._types import Array, Floats
from hornbeam.sums import Leaves, total, weighted_mean
from hornbeam.team import ALONE, Team

# From margins to gradients and hessians, all `(outputs, rows)`. The arrays may be used again.
Derivatives: TypeAlias = Callable[[Floats], tuple[Floats, Floats | None]]


class Loss(ABC):
    """A loss needs only `gradients`. It may also define:

    - `link`: "identity", "sigmoid", "softmax", "exp" or "softplus", or a method of the margin
      that equals one of them. The default is the identity, or probabilities for classes.
    - `value(y, margin)`: each row's loss, which early stopping then watches.
    - `best_constant(y, weight)`: the margin to start from; otherwise it is searched for.

    `margin` is `(n,)`, or `(n, K)` for K > 2 classes or K columns of `y`. Classes reach `y` as
    numbers from 0.
    """

    @abstractmethod
    def gradients(self, y: Floats, margin: Floats) -> tuple[Floats, Floats]:
        """Each row's first and second derivative with respect to the margin, unweighted."""


@dataclass(frozen=True)
class Targets:
    """All that a loss may know of the rows. `y` and `offset` are `(rows,)` or `(rows, K)`."""

    y: Floats
    weight: Floats | None = None
    offset: Floats | None = None
    # Numbers from 0.
    group: Array | None = None
    team: Team = ALONE

    def take(self, rows: Array) -> "Targets":
        return self._each(lambda values: values[rows], self.team.take(rows))

    def collected(self) -> "Targets":
        """Those of every worker's rows."""
        return self._each(self.team.collect, ALONE)

    def _each(self, change: Callable[[Array], Array], team: Team) -> "Targets":
        others = self.weight, self.offset, self.group
        weight, offset, group = (None if each is None else change(each) for each in others)
        return Targets(change(self.y), weight, offset, group, team)

    @property
    def one_leaf(self) -> Leaves:
        return Leaves(self.weight, team=self.team)

    def total(self, values: Floats) -> float:
        """Weighted, and over every worker's rows; as is the mean."""
        return total(values, self.weight, self.team)

    def mean(self, values: Floats) -> float:
        return weighted_mean(values, self.weight, self.team)

    def less_offset(self, outputs: int) -> Floats:
        """`y - offset`, as `(outputs, rows)`."""
        values = by_output(self.y) - (0 if self.offset is None else by_output(self.offset))
        return np.broadcast_to(values, (outputs, len(self.y)))


class KernelLoss(Loss):
    """A loss whose gradients come from a compiled kernel. Its attributes are its arguments.

    The members with an underscore are for training and the metrics, and no promise to users.
    """

    name: ClassVar[str]
    # None for the mean of `value`.
    _default_metric: ClassVar[str | None] = None
    # The hessian of every row, for a kernel that writes none.
    _constant_hessian: ClassVar[int | None] = None
    # The most that one round may move a margin.
    _largest_step: ClassVar[float] = math.inf
    _kernel: ClassVar[object]

    def gradients(self, y: Floats, margin: Floats) -> tuple[Floats, Floats]:
        return self._gradients_of(Targets(np.asarray(y, np.float64)), margin)

    def best_constant(self, y: Floats, weight: Floats | None = None) -> Any:
        """The one margin, or one for each output, that fits these rows best."""
        targets = Targets(np.asarray(y, np.float64), weight)
        loss = self._fitted_to(targets)
        margins = loss._best_margins(targets, loss._output_count(targets.y))
        return float(margins[0]) if len(margins) == 1 else margins

    def _check_target(self, y: Floats, argument: str) -> None:
        """Raises a ValueError that names the first row outside the loss's domain."""
        self._require(np.isfinite(y), y, argument, "finite")

    def _output_count(self, y: Floats) -> int:
        return 1 if y.ndim == 1 else int(y.shape[1])

    def _fitted_to(self, targets: Targets) -> Self:
        """The loss with any argument filled in that it leaves to the data."""
        return self

    def _metric_options(self) -> dict[str, Any]:
        """Keyword arguments for any metric that takes them."""
        return vars(self)

    @abstractmethod
    def _best_margins(self, targets: Targets, outputs: int) -> Floats:
        """The best constant of each output, to which the offset will be added."""

    def _derivatives(
        self, targets: Targets, outputs: int, threads: int, with_hessians: bool = True
    ) -> Derivatives:
        """Here each output has a column of `y` to itself, or all share the only one."""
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
        return ()

    def _gradients_of(self, targets: Targets, margin: Floats) -> tuple[Floats, Floats]:
        margins = by_output(margin)
        gradients, hessians = self._fitted_to(targets)._derivatives(targets, len(margins), 1)(
            margins
        )
        assert hessians is not None
        return by_row(gradients), by_row(hessians)

    def _require(self, holds: Array, y: Floats, argument: str, domain: str) -> None:
        if not holds.all():
            row = int(np.argmin(holds.reshape(len(y), -1).all(axis=1)))
            raise ValueError(
                f"the {self.name} loss needs {argument} to be {domain}, but row {row} is "
                f"{y[row].tolist()}"
            )

    def __repr__(self) -> str:
        arguments = ", ".join(f"{name}={value!r}" for name, value in vars(self).items())
        return f"{type(self).__name__}({arguments})"


class LineSearchLoss(KernelLoss):
    """A loss of the residual alone, whose hessian is of no use."""

    _constant_hessian = 0

    @abstractmethod
    def _best_steps(self, residuals: Floats, leaves: Leaves, output: int) -> Floats:
        """The step that minimises the loss over each leaf's rows."""

    def _best_margins(self, targets: Targets, outputs: int) -> Floats:
        columns = enumerate(targets.less_offset(outputs))
        return np.array([self._best_steps(y, targets.one_leaf, k)[0] for k, y in columns])


def joint_derivatives(
    kernel: object, parameters: Sequence[float], columns: Floats, outputs: int, threads: int
) -> Derivatives:
    """For a kernel that sees all of a row's targets and margins at once."""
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
    return checked_number(value, name, "a finite number above 0", lambda x: 0 < x < math.inf)


def by_output(margin: Array) -> Floats:
    """From a user's `(n,)` or `(n, K)` to the `(K, n)` that training keeps."""
    return np.ascontiguousarray(np.atleast_2d(np.transpose(margin)), np.float64)


def by_row(margins: Floats) -> Floats:
    return margins[0] if len(margins) == 1 else margins.T


def add_outputs(values: Floats) -> Floats:
    """From `(K, n)` losses to one for each row."""
    totals: Floats = np.add.reduce(values, axis=0)
    return totals
