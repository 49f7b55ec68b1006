"""Turns what a user gives as `loss`, a name such as `tweedie(1.2)` or an object, into a loss."""

import json
import re
from typing import Any

from hornbeam.losses.base import Objective
from hornbeam.losses.custom import CustomObjective
from hornbeam.losses.kernel_loss import BUILT_IN_LOSSES, KernelLoss


def as_objective(loss: Any) -> Objective:
    """Gives the `Objective` for a name, a built-in loss or a user's own."""
    if isinstance(loss, str):
        return parse_loss(loss)
    # A parent's kernel would ignore the gradients of a subclass.
    is_compiled = isinstance(loss, KernelLoss) and not loss._user_method("gradients")
    return loss if is_compiled else CustomObjective(loss)


def parse_loss(text: str) -> KernelLoss:
    match = re.fullmatch(r"(\w+)(?:\((.*)\))?", text)
    if not match or match[1] not in BUILT_IN_LOSSES:
        raise ValueError(
            f"unknown loss {text!r}; the names are {', '.join(sorted(BUILT_IN_LOSSES))}"
        )
    try:
        arguments = json.loads(f"[{match[2] or ''}]")
    except (ValueError, RecursionError):
        raise ValueError(f"the arguments of the loss {text!r} must be numbers or a list") from None
    return BUILT_IN_LOSSES[match[1]](*arguments)


def saved_loss(text: str | None) -> KernelLoss | None:
    """Rebuilds a model's loss from its saved name; None unless it is built in."""
    is_built_in = text is not None and text.partition("(")[0] in BUILT_IN_LOSSES
    return parse_loss(text) if text and is_built_in else None
