"""Models, and new rows for them, that every binding and query engine must score as Python does."""

import functools
from typing import NamedTuple

import catboost
import numpy as np
import pandas as pd
import pyarrow as pa

import hornbeam as hb

NAMES = ["default", "text", "imported", "classes", "offset"]
CITIES = ["Oslo", "Zürich", "東京", "😀 town", "nul\0byte", "\ufeffmark"]
WORDS = np.array(["great", "awful", "délicieux", "slow", "fine", "the", "very", "服务"])


class Case(NamedTuple):
    model: hb.Model
    table: pa.Table

    @property
    def rows(self):
        return self.table.to_pylist()

    @property
    def expected(self):
        return self.model.predict(self.rows)


def make_orders(rows, seed):
    """A frame with every kind of column, and a score to which each of them matters."""
    rng = np.random.default_rng(seed)
    city, shop, days = rng.integers(0, 6, rows), rng.integers(0, 4, rows), rng.integers(0, 60, rows)
    words, size = rng.integers(0, len(WORDS), (rows, 5)), rng.standard_normal(rows)
    since = pd.to_timedelta(rng.integers(0, 60 * 86_400_000, rows), "ms")
    placed, member = pd.Timestamp("2024-03-01", tz="Europe/Oslo") + since, rng.random(rows) < 0.5
    frame = pd.DataFrame(
        {
            "city": np.array(CITIES, object)[city],
            "size (m²)": size,
            "shop.id": pd.Categorical(2**60 + shop),
            "member": member,
            "placed": placed.as_unit("us"),
            "due": (pd.Timestamp("2024-01-01") + pd.to_timedelta(days, "D")).date,
            "review": [" ".join(each) for each in WORDS[words]],
            "exposure": rng.random(rows),
        }
    )
    score = city % 3 + size + shop % 2 + member + (placed.hour > 11) + days / 30
    return frame, np.asarray(score + (words == 2).any(axis=1))


def with_gaps(frame, names):
    rng = np.random.default_rng(0)
    return frame.assign(**{name: frame[name].mask(rng.random(len(frame)) < 0.1) for name in names})


def _fit(name):
    frame, score = make_orders(1200, 0)
    if name == "imported":
        X = with_gaps(frame[["city", "size (m²)", "shop.id"]], ["size (m²)"])
        peer = catboost.CatBoostClassifier(60, verbose=0, thread_count=1, allow_writing_files=False)
        return hb.convert(peer.fit(X, score > 4, cat_features=["city", "shop.id"]))
    frame = with_gaps(frame, ["city", "size (m²)", "placed"])
    X = frame.drop(columns=["review", "exposure"])
    if name == "default":
        return hb.train(X, score > 4).with_metadata({"größe": "😀"})
    if name == "text":
        return hb.train(frame.drop(columns="exposure"), score, text=["review"], preset="fast")
    if name == "classes":
        return hb.train(X, np.take(CITIES, np.digitize(score, [3, 5])), preset="fast")
    return hb.train(frame.drop(columns="review"), score, offset="exposure", preset="fast")


@functools.cache
def case(name):
    frame = make_orders(300, 1)[0].astype({"shop.id": "int64"})
    frame.loc[::7, "city"] = "unseen"
    frame = with_gaps(frame, ["city", "size (m²)", "placed", "due", "review"])
    return Case(_fit(name), pa.Table.from_pandas(frame, preserve_index=False))
