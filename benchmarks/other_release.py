"""Takes turns with another release of hornbeam, which runs the same script in its own Python."""

import argparse
import functools
import math
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

TURNS, SECONDS_A_TURN = 7, 0.05


class Work(NamedTuple):
    """A call, and different inputs for it, so that no path through the trees stays in the cache."""

    call: Callable[[Any], Any]
    inputs: Sequence[Any]
    has_same_answers: bool = True  # as in the other release

    def time_turn(self) -> float:
        """Gives the mean microseconds of a call."""
        self.call(self.inputs[-1])
        calls, start = 0, time.perf_counter()
        while (elapsed := time.perf_counter() - start) < SECONDS_A_TURN:
            # In runs that grow, so that reading the clock costs a quick call nothing.
            run = self.inputs[calls % len(self.inputs) :][: calls + 1]
            for each in run:
                self.call(each)
            calls += len(run)
        return elapsed / calls * 1e6

    def checksum(self) -> float:
        return float(np.sum(self.call(self.inputs[0])))

    def agrees_with(self, checksum: float) -> bool:
        """Compares checksums, which for SHAP values may differ by rounding."""
        is_close = math.isclose(checksum, self.checksum(), rel_tol=1e-9, abs_tol=1e-9)
        return is_close or not self.has_same_answers


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--other", help="a Python that has another release of hornbeam")
    parser.add_argument("--serve", action="store_true", help=argparse.SUPPRESS)


def serve(work_of: Callable[[int], Work]) -> None:
    """Times a turn of the case that each line of input numbers, as the other installation."""
    cached = functools.lru_cache(1)(work_of)
    for line in sys.stdin:
        work = cached(int(line))
        print(work.time_turn(), work.checksum(), flush=True)


def start(python: str | None) -> Any:
    command = [python or "", *sys.argv, "--serve"]
    pipe = subprocess.PIPE
    return python and subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True)


def prepare(python: str) -> None:
    """Has the other release train its models: with nothing to serve, that is all it does."""
    subprocess.run([python, *sys.argv, "--serve"], input=b"", check=True)


def compare(
    title: str, number: int, contestants: dict[str, Work], other: Any, turns: int = TURNS
) -> None:
    """Prints each one's best turn, and how many times hornbeam's it is."""
    costs: dict[str, list[float]] = {name: [] for name in contestants}
    for _ in range(turns):
        for name, work in contestants.items():
            costs[name].append(work.time_turn())
        if other:
            print(number, file=other.stdin, flush=True)
            cost, checksum = map(float, other.stdout.readline().split())
            costs.setdefault("the other release", []).append(cost)
            if not contestants["hornbeam"].agrees_with(checksum):
                raise SystemExit(f"the releases disagree on {title}")
    ours = min(costs["hornbeam"])
    cells = (f"{name} {min(each):,.1f} ({min(each) / ours:.2f})" for name, each in costs.items())
    print(f"{title}: {'; '.join(cells)}", flush=True)
