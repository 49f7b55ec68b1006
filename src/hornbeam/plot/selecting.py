"""Chooses the output, the rows and the columns that fit in a plot."""

from collections.abc import Sequence
from difflib import get_close_matches

import numpy as np

from hornbeam._types import Array, ColumnName, Floats, Label
from hornbeam.explanation import Explanation
from hornbeam.inspection.formatting import counted
from hornbeam.plot.canvas import literal, require_positive


def one_output(explanation: Explanation, output: Label | None) -> tuple[Explanation, str]:
    """Narrows an explanation to one output, by default that with the highest mean margin.

    It also returns the words that name the output in an axis's label.
    """
    if not len(explanation):
        raise ValueError("the explanation has no rows")
    if output is None and explanation.outputs:
        margins = explanation.base_values + explanation.values.sum(axis=1)
        output = explanation.outputs[int(margins.mean(axis=0).argmax())]
    return explanation if output is None else explanation.for_output(output), of_output(output)


def of_output(output: Label | None) -> str:
    return "" if output is None else f", for output {literal(output)}"


def column_position(names: list[ColumnName], column: ColumnName, owner: str) -> int:
    if column not in names:
        nearest = get_close_matches(str(column), list(map(str, names)), n=1)
        hint = f"; did you mean {nearest[0]!r}?" if nearest else ""
        raise ValueError(f"{owner} has no column {column!r}{hint}")
    return names.index(column)


def some_rows(explanation: Explanation, max_rows: int) -> Explanation:
    """Samples at most `max_rows` rows, the same ones each time."""
    require_positive(max_rows=max_rows)
    if len(explanation) <= max_rows:
        return explanation
    return explanation[np.random.default_rng(0).choice(len(explanation), max_rows, replace=False)]


def largest(sizes: Array, most: int) -> tuple[list[int], list[int]]:
    """Splits positions into those to show, largest first, and those to pool in the last place."""
    order: list[int] = np.argsort(-sizes, kind="stable").tolist()
    shown = most if len(order) <= most else most - 1
    return order[:shown], order[shown:]


def fold_columns(
    values: Floats, sizes: Floats, labels: Sequence[str], max_columns: int
) -> tuple[Floats, list[str], list[int]]:
    """Keeps the largest columns, and adds up the others into one.

    Returns:
        The values and the labels to draw, and the positions of the columns that were kept.
    """
    require_positive(max_columns=max_columns)
    shown, rest = largest(sizes, max_columns)
    folded, names = values[..., shown], [labels[position] for position in shown]
    if rest:
        folded = np.concatenate([folded, values[..., rest].sum(axis=-1, keepdims=True)], axis=-1)
        names.append(counted(len(rest), "other column"))
    return folded, names, shown
