"""A file's text stays text on a terminal, and an output's name does not mislead."""

import json
import os
import select
import sys
import unicodedata
from pathlib import Path

import polars as pl
import pytest

import hornbeam as hb
from cli import houses

# Clears the screen, sets the title, starts a sequence in one character, and reverses what follows.
NASTY = "a\x1b[2J\x1b]0;b\x07\x9bc\x7f\u202ed"
SHOWN = r"a\x1b[2J\x1b]0;b\x07\x9bc\x7f\u202ed"
ORDINARY = "Zürich 東京 a\u200cb"


@pytest.fixture(autouse=True)
def _model(hornbeam):
    hb.train({"x": [1, 2]}, [NASTY, "z"], preset="plain").save("m")


@pytest.fixture
def on_terminal(hornbeam, monkeypatch):
    """Runs a command with a terminal for its output, and returns what the terminal was sent."""
    tty = pytest.importorskip("tty")
    screen, terminal = os.openpty()
    tty.setraw(terminal)

    def run(*arguments, stdin):
        with monkeypatch.context() as patch:
            patch.setattr(sys, "stdout", file)
            hornbeam(*arguments, stdin=stdin)
        file.write("\0")
        file.flush()
        sent = b""
        while not sent.endswith(b"\0") and select.select([screen], [], [], 60)[0]:
            sent += os.read(screen, 2**16)
        return sent[:-1].decode()

    with open(terminal, "w", encoding="utf-8") as file:
        yield run
    os.close(screen)


def unsafe(text):
    return {x for x in text if unicodedata.category(x) == "Cc" or x == "\u202e"} - {"\n"}


@pytest.mark.parametrize("flags", [[], ["--raw-text"]], ids=str)
@pytest.mark.parametrize("dtype", [pl.String, pl.Categorical])
def test_cells_names_and_classes_are_escaped_on_a_terminal(dtype, flags, on_terminal):
    cells = pl.Series(NASTY, [NASTY, "a\r\nb", ORDINARY], dtype)
    content = houses.parquet(pl.DataFrame([cells]).with_columns(x=1))
    shown = houses.results(on_terminal("predict", "m", "-", "--keep", NASTY, *flags, stdin=content))
    assert shown[SHOWN] == [SHOWN, r"a\r\nb", ORDINARY]
    assert shown["prediction"] == [SHOWN] * 3


def test_json_on_a_terminal_is_safe_and_means_the_same(on_terminal):
    content = houses.parquet(pl.DataFrame({"x": [1], "note": [NASTY], "tags": [[NASTY]]}))
    text = on_terminal("predict", "m", "-", "--keep", "note,tags", "--json", stdin=content)
    assert unsafe(text) == set()
    assert (json.loads(text)["note"], json.loads(text)["tags"]) == (NASTY, [NASTY])


def test_a_pipe_gets_the_cell_itself(hornbeam):
    content = houses.delimited([["x", "note"], [1, NASTY]])
    result = hornbeam("predict", "m", "-", "--keep", "note", stdin=content)
    assert houses.results(result)["note"] == [NASTY]


def test_reports_warnings_and_errors_are_escaped(hornbeam):
    Path(name := "data\u202e").write_bytes(
        houses.delimited([[NASTY, "y"], *([f"{NASTY}{n}", NASTY + "ab"[n % 2]] for n in range(20))])
    )
    for command in (
        ("train", name, "-t", "y", "-o", "m", "--held-out", name, *houses.QUICK),
        ("train", name, "-t", "absent", "-o", "m"),
        ("inspect", "m"),
        ("inspect", "m", "--json"),
        ("inspect", name),
        ("inspect", "m", f"--{NASTY}"),
    ):
        _, out, err = hornbeam.attempt(*command)
        assert r"\u202e" in out + err
        assert unsafe(out + err) == set()


@pytest.mark.parametrize(
    ("name", "suggested"),
    [("a.json", "JSON"), ("a.TXT", "text"), ("a.sql", "SQL"), ("a.onnx.gz", "compression")],
)
def test_convert_says_what_it_wrote_under_a_misleading_name(name, suggested, hornbeam):
    status, out, err = hornbeam.attempt("convert", "m", "-o", name)
    assert (status, Path(name).read_bytes()) == (0, Path("m").read_bytes())
    assert f"Saved to {name}, in hornbeam's own format" in out
    assert (
        f"{name} is written in hornbeam's own format, though its name suggests {suggested}" in err
    )


@pytest.mark.parametrize(
    ("name", "written"), [("a.hbm", "hornbeam"), ("a.model", "hornbeam"), ("a.onnx", "onnx")]
)
def test_convert_is_silent_under_a_fitting_name(name, written, hornbeam):
    houses.model().save("m")
    outcome = hornbeam.attempt("convert", "m", "-o", name, "--json")
    assert json.loads(outcome.out)["format"] == written
    assert "suggests" not in outcome.err


@pytest.mark.parametrize(
    ("command", "warning"),
    [
        ("train - -t y --no-score -o a.onnx", "own format, though its name suggests ONNX"),
        ("predict m - -o a.feather", "written in CSV, though"),
        ("predict m - -o a.csv.zst", "suggests compression"),
        ("predict m - -o a.csv --json", "written in JSON Lines, though its name suggests CSV"),
        ("predict m - -o a.txt", None),
        ("predict m - -o a.tsv.gz", None),
        ("predict m - -o a.json", None),
    ],
)
def test_the_other_commands_mind_the_name_too(command, warning, hornbeam):
    outcome = hornbeam.attempt(*command.split(), stdin=b"x,y\n1,0.5\n2,1.5\n")
    assert outcome.status == 0
    assert warning in outcome.err if warning else outcome.err == ""
