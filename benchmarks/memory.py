"""Peak memory of a fit of 100 rounds of 63 leaves, in a process of its own. Linux only.

With no arguments, on 10M x 28 in memory. With pyarrow or polars and a folder, on its Parquet files.
"""

import ctypes
import re
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import hornbeam as hb
from synthetic import make_table

ROWS = 10**7


def resident_bytes(field: str) -> int:
    return 1024 * int(re.findall(rf"{field}:\s+(\d+)", Path("/proc/self/status").read_text())[0])


def with_peak_memory(work: Callable[[], Any]) -> tuple[Any, int]:
    """Gives the result of some work, and the most bytes that it added; 0 except on Linux."""
    if sys.platform != "linux":
        return work(), 0
    ctypes.CDLL(None).malloc_trim(0)
    Path("/proc/self/clear_refs").write_text("5")  # resets the peak
    before = resident_bytes("VmRSS")
    return work(), resident_bytes("VmHWM") - before


def in_memory() -> None:
    X, y = make_table(ROWS)
    peak = with_peak_memory(lambda: hb.train(X, y, preset="plain", max_leaves=63, n_jobs=2))[1]
    print(f"  peak memory above the input: {peak / ROWS:.0f} B a row")


def from_parquet(library: str, folder: str) -> None:
    if library == "polars":
        from polars import scan_parquet as scan
    else:
        from pyarrow.dataset import dataset as scan

    start = time.perf_counter()
    hb.train(scan(folder), "y", preset="plain", max_leaves=63, n_jobs=2)
    seconds = time.perf_counter() - start
    print(f"  {library:28}{resident_bytes('VmHWM') / 1e9:6.2f} GB {seconds:6.0f} s")


if __name__ == "__main__":
    from_parquet(*sys.argv[1:]) if sys.argv[1:] else in_memory()
