"""Builds C programs against the library.

By default that is the package's own. `make test-library` names other builds in the environment.
"""

import os
import shlex
import shutil
import subprocess
from pathlib import Path

import hornbeam as hb

ROOT = Path(__file__).parent.parent
LIBRARY = Path(os.environ.get("HORNBEAM_TEST_LIBRARY") or hb.get_library()).resolve()
_COMPILER = shlex.split(os.environ.get("HORNBEAM_TEST_CC", "cc"))
_RUNNER = shlex.split(os.environ.get("HORNBEAM_TEST_RUNNER", ""))
_STRICT = ["-std=c99", "-pedantic", "-Wall", "-Wextra", "-Werror", "-pthread"]
_WINDOWS = LIBRARY.suffix == ".dll"
# Without this, Windows gives a program its arguments in the system's code page.
_UTF8_MANIFEST = """<assembly manifestVersion="1.0" xmlns="urn:schemas-microsoft-com:asm.v1">
<assemblyIdentity type="win32" name="program" version="1.0.0.0"/>
<application xmlns="urn:schemas-microsoft-com:asm.v3"><windowsSettings>
<activeCodePage xmlns="http://schemas.microsoft.com/SMI/2019/WindowsSettings">UTF-8</activeCodePage>
</windowsSettings></application>
</assembly>"""


def build(source, folder):
    """A function that runs the program."""
    program = folder / Path(source).stem
    linked = [LIBRARY, f"-Wl,-rpath,{LIBRARY.parent}", "-lstdc++", "-lm"]
    if _WINDOWS:
        program, linked = program.with_suffix(".exe"), [shutil.copy(LIBRARY, folder)]
        program.with_suffix(".exe.manifest").write_text(_UTF8_MANIFEST)
    command = [*_COMPILER, *_STRICT, f"-I{hb.get_include()}", ROOT / source, *linked, "-o", program]
    subprocess.run(command, check=True)

    def run(*arguments, **environment):
        result = subprocess.run(
            [*_RUNNER, program, *arguments],
            env=os.environ | environment,
            capture_output=True,
            timeout=120,
        )
        if _WINDOWS:  # which writes a carriage return before every line feed, even within a double
            result.stdout = result.stdout.replace(b"\r\n", b"\n")
        return result

    return run
