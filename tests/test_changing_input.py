"""Indices in the caller's memory may change at any time, and never lead outside an array."""

from types import SimpleNamespace

import numpy as np
import pytest
from scipy import sparse

import hornbeam as hb
from helpers import fit
from hornbeam import _core
from hornbeam.distributed.communicator import LOCAL
from hornbeam.distributed.reductions import GroupedRows
from hornbeam.losses import _kernels
from processes import run

FAR = 2**31 - 1


def test_a_matrix_that_another_thread_rewrites():
    result = run("""
        from scipy import sparse
        X[X < 0.95] = 0
        matrix, model = sparse.csc_array(X), fit()
        arrays = [(each, each.copy()) for each in (matrix.data, matrix.indices, matrix.indptr)]
        done, outcomes = threading.Event(), []
        def rewrite():
            while not done.wait(0.001):
                matrix.data[::2] = 0
                matrix.eliminate_zeros()
                arrays[1][0][-1] = 2**31 - 1
                time.sleep(0.0005)
                for each, original in arrays:
                    each[:] = original
                matrix.data, matrix.indices, matrix.indptr = (each for each, _ in arrays)
        (thread := threading.Thread(target=rewrite)).start()
        while sum(outcomes) < 20:
            try:
                hb.train(matrix, y, preset="plain", n_estimators=1), model.predict(matrix)
                outcomes.append(True)
            except ValueError:
                outcomes.append(False)
        done.set()
    """)
    assert (result.returncode, result.stderr) == (0, "")


def test_indices_that_change_once_they_are_checked():
    X = np.random.default_rng(0).random((500, 3))
    X[X < 0.95] = 0
    matrix, y = sparse.csc_array(X), X.sum(axis=1)

    class Target:  # It is read after the table is opened.
        def __array__(self, dtype=None, copy=None):
            matrix.indices[:] = FAR
            return y

    assert fit(matrix, Target()).to_bytes() == fit(X, y).to_bytes()


@pytest.mark.parametrize("form", [sparse.csr_array, sparse.csc_array, sparse.bsr_array])
def test_pointers_that_fall_to_no_entries(form):
    matrix = form(np.eye(3))
    matrix.indptr[1:] = [FAR, FAR, 0]
    with pytest.raises(ValueError, match="must never fall"):
        fit(matrix, [0.5, 1, 2])


def test_coordinates_that_changed_after_scipy_checked_them():
    matrix = sparse.coo_array(np.eye(3))
    matrix.col[1] = FAR
    with pytest.raises(ValueError, match="exceeds"):
        fit(matrix, [0.5, 1, 2])


def sparse_column(starts, rows):
    arrays = {"starts": np.int64(starts), "stored_rows": np.int32(rows), "values": np.ones(2)}
    return SimpleNamespace(blocks=[SimpleNamespace(rows=100, absent=0, **arrays)])


def binning_of(table):
    return _core.Binning(table, [-1], [(0, 1, False)], _core.Sample(LOCAL, 100, None, 16), 0, 1)


@pytest.mark.parametrize(
    ("starts", "rows"),
    [
        *[(starts, [3, 5]) for starts in ([0, FAR], [-FAR, 2], [2, 0])],
        *[([0, 2], rows) for rows in ([3, FAR], [-FAR, 5], [5, 3], [5, 5], [3, 100])],
    ],
)
def test_the_core_checks_a_sparse_column(starts, rows):
    table, sound = sparse_column(starts, rows), binning_of(sparse_column([0, 2], [3, 5]))
    with pytest.raises(ValueError, match="out of order or out of range"):
        binning_of(table)
    with pytest.raises(ValueError, match="out of order or out of range"):
        _core.BinnedTable([table], 100, sound, True, 1)


def test_a_row_in_no_known_group_is_left_out():
    rows = GroupedRows(None, np.int32([0, 0, 1, 2, FAR, -FAR]), 2)
    values = np.arange(1.0, 7)
    assert rows.sums(values).tolist() == [3, 3]
    assert rows.quantiles(values, 0.5).tolist() == [1.5, 3]


def run_kernel(kernel, target, margins, bounds=None):
    first, second = np.zeros((2, *np.shape(margins)))
    _core.run_loss_kernel(kernel, (), np.array(target), np.array(margins), first, second, bounds, 1)
    return first.tolist()


@pytest.mark.parametrize("bounds", [[0, FAR], [-FAR, 2], [0, 2, 1], []])
def test_the_core_checks_the_bounds_of_groups(bounds):
    with pytest.raises(ValueError, match="out of order or out of range"):
        run_kernel(_kernels.COX_VALUES, np.ones((3, 2)), [[0.0, 0]], np.int64(bounds))


@pytest.mark.parametrize("index", [2.0, 1e12, -1e12, np.nan])
def test_a_label_or_a_rank_out_of_range_counts_as_the_first(index):
    def results(number):
        times = [[1.0, 2], [1, 1], [1, 1]]
        pairs = run_kernel(_kernels.CONCORDANT_PAIRS, times, [[number, 0.0]], np.int64([0, 2]))
        return pairs, run_kernel(_kernels.SOFTMAX_VALUES, [[number]], [[1.0], [3.0]])

    assert results(index) == results(0.0)


def test_margins_without_an_order_are_ranked_last():
    rng = np.random.default_rng(0)
    y, margin = rng.integers(0, 4, 300) * 1.0, rng.standard_normal(300)
    is_nan = rng.random(300) < 0.3
    gradients, expected = (
        hb.losses.LambdaRank(1).gradients(y, np.where(is_nan, last, margin))[0]
        for last in (np.nan, -9)
    )
    others = ~is_nan & (margin < margin[~is_nan].max())  # the leader is paired with every row
    np.testing.assert_array_equal(gradients[others], expected[others])
    assert np.isnan(gradients[is_nan]).all()
