"""A model's bytes a leaf: in its file, in memory, and in a forked worker. Needs Linux."""

import argparse
import ctypes
import os
import re
from pathlib import Path

import numpy as np

import hornbeam as hb

COPIES = 20


def private_bytes() -> int:
    """Measures the memory that this process shares with no other, less what it has freed."""
    ctypes.CDLL(None).malloc_trim(0)
    report = Path("/proc/self/smaps_rollup").read_text("ascii")
    return 1024 * int(re.findall(r"Private_Dirty: +(\d+)", report)[0])


def used(model: hb.Model) -> hb.Model:
    """Scores a row and a batch, so that every engine is prepared."""
    rows = np.zeros((1000, len(model.columns)))
    model.predict_one(rows[0])
    model.predict(rows, n_jobs=1)
    return model


def measure(path: Path) -> None:
    leaves = used(hb.load(path)).n_leaves
    before = private_bytes()
    models = [hb.load(path) for _ in range(COPIES)]
    if not (worker := os.fork()):
        at_fork = private_bytes()
        models = list(map(used, models))
        own = (private_bytes() - at_fork) / COPIES / leaves
        size = path.stat().st_size / leaves
        print(
            f"{path.stem}: {leaves:,} leaves; file {size:.1f}; worker {own:.1f}", end="", flush=True
        )
        os._exit(0)
    os.waitpid(worker, 0)
    models = list(map(used, models))
    print(f"; memory {(private_bytes() - before) / COPIES / leaves:.1f}", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", type=Path, nargs="+", help="files of models that take numbers")
    for each in parser.parse_args().models:
        measure(each)
