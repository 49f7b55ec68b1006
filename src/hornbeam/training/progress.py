"""One progress bar for a whole fit."""

import sys
from collections.abc import Mapping
from typing import Any

_QUIET_SECONDS = 1.0


def _is_watched() -> bool:
    shell = getattr(sys.modules.get("IPython"), "get_ipython", lambda: None)()
    return hasattr(shell, "kernel") or (sys.stderr is not None and sys.stderr.isatty())


class Progress:
    """A progress bar. With `verbose` None, it appears only for a slow fit that someone can see."""

    def __init__(self, verbose: bool | None) -> None:
        self._bar: Any = None
        if verbose or (verbose is None and _is_watched()):
            from tqdm import tqdm

            delay = 0 if verbose else _QUIET_SECONDS
            self._bar = tqdm(desc="training", unit=" rounds", delay=delay, leave=bool(verbose))

    def begin(self, stage: str, rounds: int) -> None:
        """Starts a stage, after which the fit has at most `rounds` more."""
        if self._bar is not None:
            self._bar.set_description_str(stage, refresh=False)
            self._bar.total = self._bar.n + rounds

    def advance(self, scores: Mapping[str, float]) -> None:
        """Counts a round, and shows the first of its held-out scores, if it has any."""
        if self._bar is not None:
            for name, score in list(scores.items())[:1]:
                self._bar.set_postfix_str(f"{name} {score:.4g}", refresh=False)
            self._bar.update()

    def close(self) -> None:
        if self._bar is not None:
            self._bar.total = self._bar.n
            self._bar.close()
