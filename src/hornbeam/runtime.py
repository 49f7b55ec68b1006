"""The process that hornbeam runs in: its instruction set and its threads."""

import contextlib
import functools
import os
import re
import warnings
from collections.abc import Iterator
from numbers import Integral

from hornbeam import _core

VERSION = "0.2.0"
_MOST_THREADS = 256
_OCTAL = re.compile(r"\\([0-7]{3})")  # how mountinfo writes a space or a backslash


def runtime_info() -> dict[str, str | int]:
    """Reports how hornbeam runs in this process.

    Returns:
        A dict of the instruction set in use as `"isa"`, the default number of `"threads"`, and the
        `"version"`.
    """
    return {"isa": _core.active_isa(), "threads": usable_threads(), "version": VERSION}


def thread_count(n_jobs: int | None) -> int:
    """Resolves `n_jobs`. None and -1 are all usable threads, and -2 all but one."""
    if n_jobs is None:
        return usable_threads()
    if type(n_jobs) is not int and (not isinstance(n_jobs, Integral) or isinstance(n_jobs, bool)):
        raise TypeError(f"n_jobs must be an integer or None, not {n_jobs!r}")
    if n_jobs == 0:
        raise ValueError("n_jobs must not be 0: use 1 for one thread, or None for all")
    return min(int(n_jobs), _MOST_THREADS) if n_jobs > 0 else max(1, usable_threads() + 1 + n_jobs)


def usable_threads() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    requested = os.environ.get("OMP_NUM_THREADS", "").partition(",")[0].strip()
    limits = (cores, cgroup_quota(), int(requested) if requested.isdecimal() else 0, _MOST_THREADS)
    return min(limit for limit in limits if limit)


@functools.cache
def cgroup_quota(process: str = "/proc/self") -> int | None:
    """Finds the tightest CPU quota of a process's control group and its parents, rounded up."""
    folders = []
    with contextlib.suppress(OSError, ValueError):
        groups = _cpu_groups(_read_text(f"{process}/cgroup"))
        for version, root, point in _cpu_mounts(_read_text(f"{process}/mountinfo")):
            # In a container, the mount shows only the groups below `root`.
            group = groups.get(version, "") + "/"
            below = group.removeprefix(root) if group.startswith(root + "/") else "/"
            folders += [point + below[:end] for end, mark in enumerate(below) if mark == "/"]
    return min(filter(None, map(_quota_in, folders)), default=None)


def _cpu_groups(membership: str) -> dict[str, str]:
    """Finds the group that governs the CPU, by the type of its file system."""
    return {
        "cgroup" if controllers else "cgroup2": group
        for _, controllers, group in (line.split(":", 2) for line in membership.splitlines())
        if not controllers or "cpu" in controllers.split(",")
    }


def _cpu_mounts(mountinfo: str) -> Iterator[tuple[str, str, str]]:
    """Yields the type, root and mount point of each hierarchy that can hold a CPU quota."""
    for line in mountinfo.splitlines():
        mount, _, system = (part.split(" ") for part in line.partition(" - "))
        if system[0] == "cgroup2" or (system[0] == "cgroup" and "cpu" in system[-1].split(",")):
            root, point = (_OCTAL.sub(lambda x: chr(int(x[1], 8)), path) for path in mount[3:5])
            yield system[0], root.rstrip("/"), point


def _quota_in(folder: str) -> int | None:
    for names in (["cpu.max"], ["cpu.cfs_quota_us", "cpu.cfs_period_us"]):
        with contextlib.suppress(OSError, ValueError):
            quota, period = map(int, " ".join(_read_text(f"{folder}/{n}") for n in names).split())
            if quota > 0 and period > 0:
                return -(-quota // period)
    return None


def _read_text(path: str) -> str:
    with open(path, errors="surrogateescape") as file:
        return file.read()


def _apply_isa_override() -> None:
    if wanted := os.environ.get("HORNBEAM_ISA"):
        _core.use_isa(wanted)
        if _core.active_isa() != wanted:
            warnings.warn(
                f"HORNBEAM_ISA asks for {wanted}, which this processor lacks; "
                f"using {_core.active_isa()}",
                stacklevel=1,
            )


_apply_isa_override()
