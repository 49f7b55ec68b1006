"""The public names and signatures are those that have been promised."""

import runpy
from pathlib import Path

FOLDER = Path(__file__).parent


def test_the_interface_is_the_promised_one():
    """A line may be added to interface.txt. Removing or changing one breaks users' code."""
    present = runpy.run_path(str(FOLDER / "interface.py"))["interface"]()
    assert present.splitlines() == (FOLDER / "interface.txt").read_text("utf-8").splitlines()
