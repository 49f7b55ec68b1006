"""Installs hornbeam as users would, each time in an empty environment outside the checkout."""

import subprocess
import tempfile
import venv
from pathlib import Path

from distributions import ROOT, built


def check_install(requirement: str, folder: Path) -> None:
    print(f"Installing {requirement}", flush=True)
    venv.create(folder, with_pip=True)
    python = [str(folder / "bin" / "python"), "-I"]
    install = ["-m", "pip", "install", "--quiet", "--disable-pip-version-check", "--no-compile"]
    subprocess.run([*python, *install, requirement], cwd=folder, check=True)
    subprocess.run([*python, ROOT / "build_tools" / "check_bare.py"], cwd=folder, check=True)


def check_sdist_library(folder: Path) -> None:
    print("Building the C library from the sdist", flush=True)
    folder.mkdir()
    subprocess.run(["tar", "xf", built("*.tar.gz"), "--strip-components=1"], cwd=folder, check=True)
    subprocess.run(["make", "library"], cwd=folder, stdout=subprocess.DEVNULL, check=True)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        check_install(str(built("*.whl")), Path(folder, "wheel"))
        check_install(f"git+{ROOT.as_uri()}", Path(folder, "git"))
        check_sdist_library(Path(folder, "sdist"))


if __name__ == "__main__":
    main()
