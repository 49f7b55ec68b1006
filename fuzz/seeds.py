"""Writes small, sound model files for the fuzzers to start from: seeds.py FOLDER."""

import json
import sys
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path

import catboost as cb
import lightgbm as lgb
import numpy as np
import pandas as pd
import xgboost as xgb
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

import hornbeam as hb

ROWS = 200
_random = np.random.default_rng(0)
FRAME = pd.DataFrame(
    {
        "width": np.where(_random.random(ROWS) < 0.1, np.nan, _random.normal(size=ROWS)),
        "tree": pd.Categorical(_random.choice(["oak", "ash", "elm", "fir", "yew"], ROWS)),
        "plot": pd.Categorical(_random.choice([30, 10, 20, 5], ROWS)),
        "age": _random.integers(0, 3, ROWS),
    }
)
NUMBERS = _random.normal(size=(ROWS, 2))
REAL = (FRAME["width"].fillna(1) + 3 * (FRAME["tree"] == "ash") + (FRAME["plot"] == 5)).to_numpy()
CLASSES = np.digitize(REAL, [0, 1.5])
PAIRS = np.column_stack([REAL, -REAL])
MORE_KINDS = FRAME.assign(
    planted=pd.to_datetime(FRAME["age"], unit="D"),
    rested=pd.to_timedelta(FRAME["age"], unit="h"),
    grade=pd.Categorical(CLASSES / 4),
    felled=pd.Categorical(REAL > 1),
)
WIDE_PAIR = {name: (np.arange(ROWS) % 34).astype(str) for name in ("guest", "shop")}


def own_models() -> list[hb.Model]:
    """Between them, these use every array of the file."""
    small = {"preset": "plain", "n_estimators": 2, "max_depth": 2}
    first = hb.train(FRAME, REAL, eval_set=(FRAME, REAL), **small)
    return [
        first,
        hb.train(MORE_KINDS, REAL > 0.5, **small),
        hb.train(FRAME, np.array(["low", "mid", "high"])[CLASSES], **small),
        hb.train(NUMBERS, REAL, preset="plain", n_estimators=5, max_leaves=12),
        hb.train(NUMBERS, REAL, preset="plain", n_estimators=1, max_leaves=70),
        hb.train(FRAME, np.exp(REAL), loss="poisson", offset="age", monotone={"width": 1}, **small),
        hb.train(FRAME, CLASSES == 1, offset=REAL, class_weight={True: 2}, **small),
        hb.train(FRAME, REAL, loss="quantile([0.1, 0.9])", **small).calibrate(FRAME[:9], REAL[:9]),
        hb.train(FRAME, REAL, loss="normal", **small).calibrate(FRAME[:9], REAL[:9]),
        hb.train(FRAME, CLASSES, loss="log_loss", **small).calibrate(FRAME, CLASSES),
        hb.train(FRAME, REAL, init_model=first, interactions=[["tree", "age"]], **small),
        hb.train(FRAME, CLASSES, loss="log_loss", category_splits="statistics", **small),
        hb.train(FRAME.assign(id=np.arange(ROWS).astype(str)), REAL, n_estimators=3),
        hb.train(
            MORE_KINDS.assign(grade=MORE_KINDS["grade"].cat.as_ordered()),
            REAL + FRAME["age"],
            text="tree",
            derived_features=["calendar", "arithmetic", "linear"],
            n_estimators=2,
        ),
        hb.train(WIDE_PAIR, np.arange(ROWS) % 34 / 2, category_splits="statistics", **small),
    ]


def xgboost_files() -> Iterator[bytes]:
    for rows, target, params in [
        (FRAME, REAL, {"max_cat_to_onehot": 1}),
        (FRAME, CLASSES, {"objective": "multi:softmax", "num_class": 3, "max_depth": 1}),
        (NUMBERS, REAL > 1, {"objective": "binary:logistic", "booster": "dart"}),
        (NUMBERS, np.exp(REAL), {"objective": "count:poisson", "num_parallel_tree": 2}),
        (NUMBERS, PAIRS, {"multi_strategy": "multi_output_tree"}),
    ]:
        matrix = xgb.DMatrix(rows, target, enable_categorical=True)
        booster = xgb.train({"max_depth": 2, "nthread": 1} | params, matrix, 2)
        booster.set_attr(scikit_learn="{}", best_iteration="1")
        yield from (bytes(booster.save_raw(form)) for form in ("json", "ubj"))


