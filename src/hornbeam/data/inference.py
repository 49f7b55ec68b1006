"""Works out a schema from a training table."""

from collections.abc import Collection, Sequence

import numpy as np

from hornbeam._types import Array, ColumnName, FeatureBlock, Features
from hornbeam.data.features import find_ranges
from hornbeam.data.raw import Coded, RawColumn
from hornbeam.data.schema import Column, Schema
from hornbeam.data.table import Table
from hornbeam.data.values import Kind
from hornbeam.team import Team
from hornbeam.warn import warn_user


def infer_schema(
    table: Table,
    positions: Sequence[int],
    categorical: Collection[ColumnName],
    keep: Array | None,
    threads: int,
) -> tuple[Schema, Features]:
    """The schema and the features of the columns at `positions`, from the rows in `keep`."""
    names = [table.names[position] for position in positions]
    if unknown := [name for name in categorical if name not in names]:
        raise ValueError(f"categorical names {unknown[0]!r}, which is not a feature column of X")
    for position in table.columns_with_large_integers():
        if position in positions and table.names[position] not in categorical:
            _warn_of_merged_integers(table.names[position], table.column(position))
    columns: list[Column] = []
    features: list[FeatureBlock] = []
    for indices, block in table.in_blocks(positions, lambda index: names[index] not in categorical):
        if block is not None:
            columns += [Column(names[index]) for index in indices]
            features.append(block if keep is None else block[keep])
            continue
        for index in indices:
            raw = table.column(positions[index])
            column, feature = _infer_column(
                names[index], raw if keep is None else raw.take(keep), categorical, table.team
            )
            columns.append(column)
            features.append(feature)
    ranged = tuple(
        Column(column.name, column.kind, column.labels, *extent)
        for column, extent in zip(columns, find_ranges(features, table.team, threads), strict=True)
    )
    return Schema(ranged, by_position=not table.has_names), features


def _infer_column(
    name: ColumnName, raw: RawColumn, categorical: Collection[ColumnName], team: Team
) -> tuple[Column, Array]:
    # A column with no values tells nothing of its kind; as a category, it accepts any later.
    kinds: set[Kind] = set().union(*team.gather([] if raw.is_empty() else [raw.kind]))
    kind = kinds.pop() if len(kinds) == 1 else Kind.CATEGORY
    if kind is Kind.CATEGORY or name in categorical:
        labels, codes = raw.as_coded().as_labels(team)
        return Column(name, Kind.CATEGORY, labels), codes
    _warn_of_merged_integers(name, raw)
    return Column(name, kind), raw.as_feature()


def _warn_of_merged_integers(name: ColumnName, raw: RawColumn) -> None:
    if _merges_integers(raw):
        warn_user(
            f"column {name!r} has integers beyond 2^53 that float64 cannot tell apart; subtract "
            "an offset from it, or list it in categorical"
        )


def _merges_integers(raw: RawColumn) -> bool:
    if isinstance(raw, Coded):
        large = {value for value in raw.in_use() if isinstance(value, int | np.integer)}
        large = {int(value) for value in large if 2**53 <= abs(int(value)) < 2**1023}
        return len(set(map(float, large))) < len(large)
    values = raw.values
    if values.dtype.kind not in "iu" or not len(values):
        return False
    if max(-int(values.min()), int(values.max())) <= 2**53:
        return False
    distinct = np.unique(values)
    return len(np.unique(distinct.astype(np.float64))) < len(distinct)
