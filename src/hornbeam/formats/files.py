"""Saves whole files, without pathlib, which is slow to import.

Saving does what `open(path, "wb")` would to a file's owner, group, mode, links and descriptors.
Where a new file can stand in for the old one, it is also atomic.
"""

import os
import re
import stat
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from typing import IO

_DESCRIPTOR_FOLDER = r"/dev/fd|/proc/\d+(/task/\d+)?/fd"
_MOST_LINKS = 40  # as in Linux
_MOST_BYTES_STAGED_IN_MEMORY = 2**26


def write_atomically(path: str | os.PathLike[str], content: bytes) -> None:
    try:
        with replacing(path) as file:
            file.write(content)
    except OSError as error:  # a failed write names no file
        raise OSError(error.errno, error.strerror, os.fspath(path)) from None


def replacing(path: str | os.PathLike[str]) -> AbstractContextManager[IO[bytes]]:
    """Opens a file for writing. A regular one keeps its old content unless the block succeeds."""
    path = os.fsdecode(path)
    target = _follow_links(path)
    if _is_descriptor(target):
        return _open_descriptor(target)
    if os.path.isfile(target):
        return _updating(target)
    if os.path.lexists(target) or not os.path.basename(target):
        return open(path, "wb")  # a pipe or a device, or else the error that names the cause
    return _creating(target)


def _follow_links(path: str) -> str:
    """Follows links in a path's last part. A descriptor's link names no file that can be used."""
    for _ in range(_MOST_LINKS):
        if not os.path.islink(path) or _is_descriptor(path):
            break
        path = os.path.join(os.path.dirname(path), os.readlink(path))
    return path


def _is_descriptor(path: str) -> bool:
    return bool(re.fullmatch(_DESCRIPTOR_FOLDER, os.path.realpath(os.path.dirname(path))))


def _open_descriptor(path: str) -> IO[bytes]:
    """Opens a descriptor's path. Linux would open its file afresh, and so empty a log."""
    import fcntl

    folder, name = os.path.split(path)
    if os.path.exists(path) and name.isdecimal() and os.path.samefile(folder, "/dev/fd"):
        number = int(name)
        if number in (1, 2) or fcntl.fcntl(number, fcntl.F_GETFL) & os.O_APPEND:
            return open(number, "wb", closefd=False)
    return open(path, "wb")


@contextmanager
def _creating(target: str) -> Iterator[IO[bytes]]:
    with _sibling(target, 0o666) as new:
        yield new
        _flush(new)
        _move(new, target)


@contextmanager
def _updating(target: str) -> Iterator[IO[bytes]]:
    """Stages the content, and then moves it over the old file, or failing that copies it in."""
    os.close(os.open(target, os.O_WRONLY))  # a move would not ask whether the file may be written
    with ExitStack() as stack:
        new = None
        with suppress(OSError):  # the folder may be read-only
            new = stack.enter_context(_sibling(target, 0o600))
        if new is None:
            from tempfile import SpooledTemporaryFile

            new = stack.enter_context(SpooledTemporaryFile(_MOST_BYTES_STAGED_IN_MEMORY))
            yield new
            _overwrite(target, new)
        else:
            yield new
            _flush(new)
            if not _take_place(new, target):
                _overwrite(target, stack.enter_context(open(new.name, "rb")))


@contextmanager
def _sibling(target: str, mode: int) -> Iterator[IO[bytes]]:
    """Makes a temporary file in the target's folder, from where a move is atomic."""
    name = os.path.join(os.path.dirname(target), f".hornbeam-{os.urandom(8).hex()}.tmp")
    try:
        with open(name, "xb", opener=lambda _, flags: os.open(name, flags, mode)) as file:
            yield file
    except OSError as error:
        if error.filename == name:
            raise OSError(error.errno, error.strerror, target) from None
        raise
    finally:
        with suppress(OSError):
            os.unlink(name)


def _flush(file: IO[bytes]) -> None:
    file.flush()
    os.fsync(file.fileno())


def _move(new: IO[bytes], target: str) -> None:
    new.close()  # Windows moves no open file
    os.replace(new.name, target)


def _take_place(new: IO[bytes], target: str) -> bool:
    """Moves a file over the target, unless more than the content would change."""
    try:
        old = os.stat(target)
        if old.st_nlink > 1:
            return False
        if os.name == "posix":
            os.fchown(new.fileno(), old.st_uid, old.st_gid)
            _copy_attributes(target, new.name)
            os.fchmod(new.fileno(), stat.S_IMODE(old.st_mode))
        _move(new, target)
    except OSError:  # it is another user's, or mounted singly
        return False
    return True


def _copy_attributes(source: str, destination: str) -> None:
    """Copies the extended attributes, which hold access control lists and security labels."""
    wanted, present = _attributes(source), _attributes(destination)
    for name in present.keys() - wanted.keys():
        os.removexattr(destination, name)
    for name, value in wanted.items() - present.items():
        os.setxattr(destination, name, value)


def _attributes(path: str) -> dict[str, bytes]:
    try:
        names = os.listxattr(path)
    except (AttributeError, OSError):  # not Linux, or a file system that has none
        return {}
    return {name: os.getxattr(path, name) for name in names}


def _overwrite(path: str, staged: IO[bytes]) -> None:
    """Copies content into a file. It grows first, so that a full disk leaves the old content."""
    from shutil import copyfileobj

    def opened() -> IO[bytes]:
        return open(path, "wb", opener=lambda _, flags: os.open(path, flags & ~os.O_TRUNC))

    old_size = os.path.getsize(path)
    try:
        with opened() as file:
            file.seek(staged.seek(old_size))
            copyfileobj(staged, file)
    except OSError:
        os.truncate(path, old_size)
        raise
    with opened() as file:
        staged.seek(0)
        copyfileobj(staged, file)
        file.truncate()
        _flush(file)
