"""The cost of scoring a real request, with strings, gaps and a zoned time, on one thread.

The model is the default's for flights. Beside each form of request stand C on rows that are already
encoded, which is the floor, and the peers' default models. With `--other`, that release trains the
model, as it may not read this one's files, and both score it.
"""

import argparse
import ctypes
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa

import hornbeam as hb
import other_release
from other_release import Work
from request_peers import PEERS
from timing import describe_machine

HELD_OUT, REQUESTS = 70_000, 32
FORMS: dict[str, Callable[[pa.Table], Any]] = {
    "one dict": lambda table: table.to_pylist()[0],
    "list of dicts": pa.Table.to_pylist,
    "pandas": pa.Table.to_pandas,
    "polars": pl.from_arrow,
    "Arrow": lambda table: table.combine_chunks().to_batches()[0],
}
CASES = [
    ("one dict", 1),
    *(("list of dicts", rows) for rows in (8, 32, 200)),
    *((form, rows) for form in ("pandas", "polars", "Arrow") for rows in (1, 32, 200)),
    ("Arrow", 2048),
]


def read_flights(data: Path) -> tuple[pd.DataFrame, pd.Series]:
    frame = pd.read_parquet(data / "flights.parquet").sample(frac=1, random_state=0)
    frame = frame.astype(dict.fromkeys(frame.select_dtypes("category"), "str"))
    hour, minute = divmod(frame["sched_dep_time"], 100)
    parts = frame[["month", "day"]].assign(year=2013, hour=hour, minute=minute)
    frame["departure"] = pd.to_datetime(parts).dt.tz_localize("America/New_York")
    return frame.drop(columns="target").reset_index(drop=True), frame["target"].to_numpy()


def make_requests(cache: Path, form: str, rows: int) -> list[Any]:
    table = pa.ipc.open_file(cache / "requests.arrow").read_all()
    pieces = (table.take(np.arange(rows) + rows * number) for number in range(REQUESTS))
    return list(map(FORMS[form], pieces))


def work_of(path: Path, number: int) -> Work:
    model, (form, rows) = hb.load(path), CASES[number]
    score = model.predict_one if form == "one dict" else partial(model.predict, n_jobs=1)
    return Work(score, make_requests(path.parent, form, rows))


class Library:
    """The C library, on rows that it has encoded beforehand."""

    def __init__(self, path: Path) -> None:
        self._calls, self._model = ctypes.CDLL(hb.get_library()), ctypes.c_void_p()
        self._require(self._calls.hornbeam_load(bytes(path), ctypes.byref(self._model)))

    def encode(self, batch: pa.RecordBatch) -> tuple[Any, ...]:
        schema, array = ctypes.create_string_buffer(72), ctypes.create_string_buffer(80)
        batch._export_to_c(ctypes.addressof(array), ctypes.addressof(schema))
        rows = (ctypes.c_double * (len(batch) * batch.num_columns))()
        self._require(self._calls.hornbeam_encode_arrow(self._model, schema, array, rows))
        return self._model, rows, ctypes.c_size_t(len(batch)), (ctypes.c_double * len(batch))()

    def score(self, arguments: tuple[Any, ...]) -> Any:
        self._require(self._calls.hornbeam_predict(*arguments))
        return arguments[-1]

    @staticmethod
    def _require(status: int) -> None:
        if status:
            raise SystemExit(f"the C library failed with the status {status}")


def contestants_for(path: Path, number: int, peers: dict[str, Any]) -> dict[str, Work]:
    ours, (form, rows) = work_of(path, number), CASES[number]
    library, batches = Library(path), make_requests(path.parent, "Arrow", rows)
    floor = Work(library.score, list(map(library.encode, batches)))
    if floor.checksum() != ours.checksum():
        raise SystemExit(f"Python and C disagree on {CASES[number]}")
    found = {"hornbeam": ours, "C, encoded": floor}
    for name, peer in peers.items():
        ways = (Work(score, ours.inputs) for score in peer.ways_to_score(form))
        found[name] = min(ways, key=Work.time_turn)
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the folder of flights.parquet")
    parser.add_argument("--peers", nargs="*", default=["XGBoost", "LightGBM", "CatBoost"])
    parser.add_argument("--cache", type=Path, default=Path("build/benchmarks"))
    other_release.add_arguments(parser)
    arguments = parser.parse_args()
    cache = arguments.cache
    path = cache / ("other-flights.hbm" if arguments.other else "flights.hbm")
    X, y = read_flights(arguments.data)
    cache.mkdir(parents=True, exist_ok=True)
    if arguments.other and not arguments.serve:
        other_release.prepare(arguments.other)
    elif not path.exists():
        hb.train(X[HELD_OUT:], y[HELD_OUT:]).save(path)
    if arguments.serve:
        return other_release.serve(partial(work_of, path))
    X[:HELD_OUT].to_feather(cache / "requests.arrow", compression="uncompressed")
    peers = {name: PEERS[name](X[HELD_OUT:], y[HELD_OUT:], cache) for name in arguments.peers}
    other = other_release.start(arguments.other)
    print(f"{describe_machine()}\n{hb.load(path)}\nµs a call, and times hornbeam's")
    for number, (form, rows) in enumerate(CASES):
        contestants = contestants_for(path, number, peers)
        other_release.compare(f"{form}, {rows}", number, contestants, other)
    return None


if __name__ == "__main__":
    main()
