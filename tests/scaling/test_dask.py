"""Real worker processes on loopback."""

import _thread
import os
import signal
import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pytest
from distributed import Client, futures_of

import hornbeam as hb
from helpers import fit, mixed, smooth
from hornbeam.distributed.dask.partitions import without_unused_columns
from scaling import cases

FRAME = mixed()
ENDLESS = cases.PLAIN | {"n_estimators": 10**6, "learning_rate": 1e-6}
ONE_WORKER = "hornbeam.most-values-for-one-worker"


@pytest.fixture(scope="module")
def client():
    loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    config = {
        # It would take partitions that are not pinned from the workers that tests mean to kill.
        "distributed.scheduler.work-stealing": False,
        # A worker that is down this long after any of its deaths is not restarted.
        "distributed.deploy.lost-worker-timeout": "1h",
    }
    with dask.config.set(config), Client(n_workers=3, threads_per_worker=1, **loopback) as client:
        yield client


@pytest.fixture(autouse=True)
def small_tables_stay_spread():
    with dask.config.set({ONE_WORKER: 0}):
        yield


def spread(client, frame, workers=3, cuts=(0, 100, 200, 200, 431, None), is_pinned=True):
    """A frame whose partitions stay on this many workers, in turn. Pinned ones die with theirs."""
    addresses = sorted(client.nthreads())[:workers]
    parts = [
        client.submit(
            frame[start:end].copy,
            workers=[addresses[number % workers]],
            allow_other_workers=not is_pinned,
            pure=False,
        )
        for number, (start, end) in enumerate(pairwise(cuts))
    ]
    client.gather(parts)
    with dask.config.set({"dataframe.convert-string": False}):
        return dd.from_delayed(parts, meta=frame[:0], verify_meta=False)


