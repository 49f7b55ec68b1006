"""Workers that share a table make the very bytes that one would. Here they are threads."""

from concurrent.futures import ThreadPoolExecutor
from itertools import product
from queue import SimpleQueue

import numpy as np
import pytest

import hornbeam as hb
from helpers import smooth
from hornbeam import _core
from hornbeam.data import splitting
from hornbeam.data.row_values import Pieces
from hornbeam.data.tables.sources import Batches
from hornbeam.distributed.communicator import Communicator
from hornbeam.distributed.reductions import GroupedRows
from scaling import cases
from tasks import TASKS

ROW_WISE = [task for task in TASKS if task not in ("cox", "lambdarank")]
# The last worker has no rows, and the one before it only rows of no weight.
CUTS, OWNERS = [0, 100, 200, 200, 431, 432, 860, 900], [1, 2, 3, 0, 1, 1, 0]


class Abandoned(Exception):
    """Another thread has failed."""


class Thread:
    def __init__(self, rank, size, queues):
        self.rank, self.size, self._queues = rank, size, queues
        self.messages = 0

    def send(self, rank, content, step):
        self.messages += 1
        self._queues[self.rank, rank].put((step, content))

    def receive(self, rank, step):
        if (message := self._queues[rank, self.rank].get(timeout=60)) is None:
            raise Abandoned
        assert message[0] == step
        return message[1]


def on_workers(work, cuts=CUTS, owners=OWNERS):
    """Each worker's result of work(comm, pieces), where pieces(rows) gives its own."""
    size = max(owners) + 1
    queues = {pair: SimpleQueue() for pair in product(range(size), repeat=2)}

    def run(rank):
        own = tuple(piece for piece, owner in enumerate(owners) if owner == rank)
        comm = Communicator(Thread(rank, size, queues), tuple(np.diff(cuts).tolist()), own)
        try:
            return work(comm, lambda rows: [rows[cuts[i] : cuts[i + 1]] for i in own])
        except Abandoned:
            return None
        finally:
            for other in range(size):
                queues[rank, other].put(None)

    with ThreadPoolExecutor(size) as pool:
        return list(pool.map(run, range(size)))


@pytest.mark.parametrize("size", [2, 3, 4, 7])
def test_sums_maxima_and_gathers_of_any_number_of_workers(size):
    rng = np.random.default_rng(size)
    # Runs of each width that the packing has, with that width's extremes, and one left short.
    limits = [0, 1, *(2**bits + step for bits in (7, 15, 31) for step in (-1, 0)), 2**59]
    ends = np.repeat(limits, 128)[:-5]
    values = rng.integers(-1, 2, (size, len(ends))) * ends - (rng.random(len(ends)) < 0.5) * (
        ends > 0
    )

    def work(comm, _):
        own = values[comm.transport.rank].copy()
        comm.allreduce(own, maxima=200)
        return own, comm.allgather(comm.transport.rank)

    for found, ranks in on_workers(work, range(size + 1), range(size)):
        np.testing.assert_array_equal(found, np.r_[values.max(0)[:200], values.sum(0)[200:]])
        assert ranks == list(range(size))


def assert_same_model(X, arguments, *cut):
    def work(comm, pieces):
        own = {name: Pieces(pieces(x)) for name, x in arguments.items() if hasattr(x, "shape")}
        return hb.train(Batches(lambda: pieces(X), comm), **arguments | own).to_bytes()

    expected = hb.train(X, **arguments)
    assert expected.n_leaves > expected.n_trees
    assert set(on_workers(work, *cut)) == {expected.to_bytes()}


@pytest.mark.parametrize("task", ROW_WISE)
def test_every_row_wise_loss(task):
    assert_same_model(*cases.for_task(task))


@pytest.mark.parametrize("option", cases.OPTIONS)
def test_every_option(option):
    assert_same_model(*cases.for_option(option))


def test_the_normal_loss():
    frame, arguments = cases.for_task("squared_error")
    assert_same_model(frame, arguments | {"loss": "normal", "offset": None})


def test_the_default_recipe():
    frame = cases.awkward_frame()[:400]
    arguments = {"y": "y", "early_stopping_rounds": 2, "max_depth": 2}
    assert_same_model(frame, arguments, [0, 90, 91, 400], [0, 1, 0])


@pytest.mark.parametrize("kind", [int, str])
def test_a_group_in_two_partitions_is_refused_even_on_one_worker(kind):
    frame = cases.with_grades(cases.awkward_frame())
    frame.loc[[0, 431], "query"] = 7
    frame = frame.astype({"query": kind})

    def work(comm, pieces):
        message = r"id '?7'? in partitions 0 and 4.*shuffle\(on='query'\)"
        with pytest.raises(ValueError, match=message):
            hb.train(Batches(lambda: pieces(frame), comm), "y", group="query", loss="lambdarank")
        return True

    assert all(on_workers(work))


def test_a_large_table_with_sampled_bins_packed_sums_and_unsorted_folds(monkeypatch):
    monkeypatch.setattr(splitting, "_MOST_ROWS_TO_SORT", 1000)
    X, y = smooth(300_000, 3)
    arguments = {"y": y > 0, "sample_weight": 1 + X[:, 0] ** 2 / 9, "validation_fraction": 0.1}
    arguments |= cases.PLAIN | {"max_leaves": 20, "subsample": 0.9, "n_jobs": 2}
    assert_same_model(X, arguments, [0, 7, 130_001, 250_000, 300_000], [0, 1, 0, 1])


