"""Saving does to a file what `open(path, "wb")` would, and is atomic where it can be."""

import contextlib
import errno
import os
import resource
import shutil
import signal
import struct
import tempfile
from pathlib import Path

import pytest

from helpers import fit, step
from hornbeam.formats.files import replacing
from processes import run

MODEL = fit(*step())
CONTENT = MODEL.to_bytes()
NOBODY = 65534
needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="acts as two users")


@pytest.fixture
def folder():
    """A folder that every user can reach, unlike pytest's."""
    path = Path(tempfile.mkdtemp())
    path.chmod(0o777)
    yield path
    path.chmod(0o777)
    shutil.rmtree(path)


@contextlib.contextmanager
def without_privilege():
    user = os.geteuid()
    os.seteuid(user or NOBODY)
    try:
        yield
    finally:
        os.seteuid(user)


@contextlib.contextmanager
def disk_full_at(size):
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    handler = signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        signal.signal(signal.SIGXFSZ, handler)


def old_file(folder, mode=0o666, content=b"old"):
    path = folder / "model.hbm"
    path.write_bytes(content)
    path.chmod(mode)
    return path


def identity(path):
    status = path.stat()
    return status.st_uid, status.st_gid, status.st_mode, status.st_nlink


def test_a_reader_of_the_old_file_keeps_it_whole(folder):
    path = old_file(folder)
    with path.open("rb") as reader:
        MODEL.save(path)
        assert (reader.read(), path.read_bytes()) == (b"old", CONTENT)
    assert list(folder.iterdir()) == [path]


def test_a_new_file_has_the_mode_that_open_gives(folder):
    MODEL.save(folder / "saved")
    (folder / "opened").write_bytes(b"")
    assert identity(folder / "saved") == identity(folder / "opened")


@pytest.mark.parametrize("folder_mode", [0o777, 0o555], ids=["moved", "copied"])
def test_a_failed_save_leaves_the_old_file(folder, folder_mode):
    path = old_file(folder)
    folder.chmod(folder_mode)
    with without_privilege(), disk_full_at(500), pytest.raises(OSError, match=r"model\.hbm"):
        MODEL.save(path)
    assert (list(folder.iterdir()), path.read_bytes()) == ([path], b"old")


def test_a_writer_that_gives_up_leaves_a_linked_file(folder):
    def give_up():
        with replacing(path) as file:
            file.write(b"half")
            raise KeyError

    os.link(path := old_file(folder), folder / "twin")
    with pytest.raises(KeyError):
        give_up()
    assert [each.read_bytes() for each in folder.iterdir()] == [b"old"] * 2


@pytest.mark.parametrize("exists", [True, False])
def test_symbolic_links_are_followed(folder, exists):
    real = old_file(folder, 0o600) if exists else folder / "model.hbm"
    (folder / "first").symlink_to("second")
    (folder / "second").symlink_to(real)
    MODEL.save(folder / "first")
    assert (os.readlink(folder / "first"), real.read_bytes()) == ("second", CONTENT)
    assert not exists or real.stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize("old", [b"short", b"long" * len(CONTENT)], ids=["grows", "shrinks"])
def test_hard_links_stay_one_file(folder, old):
    os.link(path := old_file(folder, content=old), folder / "twin")
    MODEL.save(path)
    assert [each.read_bytes() for each in folder.iterdir()] == [CONTENT] * 2


@needs_root
def test_root_leaves_a_file_to_its_owner(folder):
    os.chown(path := old_file(folder, 0o640), NOBODY, 4321)
    before, inode = identity(path), path.stat().st_ino
    MODEL.save(path)
    assert (identity(path), path.stat().st_ino == inode) == (before, False)
    with without_privilege():
        assert path.read_bytes() == CONTENT


@needs_root
@pytest.mark.parametrize("folder_mode", [0o777, 0o1777])
def test_a_user_does_not_take_over_a_shared_file(folder, folder_mode):
    folder.chmod(folder_mode)
    before = identity(path := old_file(folder))
    with without_privilege():
        MODEL.save(path)
    assert (identity(path), path.read_bytes(), list(folder.iterdir())) == (before, CONTENT, [path])


def test_an_access_control_list_stays(folder):
    # Version 2, and then the owner, one more user, the group, the mask and others.
    entries = [(1, 6, -1), (2, 4, 4321), (4, 0, -1), (16, 4, -1), (32, 0, -1)]
    acl = struct.pack("<I", 2) + b"".join(struct.pack("<HHi", *entry) for entry in entries)
    try:
        os.setxattr(path := old_file(folder), "system.posix_acl_access", acl)
    except (AttributeError, OSError):
        pytest.skip("the file system has no access control lists")
    MODEL.save(path)
    assert (os.getxattr(path, "system.posix_acl_access"), path.read_bytes()) == (acl, CONTENT)


def test_a_read_only_file_is_refused(folder):
    with without_privilege():
        path = old_file(folder, 0o444)
        with pytest.raises(PermissionError, match=r"model\.hbm"):
            MODEL.save(path)
    assert path.read_bytes() == b"old"


def test_a_file_in_a_read_only_folder_is_written(folder):
    path = old_file(folder)
    folder.chmod(0o555)
    with without_privilege():
        MODEL.save(path)
        with pytest.raises(PermissionError, match=r"new\.hbm"):
            MODEL.save(folder / "new.hbm")
    assert path.read_bytes() == CONTENT


def test_a_file_that_is_a_mount_point_is_written(folder, monkeypatch):
    def busy(*_):
        raise OSError(errno.EBUSY, "Device or resource busy")

    monkeypatch.setattr(os, "replace", busy)
    MODEL.save(path := old_file(folder))
    assert (path.read_bytes(), list(folder.iterdir())) == (CONTENT, [path])


@pytest.mark.parametrize("name", ["models/", "model.hbm/", "no/x", "no/../x", "no/.", "loop", "."])
def test_a_path_that_open_refuses_is_refused_alike(folder, name):
    old_file(folder)
    (folder / "loop").symlink_to("loop")
    path, before = f"{folder}/{name}", sorted(folder.iterdir())
    with pytest.raises(OSError, match=folder.name) as saved:
        MODEL.save(path)
    with pytest.raises(OSError, match=folder.name) as opened:
        open(path, "wb")  # noqa: SIM115
    assert (str(saved.value), sorted(folder.iterdir())) == (str(opened.value), before)


def test_the_descriptor_of_a_temporary_file_is_written():
    with tempfile.TemporaryFile() as file:
        MODEL.save(f"/dev/fd/{file.fileno()}")
        assert file.read() == CONTENT


def test_a_log_behind_a_descriptor_is_added_to(folder):
    log = old_file(folder)
    with log.open("ab") as file:
        (folder / "link").symlink_to(f"/dev/fd/{file.fileno()}")
        MODEL.save(folder / "link")
        file.write(b"later")
    assert log.read_bytes() == b"old" + CONTENT + b"later"


def test_standard_output_may_be_a_socket_as_under_systemd():
    result = run("""
        import socket
        ours, theirs = socket.socketpair()
        os.dup2(theirs.fileno(), 1)
        (model := fit(n_estimators=1)).save("/dev/stdout")
        print(ours.recv(2**20) == model.to_bytes(), file=sys.stderr)
    """)
    assert result.stderr == "True\n"
