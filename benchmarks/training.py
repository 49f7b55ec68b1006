"""Whole fits beside the peers, with equal rounds, leaves and bins, on two threads."""

import argparse
import functools
import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.model_selection import train_test_split

import hornbeam as hb
from learners import LEARNERS, Settings, fit_hornbeam
from memory import with_peak_memory
from synthetic import make_table, make_text
from timing import describe_machine, report, take_turns

Split = list[Any]  # training rows, test rows, training target, test target


def synthetic(rows: int, columns: int = 28, binary: bool = True) -> Split:
    X, y = make_table(rows + min(50_000, 10**8 // columns), columns, binary=binary)
    return [X[:rows], X[rows:], y[:rows], y[rows:]]


def real(path: Path) -> Split:
    frame = pd.read_parquet(path)
    y = frame.pop("target").to_numpy()
    X = frame.astype(dict.fromkeys(frame.select_dtypes(exclude="number"), "category"))
    return train_test_split(X, y, test_size=0.25, random_state=0, stratify=y)


def sparse_table(rows: int = 500_000, columns: int = 10_000) -> Split:
    """0.2% filled with uniform values; the log-odds are linear in a tenth of the columns."""
    generator = np.random.default_rng(0)
    X = sparse.random(rows + 50_000, columns, 0.002, "csr", np.float32, generator)
    weights = 3 * generator.standard_normal(columns) * (generator.random(columns) < 0.1)
    y = (generator.logistic(size=X.shape[0]) < X @ weights).astype(np.float32)
    return [X[:rows], X[rows:], y[:rows], y[rows:]]


def text(classes: int, empty_columns: int = 0) -> Split:
    X, y = make_text(10_000, classes)
    X.resize(10_000, X.shape[1] + empty_columns)
    return [X[:5000], X[5000:], y[:5000], y[5000:]]


@dataclass(frozen=True)
class Case:
    title: str
    data: Callable[[Path], Split]
    settings: Settings
    learners: tuple[str, ...] = tuple(LEARNERS)


BINARY, WITH_LIGHTGBM = Settings(), ("hornbeam", "LightGBM")
CASES = {
    "leaves": Case("1M x 28, 63 leaves", lambda _: synthetic(10**6), BINARY),
    "depth": Case("1M x 28, depth 6", lambda _: synthetic(10**6), Settings(depth=6, leaves=64)),
    "regression": Case(
        "1M x 28, 63 leaves, squared error",
        lambda _: synthetic(10**6, binary=False),
        Settings(classes=0),
    ),
    "wide": Case("100,000 x 500", lambda _: synthetic(100_000, 500), BINARY),
    "medium": Case("80,000 x 170", lambda _: synthetic(80_000, 170), BINARY),
    "flat": Case("200 x 20,000", lambda _: synthetic(200, 20_000), BINARY, WITH_LIGHTGBM),
    "text": Case("TF-IDF 5,000 x 20,000", lambda _: text(2), BINARY, WITH_LIGHTGBM),
    "empty": Case(
        "The same with 180,000 empty columns", lambda _: text(2, 180_000), BINARY, WITH_LIGHTGBM
    ),
    "topics": Case(
        "The same with 20 classes, 20 rounds",
        lambda _: text(20),
        Settings(classes=20, rounds=20),
        WITH_LIGHTGBM,
    ),
    "small": Case("5,000 x 20, 1,000 rounds", lambda _: synthetic(5000, 20), Settings(rounds=1000)),
    "flights": Case("flights", lambda folder: real(folder / "flights.parquet"), BINARY),
    "letter": Case("letter", lambda folder: real(folder / "letter.parquet"), Settings(classes=26)),
    "sparse": Case(
        "Sparse 500,000 x 10,000",
        lambda _: sparse_table(),
        BINARY,
        ("hornbeam", "XGBoost", "LightGBM", "CatBoost"),
    ),
    "exact": Case(
        "Exact splits, 100,000 x 28, depth 6",
        lambda _: synthetic(100_000),
        Settings(depth=6, leaves=64, exact=True),
        ("hornbeam", "XGBoost"),
    ),
}


def compare(case: Case, folder: Path, learners: list[str], turns: int) -> None:
    X, X_test, y, y_test = case.data(folder)
    predictors, peaks = {}, {}

    def fit(name: str) -> None:
        predictors[name], peak = with_peak_memory(lambda: LEARNERS[name](X, y, case.settings))
        peaks[name] = max(peak, peaks.get(name, 0))

    runs = {name: functools.partial(fit, name) for name in case.learners if name in learners}
    seconds = take_turns(runs, turns)
    metric = hb.metrics.log_loss if case.settings.classes else hb.metrics.rmse
    losses = {name: metric(y_test, predict(X_test)) for name, predict in predictors.items()}
    notes = {
        name: f"test {metric.__name__} {loss:.5f}, {peaks[name] / 1e6:.0f} MB"
        for name, loss in losses.items()
    }
    report(case.title, seconds, "s", notes)


def threads(turns: int) -> None:
    X, _, y, _ = synthetic(10**6)
    runs = {
        name: functools.partial(fit_hornbeam, X, y, replace(BINARY, threads=count))
        for name, count in (("hornbeam", 2), ("hornbeam, one thread", 1))
    }
    report("1M x 28, two threads against one", take_turns(runs, turns), "s")


def scale(turns: int) -> None:
    X, _, y, _ = synthetic(10**7)
    sizes = {"hornbeam": 10**6, "hornbeam, 10M rows": 10**7}
    runs = {n: functools.partial(fit_hornbeam, X[:k], y[:k], BINARY) for n, k in sizes.items()}
    costs = {name: s / sizes[name] * 1e6 for name, s in take_turns(runs, turns).items()}
    report("10M x 28 against 1M x 28", costs, "µs a row")
    if sys.platform == "linux":
        script = Path(__file__).with_name("memory.py")
        subprocess.run([sys.executable, str(script)], check=True)


def main() -> None:
    own_cases = {"threads": threads, "scale": scale}
    names = [*CASES, *own_cases]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", help=f"any of {', '.join(names)}; all by default")
    parser.add_argument("--data", type=Path, help="folder of flights.parquet and letter.parquet")
    parser.add_argument("--peers", nargs="*", choices=list(LEARNERS), default=list(LEARNERS))
    parser.add_argument("--turns", type=int, default=2)
    arguments = parser.parse_args()
    if unknown := set(arguments.cases) - set(names):
        parser.error(f"unknown cases: {', '.join(unknown)}")
    print(describe_machine())
    for name in arguments.cases or names:
        if name in own_cases:
            own_cases[name](arguments.turns)
        elif name in ("flights", "letter") and arguments.data is None:
            print(f"\n{name} needs --data, and is left out")
        else:
            compare(CASES[name], arguments.data, ["hornbeam", *arguments.peers], arguments.turns)


if __name__ == "__main__":
    main()
