"""What the functions for polars, DuckDB and Spark share."""

from numbers import Real
from typing import Any

import numpy as np

from hornbeam._types import Floats
from hornbeam.model import require_model
from hornbeam.runtime import thread_count


def check_arguments(model: object, offset: object, n_jobs: int | None) -> None:
    """Refuses a bad argument now, and not from the middle of a query."""
    require_model(model)
    thread_count(n_jobs)
    if not isinstance(offset, str | Real | None):
        raise TypeError(f"offset must be a number or a column's name, not {type(offset).__name__}")


def to_arrow(predictions: Floats) -> Any:
    """Makes an Arrow array of numbers, or of a list for each row, without a copy."""
    import pyarrow as pa

    flat = pa.Array.from_buffers(pa.float64(), predictions.size, [None, pa.py_buffer(predictions)])
    if predictions.ndim == 1:
        return flat
    return pa.ListArray.from_arrays(np.arange(0, len(flat) + 1, predictions.shape[1]), flat)
