"""Reading and replacing whole files, without pathlib, which is slow to import."""

import contextlib
import os
import stat
from collections.abc import Iterator
from typing import BinaryIO


def read_source(source: str | os.PathLike[str] | bytes) -> bytes:
    if isinstance(source, bytes | bytearray | memoryview):
        return bytes(source)
    if not isinstance(source, str | os.PathLike):
        raise TypeError(f"a model is loaded from a path or bytes, not {type(source).__name__}")
    with open(source, "rb") as file:
        return file.read()


def write_atomically(path: str | os.PathLike[str], content: bytes) -> None:
    try:
        with replacing(path) as file:
            file.write(content)
    except OSError as error:  # a failed write names no file
        raise OSError(error.errno, error.strerror, os.fspath(path)) from None


@contextlib.contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """A reader sees the old file or the new one, never a part of either."""
    if os.path.exists(path) and not os.path.isfile(path):
        with open(path, "wb") as file:  # a pipe or a device must not be replaced
            yield file
        return
    target = os.path.realpath(path)
    temporary = os.path.join(os.path.dirname(target), f".hornbeam-{os.urandom(8).hex()}.tmp")
    try:
        with open(temporary, "xb") as file:
            with contextlib.suppress(FileNotFoundError):
                os.chmod(temporary, stat.S_IMODE(os.stat(target).st_mode))
            yield file
            file.flush()
            os.fsync(file.fileno())
        os.replace(temporary, target)
    except OSError as error:
        if error.filename == temporary:
            raise OSError(error.errno, error.strerror, os.fspath(path)) from None
        raise
    finally:
        with contextlib.suppress(OSError):
            os.unlink(temporary)