def test_unsorted_folds_keep_their_share_and_a_row_of_each_class(monkeypatch):
    monkeypatch.setattr(splitting, "_MOST_ROWS_TO_SORT", 10)
    X, seen = np.arange(20_000.0)[:, None], []
    y = np.where(X[:, 0] < 30, X[:, 0], 30).astype(int)  # thirty classes have one row each

    def note(y, prediction, weight):
        seen.append(y)
        return 0.0

    hb.train(X, y, loss="log_loss", validation_fraction=0.25, metric=note, **cases.PLAIN)
    assert set(seen[0]) == {30}
    assert len(seen[0]) == pytest.approx(5000, rel=0.05)


@pytest.mark.parametrize("budget", [0, 200_000])
@pytest.mark.parametrize("shape", [{"max_leaves": 40}, {"max_depth": 6}, {"symmetric": True}])
def test_histograms_that_are_dropped(budget, shape, monkeypatch):
    X, y = smooth(900)
    arguments = {"y": y, "preset": "plain", "n_estimators": 3, **shape}
    expected, make_settings = hb.train(X, **arguments).to_bytes(), _core.GrowthSettings

    def thrifty():
        settings = make_settings()
        settings.histogram_bytes = budget
        return settings

    monkeypatch.setattr(_core, "GrowthSettings", thrifty)
    assert hb.train(X, **arguments).to_bytes() == expected
    assert_same_model(X, arguments)


# Under "plain", random draws go by the order of the nodes, so only their sums can be had early.
@pytest.mark.parametrize(
    ("arguments", "most"),
    [({}, 20), ({"preset": "auto", "colsample": 0.8}, 20), ({"colsample": 0.8}, 40)],
)
def test_one_message_serves_several_splits(arguments, most):
    X, y = smooth(5000)
    arguments = {"preset": "plain", "max_leaves": 63, "learning_rate": 0.1} | arguments

    def messages(rounds):
        def work(comm, pieces):
            rows = Batches(lambda: pieces(X), comm)
            hb.train(rows, Pieces(pieces(y)), n_estimators=rounds, **arguments)
            return comm.transport.messages

        return on_workers(work, [0, 2500, 5000], [0, 1])[0]

    assert (messages(11) - messages(1)) / 10 < most  # a tree has 62 splits


@pytest.mark.parametrize(
    "arguments",
    [
        {"preset": "plain"},
        {"preset": "plain", "reg_gamma": 2.0, "max_depth": 5, "monotone": {0: 1}},
        {"preset": "plain", "split_noise": 0.5},
        {"preset": "auto"},
    ],
)
@pytest.mark.parametrize("has_ties", [False, True])
def test_splits_made_ahead_do_not_change_the_trees(arguments, has_ties):
    X, y = smooth(3000)
    if has_ties:  # every node of a level gains the same
        X = (np.arange(2048)[:, None] >> np.arange(8) & 1).astype(float)
        y = X @ 2.0 ** np.arange(8)
    arguments = arguments | {"y": y, "n_estimators": 8, "max_leaves": 27}
    assert_same_model(X, arguments, [0, 700, len(X)], [0, 1])


@pytest.mark.parametrize(("classes", "times"), [(3, 1.5), (12, 3)])
def test_the_trees_of_a_round_share_their_messages(classes, times):
    X, y = smooth(5000)
    grades = np.digitize(y, np.quantile(y, np.arange(1, classes) / classes))

    def messages(target, rounds, **loss):
        def work(comm, pieces):
            arguments = cases.PLAIN | loss | {"n_estimators": rounds, "max_leaves": 20}
            hb.train(Batches(lambda: pieces(X), comm), Pieces(pieces(target)), **arguments)
            return comm.transport.messages

        return on_workers(work, [0, 2500, 5000], [0, 1])[0]

    alone, together = (
        messages(target, 6, loss="log_loss") - messages(target, 1, loss="log_loss")
        for target in (y > 0, grades)
    )
    assert together < times * alone
    assert_same_model(
        X,
        cases.PLAIN | {"y": grades, "loss": "log_loss", "subsample": 0.8, "n_jobs": 2},
        [0, 900, 5000],
        [0, 1],
    )


def test_an_error_in_one_of_those_trees_ends_them_all():
    X, y = smooth(900)
    targets = np.tile(y, (5, 1)).T

    def work(comm, pieces):
        weights = Pieces(pieces(np.full(900, 1e5)))
        arguments = cases.PLAIN | {"sample_weight": weights, "initial_margin": [0, 0, 1e305, 0, 0]}
        hb.train(Batches(lambda: pieces(X), comm), Pieces(pieces(targets)), **arguments)

    with pytest.raises(ValueError, match="gradient of training row 0 is not finite"):
        on_workers(work, [0, 400, 900], [0, 1])


@pytest.mark.parametrize("leaves", [1, 5, 300])
@pytest.mark.parametrize("level", [0.5, 0.1, 0.75])
def test_quantiles_by_counting_are_those_of_repeated_rows(leaves, level):
    rng = np.random.default_rng(leaves)
    values = rng.choice([-1, 1, 1e-300, 1e300], 900) * rng.integers(0, 90, 900) / 7
    weights, leaf = 1.0 * rng.integers(1, 4, 900), rng.integers(-1, leaves, 900).astype(np.int32)

    def work(comm, pieces):
        own = [np.concatenate(pieces(each)) for each in (values, weights, leaf)]
        return GroupedRows(own[1], own[2], leaves, comm=comm).quantiles(own[0], level)

    repeated = [np.repeat(values[leaf == k], weights[leaf == k].astype(int)) for k in range(leaves)]
    expected = [
        np.quantile(x, level, method="averaged_inverted_cdf") if len(x) else 0 for x in repeated
    ]
    for found in [*on_workers(work), GroupedRows(weights, leaf, leaves).quantiles(values, level)]:
        np.testing.assert_allclose(found, expected, rtol=1e-14)
