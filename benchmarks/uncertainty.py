"""The normal loss beside CatBoost's RMSEWithUncertainty, and calibrated probabilities."""

import argparse
from pathlib import Path

import catboost
import numpy as np

import hornbeam as hb
from real_tables import THREADS, Split, for_catboost, read_split, timed
from timing import describe_machine

REGRESSIONS = ["diamonds", "california_housing", "kc_house", "concrete", "cpu_act", "food_delivery"]


def with_catboost(split: Split) -> np.ndarray:
    split = for_catboost(split)
    peer = catboost.CatBoostRegressor(
        loss_function="RMSEWithUncertainty",
        thread_count=THREADS,
        verbose=0,
        allow_writing_files=False,
    )
    peer.fit(split.X, split.y, cat_features=list(split.X.select_dtypes("category")))
    means, variances = peer.predict(split.test).T
    return np.c_[means, np.sqrt(variances)]


def likelihoods(name: str, split: Split) -> None:
    contestants = {
        "hornbeam": lambda: hb.train(split.X, split.y, loss="normal").predict(split.test),
        "CatBoost": lambda: with_catboost(split),
    }
    for title, predict in contestants.items():
        found, seconds = timed(predict)
        loss, error = (
            hb.metrics.normal(split.truth, found),
            hb.metrics.rmse(split.truth, found[:, 0]),
        )
        print(f"{name}, {title}: {loss:.3f} a row, RMSE {error:.4g}, in {seconds:.1f} s")


def coverage_by_size(split: Split) -> None:
    """Calibrates on a third of the training rows, and gives the share held in each quarter."""
    cut, carats = len(split.y) // 3, split.test["carat"]
    quarter = np.digitize(carats, np.quantile(carats, [0.25, 0.5, 0.75]), right=True)
    for loss in ("squared_error", "normal"):
        model = hb.train(split.X[cut:], split.y[cut:], loss=loss)
        low, high = model.calibrate(split.X[:cut], split.y[:cut]).predict_interval(split.test).T
        holds = (low <= split.truth) & (split.truth <= high)
        shares = ", ".join(f"{holds[quarter == each].mean():.1%}" for each in range(4))
        print(f"diamonds, {loss}: 90% intervals hold {shares}, from the smallest stones")


def balanced_rate(split: Split) -> None:
    cut = len(split.y) // 3
    model = hb.train(split.X[cut:], split.y[cut:], class_weight="balanced")
    truth = split.truth == (model.classes or ())[1]
    for title, each in {
        "balanced": model,
        "calibrated": model.calibrate(split.X[:cut], split.y[:cut]),
    }.items():
        chances = each.predict(split.test)
        ratio, loss = chances.mean() / truth.mean(), hb.metrics.log_loss(truth, chances)
        print(f"adult, {title}: the mean is {ratio:.3f} of the true rate; log loss {loss:.4f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=REGRESSIONS)
    parser.add_argument("--data", type=Path, required=True, help="the folder of Parquet files")
    parser.add_argument("--seed", type=int, default=0, help="of the splits")
    options = parser.parse_args()
    print(describe_machine())
    balanced_rate(read_split(options.data, "adult", options.seed))
    coverage_by_size(read_split(options.data, "diamonds", options.seed))
    for name in options.names:
        likelihoods(name, read_split(options.data, name, options.seed))
