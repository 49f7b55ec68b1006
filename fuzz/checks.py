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
_BLOCK_ENGINE_LEAVES = 8191
_EXPECTED_WARNINGS = (
    "non-ASCII labels|before you rely on them|without a zone|with a change of trees"
)


def check_file(content: bytes) -> None:
    with warnings.catch_warnings(action="error"):
        warnings.filterwarnings("ignore", f".*({_EXPECTED_WARNINGS})", UserWarning)
        try:
            model = hb.load(content)
        except ValueError:
            return
        schema = model._spec.schema
        rows = [[None] * len(schema.columns), list(map(_sample_value, schema.columns))]
        offset = 0.5 if schema.offset else None
        _check_engines(model)
        _check_methods(model, rows, offset)
        _check_copies(model, rows, offset)


def _check_engines(model: hb.Model) -> None:
    forest, scorer, identity = model._spec.forest, model._predictor.scorer, _core.Link()
    values = np.concatenate([_AWKWARD, forest.arrays()["split_threshold"]])
    scores = sum(each.width for each in model._spec.schema.transforms if each.reads_text)
    features = np.random.default_rng(0).choice(values, (_ROWS, len(model.columns) + scores))

    def margins(engine: _core.Engine) -> bytes:
        return scorer.predict(features, identity, 1, engine).tobytes()

    expected = margins(_core.Engine.WALK)
    for isa in _core.supported_isas():
        _core.use_isa(isa)
        assert margins(_core.Engine.ROW) == expected, f"the {isa} row engine differs"
        if model.n_leaves <= _BLOCK_ENGINE_LEAVES:
            assert margins(_core.Engine.BLOCK) == expected, f"the {isa} block engine differs"


def _check_methods(model: hb.Model, rows: list[list[Any]], offset: float | None) -> None:
    predictions = model.predict(rows, offset=offset)
    singles = [model.predict_one(row, offset=offset) for row in rows]
    assert np.array_equal(singles, predictions, equal_nan=True), "predict_one differs"
    assert model.predict_leaves(rows).shape == (len(rows), model.n_trees)
    assert model.features(rows).shape == (len(rows), len(model.feature_names))
    if model.classes is not None:
        assert len(model.predict_label(rows, offset=offset)) == len(rows)
    if model._spec.calibration:
        assert model.predict_interval(rows, 0.5, offset=offset).shape == (len(rows), 2)


def _check_copies(model: hb.Model, rows: list[list[Any]], offset: float | None) -> None:
    content = model.to_bytes()
    copy = hb.load(content)
    assert copy.to_bytes() == content, "saving the copy gives other bytes"
    original, copied = (each.predict(rows, offset=offset) for each in (model, copy))
    assert np.array_equal(original, copied, equal_nan=True), "the copy predicts otherwise"
    assert hb.load(model[:1].to_bytes()).n_rounds == min(1, model.n_rounds)


def _sample_value(column: Column) -> Any:
    if column.kind is Kind.CATEGORY:
        return column.labels[-1] if column.labels else None
    return _TIMES.get(column.kind, 0.25)
