from collections import OrderedDict
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest

from helpers import fit, mixed, smooth

FRAME = mixed()
MODEL = fit(FRAME, "y")
ROW = {"size": 0.5, "count": 3, "kind": "kind 4", "flag": True}


def test_every_form_of_row_gives_the_batch_bits():
    features, expected = FRAME[MODEL.columns], MODEL.predict(FRAME).tolist()
    records = FRAME.to_dict("records")
    for rows in (
        records,
        [OrderedDict(reversed(record.items())) for record in records],
        features.to_numpy().tolist(),
        list(features.to_numpy()),
        list(features.itertuples(index=False, name=None)),
        list(FRAME[FRAME.columns[::-1]].itertuples()),
        [row for _, row in FRAME.iterrows()],
    ):
        assert [MODEL.predict_one(row) for row in rows] == expected


@pytest.mark.parametrize("three", [3.0, np.int8(3), np.uint64(3), np.float16(3), Decimal(3)])
def test_any_kind_of_number(three):
    assert MODEL.predict_one(ROW | {"count": three}) == MODEL.predict_one(ROW)


@pytest.mark.parametrize("gap", [float("nan"), np.float32("nan"), pd.NA, pd.NaT])
@pytest.mark.parametrize("column", ["size", "kind"])
def test_any_kind_of_missing_value(gap, column):
    assert MODEL.predict_one(ROW | {column: gap}) == MODEL.predict_one(ROW | {column: None})


def test_many_outputs_give_a_tuple():
    X, y = smooth()
    model = fit(X, np.digitize(y, [0, 1]), loss="log_loss")
    for row in (X[0], X[0].astype(np.float32), X[0].tolist(), dict(enumerate(X[0]))):
        assert model.predict_one(row) == tuple(model.predict(X)[0])


@pytest.mark.parametrize(
    ("row", "error", "message"),
    [
        ({"size": 1, "count": 2, "flag": True}, ValueError, "needs the column 'kind'"),
        (ROW | {"size": "1.5"}, ValueError, "'size' holds the text '1.5'"),
        (ROW | {"kind": 4}, ValueError, "'kind' holds the number 4"),
        (ROW | {"size": [1.0]}, TypeError, "'size' holds a nested value"),
        (ROW | {"size": np.array([1.0])}, TypeError, "'size' holds a nested value"),
        (ROW | {"size": 1j}, TypeError, "'size' holds the complex number"),
        ([1, 2, "kind 4"], ValueError, "has 3 values, but the model has 4"),
        ("abcd", TypeError, "mapping or a sequence"),
    ],
)
def test_a_bad_row_is_named(row, error, message):
    with pytest.raises(error, match=message):
        MODEL.predict_one(row)
