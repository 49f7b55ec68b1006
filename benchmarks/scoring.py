"""Scoring beside other engines: one thread, 500 trees and 28 features unless stated."""

import argparse
import compileall
import functools
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import catboost
import numpy as np
import pandas as pd

import hornbeam as hb
from engines import Engine, hornbeam_engine, other_engines, source_engine
from hornbeam import _core
from peer_models import TREES, stored_model, train_lightgbm, train_xgboost
from synthetic import make_table
from timing import describe_machine, report, take_turns

FEATURES, TURNS = 28, 5
PEER_MODELS = {"xgboost": "XGBoost, depth 6", "lightgbm": "LightGBM, 63 leaves"}


def compare_batch(title: str, engines: dict[str, Engine], X: Any, turns: int = TURNS) -> None:
    is_array = isinstance(X, np.ndarray)
    inputs = {name: engine.prepare(X) if is_array else X for name, engine in engines.items()}
    expected = np.ravel(engines["hornbeam"].predict(inputs["hornbeam"]))
    for name, engine in engines.items():
        # Not every row: ONNX's converter rounds LightGBM's thresholds to float32.
        if np.isclose(np.ravel(engine.predict(inputs[name])), expected, atol=1e-5).mean() < 0.999:
            raise SystemExit(f"{name} and hornbeam disagree")
    runs = {name: functools.partial(e.predict, inputs[name]) for name, e in engines.items()}
    report(title, {n: s / len(X) * 1e6 for n, s in take_turns(runs, turns).items()}, "µs a row")


def held_to(isa: str, engine: Engine) -> Engine:
    def predict(X: Any) -> Any:
        before = _core.active_isa()
        _core.use_isa(isa)
        result = engine.predict(X)
        _core.use_isa(before)
        return result

    return Engine(predict)


def call_times(calls: dict[str, tuple[Callable[[Any], Any], list[Any]]]) -> dict[str, np.ndarray]:
    """Microseconds for each call, each on a fresh input, in turns of a tenth of the inputs."""
    times: dict[str, list[int]] = {name: [] for name in calls}
    for turn in range(10):
        for name, (call, inputs) in calls.items():
            call(inputs[0])
            for item in inputs[turn::10]:
                start = time.perf_counter_ns()
                call(item)
                times[name].append(time.perf_counter_ns() - start)
    return {name: np.array(values) / 1000 for name, values in times.items()}


