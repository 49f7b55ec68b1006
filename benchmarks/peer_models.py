"""The peers' models that are scored and explained: 500 trees for two classes, unless stated."""

from pathlib import Path
from typing import Any

import lightgbm
import xgboost

from synthetic import make_table

TREES = 500


def train_xgboost(X: Any, y: Any, rounds: int = TREES, **settings: Any) -> xgboost.Booster:
    settings = {"objective": "binary:logistic", "max_depth": 6, "eta": 0.1, **settings}
    return xgboost.train(settings, xgboost.DMatrix(X, y, enable_categorical=True), rounds)


def train_lightgbm(X: Any, y: Any, rounds: int = TREES, **settings: Any) -> lightgbm.Booster:
    settings = {"objective": "binary", "num_leaves": 63, "verbose": -1, **settings}
    return lightgbm.train(settings, lightgbm.Dataset(X, y), rounds)


def stored_model(library: str, cache: Path) -> tuple[Path, Any]:
    """Trained once and kept, so that the compiled engines stay valid."""
    is_xgboost = library == "xgboost"
    path = cache / ("xgboost.ubj" if is_xgboost else "lightgbm.txt")
    if not path.exists():
        cache.mkdir(parents=True, exist_ok=True)
        (train_xgboost if is_xgboost else train_lightgbm)(*make_table(100_000)).save_model(path)
    return path, (xgboost if is_xgboost else lightgbm).Booster(model_file=path)
