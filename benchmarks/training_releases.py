"""Fits that are measured against hornbeam itself: small tables, vector leaves and sampling."""

import argparse
import functools
from dataclasses import replace
from pathlib import Path

import numpy as np
from sklearn.model_selection import train_test_split

import hornbeam as hb
import other_release
from learners import Settings, fit_hornbeam
from other_release import Work
from synthetic import make_classes, make_table
from timing import describe_machine, report, take_turns
from training import real

SMALL = (1000, 8), (15_000, 20)
# With a K-th of the trees, vector leaves take longer steps.
VECTOR = {"vector_leaves": True, "learning_rate": 0.15}


def small_table(number: int) -> Work:
    X, y = make_table(*SMALL[number])
    settings = Settings(rounds=1000, threads=1)
    return Work(lambda _: fit_hornbeam(X, y, settings)(X[:100]), [None])


def vector_leaves(name: str, folder: Path) -> None:
    """Times the fewest rounds, in tens, that reach the loss of 100 with a tree for each class."""
    if name == "100 classes":
        X, X_test, y, y_test = train_test_split(*make_classes(20_000, 100), random_state=0)
    else:
        X, X_test, y, y_test = real(folder / f"{name}.parquet")
    settings, losses = Settings(classes=len(np.unique(y))), {}

    def fit(title: str, rounds: int, **params: object) -> None:
        predict = fit_hornbeam(X, y, replace(settings, rounds=rounds), **params)
        losses[title] = functools.partial(loss_of, predict)

    def loss_of(predict: object) -> float:
        return hb.metrics.log_loss(y_test, predict(X_test))

    fit("a tree for each class", 100)
    target, model = (
        losses["a tree for each class"](),
        fit_hornbeam(X, y, replace(settings, rounds=300), **VECTOR).__self__,
    )
    rounds = next((n for n in range(10, 300, 10) if loss_of(model[:n].predict) <= target), 300)
    runs = {
        "hornbeam": functools.partial(fit, "hornbeam", rounds, **VECTOR),
        "a tree for each class": functools.partial(fit, "a tree for each class", 100),
    }
    seconds = take_turns(runs, 2)
    notes = {title: f"test log_loss {loss():.4f}" for title, loss in losses.items()}
    report(f"{name}: vector leaves, {rounds} rounds", seconds, "s", notes)


def sampling() -> None:
    X, y = make_table(10**6)
    shares = {
        "hornbeam": {},
        "half the rows": {"subsample": 0.5},
        "half the columns": {"colsample": 0.5},
    }
    runs = {
        name: functools.partial(fit_hornbeam, X, y, Settings(), **each)
        for name, each in shares.items()
    }
    report("1M x 28, sampled", take_turns(runs, 2), "s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the folder of letter.parquet")
    other_release.add_arguments(parser)
    arguments = parser.parse_args()
    if arguments.serve:
        return other_release.serve(small_table)
    print(f"{describe_machine()}\nµs a fit, and times hornbeam's")
    other = other_release.start(arguments.other)
    for number, (rows, columns) in enumerate(SMALL):
        title = f"{rows:,} x {columns}, 1,000 rounds, one thread"
        other_release.compare(title, number, {"hornbeam": small_table(number)}, other, turns=3)
    for name in ("letter", "covertype_sample", "100 classes"):
        vector_leaves(name, arguments.data)
    return sampling()


if __name__ == "__main__":
    main()