class Cases:
    """Each public method is a case."""

    def __init__(self, data: Path | None, cache: Path) -> None:
        self._data, self._cache, self._engines = data, cache, {}
        self._training, self._rows = make_table(100_000), make_table(100_000, seed=2)[0]

    def _peer_model(self, library: str) -> tuple[hb.Model, dict[str, Engine]]:
        if library not in self._engines:
            path, booster = stored_model(library, self._cache)
            model = hb.load(path)
            engines = {"hornbeam": hornbeam_engine(model), **source_engine(booster)}
            self._engines[library] = model, engines | other_engines(booster, path, FEATURES)
        return self._engines[library]

    def _against_source(self, title: str, booster: Any, X: Any) -> None:
        engines = {"hornbeam": hornbeam_engine(hb.convert(booster)), **source_engine(booster)}
        compare_batch(title, engines, X, turns=3)

    def _real_table(self, name: str) -> tuple[pd.DataFrame, np.ndarray]:
        frame = pd.read_parquet(self._data / f"{name}.parquet").sample(frac=1, random_state=0)
        y = frame.pop("target").to_numpy()
        return frame.astype(dict.fromkeys(frame.select_dtypes(exclude="number"), "category")), y

    def own(self) -> None:
        """Each library scores 500 trees of depth 6 that it trained itself."""
        X, y = self._training
        model = hb.train(X, y, preset="plain", n_estimators=TREES)
        engines = {
            "hornbeam": hornbeam_engine(model),
            **source_engine(train_xgboost(X, y)),
            **source_engine(train_lightgbm(X, y, max_depth=6, num_leaves=64)),
        }
        runs = {name: functools.partial(e.predict, self._rows) for name, e in engines.items()}
        costs = {name: s / len(self._rows) * 1e6 for name, s in take_turns(runs, 3).items()}
        report("100,000 rows; each library's own 500 trees of depth 6", costs, "µs a row")

    def batch(self) -> None:
        for library, title in PEER_MODELS.items():
            engines = dict(self._peer_model(library)[1])
            for isa in _core.supported_isas()[:-1]:
                engines[f"hornbeam, {isa}"] = held_to(isa, engines["hornbeam"])
            compare_batch(f"100,000 rows; {title}", engines, self._rows)

    def catboost(self) -> None:
        peer = catboost.CatBoostClassifier(TREES, depth=6, verbose=0, allow_writing_files=False)
        peer.fit(*self._training)

        def predict(X: Any) -> np.ndarray:
            return peer.predict_proba(X, thread_count=1)[:, 1]

        ours = hornbeam_engine(hb.convert(peer))
        engines = {
            "hornbeam": ours,
            "hornbeam, by column": Engine(ours.predict, np.asfortranarray),
            "CatBoost": Engine(predict),
            "CatBoost, by column": Engine(predict, np.asfortranarray),
            "CatBoost, ready Pool": Engine(predict, catboost.Pool),
        }
        compare_batch("100,000 rows; CatBoost, depth 6", engines, self._rows, turns=10)

    def flights(self) -> None:
        X, y = self._real_table("flights")
        for name, train in (("XGBoost", train_xgboost), ("LightGBM", train_lightgbm)):
            title = f"flights, 100,000 rows of a pandas frame; {name}"
            self._against_source(title, train(X[100_000:], y[100_000:]), X[:100_000])

    def letter(self) -> None:
        frame, y = self._real_table("letter")
        X = frame.to_numpy(np.float32)
        for name, train, objective in (
            ("XGBoost", train_xgboost, "multi:softprob"),
            ("LightGBM", train_lightgbm, "multiclass"),
        ):
            booster = train(X, y, rounds=20, objective=objective, num_class=26)
            self._against_source(f"letter, 20 rounds of 26 classes; {name}", booster, X)

    def large_trees(self) -> None:
        leafwise = {"max_depth": 0, "max_leaves": 255, "grow_policy": "lossguide"}
        for name, booster in (
            ("XGBoost", train_xgboost(*self._training, **leafwise)),
            ("LightGBM", train_lightgbm(*self._training, num_leaves=255)),
        ):
            self._against_source(f"100,000 rows; {name}, 255 leaves", booster, self._rows)

    def one_row(self) -> None:
        rows = self._rows[:5000]
        for library, title in PEER_MODELS.items():
            model, engines = self._peer_model(library)
            calls = {
                n: (e.predict, [e.prepare(row[None]) for row in rows]) for n, e in engines.items()
            }
            dicts = [dict(zip(model.columns, row, strict=True)) for row in rows.tolist()]
            times = call_times(calls | {"hornbeam": (model.predict_one, dicts)})
            for percentile in (50, 99):
                costs = {name: np.percentile(each, percentile) for name, each in times.items()}
                report(
                    f"One row (hornbeam from a dict), percentile {percentile}; {title}", costs, "µs"
                )

    def small_batches(self) -> None:
        for library, title in PEER_MODELS.items():
            for size in (1, 8, 64, 512, 4096):
                batches = np.split(
                    self._rows[: size * max(20, 1000 // size)], max(20, 1000 // size)
                )
                engines = self._peer_model(library)[1].items()
                times = call_times(
                    {n: (e.predict, list(map(e.prepare, batches))) for n, e in engines}
                )
                report(
                    f"Batch of {size}; {title}", {n: np.median(t) for n, t in times.items()}, "µs"
                )

    def threads(self) -> None:
        model, X = self._peer_model("xgboost")[0], np.tile(self._rows, (10, 1))
        runs = {
            name: functools.partial(model.predict, X, n_jobs=threads)
            for name, threads in (("hornbeam", 2), ("hornbeam, one thread", 1))
        }
        # Many turns, since two cores are seldom both undisturbed on a shared machine.
        report("1,000,000 rows on two threads", take_turns(runs, 30), "s")

    def start_up(self) -> None:
        path = self._cache / "model.hbm"
        self._peer_model("xgboost")[0].save(path)
        compileall.compile_dir(Path(hb.__file__).parent, quiet=1)  # as installing does
        print("\nIn a fresh process, the median of 9")
        for title, before, timed in (
            ("import hornbeam, after numpy", "", "import hornbeam"),
            ("load, then one row", "import hornbeam", f"{LOAD}.predict_one([0.0] * 28)"),
            ("load, then 1,000 rows", "import hornbeam", f"{LOAD}.predict(X)"),
        ):
            command = [sys.executable, "-c", FRESH_PROCESS.format(before, timed), str(path)]
            seconds = np.median([float(subprocess.check_output(command)) for _ in range(9)])
            print(f"  {title:28}{seconds * 1000:10.1f} ms")


LOAD = "hornbeam.load(sys.argv[1])"
FRESH_PROCESS = """
import sys, time, numpy
X = numpy.linspace(-2, 2, 28_000).reshape(-1, 28)
{}
start = time.perf_counter()
{}
print(time.perf_counter() - start)
"""


def main() -> None:
    names = [name for name in vars(Cases) if not name.startswith("_")]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", help=f"any of {', '.join(names)}; all by default")
    parser.add_argument("--data", type=Path, help="folder of flights.parquet and letter.parquet")
    parser.add_argument("--cache", type=Path, default=Path("build/benchmarks"))
    arguments = parser.parse_args()
    if unknown := set(arguments.cases) - set(names):
        parser.error(f"unknown cases: {', '.join(unknown)}")
    arguments.cache.mkdir(parents=True, exist_ok=True)
    print(describe_machine())
    cases = Cases(arguments.data, arguments.cache)
    for name in arguments.cases or names:
        if name in ("flights", "letter") and arguments.data is None:
            print(f"\n{name} needs --data, and is left out")
        else:
            getattr(cases, name)()


if __name__ == "__main__":
    main()
