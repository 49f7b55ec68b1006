"""Leaves in dist/ the sdist and, built from it, a Linux wheel that auditwheel has repaired."""

import argparse
import io
import os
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


def search_paths(binary: bytes) -> list[str]:
    from elftools.elf.elffile import ELFFile  # comes with auditwheel

    tags = ELFFile(io.BytesIO(binary)).get_section_by_name(".dynamic").iter_tags()
    paths = (getattr(tag, name, "") for tag in tags for name in ("rpath", "runpath"))
    return [folder for path in paths for folder in path.split(":") if folder]


def check_search_paths(wheel: Path) -> None:
    """A folder of the builder's would hide, on this machine alone, that a library is too old."""
    with zipfile.ZipFile(wheel) as archive:
        for name in (name for name in archive.namelist() if name.endswith(".so")):
            for folder in search_paths(archive.read(name)):
                if not folder.startswith("$ORIGIN"):
                    sys.exit(f"{name} looks for libraries in {folder}")


def check(wheel: Path) -> None:
    with zipfile.ZipFile(wheel) as archive:
        if absent := required_files() - set(archive.namelist()):
            sys.exit(f"{wheel.name} lacks {', '.join(sorted(absent))}")
    if (size := wheel.stat().st_size) >= MOST_BYTES:
        sys.exit(f"{wheel.name} has {size:,} bytes, and must stay under {MOST_BYTES:,}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--into", type=Path, default=DIST, help="a folder to replace, not dist/")
    parser.add_argument("--platform", help="fail unless every binary suits this manylinux tag")
    options = parser.parse_args()
    platform = ["--plat", options.platform] if options.platform else []
    shutil.rmtree(options.into, ignore_errors=True)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        # Given no choice of distribution, `build` makes the wheel from the sdist.
        run_module("build", "--no-isolation", "--outdir", folder, ROOT)
        wheel = built("*.whl", folder)
        if options.platform:
            check_search_paths(wheel)
        run_module("auditwheel", "repair", *platform, "--wheel-dir", options.into, wheel)
        shutil.copy(built("*.tar.gz", folder), options.into)
    check(built("*.whl", options.into))
    for path in sorted(options.into.iterdir()):
        print(f"{os.path.relpath(path)}: {path.stat().st_size:,} bytes")


if __name__ == "__main__":
    main()
