"""One progress bar for a whole fit."""

import sys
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

    def begin(self, stage: str, rounds: int | None) -> None:
        """Starts a stage. `rounds` is None if it may stop at any time."""
        if self._bar is not None:
            self._bar.set_description_str(stage, refresh=False)
            self._bar.total = None if rounds is None else self._bar.n + rounds

    def advance(self) -> None:
        if self._bar is not None:
            self._bar.update()

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()
