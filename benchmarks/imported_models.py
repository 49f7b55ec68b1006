"""CatBoost's default models and scikit-learn pipelines, scored by their source and by hornbeam."""

import argparse
from functools import partial
from pathlib import Path
from typing import Any

import catboost
import lightgbm
import numpy as np
import pandas as pd
import xgboost
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

import hornbeam as hb
from other_release import Work, compare
from real_tables import THREADS, for_catboost, read_split, timed
from timing import describe_machine

ROWS = 20_000


def with_unseen_labels(test: pd.DataFrame) -> pd.DataFrame:
    """Repeats the rows, and gives one cell of labels in fifty a new one."""
    rows, random = test.iloc[np.arange(ROWS) % len(test)], np.random.default_rng(0)
    names = list(test.select_dtypes("category"))
    cells = {x: rows[x].astype(object).mask(random.random(ROWS) < 0.02, "unseen") for x in names}
    return rows.assign(**cells).astype(dict.fromkeys(names, "category"))


def catboost_default(name: str, folder: Path, cache: Path) -> None:
    split, path = for_catboost(read_split(folder, name)), cache / f"catboost-{name}.cbm"
    labels, rows = list(split.X.select_dtypes("category")), with_unseen_labels(split.test)
    peer = catboost.CatBoostClassifier(thread_count=THREADS, verbose=0, allow_writing_files=False)
    if not path.exists():
        peer.fit(split.X, split.y, cat_features=labels).save_model(str(path))
    model, seconds = timed(lambda: hb.load(path))
    peer.load_model(str(path))
    gap = model.predict_margin(rows) - peer.predict(rows, prediction_type="RawFormulaVal")
    print(f"\n{name}: loaded in {seconds:.2f} s; margins differ by {np.abs(gap).max():.1e}")
    theirs, lists = partial(peer.predict_proba, thread_count=1), rows[:2000].to_numpy().tolist()
    batches = {
        "hornbeam": Work(partial(model.predict, n_jobs=1), [rows]),
        "CatBoost": Work(theirs, [rows]),
        "CatBoost from a ready Pool": Work(theirs, [catboost.Pool(rows, cat_features=labels)]),
    }
    compare(f"{ROWS:,} rows", 0, batches, None)
    singles = {"hornbeam": Work(model.predict_one, lists), "CatBoost": Work(theirs, lists)}
    compare("one row", 0, singles, None)


def pipeline_around(forest: Any, folder: Path) -> None:
    split = read_split(folder, "adult")
    labels = list(split.X.select_dtypes("category"))
    as_text = dict.fromkeys(labels, object)
    encoder = make_pipeline(
        SimpleImputer(strategy="most_frequent"), OneHotEncoder(handle_unknown="ignore")
    )
    parts = make_column_transformer((encoder, labels), remainder=StandardScaler())
    pipeline = make_pipeline(parts, forest).fit(split.X.astype(as_text), split.y)
    model, seconds = timed(lambda: hb.convert(pipeline))
    rows = with_unseen_labels(split.test).astype(as_text)
    gap = np.abs(model.predict(rows) - pipeline.predict_proba(rows)[:, 1]).max()
    print(f"\nAround {type(forest).__name__}: converted in {seconds:.2f} s; differs by {gap:.1e}")
    singles = {
        "hornbeam": Work(model.predict_one, rows[:2000].to_dict("records")),
        "the pipeline": Work(pipeline.predict_proba, [rows[at : at + 1] for at in range(200)]),
    }
    compare("one row", 0, singles, None)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the folder of Parquet files")
    parser.add_argument("--cache", type=Path, default=Path("build/benchmarks"))
    arguments = parser.parse_args()
    arguments.cache.mkdir(parents=True, exist_ok=True)
    print(f"{describe_machine()}\nµs a call on one thread, and times hornbeam's")
    for table in ("adult", "amazon_access", "covertype_sample"):
        catboost_default(table, arguments.data, arguments.cache)
    for each in (xgboost.XGBClassifier(n_jobs=1), lightgbm.LGBMClassifier(n_jobs=1, verbose=-1)):
        pipeline_around(each, arguments.data)
