"""Tables and fits whose model must not depend on how the rows are cut up."""

import numpy as np
import pandas as pd

import hornbeam as hb
from helpers import fit, mixed
from tasks import TASKS, Own
from transforms.posts import EVERY_KIND, posts

ROWS = 900
PLAIN = {"preset": "plain", "n_estimators": 4, "learning_rate": 0.3}


def awkward_frame(rows=ROWS, seed=0):
    """Some values, some columns' only values and the weights of 0 lie together."""
    frame, rng, row = mixed(rows, seed), np.random.default_rng(seed), np.arange(rows)
    frame["kind"] = frame["kind"].mask(row > rows - 30, "only at the end")
    return frame.assign(
        late=np.where(row < rows / 2, np.nan, rng.random(rows)),
        note=pd.Series(np.where(row < rows / 2, None, rng.choice(list("xyz"), rows)), dtype="str"),
        nothing=np.nan,
        day=pd.Timestamp("2024-01-01") + pd.to_timedelta(row % 37, "D"),
        shop=(row * 7 % 41).astype(str),
        street=rng.integers(0, 35, rows).astype(str),
        weight=np.where(row // 100 == 1, 0, rng.lognormal(size=rows)),
        base=rng.normal(size=rows) / 4,
    )


def for_task(task):
    loss, draw, _ = TASKS[task]
    frame = awkward_frame()
    y = draw(frame.pop("y").to_numpy() / 2, np.random.default_rng(1)).reshape(ROWS, -1)
    names = [f"y{column}" for column in range(y.shape[1])]
    frame[names] = y
    named = {"y": names if len(names) > 1 else "y0", "sample_weight": "weight", "offset": "base"}
    return frame, PLAIN | named | {"loss": loss, "subsample": 0.8, "early_stopping_rounds": 2}


def with_classes(frame):
    classes = np.where(frame["y"] > 1, "high", "low").astype(object)
    classes[-9:] = "only at the end"
    return frame.assign(y=classes)


def with_text_and_zones(frame):
    others = posts(ROWS)
    return frame.join(others.drop(columns=["y", "shop"])).assign(y=frame["y"] + others["y"])


def with_queries(frame):
    """Queries lie within the tests' partitions. Their ids are unsorted, and too long for floats."""
    row = np.arange(len(frame))
    queries = np.searchsorted([100, 200, 431, 432, 860], row, side="right") * 20 + row % 20
    return frame.assign(query=2**60 + queries * 37 % 127)


def with_grades(frame):
    return with_queries(frame).assign(y=frame["y"].clip(0, 3).round())


def mean_error(y, prediction, weight):
    return float(np.cumsum(weight * np.abs(y - prediction))[-1])


class NoHessian(hb.losses.Loss):
    def gradients(self, y, margin):
        return np.tanh(margin - y), 0.0

    def best_constant(self, y, weight):
        return np.median(y)


# What to do to the frame, and the arguments.
_HELD = {"validation_fraction": 0.2}
_SEARCH = {"preset": "fast", "n_estimators": None, "early_stopping_rounds": 1, "max_depth": 1}
_RANKING = {"loss": "lambdarank", "group": "query", "sample_weight": "weight"}
OPTIONS = {
    "nothing": (None, {}),
    "leaves": (None, {"max_leaves": 23, "colsample": 0.6, "split_noise": 0.5, "reg_gamma": 0.4}),
    "no limits": (None, {"max_depth": 0, "n_estimators": 2, "loss": "absolute_error"}),
    "symmetric": (None, {"symmetric": True, "max_leaves": 21, "threshold_stride": 4}),
    "constraints": (None, {"monotone": {"size": -1}, "interactions": [["size", "kind"]]}),
    "friedman": (with_classes, {"method": "gradient", "max_bins": 600}),
    "vector leaves": (with_classes, {"vector_leaves": True, "reg_gamma": 0.3, "subsample": 0.8}),
    "vector leaves of targets": (None, {"vector_leaves": True, "y": ["y", "weight"]}),
    "whole weights": (None, {"sample_weight": "count", "categorical": ["late"]}),
    "rare class": (
        with_classes,
        {"class_weight": "balanced", "metric": ["auc", "accuracy"]} | _HELD,
    ),
    "class of no weight": (with_classes, {"class_weight": {"only at the end": 0}}),
    "statistics": (None, {"category_splits": "both", "sample_weight": "weight"}),
    "transforms": (with_text_and_zones, EVERY_KIND | {"monotone": {"age": 1}} | _HELD),
    "time": (None, {"time": "day", "early_stopping_rounds": 2}),
    "groups": (with_queries, {"group": "query", "sample_weight": "weight"} | _HELD),
    "groups of classes": (
        lambda frame: with_queries(with_classes(frame)).astype({"query": str}),
        {"group": "query", "category_splits": "both"} | _HELD,
    ),
    "groups in time": (with_queries, {"group": "query", "time": "day"} | _HELD),
    "groups and transforms": (
        lambda frame: with_queries(with_text_and_zones(frame)),
        EVERY_KIND | {"group": "query"} | _HELD,
    ),
    "ranking": (with_grades, _RANKING | {"subsample": 0.8, "early_stopping_rounds": 2}),
    "ranking with a search": (with_grades, _RANKING | _SEARCH),
    "groups with a search": (
        lambda frame: with_queries(with_classes(frame)),
        {"group": "query"} | _SEARCH,
    ),
    "ndcg of one query": (
        lambda frame: with_grades(frame).drop(columns="query"),
        {"loss": "squared_error", "metric": "ndcg"} | _HELD,
    ),
    "own metric": (None, {"metric": [mean_error, "huber", "mae"], "loss": Own()} | _HELD),
    "own line search": (None, {"loss": NoHessian(), "n_estimators": 2, "max_depth": 2} | _HELD),
    "default preset": (None, {"preset": "auto", "n_estimators": 9}),
    "continued": (None, {"init_model": fit(awkward_frame(seed=2), "y", n_estimators=2)}),
}


def for_option(name):
    change, options = OPTIONS[name]
    frame = awkward_frame()
    return change(frame) if change else frame, PLAIN | {"y": "y"} | options
