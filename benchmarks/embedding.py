"""The default model for flights where services and data live. Run `make java javascript` first.

The programs in `embedding/` read rows with a cell on each line: a letter for its type, and its
value. For each byte of input they take a turn, and print the microseconds a row, one by one and in
a list, and the sum of their predictions.
"""

import argparse
import subprocess
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Any

import duckdb
import numpy as np
import onnxruntime
import polars as pl
import pyarrow as pa

import hornbeam as hb
from other_release import Work
from real_requests import HELD_OUT, read_flights
from timing import describe_machine, report, take_turns

PROGRAMS, ROWS, TURNS, COPIES = Path(__file__).with_suffix(""), 2000, 100, 15


def cell(value: Any) -> str:
    if isinstance(value, datetime):
        return f"t{value.timestamp():.0f}\n"
    return "m\n" if value is None else f"{'s' if isinstance(value, str) else 'n'}{value}\n"


def start_programs(cache: Path) -> dict[str, Any]:
    program, library = cache / "one_row", Path(hb.get_library())
    linked = [library, f"-Wl,-rpath,{library.parent}", "-o", program]
    subprocess.run(
        ["cc", "-O2", f"-I{hb.get_include()}", PROGRAMS / "one_row.c", *linked], check=True
    )
    commands = {
        "hornbeam": [program],
        "Java": ["java", "-cp", "build/java/hornbeam.jar", PROGRAMS / "OneRow.java"],
        "Node": ["node", PROGRAMS / "one_row.mjs"],
    }
    files, pipe = [cache / "flights.hbm", cache / "cells.txt"], subprocess.PIPE
    return {
        name: subprocess.Popen([*command, *files], stdin=pipe, stdout=pipe, text=True)
        for name, command in commands.items()
    }


def onnx_work(model: hb.Model, table: pa.Table, cache: Path) -> Work:
    """Runs the exported graph from Python, on inputs that are ready."""
    model.to_onnx(cache / "flights.onnx")
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(cache / "flights.onnx", options)
    numbers = dict(zip(model.columns, model.features(table).T, strict=False))
    columns = {
        each.name: table[each.name].fill_null("").to_numpy()[:, None]
        if each.type == "tensor(string)"
        else numbers[each.name][:, None].copy()
        for each in session.get_inputs()
    }
    np.testing.assert_allclose(session.run(["prediction"], columns)[0], model.predict(table), 1e-5)
    rows = [{name: x[at : at + 1] for name, x in columns.items()} for at in range(len(table))]
    return Work(partial(session.run, ["prediction"]), rows)


def time_languages(model: hb.Model, table: pa.Table, cache: Path) -> None:
    rows = table.to_pylist()
    (cache / "cells.txt").write_text("".join(cell(row[x]) for row in rows for x in model.columns))
    programs, onnx = start_programs(cache), onnx_work(model, table, cache)
    expected, costs = np.cumsum(model.predict(table))[-1], {}
    for _ in range(TURNS):
        for name, program in programs.items():
            print(file=program.stdin, flush=True)
            singly, listed, checksum = map(float, program.stdout.readline().split())
            if checksum != expected:
                raise SystemExit(f"{name} and Python disagree")
            costs.setdefault(name, []).append(singly)
            if name != "hornbeam":
                costs.setdefault(f"{name}, in a list", []).append(listed)
        costs.setdefault("onnxruntime, from Python", []).append(onnx.time_turn())
    for program in programs.values():
        program.communicate()
    report("One row, against C's row builder", {x: min(each) for x, each in costs.items()}, "µs")


def time_queries(model: hb.Model, table: pa.Table, threads: int) -> None:
    frame = pl.from_arrow(pa.concat_tables([table] * COPIES)).rechunk()
    connection = duckdb.connect(config={"threads": threads})
    connection.from_arrow(frame.to_arrow()).create("flights")
    hb.duckdb.register(connection, "late", model)
    query = frame.lazy().select(hb.polars.predict(model, n_jobs=threads).sum())
    sums = {
        "hornbeam": lambda: model.predict(frame, n_jobs=threads).sum(),
        "DuckDB": lambda: connection.sql("SELECT sum(late(f)) FROM flights f").fetchall()[0][0],
    }
    if threads == pl.thread_pool_size():
        sums["polars, streaming"] = lambda: query.collect(engine="streaming").item()
    np.testing.assert_allclose([each() for each in sums.values()], sums["hornbeam"](), 1e-12)
    costs = {name: x / len(frame) * 1e6 for name, x in take_turns(sums, 15).items()}
    report(f"A row of {len(frame):,} on {threads} threads, against predict", costs, "µs")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the folder of flights.parquet")
    parser.add_argument("--cache", type=Path, default=Path("build/benchmarks"))
    arguments = parser.parse_args()
    (X, y), cache = read_flights(arguments.data), arguments.cache.resolve()
    cache.mkdir(parents=True, exist_ok=True)
    if not (cache / "flights.hbm").exists():
        hb.train(X[HELD_OUT:], y[HELD_OUT:]).save(cache / "flights.hbm")
    model, table = hb.load(cache / "flights.hbm"), pa.table(X[:HELD_OUT])
    print(f"{describe_machine()}\n{model}")
    time_languages(model, table[:ROWS], cache)
    for threads in sorted({1, pl.thread_pool_size()}):
        time_queries(model, table, threads)


if __name__ == "__main__":
    main()
