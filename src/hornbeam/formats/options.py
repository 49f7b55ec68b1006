"""The options of an import, which supply what another library's model does not record."""

from collections.abc import Iterable, Mapping, Sequence, Set
from numbers import Integral, Real
from typing import Any, TypeAlias

from hornbeam._types import ColumnName, Label
from hornbeam.data.values import is_missing, to_label
from hornbeam.diagnostics import Argument, Diagnostic

Categories: TypeAlias = Mapping[Any, Iterable[Any]]
Labels: TypeAlias = tuple[Label, ...]


class Refusal(ValueError):
    """The error for a sound model that cannot be reproduced, or not with the options given."""


class Options:
    """The checked keyword arguments of `load` and `convert`."""

    def __init__(
        self, rounds: int | None, missing: float | None, categories: Categories | None
    ) -> None:
        self.rounds = None if rounds is None else _checked_rounds(rounds)
        self.missing = None if missing is None else _checked_missing(missing)
        self.categories = None if categories is None else _checked_categories(categories)

    def reject(self, source: str, *names: str) -> None:
        for name in names:
            if getattr(self, name) is not None:
                raise Refusal(Diagnostic(Argument(name), f" does not apply to {source}"))

    def rounds_within(self, available: int, default: int | None = None) -> int:
        if self.rounds is None:
            return available if default is None else default
        if self.rounds > available:
            raise Refusal(f"rounds is {self.rounds:,}, but the model has only {available:,}")
        return self.rounds

    def labels_by_position(
        self, names: Sequence[ColumnName], underscored: bool = False
    ) -> dict[int, Labels]:
        if not self.categories:
            return {}
        # A range may stand for millions of columns, and has no names to look up.
        positions = {} if isinstance(names, range) else {x: at for at, x in enumerate(names)}
        found: dict[int, Labels] = {}
        for key, labels in self.categories.items():
            if isinstance(key, str):
                position = positions.get(key.replace(" ", "_") if underscored else key, -1)
            else:
                position = key
            if not 0 <= position < len(names):
                raise Refusal(f"categories names the column {key!r}, which the model lacks")
            if position in found:
                raise Refusal(f"categories names the column {names[position]!r} twice")
            found[position] = labels
        return found


def _checked_rounds(rounds: Any) -> int:
    if isinstance(rounds, bool) or not isinstance(rounds, Integral):
        raise TypeError(f"rounds must be an integer, not {rounds!r}")
    if int(rounds) < 0:
        raise ValueError(f"rounds must be 0 or more, not {rounds!r}")
    return int(rounds)


def _checked_missing(missing: Any) -> float:
    if isinstance(missing, bool) or not isinstance(missing, Real):
        raise TypeError(f"missing must be a number, not {missing!r}")
    return float(missing)


def _checked_categories(categories: Any) -> dict[ColumnName, Labels]:
    if not isinstance(categories, Mapping):
        raise TypeError(f"categories must map columns to labels, not {type(categories).__name__}")
    checked: dict[ColumnName, Labels] = {}
    for key, labels in categories.items():
        if isinstance(key, bool) or not isinstance(key, str | Integral):
            raise TypeError(f"a key of categories must be a column's name or position, not {key!r}")
        checked[key if isinstance(key, str) else int(key)] = _checked_labels(key, labels)
    return checked


def _checked_labels(column: Any, given: Any) -> Labels:
    if not isinstance(given, Iterable) or isinstance(given, str | bytes | Set | Mapping):
        raise TypeError(f"categories[{column!r}] must be a list of labels in the order of codes")
    values = list(given)
    if any(map(is_missing, values)):
        raise ValueError(f"categories[{column!r}] holds a missing value")
    labels = tuple(map(to_label, values))
    if len(set(labels)) < len(labels):
        raise ValueError(f"categories[{column!r}] holds a label twice")
    return labels