def assert_is_idle(client):
    def is_training():
        import sys
        import traceback

        stacks = map(traceback.extract_stack, sys._current_frames().values())
        return any(frame.name == "fit_share" for stack in stacks for frame in stack)

    deadline = time.monotonic() + 20
    while any(client.run(is_training).values()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    client.wait_for_workers(2, timeout=60)
    again = hb.dask.train(client, spread(client, FRAME, 2), "y", **cases.PLAIN)
    assert again.to_bytes() == hb.train(FRAME, "y", **cases.PLAIN).to_bytes()


@pytest.mark.parametrize("workers", [1, 2, 3])
@pytest.mark.parametrize("case", ["quantiles", "tweedie", "rare class", "own metric", "continued"])
def test_any_number_of_workers_gives_the_same_bytes(case, workers, client):
    frame, arguments = (cases.for_option if case in cases.OPTIONS else cases.for_task)(case)
    model = hb.dask.train(client, spread(client, frame, workers), **arguments)
    assert model.to_bytes() == hb.train(frame, **arguments).to_bytes()


def test_every_transform_and_an_ordered_category(client):
    frame, arguments = cases.for_option("transforms")
    rows = spread(client, frame, 2)
    model = hb.dask.train(client, rows, **arguments | {"preset": "auto"})
    assert model.to_bytes() == hb.train(frame, **arguments | {"preset": "auto"}).to_bytes()
    np.testing.assert_array_equal(hb.dask.predict(model, rows).compute(), model.predict(frame))


def test_the_default_preset(client):
    settings = {"early_stopping_rounds": 1, "max_depth": 1, "validation_fraction": 0.3}
    model = hb.dask.train(client, spread(client, FRAME, 2), "y", **settings)
    assert model.to_bytes() == hb.train(FRAME, "y", **settings).to_bytes()


@pytest.mark.parametrize(("limit", "workers"), [(0, 3), (10**6, 1)])
def test_a_small_table_is_trained_on_one_worker(limit, workers, client, tmp_path):
    def noting_process(y, prediction, weight):
        (tmp_path / str(os.getpid())).touch()
        return 0.0

    settings = cases.PLAIN | {"metric": noting_process, "validation_fraction": 0.2}
    with dask.config.set({ONE_WORKER: limit}):
        model = hb.dask.train(client, spread(client, FRAME), "y", **settings)
    assert len(list(tmp_path.iterdir())) == workers
    assert model.to_bytes() == hb.train(FRAME, "y", **settings).to_bytes()


def test_ranking_after_the_shuffle_that_the_refusal_asks_for(client):
    frame, arguments = cases.for_option("ranking")
    rows = spread(client, frame).shuffle(on="query", shuffle_method="tasks").persist()
    held = cases.with_grades(cases.awkward_frame(seed=1))
    model = hb.dask.train(client, rows, eval_set=spread(client, held, 2), **arguments)
    in_order = pd.concat(client.gather(futures_of(rows)))
    assert model.to_bytes() == hb.train(in_order, eval_set=held, **arguments).to_bytes()


def test_a_table_whose_letters_run_to_megabytes(client):
    X, y = smooth(70_000, 5)
    frame = pd.DataFrame(X, columns=list("abcde")).assign(y=y)
    model = hb.dask.train(client, spread(client, frame, 2), "y", **cases.PLAIN)
    assert model.to_bytes() == hb.train(frame, "y", **cases.PLAIN).to_bytes()


def test_arrays_in_any_chunks(client):
    X, y = smooth()
    weights, held = np.arange(500) % 3, (X[:70] + 1, y[:70])
    model = hb.dask.train(
        client,
        da.from_array(X, (130, 2)),
        da.from_array(y, 77),
        sample_weight=da.from_array(weights),
        eval_set=tuple(map(da.from_array, held)),
        **cases.PLAIN,
    )
    expected = hb.train(X, y, sample_weight=weights, eval_set=held, **cases.PLAIN)
    assert model.to_bytes() == expected.to_bytes()


def test_series_from_parquet_and_an_eval_set_on_one_worker(client, tmp_path):
    dd.from_pandas(FRAME, npartitions=7).to_parquet(tmp_path, compute_kwargs={"scheduler": "sync"})
    frame, held = dd.read_parquet(tmp_path), mixed(seed=1)
    one = spread(client, held, 1)
    eval_set = {"X": one.drop(columns="y"), "y": one["y"]}
    model = hb.dask.train(
        client, frame.drop(columns="y"), frame.y, eval_set=eval_set, **cases.PLAIN
    )
    assert model.to_bytes() == hb.train(FRAME, "y", eval_set=held, **cases.PLAIN).to_bytes()


def test_several_eval_sets_and_lines_of_progress(client, capsys):
    held, given = mixed(seed=1), cases.PLAIN | {"metric": ["mape", "rmse"], "verbose": 2}
    frame, one = spread(client, FRAME, 2), spread(client, held, 1)
    model = hb.dask.train(client, frame, "y", eval_set=[frame, (one, one["y"])], **given)
    lines = capsys.readouterr().out
    assert model.to_bytes() == hb.train(FRAME, "y", eval_set=[FRAME, held], **given).to_bytes()
    assert lines == capsys.readouterr().out != ""


def test_only_the_selected_columns_are_read(client, tmp_path):
    """The other column's bytes are spoilt, so reading it would fail."""
    wide = FRAME.assign(unused=np.arange(600) / 7)
    for number in range(3):
        wide[number * 200 : (number + 1) * 200].to_parquet(path := tmp_path / f"{number}.parquet")
        chunk = pq.read_metadata(path).row_group(0).column(len(FRAME.columns))
        with path.open("r+b") as file:
            file.seek(chunk.dictionary_page_offset)
            file.write(b"\xff" * chunk.total_compressed_size)
    frame, names = dd.read_parquet(tmp_path), ["size", "count"]
    with pytest.raises(OSError, match="thrift"):
        hb.dask.train(client, frame, "y", **cases.PLAIN)
    expected = hb.train(FRAME[names], FRAME["y"], **cases.PLAIN).to_bytes()
    for X, y in [(frame[[*names, "y"]], "y"), (frame[names], frame["y"])]:
        assert hb.dask.train(client, X, y, **cases.PLAIN).to_bytes() == expected
    pair = frame[names], frame["y"]
    assert hb.dask.train(client, *pair, eval_set=pair, **cases.PLAIN).history


def test_features_and_target_share_one_shuffle():
    frame = dd.from_pandas(FRAME, npartitions=3).shuffle("count", shuffle_method="tasks")
    arguments, held = without_unused_columns({"X": frame[["size"]]}, {"y": frame["y"]})
    shuffles = [
        {each._name for each in part.expr.walk() if "Rearrange" in type(each).__name__}
        for part in (arguments["X"], held["y"])
    ]
    assert shuffles[0] == shuffles[1] != set()


def test_retries_do_not_hide_the_error(client):
    frame = spread(client, FRAME)
    with dask.annotate(retries=2), pytest.raises(ValueError, match="column 'z'"):
        hb.dask.train(client, frame, "z")


def test_callbacks_run_here_and_steer_the_workers(client):
    def steer(seen):
        def callback(state):
            seen.append((state.round, state.scores, state.model().to_bytes()))
            state.learning_rate /= 2
            if state.round == 3:
                state.stop()

        return cases.PLAIN | {"callbacks": callback, "validation_fraction": 0.2}

    here, there = [], []
    model = hb.dask.train(client, spread(client, FRAME), "y", **steer(there))
    assert model.to_bytes() == hb.train(FRAME, "y", **steer(here)).to_bytes()
    assert (there, model.n_rounds) == (here, 3)


def test_a_warning_reaches_the_caller_once(client):
    with pytest.warns(UserWarning, match="only 9 distinct whole numbers") as caught:
        hb.dask.train(client, spread(client, FRAME), "count", **cases.PLAIN)
    assert len(caught) == 1


def test_two_fits_share_a_cluster(client):
    frame = spread(client, FRAME)

    def both(seed):
        settings = cases.PLAIN | {"subsample": 0.5, "random_state": seed}
        return hb.dask.train(client, frame, "y", **settings), hb.train(FRAME, "y", **settings)

    with ThreadPoolExecutor(2) as pool:
        for model, expected in pool.map(both, [1, 2]):
            assert model.to_bytes() == expected.to_bytes()


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ({"loss": "cox"}, ValueError, "the cox loss"),
        ({"loss": hb.losses.LambdaRank()}, ValueError, "lambdarank loss needs group"),
        ({"group": "count"}, ValueError, r"partitions 0 and 1.*shuffle\(on='count'\)"),
        ({"max_bins": "exact"}, ValueError, "max_bins='exact'"),
        ({"loss": "poison"}, ValueError, "poison"),
        ({"y": "z"}, ValueError, "column 'z'"),
        ({"y": np.zeros(600)}, TypeError, "y must be a Dask collection"),
        ({"y": da.zeros(600, chunks=300)}, ValueError, "y has 2 partitions, but X has 5"),
        ({"y": da.zeros(600, chunks=120)}, ValueError, r"in partition \d, y has 120 rows"),
        ({"X": FRAME}, TypeError, "X must be a Dask frame"),
        ({"eval_set": FRAME}, TypeError, "eval_set's X must be a Dask frame"),
    ],
)
@pytest.mark.parametrize("limit", [0, 10**6], ids=["spread", "on one worker"])
def test_refusals(arguments, error, message, limit, client):
    with dask.config.set({ONE_WORKER: limit}), pytest.raises(error, match=message):
        hb.dask.train(client, **{"X": spread(client, FRAME), "y": "y", **arguments})


