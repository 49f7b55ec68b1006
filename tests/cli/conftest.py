import io
import sys
from typing import NamedTuple

import pytest

from hornbeam.cli import main


class Outcome(NamedTuple):
    status: int
    out: str
    err: str


class Command:
    """Runs `hornbeam` through its entry point."""

    def __init__(self, capture, monkeypatch):
        self._capture, self._monkeypatch = capture, monkeypatch

    def attempt(self, *arguments, stdin=b""):
        self._monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin)))
        status = main([str(each) for each in arguments])
        return Outcome(status, *self._capture.readouterr())

    def __call__(self, *arguments, stdin=b""):
        """The output of a command that must succeed."""
        outcome = self.attempt(*arguments, stdin=stdin)
        assert outcome.status == 0, outcome.err
        return outcome.out

    def refusal(self, *arguments, stdin=b""):
        """The one line of a command that must fail."""
        outcome = self.attempt(*arguments, stdin=stdin)
        assert outcome.status != 0
        (line,) = outcome.err.splitlines()
        assert line.startswith("hornbeam: ")
        return line


@pytest.fixture
def hornbeam(capsys, monkeypatch, tmp_path):
    """The command, in an empty folder."""
    monkeypatch.chdir(tmp_path)
    return Command(capsys, monkeypatch)
