"""What calendars, text scores, arithmetic and linear features win, and what they cost."""

import argparse
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import skrub

import hornbeam as hb
from hornbeam.data.schema import Column, Schema
from hornbeam.spec.model_spec import ModelSpec
from real_tables import (
    Predict,
    Split,
    fit_catboost,
    fit_hornbeam,
    for_catboost,
    print_table,
    read_index,
    read_split,
    suite,
    timed,
)
from timing import describe_machine, take_turns

NUMERIC_ROWS = 6000
NUMERIC_SETS = [
    *("airfoil", "bank_churn", "california_housing", "concrete", "cpu_act", "diamonds"),
    *("elevators", "fiat500", "heloc", "higgs_sample", "jm1", "kc_house", "magic", "pol"),
    *("polish_bankruptcy", "qsar_biodeg", "wine_quality"),
]


def fit_skrub(split: Split) -> Predict:
    is_regression = split.task == "regression"
    pipeline = skrub.tabular_pipeline("regressor" if is_regression else "classifier")
    pipeline.fit(split.X, split.y)
    return pipeline.predict if is_regression else pipeline.predict_proba


def measure(split: Split, fit: Callable[[], Predict]) -> tuple[float, float]:
    """Gives the test loss, and the seconds of the fit."""
    predict, seconds = timed(fit)
    return split.loss_of(predict), seconds


def tables(folder: Path) -> None:
    index, reference = read_index(folder), read_index(folder, "reference_scores")

    def compare(name: str) -> list[float]:
        split = read_split(folder, name)
        ours = measure(split, lambda: fit_hornbeam(split, text="auto").predict)
        prepared = for_catboost(split, index[name].get("text", []), has_calendar=True)
        theirs = measure(prepared, lambda: fit_catboost(prepared))
        pipeline = measure(split, lambda: fit_skrub(split))
        losses = reference[name]["released"]["loss"], theirs[0], pipeline[0]
        return [*(ours[0] / loss for loss in losses), ours[1], theirs[1], pipeline[1]]

    heading = "Loss against the first release's, CatBoost's and skrub's; seconds of the last three"
    print_table(heading, ((name, compare(name)) for name in suite(folder, "dates_and_text")))


def later(folder: Path) -> None:
    X = pd.read_parquet(folder / "bike_sharing.parquet").sort_values("date")
    y, cut = X.pop("target").to_numpy(), len(X) * 4 // 5
    split = Split("regression", X[:cut], X[cut:], y[:cut], y[cut:])
    without = measure(split, lambda: fit_hornbeam(split, derived_features=[]).predict)[0]
    ours = measure(split, lambda: fit_hornbeam(split, text="auto").predict)[0]
    print(f"\nbike_sharing's last fifth: RMSE {ours:.1f}, and {without:.1f} without the calendar")


def numbers(folder: Path) -> None:
    index = read_index(folder)

    def compare(name: str) -> list[float]:
        rows = min(NUMERIC_ROWS, index[name]["rows"] * 2 // 3)

        def cost(*kinds: str) -> np.ndarray:
            splits = [read_split(folder, name, seed, rows) for seed in (1, 2)]
            fits = [
                measure(
                    x, lambda x=x: fit_hornbeam(x, derived_features=["calendar", *kinds]).predict
                )
                for x in splits
            ]
            return np.exp(np.log(fits).mean(axis=0))

        ratios = (
            np.array([cost("arithmetic"), cost("linear"), cost("arithmetic", "linear")]) / cost()
        )
        return list(ratios.T.ravel())

    heading = "Loss, and then time, against the default's: with arithmetic, linear, and both"
    print_table(heading, ((name, compare(name)) for name in NUMERIC_SETS))


def extra_microseconds(model: hb.Model, rows: pd.DataFrame) -> None:
    """Times `predict_one` on raw rows, and on their features with a model of the trees alone."""
    spec, features = model._spec, model.features(rows)
    columns = tuple(map(Column, range(features.shape[1])))
    trees = hb.Model(ModelSpec(Schema(columns, by_position=True), spec.forest, spec.link))
    inputs = {model: [list(row.values()) for row in pl.from_pandas(rows).to_dicts()]}
    inputs[trees] = features.tolist()
    calls = {
        name: lambda each=each: [each.predict_one(row) for row in inputs[each]]
        for name, each in (("model", model), ("trees", trees))
    }
    whole, alone = (1e6 * seconds / len(rows) for seconds in take_turns(calls, 30).values())
    print(f"{whole:.2f} µs a row, which is {whole - alone:.2f} more than its trees")


def scoring(folder: Path) -> None:
    tweets = read_split(folder, "airline_tweets")
    print("\nA tweet:", end=" ")
    model = fit_hornbeam(tweets._replace(X=tweets.X[["text"]]), text="auto")
    extra_microseconds(model, tweets.test[["text"]])
    bikes = read_split(folder, "bike_sharing")
    X, test = (
        rows.assign(date=rows["date"].dt.tz_localize("UTC").dt.tz_convert("America/New_York"))
        for rows in (bikes.X, bikes.test)
    )
    print("A row with a zoned time:", end=" ")
    extra_microseconds(fit_hornbeam(bikes._replace(X=X)), test)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (tables, later, numbers, scoring)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(parts)}; by default, all")
    parser.add_argument("--data", type=Path, required=True, help="the folder of Parquet files")
    arguments = parser.parse_args()
    print(describe_machine())
    for name in arguments.parts or parts:
        parts[name](arguments.data)
