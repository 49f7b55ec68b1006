"""Reads polars' lazy frames and Arrow's datasets, batch by batch."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

from hornbeam.data.tables.base import is_instance, is_subclass, unwrap
from hornbeam.distributed.communicator import LOCAL, Communicator
from hornbeam.warn import warn_user

_VALUES_PER_BATCH = 2**22


@dataclass(frozen=True)
class Batches:
    """A table that can be read several times, a batch of rows at a time."""

    # Each call starts again, and gives at least one table, if only an empty one for the names.
    read: Callable[[], Iterable[Any]]
    comm: Communicator = LOCAL


def as_batches(X: Any, select: Callable[[list[str]], list[str]] | None = None) -> Batches | None:
    """Gives the batches of a lazy table, or None for a table that is in memory.

    `select` chooses from the names those of the columns to read; by default, all.
    """
    if isinstance(X, Batches):
        return X
    X = unwrap(X)
    if is_instance(X, "polars", "LazyFrame"):
        return Batches(partial(polars_batches, _select_polars(X, select)))
    if is_instance(X, "pyarrow.dataset", "Dataset"):
        _warn_of_lost_values(X)
        return Batches(partial(_read_arrow, X, select and select(X.schema.names)))
    return None


def is_lazy_type(form: type) -> bool:
    is_query = is_subclass(form, "polars", "LazyFrame")
    return is_query or is_subclass(form, "pyarrow.dataset", "Dataset")


def _select_polars(frame: Any, select: Callable[[list[str]], list[str]] | None) -> Any:
    import polars as pl

    if not hasattr(frame, "collect_batches"):
        raise TypeError(
            f"reading a LazyFrame in batches needs polars 1.34 or later, not {pl.__version__}; "
            "upgrade it, or collect the frame first"
        )
    if select is None:
        return frame
    names = frame.collect_schema().names()
    # By position, since polars takes some names for patterns.
    return frame.select(pl.nth(list(map(names.index, select(names)))))


def _warn_of_lost_values(dataset: Any) -> None:
    """Warns of values that are lost as Arrow forces every file into the first one's schema."""
    if not is_instance(getattr(dataset, "format", None), "pyarrow.dataset", "ParquetFileFormat"):
        return
    types = _types_of(dataset.schema)
    files = (_types_of(dataset.format.inspect(path, dataset.filesystem)) for path in dataset.files)
    first = next(files, {})
    if any(types.get(name) != first[name] for name in first):
        return
    for path, own in zip(dataset.files[1:], files, strict=True):
        for name in own:
            if name not in types or not _holds(types[name], own[name]):
                fate = f"reads it as {types[name]}" if name in types else "leaves it out"
                warn_user(
                    f"{path} has the column {name!r} as {own[name]}, but the dataset follows its "
                    f"first file and {fate}; give the dataset a schema= that suits every file"
                )
                return


def _types_of(schema: Any) -> dict[str, Any]:
    """Maps names to types, taking for a dictionary the type of its values."""
    from pyarrow.types import is_dictionary

    return {x.name: x.type.value_type if is_dictionary(x.type) else x.type for x in schema}


def _holds(wanted: Any, found: Any) -> bool:
    """Whether a cast loses nothing. Arrow itself refuses to change an integer or a time."""
    from pyarrow import types

    if types.is_floating(wanted) and types.is_floating(found):
        return bool(wanted.bit_width >= found.bit_width)
    kinds = types.is_null, types.is_boolean, types.is_temporal, types.is_primitive
    return wanted == found or types.is_null(found) or all(x(wanted) == x(found) for x in kinds)


def batch_rows(columns: int) -> int:
    return max(_VALUES_PER_BATCH // max(columns, 1), 2**12)


def polars_batches(frame: Any) -> Iterator[Any]:
    empty = frame.clear().collect()
    yield empty
    yield from frame.collect_batches(chunk_size=batch_rows(empty.width), maintain_order=True)


def _read_arrow(dataset: Any, columns: list[str] | None) -> Iterator[Any]:
    import pyarrow as pa
    from pyarrow.dataset import ParquetFileFormat, ParquetFragmentScanOptions

    empty = dataset.schema.empty_table()
    yield empty if columns is None else empty.select(columns)
    options = {"batch_size": batch_rows(len(dataset.schema)), "batch_readahead": 1}
    if isinstance(getattr(dataset, "format", None), ParquetFileFormat):
        # By default it would keep every byte of a file that it has read.
        options["fragment_scan_options"] = ParquetFragmentScanOptions(pre_buffer=False)
    for batch in dataset.to_batches(columns=columns, fragment_readahead=1, **options):
        yield pa.Table.from_batches([batch])
    pa.default_memory_pool().release_unused()  # it would keep several row groups' worth
