"""The presets on public tables: test loss, fitting time, file size and scoring time.

Contestants take turns on each table. The first is the one that the others are compared with.
"""

import argparse
import json
import sys
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

import other_release
from default_peers import PEERS, Fitted
from other_release import Work
from real_tables import (
    Split,
    fit_hornbeam,
    print_table,
    read_split,
    suite,
    timed,
)
from timing import describe_machine

BATCH_ROWS, TURNS = 10_000, 3


class Figures(NamedTuple):
    """What a fit gave. Scoring is on one thread, of a dict and of a frame."""

    loss: float
    seconds: float
    megabytes: float = np.nan
    row_microseconds: float = np.nan
    batch_microseconds_a_row: float = np.nan


def _microseconds(call: Callable[[Any], Any], inputs: list[Any]) -> float:
    return min(Work(call, inputs).time_turn() for _ in range(TURNS))


def _batch_time(predict: Callable[[Any], Any], split: Split) -> float:
    batch = split.test.iloc[np.arange(BATCH_ROWS) % len(split.test)]
    return _microseconds(predict, [batch]) / BATCH_ROWS


def with_hornbeam(split: Split, **params: Any) -> Figures:
    with warnings.catch_warnings(record=True, action="always") as caught:
        model, seconds = timed(lambda: fit_hornbeam(split, **params))
    for each in caught or ():
        print(f"  warned: {each.message}", file=sys.stderr)
    one_row = _microseconds(model.predict_one, split.test[:1000].to_dict("records"))
    batch = _batch_time(partial(model.predict, n_jobs=1), split)
    megabytes = len(model.to_bytes()) / 1e6
    return Figures(split.loss_of(model.predict), seconds, megabytes, one_row, batch)


def with_peer(
    prepare: Callable[[Split], Split], fit: Callable[[Split], Fitted], split: Split
) -> Figures:
    """A peer's one row is already encoded, in its quickest form."""
    split = prepare(split)
    peer, seconds = timed(lambda: fit(split))
    one_row = _microseconds(peer.predict, peer.rows_of(split.test[:1000]))
    batch = _batch_time(peer.predict, split)
    return Figures(split.loss_of(peer.predict), seconds, peer.file_bytes() / 1e6, one_row, batch)


def with_eval_set(split: Split) -> Figures:
    """Stops on each half of the test rows in turn, and predicts the other half."""
    halves = np.array_split(np.arange(len(split.test)), 2)
    fits = [
        timed(partial(fit_hornbeam, split, eval_set=(split.test.iloc[rows], split.truth[rows])))
        for rows in reversed(halves)
    ]
    parts = [
        model.predict(split.test.iloc[rows]) for (model, _), rows in zip(fits, halves, strict=True)
    ]
    return Figures(split.loss_of(lambda _: np.concatenate(parts)), fits[0][1])


CONTESTANTS: dict[str, Callable[[Split], Figures]] = {
    "auto": with_hornbeam,
    "fast": partial(with_hornbeam, preset="fast"),
    "best": partial(with_hornbeam, preset="best"),
    "2000": partial(with_hornbeam, n_estimators=2000),
    "eval_set": with_eval_set,
    **{name: partial(with_peer, *steps) for name, steps in PEERS.items()},
}


def measure_all(options: argparse.Namespace) -> dict[str, dict[str, Figures]]:
    """Gives each contestant's figures for each table."""
    other = other_release.start(options.other)
    found: dict[str, dict[str, Figures]] = {}
    for name in options.names or suite(options.data, "tables"):
        print(name, file=sys.stderr)
        split = read_split(options.data, name, options.seed, options.rows)
        for title in options.contestants:
            found.setdefault(title, {})[name] = CONTESTANTS[title](split)
        if other:
            print(name, file=other.stdin, flush=True)
            figures = Figures(*json.loads(other.stdout.readline()))
            found.setdefault("the other release", {})[name] = figures
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="by default, the suite 'tables'")
    parser.add_argument("--data", type=Path, required=True, help="the folder of Parquet files")
    parser.add_argument("--contestants", nargs="+", choices=CONTESTANTS, default=list(CONTESTANTS))
    parser.add_argument("--rows", type=int, help="to train on; by default, three quarters")
    parser.add_argument("--seed", type=int, default=0, help="of the splits")
    other_release.add_arguments(parser)
    options = parser.parse_args()
    if options.serve:
        for line in sys.stdin:
            split = read_split(options.data, line.strip(), options.seed, options.rows)
            print(json.dumps(with_hornbeam(split)), flush=True)
        return
    print(f"{describe_machine()}\nColumns: {', '.join(Figures._fields)}")
    (first, ours), *others = measure_all(options).items()
    print_table(first, ours.items())
    for title, theirs in others:
        pair = (title, first) if title not in (*PEERS, "the other release") else (first, title)
        above, below = (ours, theirs) if pair[0] == first else (theirs, ours)
        print_table(" over ".join(pair), ((x, np.divide(above[x], below[x])) for x in ours))


if __name__ == "__main__":
    main()
