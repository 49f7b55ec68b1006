"""Sparse matrices give the model and the predictions of their dense equals."""

import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from helpers import GROUP_TARGETS, fit, groups


def sparse_table(rows, columns=12, seed=0):
    """Columns from nearly empty to half full, with gaps, negatives and repeats."""
    rng = np.random.default_rng(seed)
    X = rng.standard_normal((rows, columns))
    X[:, ::3] = X[:, ::3].round()
    X[rng.random(X.shape) < 0.05] = np.nan
    X[rng.random(X.shape) > np.geomspace(0.0005, 0.5, columns)] = 0
    return X, np.nan_to_num(X, nan=2) @ np.linspace(9, 1, columns) + rng.standard_normal(rows)


@given(
    rows=st.sampled_from([30, 5000, 70_000, 230_000]),
    weighted=st.booleans(),
    settings=st.fixed_dictionaries(
        {
            "max_bins": st.sampled_from([16, 255, "exact"]),
            "subsample": st.sampled_from([1, 0.7]),
            "categorical": st.sampled_from([None, [6]]),
            "early_stopping_rounds": st.sampled_from([0, 2]),
            "n_jobs": st.integers(1, 3),
        }
    ),
)
def test_sparse_trains_the_dense_model(rows, weighted, settings):
    X, y = sparse_table(rows)
    weights = np.random.default_rng(1).uniform(-0.1, 2, rows).clip(0) if weighted else None
    dense = fit(X, y, sample_weight=weights, n_estimators=3, **settings)
    matrix = sparse.csr_array(X)
    model = fit(matrix, y, sample_weight=weights, n_estimators=3, **settings)
    assert model.to_bytes() == dense.to_bytes()
    for count in (3, 1000):
        np.testing.assert_array_equal(model.predict(matrix[:count]), dense.predict(X[:count]))


@pytest.mark.parametrize(
    "form",
    [sparse.csr_matrix, sparse.csc_array, sparse.coo_array, sparse.lil_array, sparse.dok_array],
)
def test_every_format_and_stored_zeros(form):
    X = groups([-1, 0, 1])[0].to_numpy()
    stored = sparse.csr_array((X[:, 0], np.zeros(300, int), np.arange(301)))
    expected = fit(X, GROUP_TARGETS, loss="squared_error")
    for matrix in (form(X), form(stored)):
        assert fit(matrix, GROUP_TARGETS, loss="squared_error").to_bytes() == expected.to_bytes()
        np.testing.assert_array_equal(expected.predict(matrix), expected.predict(X))


def test_unsorted_and_repeated_entries_add_up_without_changing_the_matrix():
    X, y = sparse_table(500, 1)
    X[:, 0] = y
    model = fit(X, y)
    matrix = sparse.csc_array(([1.0, -1.0, 0.5], [2, 0, 2], [0, 3]), shape=(3, 1))
    np.testing.assert_array_equal(model.predict(matrix), model.predict([[-1], [0], [1.5]]))
    assert matrix.indices.tolist() == [2, 0, 2]


def test_an_index_out_of_range_is_refused():
    matrix = sparse.csc_array(np.eye(3))
    matrix.indices[1] = 77
    with pytest.raises(ValueError, match="must be <"):
        fit(matrix, [0.5, 1, 2])


def test_a_matrix_too_large_to_be_dense():
    rows = np.arange(0, 2_000_000, 1000)
    matrix = sparse.csc_array((np.ones(2000), (rows, rows % 7000)), shape=(2_000_000, 50_000))
    y = 5.5 * matrix[:, [3000]].toarray()[:, 0]
    model = fit(matrix, y, n_estimators=1, learning_rate=1, reg_lambda=0)
    np.testing.assert_allclose(model.predict(matrix), y, atol=1e-6)


@pytest.mark.parametrize("form", ["csr", "csc", "coo", "lil"])
def test_a_wide_row_costs_only_the_columns_in_use(form):
    rng, width = np.random.default_rng(0), 2**16
    dense, places = rng.integers(0, 4, (300, 5)), [3, 40_000, 40_001, 50_000, width - 1]
    rows, columns = np.nonzero(dense)
    entries = dense[rows, columns], (rows, np.take(places, columns))
    matrix, y = sparse.csr_array(entries, (300, width)), dense @ [1, 2, 0, 3.5, 5]
    model = fit(matrix, y, categorical=[40_000, width - 1], category_splits="both")
    expected = fit(dense, y, categorical=[1, 4], category_splits="both")
    wide = matrix.asformat(form)
    np.testing.assert_array_equal(model.predict(wide, offset=y), expected.predict(dense, offset=y))
    np.testing.assert_array_equal(model.predict_leaves(wide), expected.predict_leaves(dense))
    one = matrix[[7]].asformat(form)
    tracemalloc.start()
    try:
        assert model.predict(one)[0] == model.predict_one(one.toarray()[0])
        tracemalloc.reset_peak()
        model.predict(one)
        assert tracemalloc.get_traced_memory()[1] < width
    finally:
        tracemalloc.stop()
    with pytest.raises(ValueError, match=f"X has {width - 1} features"):
        model.predict(matrix[:, 1:].asformat(form))
