"""Warns of the columns and labels in a table that a continued model cannot use."""

from collections.abc import Sequence
from typing import get_args

from hornbeam._types import ColumnName
from hornbeam.data.drift import Problem
from hornbeam.data.encoding import Encoder
from hornbeam.data.schema import Schema
from hornbeam.data.tables.base import Table
from hornbeam.diagnostics import Argument, Diagnostic
from hornbeam.warn import warn_user

_MOST_NAMED = 5
_UNSEEN = get_args(Problem).index("unseen_category")


def warn_of_what_is_new(schema: Schema, table: Table, offered: Sequence[int]) -> None:
    """Names the columns among those `offered`, and those with labels, that `init_model` lacks."""
    if not table.has_names:
        return
    encoder = Encoder(schema)
    positions = encoder.locate(table)
    remedy = "; to learn from them, train without ", Argument("init_model")
    if new := [table.names[at] for at in sorted(set(offered).difference(positions))]:
        warn_user(Diagnostic(f"the model lacks {_listed(new)}, whose values are left out", *remedy))
    with_unseen = [
        column.name
        for at, column in schema.categories().items()
        if column.labels
        for problem, _, _ in encoder.reader.check(at, table.vectors([positions[at]]), False)
        if problem == _UNSEEN
    ]
    if with_unseen:
        problem = f"the model lacks some labels of {_listed(with_unseen)}, which count as missing"
        warn_user(Diagnostic(problem, *remedy))


def _listed(names: Sequence[ColumnName]) -> str:
    more = f" and {len(names) - _MOST_NAMED:,} more" * (len(names) > _MOST_NAMED)
    return f"the column{'s' * (len(names) > 1)} {', '.join(map(repr, names[:_MOST_NAMED]))}{more}"
