"""Type aliases that every layer shares."""

from typing import Any, Protocol, Self, TypeAlias

import numpy as np

Array: TypeAlias = np.ndarray[Any, np.dtype[Any]]
Floats: TypeAlias = np.ndarray[Any, np.dtype[np.float64]]
# A category or a class.
Label: TypeAlias = str | int | float
ColumnName: TypeAlias = str | int


class FeatureBlock(Protocol):
    """One feature or several neighbours: a vector, a matrix or sparse columns."""

    def __getitem__(self, rows: Array, /) -> Self: ...


# What the core reads: one block, or several side by side.
Features: TypeAlias = FeatureBlock | list[FeatureBlock]
