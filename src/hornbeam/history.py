"""The keys of `model.history`, which holds the curves of every set in `eval_set`.

The last set decides when to stop, and has the plain names of the metrics. An earlier one has its
position before them, as in `valid_0:rmse`.
"""

import re
from collections.abc import Mapping, Sequence
from typing import TypeVar

_Scores = TypeVar("_Scores")


def merge_sets(sets: Sequence[Mapping[str, _Scores]]) -> dict[str, _Scores]:
    """Puts each set's scores by metric into one mapping, with the last set's first."""
    merged = dict(sets[-1])
    for number, scores in enumerate(sets[:-1]):
        merged |= {f"valid_{number}:{metric}": each for metric, each in scores.items()}
    return merged


def split_key(key: str) -> tuple[str, str]:
    """Splits a key into its set's name, which is empty for the last set, and its metric's."""
    found = re.fullmatch(r"(valid_\d+):(.+)", key)
    return (found[1], found[2]) if found else ("", key)


def by_set(history: Mapping[str, _Scores]) -> dict[str, dict[str, _Scores]]:
    """Regroups a history as LightGBM does: by `valid_0`, `valid_1` and so on, then by metric."""
    sets: dict[str, dict[str, _Scores]] = {}
    for key, scores in history.items():
        name, metric = split_key(key)
        sets.setdefault(name, {})[metric] = scores
    if last := sets.pop("", None):
        sets[f"valid_{len(sets)}"] = last
    return sets
