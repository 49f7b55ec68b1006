"""Leaves in dist/ the sdist and, built from it, a Linux wheel that auditwheel has repaired."""

import shutil
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
DIST = ROOT / "dist"
MOST_BYTES = 3_000_000


def run_module(*arguments: str | Path) -> None:
    """Shows the tool's long output only if it fails."""
    command = [sys.executable, "-m", *arguments]
    result = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    if result.returncode:
        sys.exit(f"{result.stdout}\n{arguments[0]} failed")


def built(pattern: str, folder: Path = DIST) -> Path:
    paths = list(folder.glob(pattern))
    if len(paths) != 1:
        sys.exit(f"{folder} should hold one {pattern}, not {len(paths)}: run make wheel")
    return paths[0]


def required_files() -> set[str]:
    sources = ROOT / "src"
    python = [*sources.glob("hornbeam/**/*.py"), *sources.glob("hornbeam/**/*.pyi")]
    others = {"hornbeam/py.typed", "hornbeam/lib/libhornbeam.so", "hornbeam/include/hornbeam.h"}
    return others | {path.relative_to(sources).as_posix() for path in python}


def check(wheel: Path) -> None:
    with zipfile.ZipFile(wheel) as archive:
        if absent := required_files() - set(archive.namelist()):
            sys.exit(f"{wheel.name} lacks {', '.join(sorted(absent))}")
    if (size := wheel.stat().st_size) >= MOST_BYTES:
        sys.exit(f"{wheel.name} has {size:,} bytes, and must stay under {MOST_BYTES:,}")


def main() -> None:
    shutil.rmtree(DIST, ignore_errors=True)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        # Given no choice of distribution, `build` makes the wheel from the sdist.
        run_module("build", "--no-isolation", "--outdir", folder, ROOT)
        run_module("auditwheel", "repair", "--wheel-dir", DIST, built("*.whl", folder))
        shutil.copy(built("*.tar.gz", folder), DIST)
    check(built("*.whl"))
    for path in sorted(DIST.iterdir()):
        print(f"{path.relative_to(ROOT)}: {path.stat().st_size:,} bytes")


if __name__ == "__main__":
    main()
