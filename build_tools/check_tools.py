"""Says plainly what is missing before a build starts. It must run on an old Python too."""

import importlib.util
import os
import shlex
import subprocess
import sys
import sysconfig
from pathlib import Path


def compiles_cpp17() -> bool:
    command = [*shlex.split(os.environ.get("CXX") or "c++"), "-std=c++17", "-xc++", "-E", "-"]
    try:
        result = subprocess.run(command, input=b"#include <optional>", stdout=subprocess.DEVNULL)
    except OSError:
        return False
    return result.returncode == 0


def first_problem() -> str:
    if sys.version_info < (3, 11):  # noqa: UP036
        return (
            f"Python 3.11 or newer, but this is {sys.version.split()[0]}. "
            "Name another with: make PYTHON=python3.12"
        )
    if importlib.util.find_spec("ensurepip") is None:
        return "Python's venv module. On Debian or Ubuntu: apt install python3-venv"
    if not Path(sysconfig.get_path("include"), "Python.h").exists():
        return "Python's C headers. On Debian or Ubuntu: apt install python3-dev"
    if not compiles_cpp17():
        return "a C++17 compiler, GCC or Clang. On Debian or Ubuntu: apt install g++"
    return ""


if __name__ == "__main__":
    if "--build-requirements" in sys.argv:
        import tomllib

        project = tomllib.loads(Path("pyproject.toml").read_text(encoding="utf-8"))
        print("\n".join(project["build-system"]["requires"]))
    elif first_problem():
        sys.exit(f"hornbeam needs {first_problem()}")
