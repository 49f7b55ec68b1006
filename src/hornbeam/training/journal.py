"""A record of a fit, by which a later attempt gets as far without growing any tree again."""

from collections.abc import Sequence
from typing import Any


class Journal:
    """Each round's trees and each reading of the clock, in the order that the fit came to them.

    All else follows from those and the data. So a fit that is given an earlier attempt's entries
    makes the same decisions, and goes on from where they end.

    Attributes:
        entries: Those of earlier attempts, and then of this one. None if no record is kept.
        seconds_spent: How long the earlier attempts took.
    """

    def __init__(self, entries: Sequence[Any] | None, seconds_spent: float = 0.0) -> None:
        self.entries = None if entries is None else list(entries)
        self.seconds_spent = seconds_spent
        self._replayed, self._inherited = 0, len(entries or ())

    @property
    def is_replaying(self) -> bool:
        return self._replayed < self._inherited

    def replay(self) -> Any:
        """Gives the next entry of the earlier attempts."""
        assert self.entries is not None
        self._replayed += 1
        return self.entries[self._replayed - 1]

    def record(self, entry: Any) -> None:
        if self.entries is not None:
            self.entries.append(entry)


NO_JOURNAL = Journal(None)
