"""Lazy predictions for Dask's collections."""

from typing import Any

import dask
import dask.array
import numpy as np

from hornbeam._types import Floats
from hornbeam.distributed.dask.partitions import is_collection
from hornbeam.model import Model, require_model


def predict(model: Model, X: Any, *, offset: Any = None, n_jobs: int | None = 1) -> Any:
    """Predicts lazily: each partition goes through `model.predict` when it is computed.

    Args:
        model: The model, which is sent once to each worker.
        X: A Dask frame, or a Dask array of two dimensions.
        offset: A number, the name of a column, or a collection with X's partitions.
        n_jobs: Threads for each task.

    Returns:
        A Dask array for an array. For a frame, a series with its index, or a frame for several
        outputs.

    Examples:
        >>> hb.dask.predict(model, dd.read_parquet("flights")).compute()
    """
    if not is_collection(X) or X.ndim != 2:
        raise TypeError(f"X must be a Dask frame or matrix, not {type(X).__name__}")
    require_model(model)
    if hasattr(offset, "shape") and not is_collection(offset) and np.ndim(offset):
        raise TypeError("offset must be a Dask collection, a number or the name of a column")
    shared = dask.delayed(model, traverse=False)  # sent once to each worker
    if isinstance(X, dask.array.Array):
        return _predict_array(shared, model._spec.prediction_width, X, offset, n_jobs)
    no_rows = X._meta
    meta = _predict_frame(no_rows, model, 0.0 if is_collection(offset) else offset, n_jobs)
    return X.map_partitions(_predict_frame, shared, offset, n_jobs, meta=meta)


def _predict_array(model: Any, width: int, X: Any, offset: Any, n_jobs: int | None) -> Any:
    offset_axes = "ro"[: offset.ndim] if is_collection(offset) else None
    return dask.array.blockwise(
        _predict_block,
        "r" if width == 1 else "rk",
        *(X, "rc", model, None, offset, offset_axes, n_jobs, None),
        new_axes={} if width == 1 else {"k": width},
        concatenate=True,
        meta=np.empty((0,) if width == 1 else (0, 0)),
    )


def _predict_block(rows: Any, model: Model, offset: Any, n_jobs: int | None) -> Floats:
    return model.predict(rows, offset=offset, n_jobs=n_jobs)


def _predict_frame(rows: Any, model: Model, offset: Any, n_jobs: int | None) -> Any:
    import pandas as pd

    values = _predict_block(rows, model, offset, n_jobs)
    if values.ndim == 1:
        return pd.Series(values, rows.index, name="prediction")
    return pd.DataFrame(values, rows.index, model.classes)