def lightgbm_files() -> Iterator[bytes]:
    small = {"num_leaves": 4, "min_data_per_group": 5, "num_threads": 1, "verbose": -1}
    for rows, target, params in [
        (FRAME, REAL, {"reg_sqrt": True}),
        (FRAME.assign(age=FRAME["age"].astype("category").cat.as_ordered()), REAL, {}),
        (FRAME, CLASSES, {"objective": "multiclass", "num_class": 3}),
        (NUMBERS, REAL > 1, {"objective": "binary", "zero_as_missing": True}),
        (NUMBERS, REAL, {"boosting": "rf", "bagging_freq": 1, "bagging_fraction": 0.5}),
    ]:
        text = lgb.train(small | params, lgb.Dataset(rows, target), 2).model_to_string()
        # Mutations of the unread parameters would be wasted.
        lines = (line for line in text.split("\n") if line[:1] != "[" or "categorical" in line)
        yield "\n".join(lines).encode()


def catboost_files() -> Iterator[bytes]:
    small = {"iterations": 2, "depth": 2, "one_hot_max_size": 9, "border_count": 3}
    small |= {"thread_count": 1, "verbose": 0, "allow_writing_files": False}
    for target, params in [
        (REAL, {}),
        (REAL > 1, {"loss_function": "Logloss", "grow_policy": "Depthwise"}),
        (CLASSES, {"loss_function": "MultiClass"}),
        (PAIRS, {"loss_function": "MultiRMSE", "grow_policy": "Lossguide"}),
    ]:
        pool = cb.Pool(FRAME, target, cat_features=["tree", "plot"])
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "model.json")
            cb.CatBoost(small | params).fit(pool).save_model(str(path), format="json", pool=pool)
            document = json.loads(path.read_bytes())
        info = document["model_info"]
        document["model_info"] = {
            "params": {"loss_function": info["params"]["loss_function"]},
            "class_params": info.get("class_params", {}),
        }
        yield json.dumps(document).encode()


def catboost_statistics_files() -> Iterator[bytes]:
    """Gives `.cbm` files with each kind of table, and their JSON."""
    small = {"iterations": 3, "depth": 3, "one_hot_max_size": 4, "border_count": 3}
    small |= {"thread_count": 1, "verbose": 0, "allow_writing_files": False}
    kinds = ["Buckets", "BinarizedTargetMeanValue", "Counter"]
    for target, params in [
        (REAL, {"max_ctr_complexity": 3}),
        (REAL, {"simple_ctr": kinds, "grow_policy": "Lossguide"}),
        (CLASSES, {"loss_function": "MultiClass"}),
    ]:
        peer = cb.CatBoost(small | params).fit(FRAME, target, ["tree", "plot"])
        notes = peer.get_metadata()
        loss = json.loads(notes["params"])["loss_function"]
        for name in set(notes.keys()) - {"class_params"}:  # mutations of those would be wasted
            del notes[name]
        notes["loss_function"] = json.dumps(loss)
        with tempfile.TemporaryDirectory() as folder:
            for form in ("cbm", "json"):
                peer.save_model(str(path := Path(folder, form)), format=form)
                yield path.read_bytes()


def pipeline_model() -> hb.Model:
    labels = make_pipeline(SimpleImputer(strategy="most_frequent"), OneHotEncoder())
    parts = make_column_transformer(
        (labels, ["tree"]), ("passthrough", ["age"]), sparse_threshold=1
    )
    forest = xgb.XGBRegressor(n_estimators=2, max_depth=3, n_jobs=1)
    return hb.convert(make_pipeline(parts, forest).fit(FRAME, REAL + FRAME["age"]))


def write(folder: Path, files: Iterable[bytes]) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for number, content in enumerate(files):
        (folder / f"seed-{number}").write_bytes(content)


if __name__ == "__main__":
    peer_files = [*xgboost_files(), *lightgbm_files(), *catboost_files()]
    peer_files += catboost_statistics_files()
    # The imported models bring vector leaves, and the flags and links that training never makes.
    models = [*own_models(), pipeline_model(), *map(hb.load, peer_files)]
    released = sorted(Path(__file__).parents[1].glob("tests/promises/version_1/*.hbm"))
    own_files = [*(model.to_bytes() for model in models), *map(Path.read_bytes, released)]
    write(Path(sys.argv[1], "own_file"), own_files)
    write(Path(sys.argv[1], "peer_files"), peer_files)
