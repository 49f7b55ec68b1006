"""The jar that `make java` builds."""

import ast
import os
import subprocess

import pytest

from answers import BUILD, FOLDER, assert_as_in_python
from embedding.cases import NAMES, case

JAR = BUILD / "java" / "hornbeam.jar"


@pytest.fixture(scope="module")
def java(tmp_path_factory):
    """A function that runs one of the classes here, with nothing but the jar beside it."""
    classes, temporary = tmp_path_factory.mktemp("classes"), tmp_path_factory.mktemp("unpacked")
    options = ["-encoding", "UTF-8", "-Xlint:all", "-Werror", "-cp", JAR, "-d", classes]
    subprocess.run(["javac", *options, *FOLDER.glob("*.java")], check=True)

    def run(*arguments):
        settings = [
            "-ea",
            "-Xcheck:jni",
            "-Duser.timezone=America/Lima",
            f"-Djava.io.tmpdir={temporary}",
        ]
        command = ["java", *settings, "-cp", f"{JAR}{os.pathsep}{classes}", *arguments]
        done = subprocess.run(command, capture_output=True, encoding="utf-8", timeout=120)
        assert done.returncode == 0, done.stderr
        assert list(temporary.iterdir()) == []
        return done

    return run


@pytest.mark.parametrize("name", NAMES)
def test_java_gives_pythons_bits(java, models, name, tmp_path):
    rows = case(name).rows
    lines = [rows[0], *([f"{type(x).__name__}:{x}" for x in row.values()] for row in rows)]
    (tmp_path / "rows").write_text("\n".join(map("\t".join, lines)), "utf-8")
    done = java("Report", models / f"{name}.hbm", tmp_path / "rows")
    assert_as_in_python(name, ast.literal_eval(done.stdout))
    assert done.stderr == ""


def test_its_types_and_errors(java, models):
    done = java("Behaviour", models)
    assert done.stdout == ""  # where the JVM reports a misuse of JNI
    assert done.stderr.count("column 'placed' has times without a zone") == 1
