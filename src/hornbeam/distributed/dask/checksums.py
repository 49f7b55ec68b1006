"""Checksums of partitions, which tell whether Dask computed the same rows a second time."""

import zlib
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from hornbeam._types import Array
from hornbeam.data.tables.base import is_instance


def checksum(partition: Mapping[str, Any]) -> int:
    """Sums up every value of a partition's arguments, in order, however they lie in memory."""
    total = 0
    for name in sorted(partition):
        for values in _arrays_of(partition[name]):
            total = zlib.crc32(np.ascontiguousarray(values).reshape(-1).view(np.uint8).data, total)
    return total


def _arrays_of(part: Any) -> Iterator[Array]:
    if is_instance(part, "pandas", "DataFrame"):
        yield from (_column_values(column) for _, column in part.items())
    elif is_instance(part, "pandas", "Series"):
        yield _column_values(part)
    elif hasattr(part, "tocsr"):
        rows = part.tocsr()
        yield from (rows.indptr.astype(np.int64), rows.indices.astype(np.int64), rows.data)
    elif (values := np.ma.asarray(part)).dtype.hasobject:
        yield np.frombuffer(ascii(values.tolist()).encode(), np.uint8)
    else:
        yield from (values.filled(), np.asarray(values.mask))


def _column_values(column: Any) -> Array:
    from pandas.util import hash_pandas_object

    if isinstance(column.dtype, np.dtype) and not column.dtype.hasobject:
        return np.asarray(column)
    try:
        return np.asarray(hash_pandas_object(column, index=False))
    except (TypeError, ValueError, NotImplementedError):  # lists, say, which a fit may never read
        return np.frombuffer(ascii(column.tolist()).encode(), np.uint8)
