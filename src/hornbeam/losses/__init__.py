"""The losses that boosting minimises. Subclass `Loss` for your own."""

from hornbeam.losses.base import Loss, Task
from hornbeam.losses.classes import LogLoss
from hornbeam.losses.counts import Gamma, Poisson, Tweedie
from hornbeam.losses.normal import Normal
from hornbeam.losses.ranking import LambdaRank
from hornbeam.losses.residuals import AbsoluteError, Huber, Quantile, SquaredError
from hornbeam.losses.survival import AFT, Cox

__all__ = [
    "AFT",
    "AbsoluteError",
    "Cox",
    "Gamma",
    "Huber",
    "LambdaRank",
    "LogLoss",
    "Loss",
    "Normal",
    "Poisson",
    "Quantile",
    "SquaredError",
    "Task",
    "Tweedie",
]
