"""Makes a model without the columns that it never looks at, to score wide sparse rows quickly."""

from dataclasses import replace

import numpy as np

from hornbeam import _core
from hornbeam._types import Array
from hornbeam.spec.forest import ForestView
from hornbeam.spec.model_spec import ModelSpec


def without_unused_columns(spec: ModelSpec) -> tuple[Array, ModelSpec]:
    """Finds the positions of the columns in use, and makes the model that reads only those."""
    schema, forest = spec.schema, ForestView.of(spec.forest)
    width, tested = len(schema.columns), forest.split_feature.astype(np.int64)
    inputs = [position for transform in schema.transforms for position in transform.columns]
    # A model has at least one column, even if it tests none.
    used = np.unique(np.r_[tested[tested < width], np.array([0, *inputs])])
    dropped = width - len(used)
    features = np.where(tested < width, np.searchsorted(used, tested), tested - dropped)
    forest = replace(
        forest,
        feature_count=forest.feature_count - dropped,
        split_feature=features.astype(np.uint32),
    )
    schema = replace(
        schema,
        columns=tuple(schema.columns[position] for position in used.tolist()),
        zones={},
        ordered=frozenset(),
        dropped_labels={},
        codings={new: schema.codings[old] for new, old in enumerate(used) if old in schema.codings},
        transforms=tuple(_renumbered(transform, used) for transform in schema.transforms),
    )
    return used, replace(spec, schema=schema, forest=_core.Forest(forest.arrays()))


def _renumbered(transform: _core.Operator, used: Array) -> _core.Operator:
    columns = np.searchsorted(used, transform.columns).astype(np.uint32)
    arrays = transform.arrays() | {"columns": columns}
    return _core.read_transforms({f"{transform.kind}_{name}": x for name, x in arrays.items()})[0]
