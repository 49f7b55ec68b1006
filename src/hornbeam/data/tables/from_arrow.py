"""Hands Arrow data to the core for scoring, by the PyCapsule protocol, with no library between."""

import functools
from collections.abc import Callable, Iterable, Iterator, Sequence
from types import SimpleNamespace
from typing import Any, TypeAlias

from hornbeam import _core
from hornbeam.data.columns import NumericColumn, RawColumn
from hornbeam.data.tables.base import Table, is_subclass, require_within_limit, unwrap
from hornbeam.data.tables.sources import as_batches, batch_rows, is_lazy_type

# From a table's names, the positions of the columns that are wanted.
Choice: TypeAlias = Callable[[Sequence[str]], list[int]]
_Opener: TypeAlias = Callable[[Any, Choice], Iterable[Table] | None]


class ArrowTable(Table):
    """Record batches. A column of a type that the core cannot read comes from `frame`."""

    def __init__(self, chunks: _core.ArrowChunks, names: Sequence[str], frame: Any) -> None:
        self._chunks, self._frame = chunks, frame
        self.names, self.rows = names, chunks.rows
        require_within_limit(self.rows, "rows")

    def vectors(self, positions: Sequence[int]) -> Any:
        return self._chunks.vectors(positions) or super().vectors(positions)

    def _view(self, position: int) -> Any:
        return self._chunks.vector(position)

    def _read(self, position: int) -> RawColumn:
        vector = self._chunks.vector(position)
        if vector and (numbers := vector.numbers()) is not None:
            return NumericColumn(numbers)
        if self._frame is None:
            raise TypeError("values that are not numbers")
        return _through_narwhals(self._frame)._read(position)


def try_vector(column: Any) -> _core.Vector | None:
    """Views a series or a chunked array, if it is of a type that the core reads."""
    return _core.arrow_vector(column.__arrow_c_stream__())


def open_batches(X: Any, choose: Choice) -> Iterable[Table] | None:
    """Opens an Arrow frame, stream or lazy query as at least one table. None for anything else."""
    opener = _opener_for(X.__class__)
    return opener and opener(X, choose)


@functools.lru_cache(256)
def _opener_for(form: type) -> _Opener | None:
    if is_subclass(form, "narwhals", "DataFrame", "LazyFrame"):
        return lambda X, choose: open_batches(unwrap(X), choose)
    if is_lazy_type(form):
        return _open_lazy
    if hasattr(form, "iloc"):  # pandas would convert every column, and turn its names into text
        return None
    if is_subclass(form, "polars", "DataFrame") and hasattr(form, "__arrow_c_stream__"):
        return _open_polars
    if is_subclass(form, "pyarrow", "Table", "RecordBatch") and hasattr(form, "__arrow_c_stream__"):
        return _open_pyarrow
    if hasattr(form, "__arrow_c_stream__"):
        return _open_stream
    return _open_batch if hasattr(form, "__arrow_c_array__") else None


def _open_polars(frame: Any, _: Choice) -> list[Table] | None:
    names = frame.columns
    return [ArrowTable(_read_whole(frame), names, frame)] if _can_export(names) else None


def _open_pyarrow(frame: Any, _: Choice) -> list[Table] | None:
    if not _can_export(frame.schema.names):
        return None
    # pyarrow exports a batch several times as fast as a stream of one.
    batches = frame.to_batches() if hasattr(frame, "to_batches") else [frame]
    if len(batches) == 1:
        return _as_tables(_core.ArrowChunks(*batches[0].__arrow_c_array__()), frame)
    return _as_tables(_read_whole(frame), frame)


def _open_batch(batch: Any, _: Choice) -> list[Table] | None:
    return _as_tables(_core.ArrowChunks(*batch.__arrow_c_array__()), batch)


def _can_export(names: list[str]) -> bool:
    return "\0" not in "".join(names)  # Arrow's C interface would end a name there


def _read_whole(source: Any) -> _core.ArrowChunks:
    return _core.read_arrow(source.__arrow_c_stream__())


def _as_tables(chunks: _core.ArrowChunks, frame: Any) -> list[Table] | None:
    names = chunks.names()
    return None if names is None else [ArrowTable(chunks, names, frame)]


def _open_lazy(query: Any, choose: Choice) -> Iterator[Table]:
    source = as_batches(query, lambda names: [names[at] for at in choose(names)])
    assert source is not None
    for frame in source.read():
        yield from open_batches(frame, choose) or [_through_narwhals(frame)]


def _open_stream(source: Any, choose: Choice) -> Iterable[Table] | None:
    stream = _core.ArrowStream(capsule := source.__arrow_c_stream__())
    empty = stream.take(0, False)
    if (names := empty.names()) is None:
        return None
    if unread := [names[at] for at in choose(names) if empty.vector(at) is None]:
        return _read_with_pyarrow(capsule, unread[0])
    return _read_stream(stream, names)


def _read_stream(stream: _core.ArrowStream, names: tuple[str, ...]) -> Iterator[Table]:
    wanted = rows = batch_rows(len(names))
    while rows >= wanted:
        table = ArrowTable(stream.take(wanted, True), names, None)
        rows = table.rows
        yield table
        del table  # before the next one is fetched


def _read_with_pyarrow(capsule: Any, unread: str) -> Iterator[Table]:
    try:
        import pyarrow as pa
    except ImportError:
        raise TypeError(f"column {unread!r} has a type that needs pyarrow, or a cast") from None
    holder = SimpleNamespace(__arrow_c_stream__=lambda requested_schema=None: capsule)
    reader = pa.RecordBatchReader.from_stream(holder)
    yield _through_narwhals(reader.schema.empty_table())
    yield from map(_through_narwhals, reader)


def _through_narwhals(frame: Any) -> Table:
    from hornbeam.data.tables.from_narwhals import try_table

    if (table := try_table(frame)) is None:
        raise TypeError("a type that cannot be read; cast it to text")
    return table
