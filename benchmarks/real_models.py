"""Scoring and explaining from arrays on one thread, for default models and for peers' 500 trees."""

import argparse
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd

import hornbeam as hb
import other_release
from other_release import Work
from peer_models import stored_model
from synthetic import make_table
from timing import describe_machine

PEERS, DEFAULTS = ("xgboost", "lightgbm"), ("california_housing", "adult", "letter")
ROWS = 100_000
CASES = [
    *product(["one row", "16 rows", "100,000 rows"], [*PEERS, *DEFAULTS]),
    *product(["explain one row", "load, a row and a batch"], DEFAULTS),
]


def prepare(name: str, data: Path, cache: Path) -> None:
    """Saves a model and its rows. Text becomes numbered categories, which an array can hold."""
    if name in PEERS:
        model, X = hb.load(stored_model(name, cache)[0]), make_table(ROWS, seed=2)[0]
    else:
        frame = pd.read_parquet(data / f"{name}.parquet")
        y, texts = frame.pop("target"), frame.select_dtypes(exclude="number")
        X = frame.assign(**{k: pd.factorize(texts[k])[0] for k in texts}).to_numpy(np.float64)
        loss = "log_loss" if y.dtype.kind in "iu" and y.nunique() < 100 else None
        model = hb.train(X, y, loss=loss, categorical=list(map(frame.columns.get_loc, texts)))
        X = X[np.random.default_rng(0).integers(len(X), size=ROWS)]
    np.save(cache / f"{name}.npy", X.astype(np.float64))
    model.save(cache / f"array-{name}.hbm")


def work_of(cache: Path, number: int) -> Work:
    job, name = CASES[number]
    path, X = cache / f"array-{name}.hbm", np.load(cache / f"{name}.npy")
    model = hb.load(path)

    def start_up(rows: np.ndarray) -> np.ndarray:
        fresh = hb.load(path)
        fresh.predict_one(rows[0])
        return fresh.predict(rows, n_jobs=1)

    predict = partial(model.predict, n_jobs=1)
    return {
        "one row": Work(model.predict_one, X[:2000].tolist()),
        "16 rows": Work(predict, np.split(X[:3200], 200)),
        "100,000 rows": Work(predict, [X]),
        "explain one row": Work(lambda x: model.explain(x, n_jobs=1).values, np.split(X[:9], 9)),
        "load, a row and a batch": Work(start_up, [X[:1000]]),
    }[job]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help=f"the folder of {DEFAULTS}")
    parser.add_argument("--cache", type=Path, default=Path("build/benchmarks"))
    other_release.add_arguments(parser)
    arguments = parser.parse_args()
    cache = arguments.cache
    if arguments.serve:
        return other_release.serve(partial(work_of, cache))
    for name in (*PEERS, *DEFAULTS):
        if not (cache / f"array-{name}.hbm").exists():
            prepare(name, arguments.data, cache)
        print(name, hb.load(cache / f"array-{name}.hbm"))
    print(f"{describe_machine()}\nµs a call, and times hornbeam's")
    other = other_release.start(arguments.other)
    for number, case in enumerate(CASES):
        other_release.compare(", ".join(case), number, {"hornbeam": work_of(cache, number)}, other)
    return None


if __name__ == "__main__":
    main()
