"""What boosting minimises. Subclass `Loss` for your own."""

from hornbeam.losses.base import Loss
from hornbeam.losses.builtin import AbsoluteError, LogLoss, SquaredError

__all__ = ["AbsoluteError", "LogLoss", "Loss", "SquaredError"]
