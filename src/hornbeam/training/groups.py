"""Numbers the groups of the rows, alike in one process and on any workers."""

from typing import Any

import numpy as np

from hornbeam._types import Array
from hornbeam.data.columns import NumericColumn, RawColumn
from hornbeam.data.row_values import read_column, require_present
from hornbeam.data.tables.base import Table, is_column_name
from hornbeam.distributed.communicator import Communicator


def read_groups(table: Table, value: Any, argument: str) -> Array | None:
    """Reads each row's group, as its position among the sorted ids of the whole table.

    In a table of partitions, each group must lie within one. So no two workers share a group.
    """
    if value is None:
        return None
    column = read_column(table, value, argument)
    require_present(np.where(column.missing_rows(), np.nan, 0), argument)
    ids, groups = _numbered(column, table.comm)
    if parted := _find_parted_group(groups, table.comm):
        group, first, second = parted
        name = repr(value) if is_column_name(value) else "name"
        first_step = "" if is_column_name(value) else "make the ids a named column, and "
        raise ValueError(
            f"{argument} has the id {ids[group : group + 1].tolist()[0]!r} in partitions {first} "
            f"and {second}, but each group must lie within one; {first_step}pass "
            f"frame.shuffle(on={name})"
        )
    return groups


def _numbered(column: RawColumn, comm: Communicator) -> tuple[Array, Array]:
    """Gives all the workers' ids, sorted, and each local row's position among them."""
    # A worker with no rows may have been given any type.
    if not comm.all(isinstance(column, NumericColumn) or not len(column)):
        labels, positions = column.as_dictionary().as_labels(comm)
        return np.array(labels, object), positions.astype(np.int32)
    values = column.values if isinstance(column, NumericColumn) else np.zeros(0)
    own, positions = np.unique(values, return_inverse=True)
    if comm.is_local:
        return own, positions.astype(np.int32)
    ids = np.unique(np.concatenate([each for each in comm.allgather(own) if len(each)]))
    return ids, np.searchsorted(ids, own).astype(np.int32)[positions]


def _find_parted_group(groups: Array, comm: Communicator) -> tuple[int, int, int] | None:
    """Finds the first group that has rows in several partitions, and the first two of those."""
    if len(comm.sizes) < 2:
        return None
    ranges = zip(comm.own, comm.row_ranges(), strict=True)
    own = {partition: np.unique(groups[begin:end]) for partition, (begin, end, _) in ranges}
    present = {partition: ids for each in comm.allgather(own) for partition, ids in each.items()}
    parted = np.flatnonzero(np.bincount(np.concatenate(list(present.values()))) > 1)
    if not len(parted):
        return None
    first, second, *_ = sorted(
        partition for partition in present if parted[0] in present[partition]
    )
    return int(parted[0]), first, second
