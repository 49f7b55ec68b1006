"""Works out a schema from a training table."""

from collections.abc import Collection, Sequence

import numpy as np

from hornbeam._types import Array, ColumnName, Features
from hornbeam.data.raw import Coded, RawColumn, core_readable
from hornbeam.data.schema import Column, Schema
from hornbeam.data.table import Table
from hornbeam.data.values import Kind
from hornbeam.warn import warn_user


def infer_schema(
    table: Table, positions: Sequence[int], categorical: Collection[ColumnName], keep: Array | None
) -> tuple[Schema, Features]:
    """The schema and the features of the columns at `positions`, from the rows in `keep`."""
    names = [table.names[position] for position in positions]
    if unknown := [name for name in categorical if name not in names]:
        raise ValueError(f"categorical names {unknown[0]!r}, which is not a feature column of X")
    matrix = table.matrix()
    is_whole = len(names) == len(table.names) and not categorical
    if matrix is not None and matrix.dtype.kind == "f" and is_whole:
        features = core_readable(matrix if keep is None else matrix[keep])
        return Schema(tuple(map(Column, names))), features
    pairs = []
    for name, position in zip(names, positions, strict=True):
        raw = table.column(position)
        pairs.append(_infer_column(name, raw if keep is None else raw.take(keep), categorical))
    return Schema(tuple(column for column, _ in pairs)), [feature for _, feature in pairs]


def _infer_column(
    name: ColumnName, raw: RawColumn, categorical: Collection[ColumnName]
) -> tuple[Column, Array]:
    kind = raw.kind
    if kind is Kind.CATEGORY or name in categorical:
        labels, codes = raw.as_coded().as_labels()
        return Column(name, Kind.CATEGORY, labels), codes
    if _merges_integers(raw):
        warn_user(
            f"column {name!r} has integers beyond 2^53 that float64 cannot tell apart; subtract "
            "an offset from it, or list it in categorical"
        )
    return Column(name, kind), raw.as_feature()


def _merges_integers(raw: RawColumn) -> bool:
    if isinstance(raw, Coded):
        large = {value for value in raw.in_use() if isinstance(value, int | np.integer)}
        large = {int(value) for value in large if 2**53 <= abs(int(value)) < 2**1023}
        return len(set(map(float, large))) < len(large)
    values = raw.values
    if values.dtype.kind not in "iu" or max(-int(values.min()), int(values.max())) <= 2**53:
        return False
    distinct = np.unique(values)
    return len(np.unique(distinct.astype(np.float64))) < len(distinct)
