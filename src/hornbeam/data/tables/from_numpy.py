"""Reads a NumPy matrix."""

from typing import Any

import numpy as np

from hornbeam._types import Array
from hornbeam.data.blocks import Block, core_readable
from hornbeam.data.columns import RawColumn, read_array, view_array
from hornbeam.data.tables.base import ONE_ROW_HINT, Table


class ArrayTable(Table):
    has_names, has_blocks = False, True

    def __init__(self, array: Array) -> None:
        if array.ndim != 2:
            raise ValueError(
                f"X must have rows and columns, but its shape is {array.shape}. Reshape your data "
                f"with X.reshape(-1, 1) for one column; {ONE_ROW_HINT}"
            )
        self._array = array if isinstance(array, np.ma.MaskedArray) else np.asarray(array)
        self.rows = len(array)
        self.names = range(array.shape[1])

    def _read(self, position: int) -> RawColumn:
        return read_array(self._array[:, position])

    def _view(self, position: int) -> Any:
        return view_array(self._array[:, position])

    def numbers(self, start: int, stop: int) -> Block | None:
        # Integers go column by column, where they are checked for lost precision.
        is_plain = type(self._array) is np.ndarray and self._array.dtype.kind == "f"
        return core_readable(self._array[:, start:stop]) if is_plain else None
