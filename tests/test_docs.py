import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent


def test_the_parameter_page_is_current():
    script = [sys.executable, ROOT / "build_tools" / "parameter_page.py"]
    printed = subprocess.check_output(script, env=os.environ | {"PYTHONUTF8": "1"})
    assert printed == (ROOT / "docs" / "parameters.md").read_bytes()


@pytest.mark.parametrize(
    "page", ["README.md", "docs/data.md", "docs/tasks.md", "docs/algorithms.md", "docs/scoring.md"]
)
def test_examples_run_and_make_a_model(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    for code in re.findall(r"```python\n(.*?)```", (ROOT / page).read_text("utf-8"), re.DOTALL):
        exec(code, names)
    assert names["model"].n_leaves > names["model"].n_trees
