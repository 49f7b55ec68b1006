"""Type aliases that every layer shares."""

from typing import Any, Protocol, TypeAlias

import numpy as np

Array: TypeAlias = np.ndarray[Any, np.dtype[Any]]
Floats: TypeAlias = np.ndarray[Any, np.dtype[np.float64]]
# A category or a class.
Label: TypeAlias = str | int | float
ColumnName: TypeAlias = str | int


class LossLike(Protocol):
    """A `Loss`, or any other object that has its `gradients`."""

    def gradients(self, y: Any, margin: Any, /) -> Any: ...
