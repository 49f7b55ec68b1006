"""The weights of the rows."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from hornbeam._types import Array, Floats, Label
from hornbeam.data.row_values import as_numbers, first_row, read_column
from hornbeam.data.tables.base import Table
from hornbeam.data.targets import Targets
from hornbeam.diagnostics import Diagnostic
from hornbeam.distributed.communicator import Communicator
from hornbeam.distributed.reductions import Reductions

# Below this, a small share of a value is subnormal, and sums over rows lose it.
_LEAST_SCALE = 1e-306


def read_weights(table: Table, value: Any, argument: str) -> Floats | None:
    if value is None:
        return None
    weights = as_numbers([read_column(table, value, argument)], argument)
    if (weights < 0).any():
        row = first_row(weights < 0, argument)
        raise ValueError(Diagnostic(f"{argument} is negative at ", row, f": {weights[row.index]}"))
    require_usable(weights, argument, table.comm)
    return weights


def require_usable(weights: Floats, argument: str, comm: Communicator) -> None:
    if not comm.any(weights.any()):
        raise ValueError(f"{argument} is zero for every row")
    reductions = Reductions(comm)
    if (largest := reductions.maximum(weights)) < _LEAST_SCALE:
        raise ValueError(f"{argument} is at most {largest:.1e}, too small for float64; scale it up")
    if not np.isfinite(reductions.total(weights)):
        raise ValueError(f"the sum of {argument} is too large for float64")


def require_workable_scale(targets: Targets) -> None:
    """Refuses targets that float64 cannot fit, alone or once they are multiplied by weights."""
    size = targets.maximum(np.abs(targets.y))
    weight = 1.0 if targets.weight is None else targets.maximum(targets.weight)
    if 0 < size < _LEAST_SCALE:
        raise ValueError(f"y is at most {size:.1e} in size, too small for float64; scale it up")
    if 0 < size < math.inf and not _LEAST_SCALE <= size * weight < math.inf:
        raise ValueError(
            f"y of up to {size:.1e} times sample_weight of up to {weight:.1e} is out of the range "
            "of float64; scale one of them towards 1"
        )


def rows_with_weight(weights: Floats | None, comm: Communicator) -> Array | None:
    """Lists the rows whose weight is not zero, or gives None if that is all of them."""
    return None if weights is None or comm.all(weights.all()) else np.flatnonzero(weights)


def class_factors(
    given: str | Mapping[Label, float] | None,
    classes: tuple[Label, ...],
    numbers: Floats,
    weights: Floats | None,
    comm: Communicator,
) -> dict[Label, float]:
    """Resolves `class_weight`. `numbers` has the class of each row whose weight is not zero."""
    if given == "balanced":
        reductions = Reductions(comm)
        weights = np.ones(len(numbers)) if weights is None else weights[weights > 0]
        totals = reductions.grouped(None, numbers.astype(np.int32), len(classes)).sums(weights)
        factors = reductions.total(weights) / len(classes) / totals
        return dict(zip(classes, factors.tolist(), strict=True))
    named = dict(given) if isinstance(given, Mapping) else {}
    unknown = [label for label in named if label not in classes]
    # As in scikit-learn, a fold may lack a class, so long as all that it has are named.
    if unknown and not all(label in named for label in classes):
        raise ValueError(f"class_weight names {unknown[0]!r}, which is not a class of y")
    return named