def test_bad_rows_on_one_worker_stop_them_all(client):
    frame = FRAME.assign(y=FRAME["y"].mask(FRAME.index == 150))
    with pytest.raises(ValueError, match=r"(?s)y is missing.*partitions \[1, 4\]") as caught:
        hb.dask.train(client, spread(client, frame), "y")
    assert caught.value.model is None
    assert_is_idle(client)


def test_an_error_mid_fit_carries_the_finished_rounds(client):
    class Fragile(hb.losses.Loss):
        def gradients(self, y, margin):
            self.calls = getattr(self, "calls", 0) + 1
            if self.calls == 9 and len(y) == 269:
                raise ArithmeticError("the ninth call")
            return margin - y, 1.0

    settings = ENDLESS | {"initial_margin": 0}
    with pytest.raises(ArithmeticError, match="the ninth call") as caught:
        hb.dask.train(client, spread(client, FRAME), "y", loss=Fragile(), **settings)
    model = caught.value.model
    assert model.n_rounds == 7  # one call came before the first round
    np.testing.assert_array_equal(
        model.predict(FRAME), hb.train(FRAME, "y", **settings | {"n_estimators": 7}).predict(FRAME)
    )
    assert_is_idle(client)


def test_ctrl_c_leaves_the_cluster_usable(client):
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job ignores it

    def interrupt_soon(state):
        if state.round == 2:
            threading.Timer(0.05, _thread.interrupt_main).start()

    with pytest.raises(KeyboardInterrupt) as caught:
        hb.dask.train(client, spread(client, FRAME), "y", callbacks=interrupt_soon, **ENDLESS)
    assert caught.value.model.n_rounds >= 2
    assert_is_idle(client)


def test_a_client_that_leaves_ends_its_fit(client):
    other = Client(client.scheduler.address, set_as_default=False)
    frame, started = spread(other, FRAME), threading.Event()
    with ThreadPoolExecutor(1) as pool:
        settings = ENDLESS | {"callbacks": lambda _: started.set()}
        running = pool.submit(hb.dask.train, other, frame, "y", **settings)
        assert started.wait(60)
        other.close()
        assert running.exception(60).model.n_rounds >= 1
    assert_is_idle(client)


