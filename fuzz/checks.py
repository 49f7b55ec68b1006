"""What must hold for any bytes: they raise a ValueError, or give a model that works."""

import warnings
from typing import Any

import numpy as np

import hornbeam as hb
from hornbeam import _core
from hornbeam.data.schema import Column
from hornbeam.data.values import Kind

_ROWS = 12
_AWKWARD = [np.nan, 0.0, -0.5, 1.0, 2.0, 3.0, 31.0, 32.0, 1e-36, 2.0**31, np.inf, -np.inf]
_TIMES = {Kind.DATETIME: np.datetime64("1970-01-03"), Kind.DURATION: np.timedelta64(2, "h")}
_BLOCK_ENGINE_LEAVES = 2**16


def check_file(content: bytes) -> None:
    with warnings.catch_warnings(action="error"):
        warnings.filterwarnings("ignore", ".*non-ASCII labels", UserWarning)
        try:
            model = hb.load(content)
        except ValueError:
            return
        _check_engines(model)
        _check_methods(model)


def _check_engines(model: hb.Model) -> None:
    forest, scorer, identity = model._parts.forest, model._scorer, _core.Link()
    values = np.concatenate([_AWKWARD, forest.arrays()["split_threshold"]])
    features = np.random.default_rng(0).choice(values, (_ROWS, forest.feature_count))

    def margins(engine: _core.Engine) -> bytes:
        return scorer.predict(features, identity, 1, engine).tobytes()

    expected = margins(_core.Engine.WALK)
    assert margins(_core.Engine.ROW) == expected, "the row engine differs from the walk"
    for isa in _core.supported_isas() if model.n_leaves <= _BLOCK_ENGINE_LEAVES else ():
        _core.use_isa(isa)
        assert margins(_core.Engine.BLOCK) == expected, f"the {isa} block engine differs"


def _check_methods(model: hb.Model) -> None:
    columns = model._parts.schema.columns
    rows = [[None] * len(columns), [_sample_value(column) for column in columns]]
    predictions = model.predict(rows, n_jobs=1)
    singles = [model.predict_one(row) for row in rows]
    assert np.array_equal(singles, predictions, equal_nan=True), "predict_one differs"
    assert model.predict_leaves(rows, n_jobs=1).shape == (len(rows), model.n_trees)
    if model.classes is not None:
        assert len(model.predict_label(rows, n_jobs=1)) == len(rows)
    assert hb.load(model[:1].to_bytes()).n_rounds == min(1, model.n_rounds)

    content = model.to_bytes()
    copy = hb.load(content)
    assert copy.to_bytes() == content, "saving the copy gives other bytes"
    assert np.array_equal(copy.predict(rows, n_jobs=1), predictions, equal_nan=True)


def _sample_value(column: Column) -> Any:
    if column.kind is Kind.CATEGORY:
        return column.labels[-1] if column.labels else None
    return _TIMES.get(column.kind, 0.25)
