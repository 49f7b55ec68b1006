"""More than 2^31 rows in all, where a stand-in says that each other worker has the same rows."""

from dataclasses import dataclass, replace

import numpy as np
import pytest
from numpy.testing import assert_allclose

import hornbeam as hb
from helpers import fit, smooth
from hornbeam.data.row_values import Pieces
from hornbeam.data.tables.sources import Batches
from hornbeam.distributed.communicator import Communicator
from hornbeam.distributed.reductions import Reductions

ROWS, WORKERS = 2**12, 2**24


@dataclass(frozen=True)
class Copies(Communicator):
    """The last of many workers."""

    def allreduce(self, values, maxima=0):
        assert np.abs(values[maxima:]).max(initial=0) < 2**63 // WORKERS, "a sum would overflow"
        values[maxima:] *= WORKERS

    def allgather(self, value):
        return [value, value]

    def take(self, rows):
        return replace(self, sizes=((WORKERS - 1) * len(rows), len(rows)))


LAST = Copies("many", ((WORKERS - 1) * ROWS, ROWS), (1,))
X, Y = smooth(ROWS)
# These are labels, since the sample for the bins of numbers would have none of so few rows.
LABELS, AS_LABELS = np.round(X * 2), {"categorical": range(X.shape[1])}


def test_positions_go_on_past_32_bits():
    assert LAST.positions(ROWS)[-1] == LAST.total_rows(ROWS) - 1 == 2**36 - 1


def test_sums_and_quantiles_are_those_of_the_copies():
    values, weights, reductions = 1.99 - Y**2 / 1e3, 1 + X[:, 0] ** 2, Reductions(LAST)
    assert reductions.total(values) == pytest.approx(WORKERS * values.sum(), 1e-14)
    assert reductions.mean(values, weights) == pytest.approx(
        np.average(values, weights=weights), 1e-14
    )
    assert reductions.grouped(None).quantiles(Y, 0.5)[0] == np.median(Y)


@pytest.mark.parametrize("loss", ["squared_error", "absolute_error", "log_loss"])
def test_a_fit_is_that_of_one_copy(loss):
    rows, y = LABELS, np.digitize(Y, [0, 1]) if loss == "log_loss" else Y
    params = {
        "loss": loss,
        "n_estimators": 3,
        "max_depth": 2,
        "reg_lambda": 0,
        "min_child_weight": 0,
    } | AS_LABELS
    model, expected = (
        fit(Batches(lambda: [rows], LAST), Pieces([y]), **params),
        fit(rows, y, **params),
    )
    assert_allclose(model.predict(rows), expected.predict(rows), 1e-9, 1e-12)
    covers = [each._spec.forest.arrays()["leaf_cover"] for each in (model, expected)]
    assert_allclose(covers[0], WORKERS * covers[1], 1e-7)


def test_the_default_samples_and_holds_out_rows_by_their_positions():
    model = hb.train(
        Batches(lambda: [LABELS], LAST), Pieces([Y]), preset="fast", max_depth=4, **AS_LABELS
    )
    assert hb.metrics.rmse(Y, model.predict(LABELS)) < Y.std() / 2
