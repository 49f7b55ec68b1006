"""Training from batches and on Dask: the same model, in how much memory and time. Linux only."""

import argparse
import functools
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from distributed import Client, wait

import hornbeam as hb
from network import address_of, network
from synthetic import make_table
from timing import describe_machine, report, take_turns

ROUNDS = 100
PLAIN = {"preset": "plain", "n_estimators": ROUNDS, "max_leaves": 63, "min_samples_leaf": 20}


@contextmanager
def cluster(workers: int) -> Iterator[Client]:
    loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "memory_limit": 0}
    with Client(n_workers=workers, threads_per_worker=1, **loopback) as client:
        yield client


def spread(client: Client, values: np.ndarray, count: int, partitions: int = 8) -> da.Array:
    """In memory, and evenly over `count` of the workers."""
    workers, blocks = sorted(client.nthreads())[:count], []
    for number, part in enumerate(np.array_split(values, partitions)):
        future = client.scatter(part, workers=workers[number % count], hash=False)
        blocks.append(da.from_delayed(future, part.shape, part.dtype))
    array = client.persist(da.concatenate(blocks))
    wait(futures := client.futures_of(array))
    held = Counter(min(holders) for holders in client.who_has(futures).values())
    if held != dict.fromkeys(workers, partitions // count):
        raise SystemExit(f"Dask moved the partitions: {held}")
    return array


def same_model(data: Path) -> None:
    """Flights, with a quarter held out."""
    import polars as pl
    import pyarrow.dataset

    frame = pd.read_parquet(data / "flights.parquet").sample(frac=1, random_state=0)
    test, frame = frame[: len(frame) // 4], frame[len(frame) // 4 :].reset_index(drop=True)
    print("\nflights: whether the predictions have the bits of the in-memory model's, and log loss")
    with tempfile.TemporaryDirectory() as folder:
        frame.to_parquet(Path(folder, "flights.parquet"), row_group_size=37_000)
        for params in (PLAIN | {"subsample": 0.8, "early_stopping_rounds": 10}, {"preset": "auto"}):
            expected = hb.train(frame, "target", **params).predict(test)

            def check(title: str, model: hb.Model, expected: Any = expected) -> None:
                found = model.predict(test)
                loss = hb.metrics.log_loss(test["target"], found)
                same = np.array_equal(found, expected)
                print(f"  {model.params.preset:6}{title:28}{same} {loss:.5f}", flush=True)

            check("Arrow dataset", hb.train(pyarrow.dataset.dataset(folder), "target", **params))
            check("polars LazyFrame", hb.train(pl.scan_parquet(folder), "target", **params))
            for workers, partitions in ((1, 4), (2, 7), (3, 23)):
                with cluster(workers) as client:
                    parts = client.persist(dd.from_pandas(frame, npartitions=partitions))
                    wait(parts)
                    client.rebalance()
                    holders = sum(map(bool, client.has_what().values()))
                    model = hb.dask.train(client, parts, "target", **params)
                    check(f"{holders} workers, {partitions} partitions", model)


def larger_than_memory(cache: Path, files: int = 30) -> None:
    """A file is a million rows."""
    folder = cache / "parquet"
    folder.mkdir(parents=True, exist_ok=True)
    for number in range(files):
        if not (path := folder / f"{number:02}.parquet").exists():
            X, y = make_table(10**6, seed=number)
            # The jitter uses every bit of a float64, so that the files cannot be compressed.
            X = X + np.random.default_rng(number).random(X.shape) * 1e-7
            columns = {f"x{index}": column for index, column in enumerate(X.T)}
            pq.write_table(pa.table(columns | {"y": y.astype(np.float64)}), path)
    print(f"\n{files}M x 28 from float64 Parquet: the peak memory of the whole process", flush=True)
    for library in ("pyarrow", "polars"):
        script = Path(__file__).with_name("memory.py")
        subprocess.run([sys.executable, script, library, folder], check=True)


def count_traffic() -> None:
    """Runs on a worker, which then keeps a tally of what it sends."""
    from hornbeam.distributed.dask.transport import DaskTransport

    send, DaskTransport.tally = DaskTransport.send, Counter()

    def counted(transport: DaskTransport, rank: int, content: bytes, step: str) -> None:
        if transport.round > 0:
            DaskTransport.tally.update(messages=1, bytes=len(content))
        send(transport, rank, content, step)

    DaskTransport.send = counted


def fit_xgboost(client: Client, X: da.Array, y: da.Array) -> None:
    from xgboost import dask

    settings = {"objective": "binary:logistic", "eta": 0.1, "max_bin": 255, "nthread": 1}
    settings |= {"max_leaves": 63, "max_depth": 0, "grow_policy": "lossguide"}
    dask.train(client, settings, dask.DaskQuantileDMatrix(client, X, y, max_bin=255), ROUNDS)


def fit_lightgbm(client: Client, X: da.Array, y: da.Array) -> None:
    from lightgbm import DaskLGBMClassifier

    # With use_quantized_grad, LightGBM 4.7 fails one of its own checks on two workers.
    settings = {"num_leaves": 63, "reg_lambda": 1, "verbose": -1}
    DaskLGBMClassifier(n_estimators=ROUNDS, client=client, **settings).fit(X, y)


def speed(two: Client, turns: int, rows: int, is_default: bool) -> None:
    """Times two workers beside one of them: under the default, or else beside the peers."""
    X, y = make_table(rows)
    # A second cluster would take processor time even while idle.
    alone, shared = ([two, spread(two, X, count), spread(two, y, count)] for count in (1, 2))
    params = {} if is_default else PLAIN
    contestants = {
        "hornbeam": functools.partial(hb.dask.train, *shared, **params),
        "hornbeam, one worker": functools.partial(hb.dask.train, *alone, **params),
    }
    if not is_default:
        contestants["XGBoost"] = functools.partial(fit_xgboost, *shared)
        contestants["LightGBM"] = functools.partial(fit_lightgbm, *shared)
    two.run(count_traffic)
    report(f"{rows:,} x 28 on two one-thread workers", take_turns(contestants, turns), "s")
    if not is_default:
        tally = two.run(lambda: hb.distributed.dask.transport.DaskTransport.tally).popitem()[1]
        messages, size = (tally[x] / (ROUNDS - 1) / turns for x in ("messages", "bytes"))
        print(f"  For a tree, a worker sends {messages:.1f} messages and {size / 1e6:.2f} MB")


def across_a_network(delay: float) -> None:
    """Runs this script again as the client of a scheduler and two workers, on three hosts."""
    scheduler, quiet = f"tcp://{address_of(0)}:8786", {"stderr": subprocess.DEVNULL}
    print(f"\nWith {delay * 1000:g} ms of delay each way", flush=True)
    with network(3, delay) as hosts:
        hosts.start(
            0, "-m", "dask", "scheduler", "--host", address_of(0), "--no-dashboard", **quiet
        )
        for host in (1, 2):
            options = ["--host", address_of(host), "--nthreads=1", "--memory-limit=0", "--no-nanny"]
            hosts.start(
                host, "-m", "dask", "worker", scheduler, *options, "--no-dashboard", **quiet
            )
        if hosts.start(0, *sys.argv, "--scheduler", scheduler).wait():
            raise SystemExit("the client failed")


def small_table(data: Path, turns: int) -> None:
    frame = pd.read_parquet(data / "flights.parquet").sample(frac=0.75, random_state=0)
    frame, seconds = frame.reset_index(drop=True), {}
    for workers in (3, 1) * turns:
        with cluster(workers) as client:
            wait(parts := client.persist(dd.from_pandas(frame, npartitions=6)))
            client.rebalance()
            name = "hornbeam" if workers == 1 else "hornbeam, three workers"
            fit = functools.partial(hb.dask.train, client, parts, "target")
            seconds[name] = min(take_turns({name: fit}, 1)[name], seconds.get(name, np.inf))
    report("The default on flights, against one worker", seconds, "s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    cases = ["same_model", "larger_than_memory", "small_table", "speed", "network"]
    parser.add_argument("case", choices=cases)
    parser.add_argument("--data", type=Path, help="the folder of flights.parquet")
    parser.add_argument("--cache", type=Path, default=Path("build/benchmarks"))
    parser.add_argument("--turns", type=int, default=2)
    parser.add_argument("--rows", type=int, default=4 * 10**6)
    parser.add_argument("--default", action="store_true", help="time the default preset")
    parser.add_argument("--scheduler", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.case in ("same_model", "small_table") and not arguments.data:
        parser.error(f"{arguments.case} needs --data")
    print(describe_machine())
    if arguments.case != "small_table":  # any other is to be spread, whatever its size
        dask.config.set({"hornbeam.most-values-for-one-worker": 0})
    if arguments.case == "same_model":
        same_model(arguments.data)
    elif arguments.case == "small_table":
        small_table(arguments.data, arguments.turns)
    elif arguments.case == "speed" or arguments.scheduler:
        with Client(arguments.scheduler) if arguments.scheduler else cluster(2) as two:
            two.wait_for_workers(2)
            speed(two, arguments.turns, arguments.rows, arguments.default)
    elif arguments.case == "network":
        for delay in (0, 0.001):
            across_a_network(delay)
    else:
        larger_than_memory(arguments.cache)


if __name__ == "__main__":
    main()
