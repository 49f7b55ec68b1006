"""The loss protocol: what every loss declares, and what training asks of it."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from enum import Enum
from typing import Any, Self, TypeAlias

from hornbeam._types import Floats, Label
from hornbeam.data.targets import Targets
from hornbeam.distributed.reductions import GroupedRows

# From margins to gradients and hessians, all `(outputs, rows)`. Hessians of None count as 1. The
# next call may write into the same arrays.
Derivatives: TypeAlias = Callable[[Floats], tuple[Floats, Floats | None]]


class Task(Enum):
    """The kind of target that a loss fits."""

    REGRESSION = "regression"
    CLASSIFICATION = "classification"
    RANKING = "ranking"


class Loss(ABC):
    """The base class of losses, which you subclass for one of your own.

    A subclass needs only `gradients`, and may also define:

    - `link`: "identity", "sigmoid", "softmax", "exp" or "softplus", or a method of the margin
      that equals one of them. The default is the identity, or probabilities for classes.
    - `value(y, margin)`: each row's loss, which early stopping then watches.
    - `best_constant(y, weight)`: the margin to start from; otherwise it is searched for.

    `margin` is `(n,)`, or `(n, K)` for K > 2 classes or K columns of `y`. Classes reach `y` as
    numbers from 0.

    Attributes:
        task: The `Task` that it fits; None to go by the type of `y`.
        needs_groups: Whether training requires `group`. A `gradients` that has an argument of that
            name then gets each row's group, as a number from 0.
        is_row_wise: Whether a row's gradient depends on that row alone, as Dask requires.
        has_useful_hessian: False to set each leaf by a line search, and not by Newton's step; None
            to find out by trying the loss.
        predicts_on_target_scale: Whether a prediction can be compared with `y`, as `calibrate`
            requires. A hazard or a ranking's score cannot.

    Examples:
        >>> class LogCosh(hb.losses.Loss):
        ...     def gradients(self, y, margin):
        ...         return np.tanh(margin - y), 1 / np.cosh(margin - y) ** 2
        >>> hb.train(X, y, loss=LogCosh())
    """

    task: Task | None = None
    needs_groups: bool = False
    is_row_wise: bool = True
    has_useful_hessian: bool | None = None
    predicts_on_target_scale: bool = True

    @abstractmethod
    def gradients(self, y: Floats, margin: Floats) -> tuple[Floats, Floats]:
        """Computes each row's first and second derivative by its margin, without its weight.

        Args:
            y: The targets, with classes as numbers from 0.
            margin: The raw scores so far, before the link.

        Returns:
            The gradients and the hessians, each in the shape of `margin`.
        """


class Objective(Loss):
    """A loss with all that training asks of one. `as_objective` makes any loss into one.

    Its members have underscores because users subclass the built-in losses, which have them too.
    They are no promise to users. Margins, gradients and hessians are `(outputs, rows)`.
    """

    # The name of the metric that early stopping watches; None for the loss's own value.
    _default_metric: str | None = None
    # Whether `y` is a survival time and an event, or an interval that may be endless.
    _is_censored = False
    # Whether the gradient grows with the residual, so that one wild target can decide a fit.
    _follows_outliers = False

    @abstractmethod
    def _describe(self) -> str:
        """Names the loss for the saved parameters, as in `tweedie(1.2)`."""

    def _bare_name(self) -> str:
        """Names the loss without its arguments, as in `tweedie`."""
        return self._describe().partition("(")[0]

    @abstractmethod
    def _user_method(self, name: str) -> Any:
        """Finds a method that the user wrote, and did not inherit from a built-in; or None."""

    @abstractmethod
    def _check_target(self, y: Floats, argument: str) -> None:
        """Raises a ValueError that names the first row outside the loss's domain."""

    def _output_count(self, y: Floats) -> int:
        """Counts the margins of a row, for a target that is not classes."""
        return 1 if y.ndim == 1 else int(y.shape[1])

    def _output_names(self) -> tuple[Label, ...]:
        """Names the outputs that it makes of one column of `y`, if there are several."""
        return ()

    def _fitted_to(self, targets: Targets) -> Self:
        """Fills in any argument of the loss that is left to the data."""
        return self

    def _metric_options(self) -> dict[str, Any]:
        """Gives keyword arguments for any built-in metric that takes them."""
        return {}

    @abstractmethod
    def _step_limit(self, has_classes: bool) -> float:
        """Gives the most that one round may move a margin."""

    @abstractmethod
    def _best_margins(self, targets: Targets, outputs: int) -> Floats:
        """Finds the best constant of each output, to which the offset will be added."""

    @abstractmethod
    def _derivatives(self, targets: Targets, outputs: int, threads: int) -> Derivatives:
        """Makes the function that computes these rows' gradients and hessians in each round."""

    def _slopes(self, targets: Targets, margins: Floats) -> Floats:
        """Computes the gradients once, whatever the hessians are."""
        return self._derivatives(targets, len(margins), 1)(margins)[0]

    def _needs_line_search(self, targets: Targets, margins: Floats, method: str) -> bool:
        """Whether leaves are set by `_best_steps`, for a fit that starts at these margins."""
        return not self.has_useful_hessian

    def _best_steps(
        self, targets: Targets, margins: Floats, leaves: GroupedRows, output: int
    ) -> Floats:
        """Finds the step of one output that minimises the loss over each leaf's rows."""
        raise ValueError(f"the loss {self._describe()} has no line search, so needs its hessian")
