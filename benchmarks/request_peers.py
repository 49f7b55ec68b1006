"""The peers' default models behind the quickest glue that a service could give them.

None takes a time, and only CatBoost takes strings, so each request has to be converted.
"""

import math
import pickle
from abc import ABC, abstractmethod
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

TIME = "departure"
AS_DICTS: dict[str, Callable[[Any], Any]] = {
    "one dict": lambda row: [row],
    "list of dicts": lambda rows: rows,
    "pandas": lambda frame: [
        dict(zip(frame.columns, row, strict=True)) for row in frame.to_numpy(object).tolist()
    ],
    "polars": lambda frame: frame.to_dicts(),
    "Arrow": lambda batch: batch.to_pylist(),
}


class Peer(ABC):
    def __init__(self, X: pd.DataFrame, y: Any, cache: Path) -> None:
        self._names = list(X.columns)
        self._labels = {name: sorted(X[name].dropna().unique()) for name in X.select_dtypes("str")}
        self._label_arrays = {name: pa.array(labels) for name, labels in self._labels.items()}
        self._codes = {k: {x: i for i, x in enumerate(each)} for k, each in self._labels.items()}
        path = cache / f"flights-{type(self).__name__}.pickle"
        if not path.exists():
            path.write_bytes(pickle.dumps(self._train(self._from_columns(X), y)))
        self._model = pickle.loads(path.read_bytes())

    def ways_to_score(self, form: str) -> list[Callable[[Any], Any]]:
        """Lists the ways through Python's values, and for a frame through Arrow's kernels."""
        ways = [lambda request: self._predict(self._from_dicts(AS_DICTS[form](request)))]
        if "dict" not in form:
            ways.append(lambda request: self._predict(self._from_columns(request)))
        return ways

    @abstractmethod
    def _train(self, X: Any, y: Any) -> Any: ...

    @abstractmethod
    def _predict(self, X: Any) -> Any: ...

    def _from_dicts(self, rows: list[dict[str, Any]]) -> Any:
        encoded = [row | {TIME: row[TIME].timestamp()} for row in rows]
        for name, codes in self._codes.items():
            for row in encoded:
                row[name] = codes.get(row[name], math.nan)
        return np.array([list(row.values()) for row in encoded], np.float64)

    def _from_columns(self, frame: Any) -> Any:
        table = pa.table(frame)
        return np.array([self._numbers(name, table[name]) for name in self._names]).T

    def _numbers(self, name: str, column: Any) -> Any:
        if name in self._labels:
            column = pc.index_in(column.cast(pa.string()), self._label_arrays[name])
        values = column.to_numpy()
        return values.astype("M8[s]").astype(np.int64) if name == TIME else values


class XGBoost(Peer):
    def _train(self, X: Any, y: Any) -> Any:
        import xgboost

        types = ["c" if name in self._labels else "q" for name in self._names]
        model = xgboost.XGBClassifier(enable_categorical=True, feature_types=types).fit(X, y)
        model.get_booster().set_param({"nthread": 1})
        return model.get_booster()

    def _predict(self, X: Any) -> Any:
        return self._model.inplace_predict(X, validate_features=False)


class LightGBM(Peer):
    def _train(self, X: Any, y: Any) -> Any:
        import lightgbm

        categorical = [self._names.index(name) for name in self._labels]
        data = lightgbm.Dataset(X, y, categorical_feature=categorical)
        return lightgbm.train({"objective": "binary", "verbose": -1}, data)

    def _predict(self, X: Any) -> Any:
        return self._model.predict(X, num_threads=1)


class CatBoost(Peer):
    def _train(self, X: Any, y: Any) -> Any:
        import catboost

        model = catboost.CatBoostClassifier(verbose=0, allow_writing_files=False)
        return model.fit(catboost.Pool(X, y.astype(np.float64)))

    def _predict(self, X: Any) -> Any:
        return self._model.predict(X, prediction_type="Probability", thread_count=1)

    def _from_dicts(self, rows: list[dict[str, Any]]) -> Any:
        plain = [name for name in self._names if name not in self._labels and name != TIME]
        numbers = [[*map(row.get, plain), row[TIME].timestamp()] for row in rows]
        labels = [[row[name] for name in self._labels] for row in rows]
        return self._features(np.array(numbers, np.float32), np.array(labels, object))

    def _from_columns(self, frame: Any) -> Any:
        table = pa.table(frame)
        plain = [self._numbers(k, table[k]) for k in self._names if k not in self._labels]
        labels = [table[name].cast(pa.string()).to_numpy() for name in self._labels]
        return self._features(np.array(plain, np.float32).T, np.array(labels, object).T)

    @staticmethod
    def _features(numbers: Any, labels: Any) -> Any:
        from catboost import FeaturesData

        return FeaturesData(numbers, labels)


PEERS = {peer.__name__: peer for peer in (XGBoost, LightGBM, CatBoost)}
