"""Chooses the adapter for a table that is in memory. A library is imported only if it is in use."""

from collections.abc import Mapping
from os import PathLike
from typing import Any

import numpy as np

from hornbeam.data.tables.base import Table, is_instance, is_sparse, require_within_limit, unwrap
from hornbeam.data.tables.from_numpy import ArrayTable
from hornbeam.data.tables.from_python import VectorTable
from hornbeam.data.tables.from_rows import open_rows


def open_table(X: Any, absent: float = 0.0) -> Table:
    """Opens any table in memory. `absent` stands for what a sparse matrix does not store."""
    table = _open_any(X, absent)
    require_within_limit(table.rows, "rows")
    return table


def _open_any(X: Any, absent: float) -> Table:
    if isinstance(X, str | PathLike):
        raise TypeError(
            f"X must be a table, not {type(X).__name__}; if it names a file, read the file first, "
            "as with pandas.read_csv, or give it to the hornbeam command"
        )
    if isinstance(X, list | tuple):
        return open_rows(X)
    if isinstance(X, np.ndarray):
        fields = X.dtype.names
        return VectorTable({name: X[name] for name in fields}) if fields else ArrayTable(X)
    if is_instance(X, "pandas", "DataFrame"):
        from hornbeam.data.tables.from_pandas import PandasTable

        return PandasTable(X)
    if is_sparse(X):
        from hornbeam.data.tables.from_scipy import SparseTable

        return SparseTable(X, absent)
    if isinstance(X, Mapping):
        return VectorTable(X)
    if (native := unwrap(X)) is not X:
        return _open_any(native, absent)
    from hornbeam.data.tables.from_narwhals import try_table

    if (table := try_table(X)) is not None:
        return table
    if hasattr(X, "__array__"):
        return ArrayTable(np.asarray(X))
    raise TypeError(f"X must be an array, a data frame or a list of rows, not {type(X).__name__}")
