"""Warnings that point at the user's own line."""

import sys
import warnings
from contextvars import ContextVar

# Where a worker keeps its warnings, to send them to the user's process.
KEPT_WARNINGS: ContextVar[list[str] | None] = ContextVar("kept_warnings", default=None)


def warn_user(message: str) -> None:
    if (kept := KEPT_WARNINGS.get()) is not None:
        kept.append(message)
        return
    level, frame = 1, sys._getframe()
    while frame.f_back and frame.f_globals.get("__name__", "").startswith("hornbeam."):
        level, frame = level + 1, frame.f_back
    warnings.warn(message, stacklevel=level)
