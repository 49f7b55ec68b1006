"""Tables that come batch by batch."""

import sys
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from hornbeam.team import ALONE, Team

_VALUES_PER_BATCH = 2**22


@dataclass(frozen=True)
class Batches:
    # Each call starts again, and gives at least one table, if only an empty one for the names.
    read: Callable[[], Iterable[Any]]
    team: Team = ALONE


def as_batches(X: Any) -> Batches | None:
    """None for a table that is in memory."""
    if isinstance(X, Batches):
        return X
    polars, datasets = sys.modules.get("polars"), sys.modules.get("pyarrow.dataset")
    if polars and isinstance(X, polars.LazyFrame):
        return Batches(lambda: _read_polars(X))
    if datasets and isinstance(X, datasets.Dataset):
        return Batches(lambda: _read_arrow(X))
    return None


def _batch_rows(columns: int) -> int:
    return max(_VALUES_PER_BATCH // max(columns, 1), 2**12)


def _read_polars(frame: Any) -> Iterator[Any]:
    empty = frame.clear().collect()
    yield empty
    yield from frame.collect_batches(chunk_size=_batch_rows(empty.width), maintain_order=True)


def _read_arrow(dataset: Any) -> Iterator[Any]:
    import pyarrow as pa
    from pyarrow.dataset import ParquetFileFormat, ParquetFragmentScanOptions

    yield dataset.schema.empty_table()
    options = {"batch_size": _batch_rows(len(dataset.schema)), "batch_readahead": 1}
    if isinstance(getattr(dataset, "format", None), ParquetFileFormat):
        # By default it would keep every byte of a file that it has read.
        options["fragment_scan_options"] = ParquetFragmentScanOptions(pre_buffer=False)
    for batch in dataset.to_batches(fragment_readahead=1, **options):
        yield pa.Table.from_batches([batch])
