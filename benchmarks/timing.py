"""Fair timing on a noisy machine: contestants take turns, and each keeps its best."""

import platform
import time
from collections.abc import Callable, Mapping
from pathlib import Path

import hornbeam as hb


def take_turns(contestants: Mapping[str, Callable[[], object]], turns: int) -> dict[str, float]:
    """The least wall-clock seconds of each."""
    best = dict.fromkeys(contestants, float("inf"))
    for _ in range(turns):
        for name, run in contestants.items():
            time.sleep(0.02)  # lets the last contestant's threads stop spinning
            start = time.perf_counter()
            run()
            best[name] = min(best[name], time.perf_counter() - start)
    return best


def describe_machine() -> str:
    cpuinfo = Path("/proc/cpuinfo")
    lines = cpuinfo.read_text().splitlines() if cpuinfo.exists() else []
    names = [line.partition(": ")[2] for line in lines if line.startswith("model name")]
    return f"{names[0] if names else platform.processor()}, {hb.runtime_info()}"


def report(
    title: str, costs: Mapping[str, float], unit: str, notes: Mapping[str, str] | None = None
) -> None:
    """Prints each cost, and how many times hornbeam's it is."""
    print(f"\n{title}")
    for name, cost in costs.items():
        ratio, note = cost / costs["hornbeam"], (notes or {}).get(name, "")
        print(f"  {name:28}{cost:10.3f} {unit}{ratio:9.2f}x   {note}".rstrip(), flush=True)
