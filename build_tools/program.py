"""Builds a C++ program with the core and without Python: program.py SOURCE TARGET."""

import sys
from pathlib import Path

from setuptools import Extension

from extensions import compile_objects, link_program

if __name__ == "__main__":
    source, target = sys.argv[1:]
    core = sorted(path for path in Path("csrc").rglob("*.cpp") if "bindings" not in path.parts)
    program = Extension(
        "program",
        [source, *map(str, core)],
        include_dirs=["csrc"],
        extra_compile_args=["-Wextra", "-Wshadow"],
    )
    link_program(compile_objects(program), Path(target))