def test_a_call_on_a_client_whose_loop_has_stopped_ends_too(client, monkeypatch):
    other = Client(client.scheduler.address, set_as_default=False)
    loop, frame = other.loop.asyncio_loop, spread(other, FRAME)
    # A closing client's loop takes calls for a moment after it has stopped running them.
    monkeypatch.setattr(loop, "close", lambda: None)
    with pytest.raises(RuntimeError, match="client was closed") as caught:
        hb.dask.train(other, frame, "y", callbacks=lambda _: other.close(), **ENDLESS)
    assert caught.value.model.n_rounds == 1
    monkeypatch.undo()
    loop.close()
    assert_is_idle(client)


def test_predictions_are_lazy_and_keep_the_index(client):
    indexed = FRAME.set_axis(np.arange(600) * 2)
    frame, classes = dd.from_pandas(indexed, npartitions=3), FRAME["count"].astype(str)
    model = fit(FRAME, "y", offset="count")
    for offset in (None, frame["count"]):
        found = client.compute(hb.dask.predict(model, frame, offset=offset)).result()
        expected = pd.Series(model.predict(FRAME), indexed.index, name="prediction")
        pd.testing.assert_series_equal(found, expected)
    model = fit(FRAME[["size", "kind"]], classes)
    found = client.compute(hb.dask.predict(model, frame)).result()
    assert list(found.columns) == model.classes
    np.testing.assert_array_equal(found, model.predict(FRAME))


@pytest.mark.parametrize("outputs", [1, 2])
def test_predictions_of_an_array(outputs, client):
    X, y = smooth()
    model = fit(X, np.c_[y, -y][:, :outputs])
    lazy = hb.dask.predict(model, da.from_array(X, (130, 2)), offset=da.from_array(y, 77))
    assert lazy.shape == model.predict(X).shape
    np.testing.assert_array_equal(client.compute(lazy).result(), model.predict(X, offset=y))


def process_of(client, rank):
    """The address and process id of one of the three workers, once all are back."""
    client.wait_for_workers(3, timeout=60)
    return sorted(client.run(os.getpid).items())[rank]


def killing_at(rounds):
    """A callback that kills the given process after each of the given rounds."""

    def kill(state):
        if state.round in rounds:
            os.kill(rounds[state.round], signal.SIGKILL)

    return kill


def slowing(seen, last=None):
    def callback(state):
        seen.append((state.round, state.scores, state.model().predict(FRAME).tobytes()))
        state.learning_rate *= 0.9
        if state.round == last:
            state.stop()

    return callback


def test_a_fit_goes_on_without_its_leader(client, capsys):
    held, here, there = mixed(seed=1), [], []
    settings = cases.PLAIN | {"n_estimators": 12, "subsample": 0.7, "colsample": 0.7}
    settings |= {"early_stopping_rounds": 3, "verbose": 2}
    callbacks = [slowing(there), killing_at({5: process_of(client, 0)[1]})]
    frame, eval_set = (spread(client, rows, is_pinned=False) for rows in (FRAME, held))
    model = hb.dask.train(client, frame, "y", eval_set=eval_set, callbacks=callbacks, **settings)
    lines = capsys.readouterr().out
    expected = hb.train(FRAME, "y", eval_set=held, callbacks=slowing(here), **settings)
    assert (model.to_bytes(), there, lines) == (expected.to_bytes(), here, capsys.readouterr().out)
    assert_is_idle(client)


def test_a_fit_goes_on_after_a_loss_in_the_search_and_another_in_the_refit(client, tmp_path):
    (_, first), (_, second), (_, last) = (process_of(client, rank) for rank in (1, 2, 0))

    class Counting(hb.losses.Loss):
        def gradients(self, y, margin):
            with (tmp_path / str(os.getpid())).open("a") as file:
                file.write(".")
            return margin - y, 1.0

        def value(self, y, margin):
            return np.square(margin - y)

    def killing_metric(y, prediction, weight):
        scored.append(None)
        if os.getpid() == first and len(scored) == 12:  # only the search holds rows out
            os.kill(first, signal.SIGKILL)
        return cases.mean_error(y, prediction, weight)

    settings = {"early_stopping_rounds": 2, "validation_fraction": 0.3, "metric": killing_metric}
    settings |= {"max_depth": 1, "initial_margin": 0, "derived_features": [], "loss": Counting()}
    settings |= {"preset": "fast", "learning_rate": 0.6}
    scored, here, there, frame = [], [], [], spread(client, FRAME, is_pinned=False)
    callbacks = [slowing(there, 6), killing_at({4: second})]
    model = hb.dask.train(client, frame, "y", callbacks=callbacks, **settings)
    expected = hb.train(FRAME, "y", callbacks=slowing(here, 6), **settings)
    assert (model.to_bytes(), there) == (expected.to_bytes(), here)
    assert set(client.run(os.getpid).values()) & {first, second, last} == {last}
    calls, unbroken = ((tmp_path / str(pid)).stat().st_size for pid in (last, os.getpid()))
    assert calls < unbroken + 30  # for setting up again; to grow the trees again would be far more


