"""A preset's test loss, file size and fitting time, against stored figures of others."""

import argparse
import json
import time
import warnings
from pathlib import Path

import numpy as np
from sklearn.metrics import log_loss, root_mean_squared_error

import hornbeam as hb
from accuracy import read_split
from timing import describe_machine


def measure(folder: Path, name: str, preset: str) -> tuple[list[float], list[str]]:
    """Gives the loss against two others', the size against one's, megabytes and seconds."""
    split, others = read_split(folder, name, 0, None), read_reference(folder)[name]
    is_regression = split.task == "regression"
    loss = "squared_error" if is_regression else "log_loss"
    with warnings.catch_warnings(record=True, action="always") as caught:
        start = time.perf_counter()
        model = hb.train(split.X, split.y, loss=loss, preset=preset, n_jobs=2)
        seconds = time.perf_counter() - start
    metric = root_mean_squared_error if is_regression else log_loss
    found, size = metric(split.truth, model.predict(split.test)), len(model.to_bytes())
    ratios = [found / others[each]["loss"] for each in ("released", "catboost")]
    figures = [*ratios, size / others["released"]["bytes"], size / 1e6, seconds]
    return figures, [str(each.message) for each in caught or ()]


def read_reference(folder: Path) -> dict[str, dict[str, dict[str, float]]]:
    return json.loads((folder / "reference_scores.json").read_text())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="by default, the suite 'tables'")
    parser.add_argument("--data", type=Path, required=True, help="the folder of Parquet files")
    parser.add_argument("--preset", default="auto")
    options = parser.parse_args()
    index = json.loads((options.data / "index.json").read_text())
    print(describe_machine())
    print("Loss against the first release's and CatBoost's; size against the former's; MB; seconds")
    rows = []
    for name in options.names or [k for k, x in index.items() if x.get("suite") == "tables"]:
        figures, messages = measure(options.data, name, options.preset)
        print(f"{name:22}" + "".join(f"{x:8.3f}" for x in figures), *messages, flush=True)
        rows.append(figures)
    for title, kept in (("geometric mean", rows), ("without the best two", sorted(rows)[2:])):
        if kept:
            print(f"{title:22}" + "".join(f"{x:8.3f}" for x in np.exp(np.log(kept).mean(axis=0))))


if __name__ == "__main__":
    main()
