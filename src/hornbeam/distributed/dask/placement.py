"""Decides which worker trains on each partition."""

import math
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from hornbeam.distributed.dask import settings
from hornbeam.distributed.dask.cluster import Survey

# Text can make a table of few values slow to move.
_MOST_BYTES_FOR_ONE_WORKER = 2**30
# A worker needs room for the table, for a copy as it arrives, and for bins and per-row state.
_ROOM_FOR_A_BYTE, _ROOM_FOR_A_VALUE = 2, 16


def place(found: Survey, veterans: Sequence[str], count_values: Callable[[], int]) -> list[str]:
    """Gives each partition's worker.

    Args:
        found: The workers, and where the partitions lie.
        veterans: The workers with an earlier attempt's trees. If any, only they take part.
        count_values: Counts the rows times the columns of all the partitions.
    """
    owners = _on_veterans(found, veterans) if veterans else list(map(min, found.holders))
    if len(set(owners)) > 1 and (only := _quicker_alone(found, owners, count_values)):
        return [only] * len(owners)
    return owners


def _on_veterans(found: Survey, veterans: Sequence[str]) -> list[str]:
    """Leaves partitions with the veterans that hold them, and evens out the load with the rest."""
    owners = [min(set(holders).intersection(veterans), default="") for holders in found.holders]
    loads = _loads(found, owners)
    for number in [number for number, owner in enumerate(owners) if not owner]:
        owners[number] = min(veterans, key=lambda each: loads[each] / found.workers[each].threads)
        loads[owners[number]] += found.sizes[number]
    return owners


def _quicker_alone(
    found: Survey, owners: Sequence[str], count_values: Callable[[], int]
) -> str | None:
    """Chooses a worker for the whole table, if it is small enough and one has room for it."""
    size, most_values = sum(found.sizes), settings.most_values_for_one_worker()
    if not most_values or size > _MOST_BYTES_FOR_ONE_WORKER:
        return None
    if (values := count_values()) > most_values:
        return None
    room, loads = _ROOM_FOR_A_BYTE * size + _ROOM_FOR_A_VALUE * values, _loads(found, owners)
    roomy = [each for each in sorted(loads) if found.workers[each].spare_bytes >= room]
    return max(roomy, key=lambda each: (found.workers[each].threads, loads[each]), default=None)


def _loads(found: Survey, owners: Sequence[str]) -> Counter[str]:
    loads: Counter[str] = Counter()
    for owner, size in zip(owners, found.sizes, strict=True):
        loads[owner] += size
    return loads


def values_in(partition: Mapping[str, Any]) -> int:
    return sum(math.prod(part.shape) for part in partition.values())
