"""Peak memory of a fit on 10M x 28, above its input. Linux only."""

import re
from pathlib import Path

import hornbeam as hb
from synthetic import make_table

ROWS = 10**7


def resident_bytes(field: str) -> int:
    return 1024 * int(re.findall(rf"{field}:\s+(\d+)", Path("/proc/self/status").read_text())[0])


def main() -> None:
    X, y = make_table(ROWS)
    Path("/proc/self/clear_refs").write_text("5")  # resets the peak
    before = resident_bytes("VmRSS")
    hb.train(X, y, preset="plain", max_leaves=63, n_jobs=2)
    print(f"  peak memory above the input: {(resident_bytes('VmHWM') - before) / ROWS:.0f} B a row")


if __name__ == "__main__":
    main()
