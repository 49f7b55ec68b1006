"""Splits of the public data sets, and default fits to them."""

import json
import time
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import catboost
import numpy as np
import pandas as pd
from sklearn.metrics import log_loss, root_mean_squared_error
from sklearn.model_selection import train_test_split

import hornbeam as hb

THREADS, _MOST_TEST_ROWS = 2, 20_000

Predict = Callable[[pd.DataFrame], Any]


class Split(NamedTuple):
    task: str
    X: pd.DataFrame
    test: pd.DataFrame
    y: np.ndarray
    truth: np.ndarray

    def loss_of(self, predict: Predict) -> float:
        metric = root_mean_squared_error if self.task == "regression" else log_loss
        return metric(self.truth, predict(self.test))


def read_index(folder: Path, name: str = "index") -> dict[str, Any]:
    return json.loads((folder / f"{name}.json").read_text())


def suite(folder: Path, title: str) -> list[str]:
    return [name for name, facts in read_index(folder).items() if facts.get("suite") == title]


def read_split(folder: Path, name: str, seed: int = 0, rows: int | None = None) -> Split:
    """Tests on a random quarter, or else trains on `rows`. Labels become pandas categories."""
    task, X = read_index(folder)[name]["task"], pd.read_parquet(folder / f"{name}.parquet")
    y = X.pop("target").to_numpy()
    if read_index(folder)[name].get("suite") == "tables":
        X = X.astype(dict.fromkeys(_strings(X), "category"))
    test_size = 0.25 if rows is None else min(len(y) - rows, _MOST_TEST_ROWS)
    strata = None if task == "regression" else y
    sizes = {"train_size": rows, "test_size": test_size}
    return Split(task, *train_test_split(X, y, random_state=seed, stratify=strata, **sizes))


def _strings(frame: pd.DataFrame) -> list[str]:
    return list(frame.select_dtypes(exclude=["number", "bool", "datetime", "datetimetz"]))


def timed(fit: Callable[[], Any]) -> tuple[Any, float]:
    start = time.perf_counter()
    return fit(), time.perf_counter() - start


def fit_hornbeam(split: Split, **params: Any) -> hb.Model:
    loss = "squared_error" if split.task == "regression" else "log_loss"
    return hb.train(split.X, split.y, **{"loss": loss, "n_jobs": THREADS} | params)


def epoch_seconds(times: pd.Series) -> pd.Series:
    return (times - pd.Timestamp(0, tz=times.dt.tz)).dt.total_seconds()


def for_catboost(split: Split, texts: Sequence[str] = (), has_calendar: bool = False) -> Split:
    """Fills missing labels, which it refuses, makes numbers of times, and repeats `texts`."""

    def prepare(frame: pd.DataFrame) -> pd.DataFrame:
        labels = {x: frame[x].astype(object).fillna("missing") for x in _strings(frame)}
        frame = frame.assign(**{name: each.astype("category") for name, each in labels.items()})
        for name in frame.select_dtypes(["datetime", "datetimetz"]):
            parts = frame[name].dt
            if has_calendar:
                frame[f"{name} hour"] = parts.hour + parts.minute / 60
                for part in ("day_of_week", "day", "day_of_year"):
                    frame[f"{name} {part}"] = getattr(parts, part)
            frame[name] = epoch_seconds(frame[name])
        return frame.assign(**{f"{name} words": labels[name] for name in texts})

    return split._replace(X=prepare(split.X), test=prepare(split.test))


def catboost_model(split: Split, threads: int = THREADS) -> catboost.CatBoost:
    """Fits its default to a split from `for_catboost`."""
    kind = catboost.CatBoostRegressor if split.task == "regression" else catboost.CatBoostClassifier
    model = kind(thread_count=threads, verbose=0, allow_writing_files=False)
    labels = list(split.X.select_dtypes("category"))
    words = [name for name in _strings(split.X) if name not in labels]
    return model.fit(split.X, split.y, cat_features=labels, text_features=words or None)


def catboost_predictor(model: catboost.CatBoost) -> Predict:
    return partial(getattr(model, "predict_proba", model.predict), thread_count=1)


def fit_catboost(split: Split) -> Predict:
    return catboost_predictor(catboost_model(split))


def print_table(heading: str, rows: Iterable[tuple[str, Sequence[float]]]) -> None:
    """Prints named rows as they come, and then their geometric means and their largest."""

    def show(name: str, figures: Iterable[float]) -> None:
        print(f"{name:22}" + "".join(f"{each:9.3f}" for each in figures), flush=True)

    print(f"\n{heading}")
    table = []
    for name, figures in rows:
        show(name, figures)
        table.append(list(figures))
    show("geometric mean", np.exp(np.log(table).mean(axis=0)))
    if len(table) > 2:
        show("without the best two", np.exp(np.log(sorted(table)[2:]).mean(axis=0)))
    show("largest", np.max(table, axis=0))
