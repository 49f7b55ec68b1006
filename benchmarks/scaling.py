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

import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from distributed import Client, wait

import hornbeam as hb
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


def speed(turns: int, rows: int = 4 * 10**6) -> None:
    X, y = make_table(rows)
    # A second cluster would take processor time even while idle.
    with cluster(2) as two:
        alone, shared = ([two, spread(two, X, count), spread(two, y, count)] for count in (1, 2))
        contestants = {
            "hornbeam": functools.partial(hb.dask.train, *shared, **PLAIN),
            "hornbeam, one worker": functools.partial(hb.dask.train, *alone, **PLAIN),
            "XGBoost": functools.partial(fit_xgboost, *shared),
            "LightGBM": functools.partial(fit_lightgbm, *shared),
        }
        report("4M x 28 on two one-thread workers", take_turns(contestants, turns), "s")
        two.run(count_traffic)
        hb.dask.train(*shared, **PLAIN)
        tally = two.run(lambda: hb.distributed.dask.transport.DaskTransport.tally).popitem()[1]
        messages, megabytes = tally["messages"] / (ROUNDS - 1), tally["bytes"] / (ROUNDS - 1) / 1e6
        print(f"  For a tree, a worker sends {messages:.1f} messages and {megabytes:.2f} MB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("case", choices=["same_model", "larger_than_memory", "speed"])
    parser.add_argument("--data", type=Path, help="the folder of flights.parquet")
    parser.add_argument("--cache", type=Path, default=Path("build/benchmarks"))
    parser.add_argument("--turns", type=int, default=2)
    arguments = parser.parse_args()
    print(describe_machine())
    if arguments.case == "same_model":
        same_model(arguments.data or parser.error("same_model needs --data"))
    elif arguments.case == "speed":
        speed(arguments.turns)
    else:
        larger_than_memory(arguments.cache)


if __name__ == "__main__":
    main()
