"""Shows how a whole fit is going: by one bar, or by a line every so many rounds."""

import sys
from collections.abc import Mapping
from typing import Any

_QUIET_SECONDS = 1.0


def _is_watched() -> bool:
    shell = getattr(sys.modules.get("IPython"), "get_ipython", lambda: None)()
    return hasattr(shell, "kernel") or (sys.stderr is not None and sys.stderr.isatty())


class Progress:
    """A fit's progress. With `verbose` None, only a slow fit that someone can see shows any."""

    def __init__(self, verbose: bool | int | None) -> None:
        self._bar: Any = None
        self._period = verbose if verbose and verbose > 1 else 0
        self._stage, self._round = "", 0
        if verbose is True or (verbose is None and _is_watched()):
            from tqdm import tqdm

            delay = 0 if verbose else _QUIET_SECONDS
            self._bar = tqdm(desc="training", unit=" rounds", delay=delay, leave=bool(verbose))

    def begin(self, stage: str, rounds: int) -> None:
        """Starts a stage, after which the fit has at most `rounds` more."""
        self._stage, self._round = stage, 0
        if self._bar is not None:
            self._bar.set_description_str(stage, refresh=False)
            self._bar.total = self._bar.n + rounds

    def advance(self, scores: Mapping[str, float]) -> None:
        """Counts a round, and shows its held-out scores; a bar has room for only the first."""
        self._round += 1
        if self._period and self._round % self._period == 0:
            shown = (f"{name} {score:.6g}" for name, score in scores.items())
            print(f"{self._stage} round {self._round}", *shown, sep="  ", flush=True)
        if self._bar is not None:
            for name, score in list(scores.items())[:1]:
                self._bar.set_postfix_str(f"{name} {score:.4g}", refresh=False)
            self._bar.update()

    def close(self) -> None:
        if self._bar is not None:
            self._bar.total = self._bar.n
            self._bar.close()
