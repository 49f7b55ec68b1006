"""SHAP values of 2,000 rows for 200 trees of 63 leaves, beside the library that trained them."""

import functools
from collections.abc import Callable

import lightgbm
import numpy as np
import xgboost

import hornbeam as hb
from peer_models import train_lightgbm, train_xgboost
from synthetic import make_table
from timing import describe_machine, report, take_turns

ROUNDS, TURNS = 200, 3


def by_lightgbm(booster: lightgbm.Booster, X: np.ndarray, threads: int) -> Callable[[], np.ndarray]:
    return functools.partial(booster.predict, X, pred_contrib=True, num_threads=threads)


def by_xgboost(booster: xgboost.Booster, X: np.ndarray, threads: int) -> Callable[[], np.ndarray]:
    booster.set_param({"nthread": threads})
    return functools.partial(booster.predict, xgboost.DMatrix(X), pred_contribs=True)


def time_interactions(booster: xgboost.Booster, X: np.ndarray) -> None:
    model, rows = hb.convert(booster), xgboost.DMatrix(X)
    theirs = functools.partial(booster.predict, rows, pred_interactions=True)
    difference = np.abs(
        model.explain(X, interactions=True).interactions - theirs()[:, :-1, :-1]
    ).max()
    if not difference < 1e-4:
        raise SystemExit(f"XGBoost and hornbeam disagree, by {difference}")
    for threads in (1, 2):
        booster.set_param({"nthread": threads})
        ours = functools.partial(model.explain, X, interactions=True, n_jobs=threads)
        seconds = take_turns({"hornbeam": ours, "XGBoost": theirs}, TURNS)
        report(f"Interaction values of {len(X)} rows, threads: {threads}", seconds, "s")


def main() -> None:
    print(f"{describe_machine()}, XGBoost {xgboost.__version__}")
    training, X = make_table(100_000), make_table(2000, seed=2)[0]
    leafwise = {"max_depth": 0, "max_leaves": 63, "grow_policy": "lossguide"}
    for name, booster, by_peer in (
        ("LightGBM", train_lightgbm(*training, ROUNDS), by_lightgbm),
        ("XGBoost", train_xgboost(*training, ROUNDS, **leafwise), by_xgboost),
    ):
        model = hb.convert(booster)
        difference = np.abs(model.explain(X).values - by_peer(booster, X, 2)()[:, :-1]).max()
        if not difference < 1e-4:  # XGBoost works in float32
            raise SystemExit(f"{name} and hornbeam disagree, by {difference}")
        for threads in (1, 2):
            ours = functools.partial(model.explain, X, n_jobs=threads)
            seconds = take_turns({"hornbeam": ours, name: by_peer(booster, X, threads)}, TURNS)
            notes = {name: f"differs by at most {difference:.1g}"}
            report(f"{name}'s model, threads: {threads}", seconds, "s", notes)
    time_interactions(booster, X)


if __name__ == "__main__":
    main()
