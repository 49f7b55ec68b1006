"""Whole default fits to tables of many labels, classes or columns, beside LightGBM's default."""

import argparse
from typing import Any

import lightgbm
import numpy as np
import pandas as pd

import hornbeam as hb
from synthetic import make_table, make_text, signal
from timing import describe_machine, report, take_turns

THREADS = 2


def many_labels() -> tuple[Any, np.ndarray]:
    """20 columns of 50 labels, of which the first three bear on 10 classes."""
    generator = np.random.default_rng(0)
    codes = generator.integers(50, size=(8000, 20))
    margins = sum(generator.standard_normal((50, 10))[column] for column in codes.T[:3])
    X = pd.DataFrame(codes).add_prefix("c").astype(str).astype("category")
    return X, (margins + generator.gumbel(size=margins.shape)).argmax(axis=1)


def flat(classes: int) -> tuple[Any, np.ndarray]:
    """20,000 normal columns. The classes are equal parts of a noisy signal in the first 10."""
    X, _ = make_table(2200, 20_000)
    noisy = signal(X[:, :10]) + np.random.default_rng(0).standard_normal(len(X))
    return X, noisy.argsort().argsort() * classes // len(X)


# Each has its number of training rows.
CASES = {
    "labels": ("3,000 x 20 columns of 50 labels, 10 classes", 3000, many_labels),
    "topics": ("TF-IDF 5,000 x 20,000, 20 classes", 5000, lambda: make_text(10_000, 20)),
    "flat": ("200 x 20,000, two classes", 200, lambda: flat(2)),
    "flat5": ("200 x 20,000, five classes", 200, lambda: flat(5)),
}


def compare(name: str, turns: int) -> None:
    title, rows, make = CASES[name]
    (X, y), predictors = make(), {}

    def ours() -> None:
        model = hb.train(X[:rows], y[:rows], loss="log_loss", n_jobs=THREADS)
        predictors["hornbeam"] = model.predict

    def theirs() -> None:
        model = lightgbm.LGBMClassifier(n_jobs=THREADS, verbose=-1).fit(X[:rows], y[:rows])
        predictors["LightGBM"] = model.booster_.predict

    seconds = take_turns({"hornbeam": ours, "LightGBM": theirs}, turns)
    losses = {k: hb.metrics.log_loss(y[rows:], each(X[rows:])) for k, each in predictors.items()}
    report(title, seconds, "s", {k: f"test log_loss {loss:.4f}" for k, loss in losses.items()})


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", help=f"any of {', '.join(CASES)}; by default, all")
    parser.add_argument("--turns", type=int, default=2)
    arguments = parser.parse_args()
    print(describe_machine())
    for case in arguments.cases or CASES:
        compare(case, arguments.turns)
