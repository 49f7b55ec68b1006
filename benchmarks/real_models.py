"""Scoring and explaining from arrays on one thread, for default models and for peers' 500 trees.

With `--other`, that release trains the default models too, and both score its forests, but for the
cases of "each release's own model".
"""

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
OWN_MODEL = "100,000 rows of each release's own model"
CASES = [
    *product(["one row", "16 rows", "100,000 rows"], [*PEERS, *DEFAULTS]),
    *product([OWN_MODEL, "explain one row", "load, a row and a batch"], DEFAULTS),
]


def prepare(name: str, data: Path, path: Path) -> None:
    """Saves a model and its rows. Text becomes numbered categories, which an array can hold."""
    if name in PEERS:
        model, X = hb.load(stored_model(name, path.parent)[0]), make_table(ROWS, seed=2)[0]
    else:
        frame = pd.read_parquet(data / f"{name}.parquet")
        y, texts = frame.pop("target"), frame.select_dtypes(exclude="number")
        X = frame.assign(**{k: pd.factorize(texts[k])[0] for k in texts}).to_numpy(np.float64)
        loss = "log_loss" if y.dtype.kind in "iu" and y.nunique() < 100 else None
        model = hb.train(X, y, loss=loss, categorical=list(map(frame.columns.get_loc, texts)))
        X = X[np.random.default_rng(0).integers(len(X), size=ROWS)]
    np.save(path.with_name(f"{name}.npy"), X.astype(np.float64))
    model.save(path)


def model_path(arguments: argparse.Namespace, name: str, is_own: bool) -> Path:
    """Names this release's model, or else the one that both score."""
    by_other = arguments.serve or (arguments.other and not is_own)
    return Path(arguments.cache, f"{'other' if by_other else 'own'}-{name}.hbm")


def work_of(arguments: argparse.Namespace, number: int) -> Work:
    job, name = CASES[number]
    model = hb.load(model_path(arguments, name, is_own=job == OWN_MODEL))
    X = np.load(arguments.cache / f"{name}.npy")
    in_own_format = model_path(arguments, "saved-again", is_own=True)
    model.save(in_own_format)

    def start_up(rows: np.ndarray) -> np.ndarray:
        fresh = hb.load(in_own_format)
        fresh.predict_one(rows[0])
        return fresh.predict(rows, n_jobs=1)

    predict = partial(model.predict, n_jobs=1)
    return {
        "one row": Work(model.predict_one, X[:2000].tolist()),
        "16 rows": Work(predict, np.split(X[:3200], 200)),
        "100,000 rows": Work(predict, [X]),
        OWN_MODEL: Work(predict, [X], has_same_answers=False),
        "explain one row": Work(lambda x: model.explain(x, n_jobs=1).values, np.split(X[:9], 9)),
        "load, a row and a batch": Work(start_up, [X[:1000]]),
    }[job]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help=f"the folder of {DEFAULTS}")
    parser.add_argument("--cache", type=Path, default=Path("build/benchmarks"))
    parser.add_argument("--only", default="", help="a part of the titles of the cases to run")
    other_release.add_arguments(parser)
    arguments = parser.parse_args()
    for name in (*PEERS, *DEFAULTS):
        if not (path := model_path(arguments, name, is_own=True)).exists():
            prepare(name, arguments.data, path)
    if arguments.serve:
        return other_release.serve(partial(work_of, arguments))
    if arguments.other:
        other_release.prepare(arguments.other)
    print(f"{describe_machine()}\nµs a call, and times hornbeam's")
    other = other_release.start(arguments.other)
    for number, case in enumerate(CASES):
        if arguments.only in (title := ", ".join(case)):
            other_release.compare(title, number, {"hornbeam": work_of(arguments, number)}, other)
    return None


if __name__ == "__main__":
    main()
