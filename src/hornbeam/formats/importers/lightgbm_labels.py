"""Pairs the label lists of a LightGBM file with their columns, which the file does not name.

There is a list for each pandas category column, in column order. Those are usually the columns
that are split by set, but an ordered column has a list and is split as a number, and an integer
column in `categorical_feature` is split by set and has none.
"""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from hornbeam.diagnostics import Argument, Diagnostic
from hornbeam.formats import bounded_json
from hornbeam.formats.importers.parsing import canonical_labels, integers
from hornbeam.formats.options import Labels, Refusal


@dataclass(frozen=True)
class _Column:
    position: int
    by_set: bool
    # The fewest labels that could have given its training values; None if they are not codes.
    fewest_labels: int | None

    def could_own(self, labels: Labels) -> bool:
        return self.fewest_labels is not None and self.fewest_labels <= len(labels)


def read_labels(
    feature_infos: str, footer: str, column_count: int, given: dict[int, Labels]
) -> dict[int, Labels]:
    lists = _stored_lists(footer)
    if not lists:
        return given
    infos, declared = feature_infos.split(" "), _declared_positions(footer)
    if len(infos) != column_count:
        raise ValueError("its feature_infos do not match its columns")
    columns = []
    for position, info in enumerate(infos):
        if position in given and given[position] in lists:
            lists.remove(given[position])
        else:
            columns.append(_describe(position, info, position in declared))
    owners = _find_owners(columns, lists)
    if owners is None:
        raise Refusal(
            Diagnostic(
                "the LightGBM model does not say which columns its lists of labels belong to, "
                f"such as the one that starts {list(lists[0][:3])}; give the labels of each pandas "
                "category column, as ",
                Argument("categories"),
                "{column: [...]}",
            )
        )
    return {column.position: labels for column, labels in zip(owners, lists, strict=True)} | given


def _stored_lists(footer: str) -> list[Labels]:
    ending = footer.rpartition("\nend of parameters")[2].rpartition("\nend of parser")[2].strip()
    if not ending:
        return []  # only the Python package writes the line
    key, _, value = ending.partition(":")
    if key != "pandas_categorical":
        raise ValueError("its last line is malformed")
    return [canonical_labels(labels) for labels in bounded_json.parse(value.encode()) or []]


def _declared_positions(footer: str) -> set[int]:
    found = re.search(r"^\[categorical_feature: ([\d,]+)\]$", footer, re.MULTILINE)
    return set(integers(list(map(int, found[1].split(",")))).tolist()) if found else set()


def _describe(position: int, info: str, is_declared: bool) -> _Column:
    """Parses a feature info: `none` if unused, `[low:high]` for numbers, or else the codes."""
    if info == "none":
        return _Column(position, is_declared, 0)
    if not info.startswith("["):
        return _Column(position, True, max(map(int, info.split(":"))) + 1)
    low, high = map(float, info.strip("[]").split(":"))
    are_codes = low >= 0 and low.is_integer() and high.is_integer()
    return _Column(position, False, int(high) + 1 if are_codes else None)


def _find_owners(columns: Sequence[_Column], lists: Sequence[Labels]) -> list[_Column] | None:
    """Finds the column of each list of labels, or returns None if that is ambiguous."""
    earliest = _first_fits(columns, lists)
    latest = _first_fits(reversed(columns), lists[::-1])[::-1]
    if len(earliest) < len(lists):
        return None
    if earliest == latest:
        return earliest
    usual = [column for column in columns if column.by_set]
    if len(usual) != len(lists) or _first_fits(usual, lists) != usual:
        return None
    rivals = _numeric_positions(columns)
    for owner, labels, first, last in zip(usual, lists, earliest, latest, strict=True):
        alike = rivals[len(labels)]
        has_rival = bisect_left(alike, first.position) < bisect_left(alike, last.position + 1)
        if has_rival and not _wins_anyway(owner, labels):
            return None
    return usual


def _numeric_positions(columns: Iterable[_Column]) -> dict[int, list[int]]:
    """Groups the numeric columns that could be ordered categories by their count of labels."""
    positions = defaultdict(list)
    for column in columns:
        if not column.by_set and column.fewest_labels is not None:
            positions[column.fewest_labels].append(column.position)
    return positions


def _first_fits(columns: Iterable[_Column], lists: Sequence[Labels]) -> list[_Column]:
    """Gives each list in turn to the next column that could own it."""
    owners: list[_Column] = []
    for column in columns:
        if len(owners) < len(lists) and column.could_own(lists[len(owners)]):
            owners.append(column)
    return owners


def _wins_anyway(owner: _Column, labels: Labels) -> bool:
    """Whether the usual owner keeps its labels though a numeric column could have them too.

    Any flag beside a two-label category could, so the owner wins if it fits as well and a mistake
    could not pass unseen: text in a column of numbers raises when it is scored.
    """
    is_text = all(isinstance(label, str) for label in labels)
    is_harmless = is_text or labels == tuple(range(len(labels)))
    return is_harmless and owner.fewest_labels in (0, len(labels))
