"""Works out a schema from a training table."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from itertools import chain
from typing import NamedTuple

import numpy as np

from hornbeam._types import Array, ColumnName, Label
from hornbeam.data.blocks import Block
from hornbeam.data.columns import DictionaryColumn, RawColumn, common_order
from hornbeam.data.free_text import could_be_text, has_repeated_strings, warn_of_free_text
from hornbeam.data.lookalikes import warn_of_text_feature
from hornbeam.data.matrix import FeatureMatrix, Range
from hornbeam.data.schema import ZEROS, Column, NumberedColumns, Schema
from hornbeam.data.tables.base import Table
from hornbeam.data.time_zones import TimeZone, common_time_zone
from hornbeam.data.values import DroppedLabels, Kind, Zone, common_zone, is_missing, to_label
from hornbeam.distributed.communicator import Communicator
from hornbeam.warn import warn_user

# A column holds ids or free text if it has so many labels, and such a share of them occur once.
_LEAST_IDS, _LEAST_SHARE_SEEN_ONCE = 32, 0.75


class ColumnChoices(NamedTuple):
    """What the parameters say about how to read columns."""

    categorical: Collection[ColumnName] = ()
    text: Collection[ColumnName] | None = None  # or "auto"
    # An ordered category keeps its order if it has a constraint, or else if `keeps_order`.
    monotone: Collection[ColumnName] = ()
    keeps_order: bool = True

    @property
    def named_text(self) -> Collection[ColumnName]:
        return () if self.text is None or self.text == "auto" else self.text


class _Inferred(NamedTuple):
    """One column as training reads it."""

    column: Column
    feature: Array
    zones: tuple[Zone, TimeZone] | None = None
    is_ordered: bool = False
    text: DictionaryColumn | None = None


def infer_schema(
    table: Table,
    positions: Sequence[int],
    choices: ColumnChoices,
    keep: Array | None,
    threads: int,
) -> tuple[Schema, FeatureMatrix]:
    """Infers the schema of the columns at `positions`, and encodes the rows in `keep`."""
    names = [table.names[position] for position in positions]
    for argument, given in (("categorical", choices.categorical), ("text", choices.named_text)):
        if unknown := [name for name in given if name not in names]:
            raise ValueError(f"{argument} names {unknown[0]!r}, which is not a feature column of X")
    named = {*choices.categorical, *choices.named_text}
    for position in table.columns_with_large_integers():
        if position in positions and table.names[position] not in named:
            _warn_of_merged_integers(table.names[position], table.column(position))
    others: dict[int, _Inferred] = {}  # than those that come in blocks of numbers
    blocks: list[Block] = []
    for indices, block in table.in_blocks(positions, lambda index: names[index] not in named):
        if block is not None:
            blocks.append(block if keep is None else block[keep])
            continue
        for index in indices:
            raw = table.column(positions[index])
            raw = raw if keep is None else raw.take(keep)
            others[index] = _infer_column(names[index], raw, choices, table.comm)
            blocks.append(others[index].feature)
    features = FeatureMatrix(blocks, {at: x.text for at, x in others.items() if x.text is not None})
    return _schema_of(table, names, others, features.ranges(table.comm, threads)), features


def _schema_of(
    table: Table, names: list[ColumnName], others: dict[int, _Inferred], ranges: list[Range]
) -> Schema:
    # The codes of a column of text that keeps no labels are all missing, and say nothing of it.
    unlabelled = {
        at: x.text for at, x in others.items() if x.text is not None and not x.column.labels
    }
    for at, text in unlabelled.items():
        ranges[at] = (*ranges[at][:2], table.comm.any((text.codes < 0).any()))
    columns = {at: each.column for at, each in others.items()}
    return Schema(
        _with_ranges(names, columns, ranges, table.has_names),
        by_position=not table.has_names,
        zones={at: each.zones[0] for at, each in others.items() if each.zones},
        time_zones={at: each.zones[1] for at, each in others.items() if each.zones},
        ordered=frozenset(at for at, each in others.items() if each.is_ordered),
        dropped_labels=dict.fromkeys(unlabelled, DroppedLabels.TEXT),
    )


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


def _zones_of(times: RawColumn, comm: Communicator) -> tuple[Zone, TimeZone]:
    own = [] if times.is_empty() else [(times.zone, times.time_zone)]
    found = list(chain(*comm.allgather(own)))
    return common_zone(zone for zone, _ in found), common_time_zone(rules for _, rules in found)


def _infer_column(
    name: ColumnName, raw: RawColumn, choices: ColumnChoices, comm: Communicator
) -> _Inferred:
    # A column with no values tells nothing of its kind; as a category, it accepts any later.
    kinds: set[Kind] = set().union(*comm.allgather([] if raw.is_empty() else [raw.kind]))
    kind = kinds.pop() if len(kinds) == 1 else Kind.CATEGORY
    if kind is not Kind.CATEGORY and name in choices.named_text:
        raise ValueError(f"text names {name!r}, which holds {kind.plural}")
    if kind is Kind.CATEGORY or name in choices.categorical:
        return _infer_category(name, raw.as_dictionary(), choices, comm)
    _warn_of_merged_integers(name, raw)
    zones = _zones_of(raw, comm) if kind is Kind.DATETIME else None
    return _Inferred(Column(name, kind), raw.as_feature(), zones)


def _infer_category(
    name: ColumnName, raw: DictionaryColumn, choices: ColumnChoices, comm: Communicator
) -> _Inferred:
    is_named, is_text = name in choices.categorical, name in choices.named_text
    order = () if is_text else _order_of(raw, comm)
    # Any two labels are in order, so theirs adds nothing but a direction to constrain.
    is_useful = choices.keeps_order and not is_named and len(order) > 2
    if order and (is_useful or name in choices.monotone):
        return _Inferred(
            Column(name, Kind.CATEGORY, order), raw.codes_among(order), is_ordered=True
        )
    labels, codes = raw.as_labels(comm)
    column = Column(name, Kind.CATEGORY, labels)
    rows = sum(comm.allgather(int(np.count_nonzero(codes >= 0))))
    is_declared = is_named or is_text or comm.any(raw.declared)
    has_warned = not is_declared and warn_of_text_feature(name, labels)
    if is_text or (choices.text == "auto" and not is_named and could_be_text(labels)):
        text = DictionaryColumn(np.where(codes >= 0, codes, -1).astype(np.intp), list(labels))
        if is_named or has_repeated_strings(labels, rows):
            return _Inferred(column, codes, text=text)
        return _Inferred(replace(column, labels=()), np.full(len(codes), np.nan), text=text)
    if choices.text is None and not (is_named or has_warned):
        warn_of_free_text(name, labels, rows)
    return _Inferred(column, codes)


def _order_of(raw: DictionaryColumn, comm: Communicator) -> tuple[Label, ...]:
    """Lists an ordered category's labels, with those that no row has; for any other, none."""
    own = [to_label(x) for x in raw.distinct if not is_missing(x)] if raw.ordered else None
    orders = chain(*comm.allgather([own] if raw.ordered or not raw.is_empty() else []))
    return tuple(dict.fromkeys(common_order(list(orders)) or ()))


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
