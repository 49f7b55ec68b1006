"""Reading and replacing whole files."""

import contextlib
import os
import stat
from pathlib import Path


def read_source(source: str | os.PathLike[str] | bytes) -> bytes:
    if isinstance(source, bytes | bytearray | memoryview):
        return bytes(source)
    if not isinstance(source, str | os.PathLike):
        raise TypeError(f"a model is loaded from a path or bytes, not {type(source).__name__}")
    return Path(source).read_bytes()


def write_atomically(path: str | os.PathLike[str], content: bytes) -> None:
    """A reader sees the old file or the new one, never a part of either."""
    if Path(path).exists() and not Path(path).is_file():
        Path(path).write_bytes(content)  # a pipe or a device must not be replaced
        return
    target = Path(path).resolve()
    temporary = target.with_name(f".hornbeam-{os.urandom(8).hex()}.tmp")
    try:
        with temporary.open("xb") as file:
            with contextlib.suppress(FileNotFoundError):
                temporary.chmod(stat.S_IMODE(target.stat().st_mode))
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        temporary.replace(target)
    except OSError as error:
        raise OSError(error.errno, error.strerror, os.fspath(path)) from None
    finally:
        with contextlib.suppress(OSError):
            temporary.unlink()
