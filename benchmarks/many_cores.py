"""How fitting and scoring spread over this machine's cores, and how far a fit could spread."""

import argparse
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

import real_tables
from default_peers import PEERS
from hornbeam import _core
from learners import LEARNERS, Settings, fit_hornbeam
from real_tables import read_split
from synthetic import make_table
from timing import describe_machine, take_turns

TABLES = ("concrete", "california_housing", "adult", "letter", "flights")


def by_threads(title: str, run: Callable[[int], object], options: argparse.Namespace) -> None:
    """Prints the seconds that `run` takes with each number of threads."""
    seconds = take_turns({str(x): partial(run, x) for x in options.threads}, options.turns)
    print(f"{title:32}" + "".join(f"{each:9.4f}" for each in seconds.values()), flush=True)


def default(options: argparse.Namespace) -> None:
    for name in options.tables:
        split = read_split(options.data, name)
        fit = partial(real_tables.fit_hornbeam, split)
        by_threads(f"{name}, hornbeam", lambda count, fit=fit: fit(n_jobs=count), options)
        for peer in filter(PEERS.__contains__, options.peers):
            prepare, fit_peer = PEERS[peer]
            by_threads(f"{name}, {peer}", partial(fit_peer, prepare(split)), options)


def equal_forests(options: argparse.Namespace) -> None:
    X, y = make_table(10**6)
    for name in ("hornbeam", *options.peers):
        fit = partial(LEARNERS[name], X, y)
        by_threads(f"1M x 28, {name}", lambda count, fit=fit: fit(Settings(threads=count)), options)


def scoring(options: argparse.Namespace) -> None:
    split = read_split(options.data, "flights")
    model = real_tables.fit_hornbeam(split, n_jobs=None)
    for rows in (10**3, 10**4, 10**6):
        predict = partial(model.predict, split.test.sample(rows, replace=True, random_state=0))
        by_threads(f"Scoring {rows:,} flights", lambda x, run=predict: run(n_jobs=x), options)


def chain(options: argparse.Namespace) -> None:
    """Runs the tasks of a fit of 1M x 28 one after another, so any machine can measure it."""
    X, y = make_table(10**6)
    fit_hornbeam(X[:1000], y[:1000], Settings())  # imports all that a fit needs
    for threads in options.threads:
        settings, start = replace(Settings(), threads=threads), time.perf_counter()
        loops, shared, longest = _core.profile_loops(partial(fit_hornbeam, X, y, settings))
        work = time.perf_counter() - start
        alone = work - shared
        print(
            f"{threads} threads: work {work:.2f} s, of which {alone / work:.1%} by one alone; "
            f"longest chain {alone + longest:.2f} s; {loops / settings.rounds:.0f} barriers a tree"
        )


def main() -> None:
    parts = {part.__name__: part for part in (default, equal_forests, scoring, chain)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(parts)}; by default, all")
    parser.add_argument("--data", type=Path, required=True, help="the folder of Parquet files")
    parser.add_argument("--tables", nargs="+", default=TABLES)
    parser.add_argument("--threads", type=int, nargs="+", default=[1, 2, 4, 8, 16])
    parser.add_argument("--peers", nargs="*", choices=list(LEARNERS), default=list(LEARNERS)[1:])
    parser.add_argument("--turns", type=int, default=2)
    options = parser.parse_args()
    print(f"{describe_machine()}\n{'Threads':32}" + "".join(f"{x:9}" for x in options.threads))
    for name in options.parts or parts:
        parts[name](options)


if __name__ == "__main__":
    main()
