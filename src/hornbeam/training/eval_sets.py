"""The shapes that `eval_set` may take."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from hornbeam.data.tables.base import is_column_name
from hornbeam.data.tables.sources import is_lazy_type
from hornbeam.peer_objects import refuse_peer_data
from hornbeam.warn import warn_user

_SHAPES = "eval_set must be a pair (X, y), a frame, a dict of arguments, or a list of those"


class EvalSet(NamedTuple):
    """One set of rows to score, as the caller gave it."""

    # What messages call it.
    name: str
    arguments: Mapping[str, Any]
    # Whether it was a pair (X, y), which need not have the named weights.
    is_pair: bool


def unpack_eval_sets(eval_set: Any, X: Any, y: Any) -> list[EvalSet]:
    """Lists the sets in `eval_set`, which goes with the training rows `X` and `y`."""
    if eval_set is None:
        return []
    given = eval_set if _is_list_of_sets(eval_set, y) else [eval_set]
    if len(given) == 1:
        return [_unpack(given[0], "eval_set")]
    sets = [_unpack(each, f"eval_set[{number}]") for number, each in enumerate(given)]
    if sets[-1].arguments["X"] is X and sets[0].arguments["X"] is not X:
        warn_user("the last of eval_set decides when to stop, but is X itself; put that first")
    return sets


def _unpack(given: Any, name: str) -> EvalSet:
    refuse_peer_data(*given if isinstance(given, tuple | list) else [given])
    if not isinstance(given, tuple | list):
        return EvalSet(name, given if _holds_arguments(given) else {"X": given}, False)
    if len(given) != 2 or isinstance(given[0], tuple):
        raise ValueError(_SHAPES)
    return EvalSet(name, {"X": given[0], "y": given[1]}, True)


def _is_list_of_sets(given: Any, y: Any) -> bool:
    """Tells a list of sets from one pair, which may be a list too."""
    if not isinstance(given, tuple | list) or not given:
        return False
    if isinstance(given[0], tuple) or any(_is_pair(x) or _holds_arguments(x) for x in given):
        return True
    # A frame is a set only if y is named. It is then wider than the y of a pair.
    names: Sequence[Any] = y if isinstance(y, list | tuple) else [y]
    return all(map(is_column_name, names)) and all(_is_wider(x, len(names)) for x in given)


def _is_pair(given: Any) -> bool:
    return isinstance(given, tuple | list) and len(given) == 2 and len(_shape(given[0])) == 2


def _is_wider(table: Any, columns: int) -> bool:
    shape = (0, len(table)) if isinstance(table, Mapping) else _shape(table)
    return is_lazy_type(type(table)) or (len(shape) == 2 and shape[1] > columns)


def _holds_arguments(given: Any) -> bool:
    # A dict of columns may have one that is named X.
    return isinstance(given, Mapping) and "X" in given and not _is_vector(given["X"])


def _is_vector(X: Any) -> bool:
    if isinstance(X, list | tuple) and X:
        return not isinstance(X[0], Mapping) and np.ndim(X[0]) == 0
    return len(_shape(X)) == 1 and not getattr(getattr(X, "dtype", 0), "names", None)


def _shape(value: Any) -> Sequence[Any]:
    return getattr(value, "shape", ())
