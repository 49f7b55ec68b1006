"""The program behind `make demo`."""

import re
import runpy
from pathlib import Path

from made_up_flights import install_flights

DEMO = Path(__file__).parent.parent / "examples" / "flights.py"


def test_the_demo_learns_from_a_timestamp_for_later_flights(tmp_path, monkeypatch, capsys):
    install_flights(tmp_path, monkeypatch)
    monkeypatch.chdir(tmp_path)
    runpy.run_path(str(DEMO), run_name="__main__")
    printed = capsys.readouterr().out
    assert "on the latest rows" in printed
    assert "time_of_day(departure)" in printed
    loss, guess = re.search(r"Test log loss +(\S+) \(a constant guess: (\S+)\)", printed).groups()
    assert float(loss) < 0.7 * float(guess)
    assert Path("build", "explanation.png").exists()
