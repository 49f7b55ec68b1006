"""A build_ext command that compiles in parallel, and only what has changed.

Environment variables:
    HORNBEAM_DEBUG=1    keep symbols and add debugging information
    HORNBEAM_WERROR=1   make compiler warnings errors
    CXX, CXXFLAGS, LDFLAGS and macOS's ARCHFLAGS as usual

The kernels need GCC's vector extensions, so on Windows the compiler is MinGW-w64's GCC or Clang.
"""

import functools
import hashlib
import os
import platform
import re
import shlex
import shutil
import subprocess
import sys
import sysconfig
from collections import defaultdict
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from setuptools import Extension
from setuptools.command.build_ext import build_ext

# Without contraction into fused multiply-adds, every instruction set gives the same bits.
COMPILE_FLAGS = Path(__file__).with_name("compiler.flags").read_text().split()
_LIBRARY_FOLDERS = Path(__file__).with_name("library.folders").read_text().split()
_MACOS = sys.platform == "darwin"
_WINDOWS = sys.platform == "win32"
_X86_32 = sys.maxsize < 2**32 and bool(re.search("86|amd64", platform.machine().lower()))


def _switched_on(name: str) -> bool:
    return os.environ.get(name, "0") not in ("", "0")


def _words(name: str, default: str = "") -> list[str]:
    text = os.environ.get(name) or default
    return shlex.split(text.replace("\\", "/") if _WINDOWS else text)


def _compiler() -> list[str]:
    return [*_words("CXX", "c++"), *(_words("ARCHFLAGS") if _MACOS else [])]


@functools.cache
def _windows_flags() -> list[str]:
    flags = ["-DMS_WIN64"]  # Older Python headers define it only for Microsoft's compiler.
    if b"clang" in subprocess.check_output([*_compiler(), "--version"]):
        return flags
    # GCC spills AVX registers with aligned moves, to a stack that it cannot align on Windows.
    return [*flags, "-Wa,-muse-unaligned-vector-move"]


def _is_fresh(output: Path, inputs: list[Path]) -> bool:
    return output.exists() and all(
        path.exists() and path.stat().st_mtime <= output.stat().st_mtime for path in inputs
    )


def _compile(command: list[str], source: Path, output: Path) -> str:
    """Compiles one source, unless neither it nor any file that it includes has changed."""
    listing = output.with_suffix(".d")
    if listing.exists():
        names = re.findall(r"(?:\\ |[^\s\\])+", listing.read_text().partition(": ")[2])
        if _is_fresh(output, [Path(name.replace("\\ ", " ")) for name in names]):
            return str(output)
    output.parent.mkdir(parents=True, exist_ok=True)
    print(f"compiling {source.as_posix()}", flush=True)
    subprocess.run([*command, "-MMD", "-c", source.as_posix(), "-o", str(output)], check=True)
    return str(output)


def _units(sources: list[str]) -> list[Path]:
    """Joins the sources in each folder of csrc, as headers and templates take most of the time.

    A source with kernels stays apart, since each_isa.inc can be included only once.
    """
    apart, joined = [], defaultdict(list)
    for path in map(Path, sources):
        if path.parts[0] != "csrc" or "each_isa.inc" in path.read_text("utf-8"):
            apart.append(path)
        else:
            joined[path.parent.name].append(f'#include "{path.parent.name}/{path.name}"\n')
    return [*(_write_unit(name, "".join(sorted(lines))) for name, lines in joined.items()), *apart]


def _write_unit(folder: str, text: str) -> Path:
    path = Path("build/units", folder, "all.cpp")
    if not path.exists() or path.read_text("utf-8") != text:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, "utf-8")
    return path


def compile_objects(extension: Extension, jobs: int | None = None) -> list[str]:
    # A folder for each set of flags, in the checkout so that pip's builds are incremental too.
    key = hashlib.sha256(repr(_compile_command(extension)).encode()).hexdigest()[:12]

    def compile_unit(source: Path) -> str:
        # pybind11's templates take a third longer under -O3, and gain nothing.
        level = ["-O2"] if source.parent.name == "bindings" else []
        output = Path("build/objects", key, source.with_suffix(".o"))
        return _compile(_compile_command(extension, level), source, output)

    with ThreadPoolExecutor(jobs or os.cpu_count()) as pool:
        return list(pool.map(compile_unit, _units(extension.sources)))


def link_program(objects: list[str], target: Path) -> None:
    _link([], objects, target)


def _compile_command(extension: Extension, overrides: Sequence[str] = ()) -> list[str]:
    return [
        *_compiler(),
        *COMPILE_FLAGS,
        *overrides,
        *(["-msse2", "-mfpmath=sse"] if _X86_32 else []),  # the x87 rounds differently
        *(_windows_flags() if _WINDOWS else []),
        *(["-g"] if _switched_on("HORNBEAM_DEBUG") else []),
        *(["-Werror"] if _switched_on("HORNBEAM_WERROR") else []),
        *(f"-I{folder}" for folder in extension.include_dirs),
        *("-isystem", sysconfig.get_path("include")),
        *extension.extra_compile_args,
        *_words("CXXFLAGS"),
    ]


def _link(flags: list[str], objects: list[str], target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    strip = [] if _switched_on("HORNBEAM_DEBUG") else ["-Wl,-x" if _MACOS else "-s"]
    runtime = ["-static"] if _WINDOWS else []  # Windows does not have MinGW's libraries.
    command = [*_compiler(), "-pthread", *objects, *flags, *strip, *runtime, *_words("LDFLAGS")]
    subprocess.run([*command, "-o", str(target)], check=True)


def _module_flags() -> list[str]:
    if _MACOS:
        return ["-bundle", "-undefined", "dynamic_lookup"]
    if _WINDOWS:
        python = f"python{sys.version_info.major}{sys.version_info.minor}.lib"
        return ["-shared", str(Path(sys.base_prefix, "libs", python))]
    return ["-shared"]


def _link_library(core: Extension, package: Path) -> None:
    """The C library is made of the very objects that score for Python."""
    objects = [path for path in compile_objects(core) if Path(path).parent.name in _LIBRARY_FOLDERS]
    if _MACOS:
        name = "libhornbeam.dylib"
        flags = ["-dynamiclib", f"-Wl,-install_name,@rpath/{name},-exported_symbol,_hornbeam_*"]
    elif _WINDOWS:
        name = "libhornbeam.dll"
        flags = ["-shared"]
    else:
        name = "libhornbeam.so"
        flags = ["-shared", f"-Wl,-soname,{name},--version-script,csrc/runtime/exports.map"]
        flags.append("-Wl,--gc-sections")
    _link(flags, objects, package / "lib" / name)
    (package / "include").mkdir(exist_ok=True)
    shutil.copy("csrc/runtime/hornbeam.h", package / "include")


class BuildExtensions(build_ext):
    def build_extension(self, ext: Extension) -> None:
        target = Path(self.get_ext_fullpath(ext.name))
        flags = [*_module_flags(), *ext.extra_link_args]
        _link(flags, compile_objects(ext, self.parallel), target)

    def run(self) -> None:
        super().run()
        core = self.extensions[0]
        _link_library(core, Path(self.get_ext_fullpath(core.name)).parent)
