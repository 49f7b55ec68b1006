"""The losses that boosting minimises.

Pass one as `loss`, by its name or as an object. Subclass `Loss` for your own.

Examples:
    >>> hb.train(X, y, loss="poisson")
    >>> hb.train(X, y, loss=hb.losses.Quantile([0.1, 0.5, 0.9]))
"""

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
