"""Type aliases that every layer shares."""

from typing import Any, TypeAlias

import numpy as np

Array: TypeAlias = np.ndarray[Any, np.dtype[Any]]
Floats: TypeAlias = np.ndarray[Any, np.dtype[np.float64]]
# What the core reads: a matrix, or one array for each feature.
Features: TypeAlias = Array | list[Array]
# A category or a class.
Label: TypeAlias = str | int | float
ColumnName: TypeAlias = str | int
