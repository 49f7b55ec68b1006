"""Builds C programs against the library.

By default that is the package's own. `make test-library` names other builds in the environment.
"""

import os
import shlex
import subprocess
from pathlib import Path

import hornbeam as hb

ROOT = Path(__file__).parent.parent
LIBRARY = Path(os.environ.get("HORNBEAM_TEST_LIBRARY") or hb.get_library()).resolve()
_COMPILER = shlex.split(os.environ.get("HORNBEAM_TEST_CC", "cc"))
_RUNNER = shlex.split(os.environ.get("HORNBEAM_TEST_RUNNER", ""))
_STRICT = ["-std=c99", "-pedantic", "-Wall", "-Wextra", "-Werror", "-pthread"]


def build(source, folder):
    """A function that runs the program."""
    program = folder / Path(source).stem
    linked = [LIBRARY, f"-Wl,-rpath,{LIBRARY.parent}", "-lstdc++", "-lm"]
    command = [*_COMPILER, *_STRICT, f"-I{hb.get_include()}", ROOT / source, *linked, "-o", program]
    subprocess.run(command, check=True)

    def run(*arguments, **environment):
        return subprocess.run(
            [*_RUNNER, program, *arguments],
            env=os.environ | environment,
            capture_output=True,
            timeout=120,
        )

    return run
