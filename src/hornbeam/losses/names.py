"""A built-in loss as text, such as `poisson` or `quantile([0.1, 0.9])`, for saved parameters."""

import json
import re
from typing import Any

from hornbeam import losses
from hornbeam.losses.base import KernelLoss

BY_NAME: dict[str, type[KernelLoss]] = {
    loss.name: loss
    for loss in (
        *(losses.SquaredError, losses.AbsoluteError, losses.LogLoss, losses.Huber, losses.Quantile),
        *(losses.Poisson, losses.Gamma, losses.Tweedie, losses.LambdaRank, losses.Cox, losses.AFT),
    )
}


def is_built_in(loss: Any) -> bool:
    """False for a subclass with gradients of its own, which its parent's kernel would ignore."""
    return isinstance(loss, KernelLoss) and loss.gradients.__module__.startswith("hornbeam.")


def parse_loss(text: str) -> KernelLoss:
    match = re.fullmatch(r"(\w+)(?:\((.*)\))?", text)
    if not match or match[1] not in BY_NAME:
        raise ValueError(f"unknown loss {text!r}; the names are {', '.join(BY_NAME)}")
    try:
        arguments = json.loads(f"[{match[2] or ''}]")
    except (ValueError, RecursionError):
        raise ValueError(f"the arguments of the loss {text!r} must be numbers or a list") from None
    return BY_NAME[match[1]](*arguments)


def describe_loss(loss: Any) -> str:
    if not is_built_in(loss):
        return type(loss).__name__
    defaults = vars(BY_NAME[loss.name]())
    arguments = [getattr(loss, name) for name in defaults]
    is_default = arguments == list(defaults.values())
    return str(loss.name) + ("" if is_default else f"({json.dumps(arguments)[1:-1]})")
