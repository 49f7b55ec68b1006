"""Warnings that point at the user's own line."""

import re
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_KEPT: ContextVar[list[str] | None] = ContextVar("kept_warnings", default=None)
_SAID: ContextVar[set[str] | None] = ContextVar("said_warnings", default=None)


def warn_user(message: str) -> None:
    if (said := _SAID.get()) is not None:
        if (wording := re.sub(r"[\d,.]+", "", message)) in said:
            return
        said.add(wording)
    if (kept := _KEPT.get()) is not None:
        kept.append(message)
        return
    level, frame = 1, sys._getframe()
    while frame.f_back and frame.f_globals.get("__name__", "").startswith("hornbeam."):
        level, frame = level + 1, frame.f_back
    warnings.warn(message, stacklevel=level)


@contextmanager
def keeping_warnings() -> Iterator[list[str]]:
    """Lists this thread's warnings instead of showing them, as a worker does for its client."""
    kept: list[str] = []
    token = _KEPT.set(kept)
    try:
        yield kept
    finally:
        _KEPT.reset(token)


@contextmanager
def warning_once() -> Iterator[None]:
    """Leaves out each warning that differs from an earlier one only in its figures."""
    token = _SAID.set(set())
    try:
        yield
    finally:
        _SAID.reset(token)