def test_a_small_table_starts_again_on_another_worker(client):
    here, there = [], []
    callbacks = [slowing(there), killing_at({2: process_of(client, 1)[1]})]
    frame = spread(client, FRAME, cuts=(0, 50, 550, None), is_pinned=False)
    with dask.config.set({ONE_WORKER: 10**6}):
        model = hb.dask.train(client, frame, "y", callbacks=callbacks, **cases.PLAIN)
    expected = hb.train(FRAME, "y", callbacks=slowing(here), **cases.PLAIN)
    assert (model.to_bytes(), there) == (expected.to_bytes(), here)


def test_the_recoveries_are_bounded_and_the_caller_can_go_on(client):
    (_, first), (doomed, second) = process_of(client, 2), process_of(client, 1)
    settings = cases.PLAIN | {"n_estimators": 12, "subsample": 0.7, "colsample": 0.7}
    frame, kill = spread(client, FRAME, is_pinned=False), killing_at({2: first, 5: second})
    with (
        dask.config.set({"hornbeam.most-recoveries": 1}),
        pytest.raises(hb.dask.WorkerLostError, match=doomed) as caught,
    ):
        hb.dask.train(client, frame, "y", callbacks=kill, **settings)
    assert caught.value.model.n_rounds == 5
    rest = settings | {"n_estimators": 7, "init_model": caught.value.model}
    resumed, unbroken = hb.dask.train(client, frame, "y", **rest), hb.train(FRAME, "y", **settings)
    np.testing.assert_array_equal(resumed.predict(FRAME), unbroken.predict(FRAME))


@pytest.mark.parametrize("is_pinned", [True, False], ids=["pinned", "shuffled anew"])
def test_rows_that_cannot_be_had_again_end_the_fit(is_pinned, client):
    kill = killing_at({2: process_of(client, 1)[1]})
    frame = spread(client, FRAME, is_pinned=is_pinned)
    frame = frame.map_partitions(
        lambda rows: rows.sample(frac=1, random_state=os.getpid()), meta=frame._meta
    )
    message = "cannot compute its partitions again" if is_pinned else "partition 1 of X had other"
    with pytest.raises(hb.dask.WorkerLostError, match=message) as caught:
        hb.dask.train(client, frame, "y", callbacks=kill, **cases.PLAIN)
    assert caught.value.model.n_rounds == 2
    assert_is_idle(client)


@pytest.mark.parametrize("can_recompute", [False, True])
def test_an_only_worker_that_restarts_on_its_port(can_recompute):
    def kill_and_wait(state):
        if state.round == 3:
            (old,) = alone.run(os.getpid).values()
            os.kill(old, signal.SIGKILL)
            deadline = time.monotonic() + 60
            for count in (0, 1):
                while len(alone.nthreads()) != count:
                    assert time.monotonic() < deadline
                    time.sleep(0.01)

    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "worker_port": port}
    with Client(n_workers=1, threads_per_worker=1, set_as_default=False, **loopback) as alone:
        part = alone.submit(FRAME.copy) if can_recompute else alone.scatter(FRAME)
        frame = dd.from_delayed([part], meta=FRAME[:0], verify_meta=False)
        if can_recompute:
            model = hb.dask.train(alone, frame, "y", callbacks=kill_and_wait, **cases.PLAIN)
            assert model.to_bytes() == hb.train(FRAME, "y", **cases.PLAIN).to_bytes()
            return
        with pytest.raises(hb.dask.WorkerLostError, match=f":{port}.*scattered") as caught:
            hb.dask.train(alone, frame, "y", callbacks=kill_and_wait, **cases.PLAIN)
    assert caught.value.model.n_rounds == 3
