"""The manual's examples that need a toolchain."""

import re
import subprocess

import pytest

import hornbeam as hb
from answers import BUILD, example
from test_docs import DOCS, FENCE, Reader, examples_of, text_of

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


def test_the_recipe_for_a_java_service_agrees_with_catboost(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    heading = "\n## Move a CatBoost model into a Java service\n"
    recipe = tmp_path / "recipe.md"
    section = text_of(DOCS / "recipes.md").partition(heading)[2].partition("\n## ")[0]
    recipe.write_text(section, "utf-8")
    with Reader() as reader:
        for language, code in examples_of(recipe):
            getattr(reader, language)(code)

    (program,) = [code for language, code in FENCE.findall(section) if language == "java"]
    (tmp_path / "ChurnScorer.java").write_text(program, "utf-8")
    (tmp_path / "build").symlink_to(BUILD)
    (command,) = re.findall(r"^java .*", section, re.MULTILINE)
    printed = subprocess.check_output(command.split(), text=True, timeout=120)
    assert printed == "1000 rows agree with CatBoost\n"
