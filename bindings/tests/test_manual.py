"""The manual's examples that need a toolchain."""

import re
import subprocess

import pytest

import hornbeam as hb
from answers import BUILD, example

ROW = {"carrier": "UA", "distance": 1400}


@pytest.mark.parametrize(
    ("language", "name", "command"),
    [
        ("java", "Main.java", ["java", "-cp", BUILD / "java" / "hornbeam.jar"]),
        ("js", "main.mjs", ["node"]),
    ],
)
def test_an_example_prints_the_prediction(language, name, command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    exec(example("python"), {})
    (tmp_path / "node_modules").mkdir()
    (tmp_path / "node_modules" / "hornbeam").symlink_to(BUILD / "javascript")
    (tmp_path / name).write_text(example(language))
    printed = subprocess.check_output([*command, name], text=True, timeout=120)
    assert float(re.match(r"\S+", printed)[0]) == hb.load("late.hbm").predict_one(ROW)
