"""Runs the kernels of losses whose rows depend on each other."""

from collections.abc import Sequence

import numpy as np

from hornbeam import _core
from hornbeam._types import Array, Floats


class GroupKernel:
    """A kernel that reads the rows in `order`, where group i is `bounds[i]` to `bounds[i + 1]`.

    Its arguments and results keep the caller's order of rows.
    """

    def __init__(
        self,
        kernel: object,
        columns: Floats,
        order: Array,
        bounds: Array | None = None,
        parameters: Sequence[float] = (),
        threads: int = 1,
    ) -> None:
        self._kernel, self._parameters, self._threads = kernel, parameters, threads
        self._columns, self._order = np.ascontiguousarray(columns[:, order]), order
        self._bounds = np.array([0, len(order)] if bounds is None else bounds, np.int64)
        self._places = np.argsort(order)

    def __call__(self, margins: Floats) -> tuple[Floats, Floats]:
        if margins.shape != (1, len(self._order)):
            raise ValueError(f"there must be one margin for each of the {len(self._order)} rows")
        first, second = np.empty(margins.shape), np.empty(margins.shape)
        ordered = margins.take(self._order, axis=1)
        _core.run_loss_kernel(
            self._kernel,
            self._parameters,
            self._columns,
            ordered,
            first,
            second,
            self._bounds,
            self._threads,
        )
        return first.take(self._places, axis=1), second.take(self._places, axis=1)
