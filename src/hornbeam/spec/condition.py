"""What a split asks of a row, in terms of the user's columns."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from hornbeam._types import Array, Floats
from hornbeam.data.schema import Column


@dataclass(frozen=True, eq=False)
class Condition:
    """A split's test, such as `price <= 9.5`. A row that meets it goes left."""

    columns: tuple[Column, ...]
    relation: str
    # Whether a missing or unseen value meets it; None for a pair, whose members may hold one.
    missing_answer: bool | None
    # A relation compares with a bound, or with the members: a row of codes for each.
    bound: Any = None
    members: Floats | None = None
    also_missing: tuple[float, ...] = ()
    # For a derived feature, what computes it, such as "look-up".
    derived_by: str = ""
    # The name of a derived feature, if the bound is on that and not on the columns.
    feature_name: str = ""

    def predicate(self, show: Callable[[Any], str], most_members: int | None) -> str:
        """Writes what follows the columns' names, with each value written by `show`."""
        if self.members is None:
            return self.relation if self.bound is None else f"{self.relation} {show(self.bound)}"
        listed = [self._member(codes, show) for codes in self.members[:most_members].tolist()]
        if rest := len(self.members) - len(listed):
            listed.append(f"and {rest:,} more")
        return f"{self.relation} {{{', '.join(listed)}}}"

    def _member(self, codes: list[float], show: Callable[[Any], str]) -> str:
        values = [show(each.decode(code)) for each, code in zip(self.columns, codes, strict=True)]
        return values[0] if len(values) == 1 else f"({', '.join(values)})"


def condition_on_labels(column: Column, goes_left: Array, derived_by: str = "") -> Condition:
    """Makes a condition that lists the labels on the smaller side of a split.

    The mask tells which go left: a missing value first, and then each label.
    """
    lists_left = 2 * goes_left[1:].sum() <= len(column.labels)
    members = np.flatnonzero(goes_left[1:] == lists_left)[:, None].astype(np.float64)
    relation = "in" if lists_left else "not in"
    return Condition((column,), relation, bool(goes_left[0]), None, members, (), derived_by)
