"""Works out a schema from a training table."""

from collections.abc import Collection, Sequence
from itertools import chain

import numpy as np

from hornbeam._types import Array, ColumnName
from hornbeam.data.blocks import Block
from hornbeam.data.columns import DictionaryColumn, RawColumn
from hornbeam.data.lookalikes import warn_of_text_feature
from hornbeam.data.matrix import FeatureMatrix, Range
from hornbeam.data.schema import ZEROS, Column, NumberedColumns, Schema
from hornbeam.data.tables.base import Table
from hornbeam.data.values import Kind, Zone, common_zone
from hornbeam.distributed.communicator import Communicator
from hornbeam.warn import warn_user

# A column holds ids or free text if it has so many labels, and such a share of them occur once.
_LEAST_IDS, _LEAST_SHARE_SEEN_ONCE = 32, 0.75


def infer_schema(
    table: Table,
    positions: Sequence[int],
    categorical: Collection[ColumnName],
    keep: Array | None,
    threads: int,
) -> tuple[Schema, FeatureMatrix]:
    """Infers the schema of the columns at `positions`, and encodes the rows in `keep`."""
    names = [table.names[position] for position in positions]
    if unknown := [name for name in categorical if name not in names]:
        raise ValueError(f"categorical names {unknown[0]!r}, which is not a feature column of X")
    for position in table.columns_with_large_integers():
        if position in positions and table.names[position] not in categorical:
            _warn_of_merged_integers(table.names[position], table.column(position))
    others: dict[int, Column] = {}  # than those that come in blocks of numbers
    blocks: list[Block] = []
    zones: dict[int, Zone] = {}
    for indices, block in table.in_blocks(positions, lambda index: names[index] not in categorical):
        if block is not None:
            blocks.append(block if keep is None else block[keep])
            continue
        for index in indices:
            raw = table.column(positions[index])
            raw = raw if keep is None else raw.take(keep)
            column, feature = _infer_column(names[index], raw, categorical, table.comm)
            if column.kind is Kind.DATETIME:
                zones[index] = _zone_of(raw, table.comm)
            others[index] = column
            blocks.append(feature)
    features = FeatureMatrix(blocks)
    columns = _with_ranges(names, others, features.ranges(table.comm, threads), table.has_names)
    return Schema(columns, by_position=not table.has_names, zones=zones), features


def _with_ranges(
    names: list[ColumnName], others: dict[int, Column], ranges: list[Range], has_names: bool
) -> Sequence[Column]:
    def column(at: int) -> Column:
        kind, labels = (others[at].kind, others[at].labels) if at in others else (Kind.NUMBER, ())
        return Column(names[at], kind, labels, *ranges[at])

    listed = [at for at, each in enumerate(ranges) if each != ZEROS or at in others]
    if has_names or len(listed) == len(names) or names != list(range(len(names))):
        return tuple(map(column, range(len(names))))
    return NumberedColumns(len(names), {at: column(at) for at in listed}, others_are_zero=True)


def id_columns(schema: Schema, features: FeatureMatrix, comm: Communicator) -> list[int]:
    """Finds the positions of the category columns that hold ids or free text."""

    def holds_ids(position: int, label_count: int) -> bool:
        codes = features.column(position)
        counts = comm.sum(np.bincount(codes[codes >= 0].astype(np.intp), minlength=label_count))
        return bool(np.sum(counts == 1) > _LEAST_SHARE_SEEN_ONCE * np.count_nonzero(counts))

    sizes = ((position, len(column.labels)) for position, column in schema.categories().items())
    return [
        position for position, size in sizes if size >= _LEAST_IDS and holds_ids(position, size)
    ]


def _zone_of(times: RawColumn, comm: Communicator) -> Zone:
    return common_zone(chain(*comm.allgather([] if times.is_empty() else [times.zone])))


def _infer_column(
    name: ColumnName, raw: RawColumn, categorical: Collection[ColumnName], comm: Communicator
) -> tuple[Column, Array]:
    # A column with no values tells nothing of its kind; as a category, it accepts any later.
    kinds: set[Kind] = set().union(*comm.allgather([] if raw.is_empty() else [raw.kind]))
    kind = kinds.pop() if len(kinds) == 1 else Kind.CATEGORY
    if kind is Kind.CATEGORY or name in categorical:
        labels, codes = raw.as_dictionary().as_labels(comm)
        is_declared = comm.any(isinstance(raw, DictionaryColumn) and raw.declared)
        if not is_declared and name not in categorical:
            warn_of_text_feature(name, labels)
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
    if isinstance(raw, DictionaryColumn):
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
