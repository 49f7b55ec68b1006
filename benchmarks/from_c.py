"""Latency from C, beside LightGBM's C calls and TL2cgen's compiled code. Linux only."""

import argparse
import subprocess
from pathlib import Path

import lightgbm
import numpy as np

import hornbeam as hb
from engines import compile_with_tl2cgen
from peer_models import stored_model
from synthetic import make_table
from timing import describe_machine, report


def build(cache: Path) -> Path:
    program, library = cache / "from_c", Path(hb.get_library())
    command = ["cc", "-std=c99", "-O2", "-Wall", f"-I{hb.get_include()}", "-o", program]
    command += [Path(__file__).with_suffix(".c"), library, f"-Wl,-rpath,{library.parent}"]
    subprocess.run([*command, "-ldl", "-lm"], check=True)
    return program


def measure(cache: Path) -> list[list[str]]:
    path, booster = stored_model("lightgbm", cache)
    hb.load(path).save(cache / "from_c.hbm")
    make_table(100_000, seed=2)[0].astype(np.float64).tofile(cache / "rows.bin")
    compiled = {
        str(compile_with_tl2cgen(booster, path, quantize)): name
        for name, quantize in (("TL2cgen", False), ("TL2cgen, quantised", True))
    }
    peer = next(Path(lightgbm.__file__).parent.rglob("lib_lightgbm.so"))
    command = [build(cache), cache / "rows.bin", cache / "from_c.hbm", path, peer, *compiled]
    lines = [line.split("\t") for line in subprocess.check_output(command, text=True).splitlines()]
    return [[compiled.get(name, name), *figures] for name, *figures in lines]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cache", type=Path, default=Path("build/benchmarks"))
    results = measure(parser.parse_args().cache.resolve())
    for name, *_, difference in results:
        if not float(difference) < 1e-9:
            raise SystemExit(f"{name} and hornbeam disagree, by {difference}")
    print(describe_machine())
    print(f"The library is {Path(hb.get_library()).stat().st_size / 1000:.0f} kB")
    for rows in ("1", "1000"):
        for title, column in (("median", 2), ("99th percentile", 3)):
            costs = {line[0]: float(line[column]) for line in results if line[1] == rows}
            report(f"{rows} in a call, {title}; LightGBM's 500 trees of 63 leaves", costs, "µs")


if __name__ == "__main__":
    main()
