"""hornbeam's defaults against CatBoost's: test loss, fitting time and scoring time."""

import argparse
import json
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import catboost
import numpy as np
import pandas as pd
from sklearn.metrics import log_loss, root_mean_squared_error
from sklearn.model_selection import train_test_split

import hornbeam as hb
from timing import describe_machine, take_turns

SMALL_ROWS, SMALL_TEST_ROWS, SCORED_ROWS = 2000, 20_000, 50_000


class Split(NamedTuple):
    task: str
    X: pd.DataFrame
    test: pd.DataFrame
    y: np.ndarray
    truth: np.ndarray


class Fitted(NamedTuple):
    loss: float
    seconds: float
    # Scores a large frame that is ready in the library's favourite form.
    score: Callable[[], Any]


def read_split(folder: Path, name: str, seed: int, rows: int | None) -> Split:
    task = json.loads((folder / "index.json").read_text())[name]["task"]
    X = pd.read_parquet(folder / f"{name}.parquet")
    y = X.pop("target").to_numpy()
    test_size = 0.25 if rows is None else min(len(y) - rows, SMALL_TEST_ROWS)
    strata = None if task == "regression" else y
    sizes = {"train_size": rows, "test_size": test_size}
    return Split(task, *train_test_split(X, y, random_state=seed, stratify=strata, **sizes))


def measure(
    split: Split, fit: Callable[[pd.DataFrame], Callable[..., Any]], fill: str | None
) -> Fitted:
    text = list(split.X.select_dtypes(exclude=["number", "bool"]))

    def prepare(frame: pd.DataFrame) -> pd.DataFrame:
        filled = frame if fill is None else frame.fillna(dict.fromkeys(text, fill))
        return filled.astype(dict.fromkeys(text, "category"))

    X, test = prepare(split.X), prepare(split.test)
    start = time.perf_counter()
    predict = fit(X)
    seconds = time.perf_counter() - start
    metric = root_mean_squared_error if split.task == "regression" else log_loss
    batch = test.iloc[np.arange(SCORED_ROWS) % len(test)]
    return Fitted(metric(split.truth, predict(test)), seconds, lambda: predict(batch))


def fit_hornbeam(split: Split, threads: int) -> Fitted:
    def fit(X: pd.DataFrame) -> Callable[..., Any]:
        loss = "squared_error" if split.task == "regression" else "log_loss"
        model = hb.train(X, split.y, loss=loss, n_jobs=threads)
        return lambda rows: model.predict(rows, n_jobs=threads)

    return measure(split, fit, None)


def fit_catboost(split: Split, threads: int) -> Fitted:
    def fit(X: pd.DataFrame) -> Callable[..., Any]:
        is_regression = split.task == "regression"
        kind = catboost.CatBoostRegressor if is_regression else catboost.CatBoostClassifier
        model = kind(thread_count=threads, verbose=0, allow_writing_files=False)
        model.fit(X, split.y, cat_features=list(X.select_dtypes("category")))
        predict = model.predict if is_regression else model.predict_proba
        return lambda rows: predict(rows, thread_count=threads)

    return measure(split, fit, "missing")  # it refuses a missing category


def compare(split: Split, threads: int) -> Iterator[float]:
    """hornbeam's and then CatBoost's loss, seconds to fit, and microseconds to score a row."""
    fits = {"hornbeam": fit_hornbeam(split, threads), "CatBoost": fit_catboost(split, threads)}
    scoring = take_turns({name: fitted.score for name, fitted in fits.items()}, 3)
    yield from (fitted.loss for fitted in fits.values())
    yield from (fitted.seconds for fitted in fits.values())
    yield from (1e6 * seconds / SCORED_ROWS for seconds in scoring.values())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="by default, the sets in peer_scores.json")
    parser.add_argument("--data", type=Path, required=True, help="the folder of Parquet files")
    parser.add_argument("--small", action="store_true", help=f"train on {SMALL_ROWS} rows")
    parser.add_argument("--seeds", type=int, nargs="+", default=[0], help="of the splits")
    parser.add_argument("--threads", type=int, default=2)
    options = parser.parse_args()
    print(describe_machine())
    print(
        "Each triple is hornbeam, CatBoost and their ratio: loss; seconds to fit; µs to score a row"
    )
    ratios: dict[str, list[np.ndarray]] = {"all": [], "without multiclass": []}
    for name in options.names or json.loads((options.data / "peer_scores.json").read_text()):
        splits = [
            read_split(options.data, name, seed, SMALL_ROWS if options.small else None)
            for seed in options.seeds
        ]
        logs = np.log([list(compare(split, options.threads)) for split in splits])
        pairs = np.exp(logs.mean(axis=0)).reshape(3, 2)
        triples = (f"{ours:10.5g}{theirs:10.5g}{ours / theirs:8.4f}" for ours, theirs in pairs)
        print(f"{name:20}" + "  ;".join(triples), flush=True)
        for group in ["all"] if splits[0].task == "multiclass" else ratios:
            ratios[group].append(pairs[:, 0] / pairs[:, 1])
    for group, rows in ratios.items():
        if rows:
            print(f"geometric means, {group}: {np.exp(np.log(rows).mean(axis=0)).round(4)}")


if __name__ == "__main__":
    main()
