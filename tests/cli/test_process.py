"""The command as a process of its own."""

import gzip
import os
import re
import signal
import subprocess
import sys
from pathlib import Path

import pytest

import hornbeam as hb
from cli import houses

COMMAND = [sys.executable, "-m", "hornbeam"]
PIPES = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
PAGE = Path(__file__).parents[2] / "docs" / "command-line.md"
# More than the first batch and than a pipe holds.
MANY_ROWS = b"x,note\n" + b"1,a\n2,b\n" * 1_200_000

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs a shell and signals")


@pytest.fixture(autouse=True)
def _model(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    hb.train({"x": [1, 2]}, [0.5, 1.5], preset="plain", n_estimators=1).save("m")


def test_the_manuals_examples_run(hornbeam):
    examples = "".join(re.findall(r"```sh\n(.*?)```", PAGE.read_text("utf-8"), re.DOTALL))
    script = f'hornbeam() {{ "{sys.executable}" -m hornbeam "$@"; }}\n{examples}'
    subprocess.run(["sh", "-ec", script], check=True, capture_output=True, timeout=120)
    assert houses.results(Path("prices.csv").read_text())["id"][:2] == ["00001", "00002"]


def test_the_manual_names_every_flag_for_files(hornbeam):
    flags = set(re.findall(r"--[a-z-]+", hornbeam("predict", "--help")))
    assert flags - set(re.findall(r"--[a-z-]+", PAGE.read_text("utf-8"))) == set()


def test_version(hornbeam):
    assert hornbeam("--version") == f"hornbeam {hb.__version__}\n"


def test_gzip_through_a_pipe_in_an_ascii_locale():
    houses.model().save("m")
    locale = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    output = subprocess.check_output(
        [*COMMAND, "predict", "m", "-", "--keep", "city"],
        input=gzip.compress(houses.delimited()),
        env=os.environ | locale,
        timeout=60,
    ).decode()
    assert houses.results(output)["city"] == houses.table()["city"].fill_null("").to_list()
    assert houses.numbers(output) == houses.model().predict(houses.table()).tolist()


def test_a_closed_pipe_is_quiet():
    Path("data.csv").write_bytes(MANY_ROWS)
    with subprocess.Popen([*COMMAND, "predict", "m", "data.csv"], **PIPES) as process:
        assert process.stdout.readline() == b"prediction\n"
        process.stdout.close()
        assert process.stderr.read() == b""


def test_results_stream_and_ctrl_c_leaves_the_old_output():
    Path("out.csv").write_text("old")
    with subprocess.Popen([*COMMAND, "predict", "m", "-", "-o", "out.csv"], **PIPES) as process:
        process.stdin.write(MANY_ROWS)
        process.stdin.flush()
        assert [path.stat().st_size > 0 for path in Path().glob(".hornbeam-*")] == [True]
        process.send_signal(signal.SIGINT)
        assert process.communicate(timeout=60)[1].strip() == b""
    assert process.returncode == 130
    assert Path("out.csv").read_text() == "old"
    assert sorted(os.listdir()) == ["m", "out.csv"]


def test_a_missing_extra_gets_a_hint():
    code = "import sys, hornbeam.cli; sys.modules['typer'] = None; sys.exit(hornbeam.cli.main())"
    outcome = subprocess.run([sys.executable, "-c", code], capture_output=True, timeout=60)
    (line,) = outcome.stderr.decode().splitlines()
    assert outcome.returncode == 1
    assert 'pip install ".[cli]"' in line
