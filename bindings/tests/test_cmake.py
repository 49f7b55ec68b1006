"""The C library as CMake installs it, found by `find_package` and by pkg-config."""

import os
import subprocess

import pytest

import hornbeam as hb
from answers import BUILD
from embedding.cases import case

EXAMPLES = BUILD.parent / "examples"


def run(*command, **environment):
    return subprocess.check_output(command, text=True, env=os.environ | environment)


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    """An installed tree, which has then been moved."""
    folder = tmp_path_factory.mktemp("cmake")
    run("cmake", "--install", BUILD / "cmake", "--prefix", folder / "first")
    return (folder / "first").rename(folder / "moved")


def assert_scores_as_python(program, models, **environment):
    for name in ("default", "text", "imported"):
        model = case(name).model
        for row in case(name).rows[1:20]:
            given = {key: row[key] for key in model.columns if row[key] is not None}
            if "\0" in given.get("city", ""):  # no argument can hold that
                continue
            values = [f"{key}={value}" for key, value in given.items()]
            printed = run(program, models / f"{name}.hbm", *values, **environment)
            assert float(printed) == model.predict_one(row)


def test_the_example_builds_through_find_package(prefix, models, tmp_path):
    run("cmake", "-S", EXAMPLES, "-B", tmp_path, f"-DCMAKE_PREFIX_PATH={prefix}")
    run("cmake", "--build", tmp_path)
    assert "[libhornbeam.so.0]" in run("readelf", "--dynamic", tmp_path / "score")
    assert "libhornbeam" not in run("readelf", "--dynamic", tmp_path / "score_static")
    assert_scores_as_python(tmp_path / "score", models)
    assert_scores_as_python(tmp_path / "score_static", models)


@pytest.mark.parametrize("options", [[], ["--static"]])
def test_the_example_builds_through_pkg_config(prefix, models, tmp_path, options):
    folder = next(prefix.rglob("pkgconfig"))
    search = {"PKG_CONFIG_PATH": str(folder)}
    assert run("pkg-config", "--modversion", "hornbeam", **search).strip() == hb.__version__
    flags = run("pkg-config", "--cflags", "--libs", *options, "hornbeam", **search).split()
    run("cc", *options, EXAMPLES / "score.c", *flags, "-o", tmp_path / "score")
    assert_scores_as_python(tmp_path / "score", models, LD_LIBRARY_PATH=str(folder.parent))


def test_it_exports_what_the_packages_library_does(prefix):
    ours, packaged = (
        run("nm", "--dynamic", "--defined-only", "--just-symbols", path)
        for path in (next(prefix.rglob("libhornbeam.so")), hb.get_library())
    )
    assert "hornbeam_load" in ours
    assert ours == packaged
