"""The programs in an earlier release's manual still run, unchanged."""

import runpy
from pathlib import Path

import pytest

from made_up_flights import install_flights
from test_docs import DOCS, Reader, examples_of

MANUAL = Path(__file__).parent / "version_1_manual"
PAGES = sorted(MANUAL.glob("*.txt"))


@pytest.fixture(autouse=True)
def folder_with_the_examples(tmp_path, monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "1")  # the tables are too small to gain from threads
    monkeypatch.chdir(tmp_path)
    Path("examples").mkdir()
    for path in (MANUAL / "examples").iterdir():
        Path("examples", path.stem).write_bytes(path.read_bytes())


def test_no_example_is_left_out():
    """The runner passes over commands that it does not know."""
    assert sum(len(list(examples_of(page))) for page in PAGES) == 51


def is_still_in_the_manual(page):
    """Whether today's page begins with the same programs, and they use nothing in `examples`."""
    released, current = list(examples_of(page)), DOCS / f"{page.stem}.md"
    if not current.exists() or "examples" in page.read_text("utf-8"):
        return False
    return list(examples_of(current))[: len(released)] == released


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_every_example_runs(page):
    if is_still_in_the_manual(page):
        pytest.skip("test_docs.py runs the same programs")
    with Reader() as reader:
        for language, code in examples_of(page):
            getattr(reader, language)(code)


def test_the_demo_runs(tmp_path, monkeypatch):
    install_flights(tmp_path, monkeypatch)
    runpy.run_path("examples/flights.py", run_name="__main__")
    assert Path("build", "explanation.png").exists()
