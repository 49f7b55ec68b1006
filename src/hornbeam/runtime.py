"""The process that hornbeam runs in: its instruction set and its threads."""

import contextlib
import functools
import os
import warnings
from numbers import Integral

from hornbeam import _core

VERSION = "0.1.0"
_MOST_THREADS = 256


def runtime_info() -> dict[str, str | int]:
    """The instruction set in use, the default number of threads, and the version."""
    return {"isa": _core.active_isa(), "threads": usable_threads(), "version": VERSION}


def thread_count(n_jobs: int | None) -> int:
    """None and -1 mean every usable thread, and -2 all but one, as in scikit-learn."""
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
def cgroup_quota(root: str = "/sys/fs/cgroup", membership: str = "/proc/self/cgroup") -> int | None:
    """The tightest CPU quota of this process's control group and its parents, rounded up."""
    groups = {""}
    with contextlib.suppress(OSError, ValueError):
        for line in _read_text(membership).splitlines():
            _, controllers, group = line.split(":", 2)
            while group and (not controllers or "cpu" in controllers.split(",")):
                groups.add(group)
                group = group.rpartition("/")[0]
    folders = [root + mount + group for mount in ("", "/cpu", "/cpu,cpuacct") for group in groups]
    return min(filter(None, map(_quota_in, folders)), default=None)


def _quota_in(folder: str) -> int | None:
    for names in (["cpu.max"], ["cpu.cfs_quota_us", "cpu.cfs_period_us"]):
        with contextlib.suppress(OSError, ValueError):
            quota, period = map(int, " ".join(_read_text(f"{folder}/{n}") for n in names).split())
            if quota > 0 and period > 0:
                return -(-quota // period)
    return None


def _read_text(path: str) -> str:
    with open(path) as file:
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
