"""Declares the compiled extensions; pyproject.toml holds the rest."""

import sys
from pathlib import Path

import pybind11
from Cython.Build import cythonize
from setuptools import Extension, setup

sys.path.insert(0, str(Path(__file__).parent / "build_tools"))

from extensions import BuildExtensions

core = Extension(
    "hornbeam._core",
    sorted(path.as_posix() for path in Path("csrc").rglob("*.cpp")),
    include_dirs=["csrc"],
    extra_compile_args=["-isystem", pybind11.get_include(), "-Wextra", "-Wshadow"],
    # csrc/bindings/thread_exit.cpp says why.
    extra_link_args=["-Wl,--wrap=__gxx_personality_v0"] if sys.platform == "linux" else [],
    language="c++",
)
loss_kernels = Extension(
    "hornbeam.losses._kernels",
    ["src/hornbeam/losses/_kernels.pyx"],
    include_dirs=["csrc"],
    language="c++",
)

setup(
    ext_modules=[core, *cythonize([loss_kernels], build_dir="build/cython", quiet=True)],
    cmdclass={"build_ext": BuildExtensions},
)
