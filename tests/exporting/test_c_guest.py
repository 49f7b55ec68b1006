"""What the C library asks of the program that it is linked into."""

import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import c_programs
import hornbeam as hb
from helpers import fit, mixed

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="uses glibc and GNU binutils")


def printed_by(*command):
    return subprocess.check_output([*command, c_programs.LIBRARY], text=True)


def test_it_exports_just_what_the_header_declares():
    header = Path(hb.get_include(), "hornbeam.h").read_text()
    declared = re.findall(r"^HORNBEAM_API [^(]*(hornbeam_\w+)\(", header, re.MULTILINE)
    exported = printed_by("nm", "--dynamic", "--defined-only", "--just-symbols").split()
    assert sorted(exported) == sorted(declared)


def test_it_needs_only_the_standard_libraries():
    needed = set(re.findall(r"NEEDED.*\[(.+?)\.so", printed_by("readelf", "--dynamic")))
    standard = {"libc", "libm", "libpthread", "libstdc++", "libgcc_s"}
    assert {name for name in needed if not name.startswith("ld-")} - standard == set()
    assert "libc" in needed


def test_it_is_under_a_megabyte(tmp_path):
    printed_by("strip", "-o", tmp_path / "stripped")
    assert (tmp_path / "stripped").stat().st_size < 10**6


def test_threads_share_a_model_that_allocates_nothing_and_survives_shortages(tmp_path):
    frame = mixed().assign(day=np.arange(600).astype("M8[D]"))
    frame["y"] = (frame["y"].rank() // 201).astype(int).astype(str)
    fit(frame, "y", n_estimators=4, category_splits="both").save(tmp_path / "model.hbm")
    result = c_programs.build("tests/native/guest.c", tmp_path)(tmp_path / "model.hbm")
    assert result.returncode == 0, result.stderr
    found = {
        name: int(count) for name, count in map(str.split, result.stdout.decode().splitlines())
    }
    assert found.pop("shortages") > 100
    assert found == {"threads": 1, "row_allocations": 0, "mismatches": 0}
