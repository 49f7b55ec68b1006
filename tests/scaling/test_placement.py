"""Which worker gets each partition, and whether a partition is the same when computed again."""

import math

import dask
import numpy as np
import pytest
from scipy import sparse

from hornbeam.distributed.dask.checksums import checksum
from hornbeam.distributed.dask.cluster import Survey, Worker
from hornbeam.distributed.dask.placement import place
from scaling import cases


def owners(values=1000, size=100, veterans=(), **changes):
    workers = {name: Worker(name, *changes.get(name, (1, math.inf))) for name in "abc"}
    found = Survey(workers, [["a"], ["b"], ["b"], ["c"]], [size] * 4, True, False)
    return "".join(place(found, veterans, lambda: values))


def test_a_small_table_goes_to_the_best_worker_that_has_room():
    assert owners() == owners(values=250_000 * 22) == "bbbb"
    assert owners(c=(4, math.inf)) == "cccc"
    assert owners(b=(1, 500)) == "aaaa"
    assert owners(**dict.fromkeys("abc", (1, 500))) == "abbc"
    assert owners(values=4_000_000 * 28) == owners(size=2**30) == "abbc"


def test_the_limit_is_configured():
    with dask.config.set({"hornbeam.most-values-for-one-worker": 999}):
        assert owners() == "abbc"
    with (
        dask.config.set({"hornbeam.most-values-for-one-worker": "few"}),
        pytest.raises(ValueError, match="must be a number from 0, not 'few'"),
    ):
        owners()


def test_only_the_workers_that_have_the_trees_go_on():
    assert owners(values=10**9, veterans=["a", "b"]) == "abba"


FRAME = cases.awkward_frame().assign(lists=[[row] for row in range(cases.ROWS)])
MATRIX = np.arange(cases.ROWS * 2.0).reshape(-1, 2)


@pytest.mark.parametrize(
    "part",
    [
        *(FRAME[name] for name in ("size", "kind", "note", "day", "lists")),
        *(FRAME, FRAME["shop"].astype("category"), FRAME["day"].dt.tz_localize("UTC")),
        *(MATRIX, MATRIX.astype(object), MATRIX.astype(str), sparse.csr_array(MATRIX)),
        np.ma.masked_less(MATRIX, 5),
    ],
)
def test_a_checksum_follows_the_rows_and_their_order(part):
    rows, order = getattr(part, "iloc", part), np.arange(cases.ROWS)
    assert (
        checksum({"X": part}) == checksum({"X": rows[order]}) != checksum({"X": rows[order[::-1]]})
    )
    assert checksum({"X": rows[:0]}) != checksum({"X": part})
