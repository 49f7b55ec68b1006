"""Each library's fit, from raw rows to a model, under settings that mean the same to all."""

import functools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import catboost
import lightgbm
import numpy as np
import pandas as pd
import xgboost
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from threadpoolctl import threadpool_limits

import hornbeam as hb

Predictor = Callable[[Any], np.ndarray]
RATE, BINS, LAMBDA = 0.1, 255, 1.0
# LightGBM's defaults. XGBoost and CatBoost's symmetric trees have no limit on rows.
LEAF_ROWS, LEAF_HESSIAN, CATEGORY_ROWS = 20, 1e-3, 100


@dataclass(frozen=True)
class Settings:
    classes: int = 2  # 0 for regression
    rounds: int = 100
    leaves: int = 63
    depth: int = 0
    exact: bool = False
    threads: int = 2

    def pick(self, regression: Any, binary: Any, multiclass: Any) -> Any:
        return {0: regression, 2: binary}.get(self.classes, multiclass)


def fit_hornbeam(X: Any, y: np.ndarray, settings: Settings, **others: Any) -> Predictor:
    params = {
        "preset": "plain",
        "loss": "log_loss" if settings.classes else "squared_error",
        "n_estimators": settings.rounds,
        "learning_rate": RATE,
        "max_leaves": settings.leaves,
        "max_depth": settings.depth,
        "max_bins": "exact" if settings.exact else BINS,
        "reg_lambda": LAMBDA,
        "min_samples_leaf": 1 if settings.exact else LEAF_ROWS,
        "min_child_weight": 1 if settings.exact else LEAF_HESSIAN,
        "min_samples_category": CATEGORY_ROWS,
        "n_jobs": settings.threads,
    }
    return hb.train(X, y, **params | others).predict


def fit_xgboost(X: Any, y: np.ndarray, settings: Settings) -> Predictor:
    params = {
        "objective": settings.pick("reg:squarederror", "binary:logistic", "multi:softprob"),
        "num_class": settings.pick(0, 0, settings.classes),
        "eta": RATE,
        "lambda": LAMBDA,
        "max_depth": settings.depth,
        "max_bin": BINS,
        "nthread": settings.threads,
        "tree_method": "exact" if settings.exact else "hist",
    }
    if not settings.depth:
        params |= {"max_leaves": settings.leaves, "grow_policy": "lossguide"}
    quantised = functools.partial(xgboost.QuantileDMatrix, max_bin=BINS, enable_categorical=True)
    data = (xgboost.DMatrix if settings.exact else quantised)(X, y, nthread=settings.threads)
    return xgboost.train(params, data, settings.rounds).inplace_predict


def fit_lightgbm(X: Any, y: np.ndarray, settings: Settings, quantised: bool = False) -> Predictor:
    params = {
        "objective": settings.pick("regression", "binary", "multiclass"),
        "num_class": settings.pick(1, 1, settings.classes),
        "learning_rate": RATE,
        "lambda_l2": LAMBDA,
        "num_leaves": settings.leaves,
        "max_depth": settings.depth,
        "max_bin": BINS,
        "use_quantized_grad": quantised,
        "num_threads": settings.threads,
        "verbose": -1,
    }
    return lightgbm.train(params, lightgbm.Dataset(X, y), settings.rounds).predict


def _text_columns(X: Any) -> list[str]:
    return list(X.select_dtypes("category")) if isinstance(X, pd.DataFrame) else []


def fit_scikit_learn(X: Any, y: np.ndarray, settings: Settings) -> Predictor:
    # It refuses more than 255 categories, so such a column goes in as its codes.
    wide = [name for name in _text_columns(X) if len(X[name].cat.categories) > BINS]

    def prepare(rows: Any) -> Any:
        return rows.assign(**{name: rows[name].cat.codes for name in wide}) if wide else rows

    model = (HistGradientBoostingClassifier if settings.classes else HistGradientBoostingRegressor)(
        learning_rate=RATE,
        max_iter=settings.rounds,
        max_leaf_nodes=settings.leaves,
        max_depth=settings.depth or None,
        l2_regularization=LAMBDA,
        early_stopping=False,
    )
    with threadpool_limits(settings.threads):
        model.fit(prepare(X), y)
    return lambda rows: (model.predict_proba if settings.classes else model.predict)(prepare(rows))


def fit_catboost(X: Any, y: np.ndarray, settings: Settings) -> Predictor:
    """Its own symmetric trees of 64 leaves, which are its fastest."""
    text = _text_columns(X)

    def prepare(rows: Any) -> Any:
        return rows.assign(**{name: rows[name].cat.codes for name in text}) if text else rows

    model = (catboost.CatBoostClassifier if settings.classes else catboost.CatBoostRegressor)(
        iterations=settings.rounds,
        learning_rate=RATE,
        depth=6,
        border_count=BINS - 1,
        l2_leaf_reg=LAMBDA,
        thread_count=settings.threads,
        verbose=0,
        allow_writing_files=False,
    ).fit(prepare(X), y, cat_features=text or None)
    return lambda rows: (model.predict_proba if settings.classes else model.predict)(prepare(rows))


LEARNERS = {
    "hornbeam": fit_hornbeam,
    "XGBoost": fit_xgboost,
    "LightGBM": fit_lightgbm,
    "LightGBM-quantised": functools.partial(fit_lightgbm, quantised=True),
    "scikit-learn": fit_scikit_learn,
    "CatBoost": fit_catboost,
}
