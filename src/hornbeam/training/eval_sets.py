"""The shapes that `eval_set` may take."""

from collections.abc import Mapping
from typing import Any

import numpy as np


def unpack_eval_set(eval_set: Any) -> tuple[Mapping[str, Any], bool]:
    """Gives its data arguments by name, and whether it was a pair `(X, y)`."""
    if isinstance(eval_set, list) and len(eval_set) == 1 and isinstance(eval_set[0], tuple):
        eval_set = eval_set[0]
    if isinstance(eval_set, tuple | list):
        if len(eval_set) != 2 or isinstance(eval_set[0], tuple):
            raise ValueError("eval_set must be one pair (X, y), a frame, or a dict of arguments")
        return {"X": eval_set[0], "y": eval_set[1]}, True
    # A dict of columns may have one that is named X.
    holds_table = (
        isinstance(eval_set, Mapping) and "X" in eval_set and not _is_vector(eval_set["X"])
    )
    return eval_set if holds_table else {"X": eval_set}, False


def _is_vector(X: Any) -> bool:
    if isinstance(X, list | tuple) and X:
        return not isinstance(X[0], Mapping) and np.ndim(X[0]) == 0
    return len(getattr(X, "shape", ())) == 1 and not getattr(getattr(X, "dtype", 0), "names", None)
