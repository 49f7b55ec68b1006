"""Imported models read tables as their sources do."""

import lightgbm
import numpy as np
import pandas as pd
import pytest
import xgboost
from scipy import sparse
from sklearn.ensemble import RandomForestRegressor

import hornbeam as hb
from helpers import smooth

PEERS = [
    xgboost.XGBRegressor(n_estimators=5, n_jobs=1),
    lightgbm.LGBMRegressor(n_estimators=5, n_jobs=1, verbose=-1),
    RandomForestRegressor(5),
]


@pytest.mark.parametrize("peer", PEERS)
def test_absent_sparse_entries_mean_what_they_do_in_the_source(peer):
    X, y = smooth()
    X[np.abs(X) < 0.7] = 0
    matrix = sparse.csr_matrix(X)
    matrix.data[::9] = 0
    model = hb.load(hb.convert(peer.fit(matrix, y)).to_bytes())
    np.testing.assert_allclose(model.predict(matrix), peer.predict(matrix), atol=1e-5)


@pytest.mark.parametrize("peer", PEERS[:2])
def test_columns_named_by_numbers_match_by_name(peer):
    X, y = smooth()
    frame = pd.DataFrame(X, columns=[5, 3, 9, 0, 1])
    model, expected = hb.convert(peer.fit(frame, y)), peer.predict(frame)
    np.testing.assert_allclose(model.predict(frame[[0, 1, 3, 5, 9]]), expected, atol=1e-5)
    assert model.predict_one(frame.iloc[0].to_dict()) == pytest.approx(expected[0], abs=1e-5)


def test_numbers_are_codes_by_position_and_labels_by_name():
    codes = np.arange(300) % 3
    frame = pd.DataFrame({"c": pd.Categorical(2 - 2 * codes)})  # the labels -2, 0 and 2
    peer = lightgbm.LGBMRegressor(min_data_per_group=5, n_jobs=1, verbose=-1).fit(frame, 10 * codes)
    model, rows = hb.convert(peer), [[0.0], [1.0], [2.0]]
    expected = peer.booster_.predict(np.array(rows))
    for by_position in (rows, np.array(rows), np.array(rows, object)):
        np.testing.assert_allclose(model.predict(by_position), expected)
        np.testing.assert_allclose([model.predict_one(row) for row in by_position], expected)
    np.testing.assert_allclose(model.predict(frame[:3]), peer.predict(frame[:3]))
    np.testing.assert_allclose([model.predict_one({"c": c}) for c in (-2, 0, 2)], expected)
