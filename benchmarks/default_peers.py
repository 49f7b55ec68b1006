"""The peers' default models for a public table: how each is fitted, saved and given one row."""

import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import catboost
import lightgbm
import numpy as np
import pandas as pd
import xgboost

from real_tables import (
    THREADS,
    Predict,
    Split,
    catboost_model,
    catboost_predictor,
    epoch_seconds,
    for_catboost,
)


class Fitted(NamedTuple):
    """A peer's model. It scores on one thread, and `rows_of` makes its inputs of one row."""

    predict: Predict
    rows_of: Callable[[pd.DataFrame], list[Any]]
    save: Callable[[str], Any]

    def file_bytes(self) -> int:
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "model.ubj")  # XGBoost's smaller format; the others ignore it
            self.save(str(path))
            return path.stat().st_size


def for_histograms(split: Split) -> Split:
    """Makes numbers of times, and plain names, as XGBoost and LightGBM require."""

    def prepare(frame: pd.DataFrame) -> pd.DataFrame:
        times = frame.select_dtypes(["datetime", "datetimetz"])
        frame = frame.assign(**{name: epoch_seconds(frame[name]) for name in times})
        return frame.set_axis([f"x{number}" for number in range(frame.shape[1])], axis=1)

    return split._replace(X=prepare(split.X), test=prepare(split.test))


def _encoded_rows(frame: pd.DataFrame) -> list[np.ndarray]:
    labels = frame.select_dtypes("category")
    codes = {name: labels[name].cat.codes.replace(-1, np.nan) for name in labels}
    return list(np.ascontiguousarray(frame.assign(**codes).to_numpy(np.float64))[:, None])


def catboost_default(split: Split, threads: int = THREADS) -> Fitted:
    model = catboost_model(split, threads)
    predict = catboost_predictor(model)

    def pools(frame: pd.DataFrame) -> list[catboost.Pool]:
        whole = catboost.Pool(frame, cat_features=model.get_cat_feature_indices())
        return [whole.slice([row]) for row in range(len(frame))]

    return Fitted(predict, pools, model.save_model)


def lightgbm_default(split: Split, threads: int = THREADS) -> Fitted:
    kind = lightgbm.LGBMRegressor if split.task == "regression" else lightgbm.LGBMClassifier
    booster = kind(n_jobs=threads, verbose=-1).fit(split.X, split.y).booster_
    predict = partial(booster.predict, num_threads=1)
    return Fitted(predict, _encoded_rows, booster.save_model)


def xgboost_default(split: Split, threads: int = THREADS) -> Fitted:
    kind = xgboost.XGBRegressor if split.task == "regression" else xgboost.XGBClassifier
    booster = kind(n_jobs=threads, enable_categorical=True).fit(split.X, split.y).get_booster()
    booster.set_param({"nthread": 1})
    predict = partial(booster.inplace_predict, validate_features=False)
    return Fitted(predict, _encoded_rows, booster.save_model)


# How each needs its table prepared, and its fit.
PEERS = {
    "CatBoost": (for_catboost, catboost_default),
    "LightGBM": (for_histograms, lightgbm_default),
    "XGBoost": (for_histograms, xgboost_default),
}
