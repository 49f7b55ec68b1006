"""The cost of scoring a real request, with strings, gaps and a zoned time, on one thread.

The model is the default's for flights. Beside each form of request stand C on rows that are already
encoded, which is the floor, another installation of hornbeam with the same saved model, and the
peers' default models.
"""

import argparse
import ctypes
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa

import hornbeam as hb
from timing import describe_machine

HELD_OUT, REQUESTS, TURNS, SECONDS_A_TURN = 70_000, 32, 7, 0.05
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
    """Makes different requests, so that no path through the trees stays in the cache."""
    table = pa.ipc.open_file(cache / "requests.arrow").read_all()
    pieces = (table.take(np.arange(rows) + rows * number) for number in range(REQUESTS))
    return list(map(FORMS[form], pieces))


def scorer_of(model: hb.Model, form: str) -> Callable[[Any], Any]:
    return model.predict_one if form == "one dict" else partial(model.predict, n_jobs=1)


def time_turn(score: Callable[[Any], Any], requests: Sequence[Any]) -> float:
    """Gives the mean microseconds of a call."""
    score(requests[-1])
    calls, start = 0, time.perf_counter()
    while (elapsed := time.perf_counter() - start) < SECONDS_A_TURN:
        for request in requests[calls % REQUESTS :][:4]:
            score(request)
        calls += 4
    return elapsed / calls * 1e6


def serve_turns(cache: Path) -> None:
    """Times a turn for each line of input, as the other installation."""
    model, made = hb.load(cache / "flights.hbm"), {}
    for line in sys.stdin:
        if (case := CASES[int(line)]) not in made:
            made[case] = make_requests(cache, *case)
        score = scorer_of(model, case[0])
        print(time_turn(score, made[case]), float(np.sum(score(made[case][0]))), flush=True)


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


def contestants_for(cache: Path, case: tuple[str, int], peers: dict[str, Any]) -> dict[str, Any]:
    """Gives each contestant's function and its requests."""
    form, rows = case
    requests, library = make_requests(cache, form, rows), Library(cache / "flights.hbm")
    encoded = list(map(library.encode, make_requests(cache, "Arrow", rows)))
    found = {
        "hornbeam": (scorer_of(hb.load(cache / "flights.hbm"), form), requests),
        "C, encoded": (library.score, encoded),
    }
    for name, peer in peers.items():
        ways = peer.ways_to_score(form)
        found[name] = min(ways, key=lambda score: time_turn(score, requests)), requests
    return found


def compare(number: int, contestants: dict[str, Any], other: Any) -> dict[str, float]:
    score, requests = contestants["hornbeam"]
    answers = {float(np.sum(score(requests[0])))}
    score, requests = contestants["C, encoded"]
    answers.add(float(np.sum(score(requests[0]))))
    turns: dict[str, list[float]] = {name: [] for name in contestants}
    for _ in range(TURNS):
        for name, (score, requests) in contestants.items():
            turns[name].append(time_turn(score, requests))
        if other:
            print(number, file=other.stdin, flush=True)
            cost, answer = map(float, other.stdout.readline().split())
            turns.setdefault("other hornbeam", []).append(cost)
            answers.add(answer)
    if len(answers) > 1:
        raise SystemExit(f"hornbeam disagrees with itself on {CASES[number]}")
    return {name: min(costs) for name, costs in turns.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, help="the folder of flights.parquet")
    parser.add_argument("--other", help="a Python that has another release of hornbeam")
    parser.add_argument("--peers", nargs="*", default=["XGBoost", "LightGBM", "CatBoost"])
    parser.add_argument("--cache", type=Path, default=Path("build/benchmarks"))
    parser.add_argument("--serve", action="store_true", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    cache = arguments.cache
    if arguments.serve:
        return serve_turns(cache)
    if arguments.data is None:
        parser.error("--data is required")
    from request_peers import PEERS

    X, y = read_flights(arguments.data)
    cache.mkdir(parents=True, exist_ok=True)
    X[:HELD_OUT].to_feather(cache / "requests.arrow", compression="uncompressed")
    if not (cache / "flights.hbm").exists():
        hb.train(X[HELD_OUT:], y[HELD_OUT:]).save(cache / "flights.hbm")
    peers = {name: PEERS[name](X[HELD_OUT:], y[HELD_OUT:], cache) for name in arguments.peers}
    command = [arguments.other, __file__, "--serve", "--cache", cache]
    pipes: dict[str, Any] = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    other = arguments.other and subprocess.Popen(command, **pipes)
    print(
        f"{describe_machine()}\n{hb.load(cache / 'flights.hbm')}\nµs a call, and times hornbeam's"
    )
    for number, case in enumerate(CASES):
        costs = compare(number, contestants_for(cache, case, peers), other)
        ours = costs["hornbeam"]
        cells = (f"{name} {cost:,.1f} ({cost / ours:.2f})" for name, cost in costs.items())
        print(f"{case[0]}, {case[1]}: {'; '.join(cells)}", flush=True)
    return None


if __name__ == "__main__":
    main()
