"""Paces a fit, so that its model is finished within `time_limit`."""

import math
import time
from typing import NamedTuple

from hornbeam.distributed.communicator import Communicator
from hornbeam.training.journal import NO_JOURNAL, Journal

# Past this share of the limit, the search prepares no more folds and keeps to one member.
_SHARE_TO_PREPARE = 0.06
# The final run is planned to end at the first share, and is cut off at the second.
_SHARE_TO_PLAN, _SHARE_TO_END = 0.85, 0.95
# A search with time for few rounds takes steps long enough to go this far, up to the rate below.
_DISTANCE, MOST_RATE = 15.0, 0.5
_LEAST_ROUNDS_TO_BLEND = 60
# The final run has more rows than a fold, and may share its threads less well.
_FINAL_COST = 1.3


class Deadline(NamedTuple):
    """When a fit began, by `time.monotonic`, and how many seconds it has."""

    start: float
    seconds: float
    # A fit that replays an earlier attempt must read the clock as that one did.
    journal: Journal = NO_JOURNAL

    @classmethod
    def from_now(cls, seconds: float | None, journal: Journal = NO_JOURNAL) -> "Deadline | None":
        start = time.monotonic() - journal.seconds_spent
        return None if seconds is None else cls(start, seconds, journal)


class Pace:
    """Times a run of rounds. Without a deadline it reads no clock, and changes nothing."""

    def __init__(self, deadline: Deadline | None, comm: Communicator) -> None:
        self._deadline, self._comm = deadline, comm
        # Times are in shares of the limit.
        self._began = self._last = self._now()
        self._setup = self._step = 0.0
        self._rounds = self._steps = 0

    def _now(self) -> float:
        """Gives the share of the limit that is gone. Workers agree on the latest clock."""
        if self._deadline is None:
            return 0.0
        start, seconds, journal = self._deadline
        if journal.is_replaying:
            return float(journal.replay())
        gone = max(self._comm.allgather((time.monotonic() - start) / seconds))
        journal.record(gone)
        return gone

    def is_short_of_time(self) -> bool:
        return self._now() - self._began > _SHARE_TO_PREPARE

    def is_out_of_time(self) -> bool:
        """Whether one more round like the last would end too late."""
        before, self._last = self._last, self._now()
        self._rounds += 1
        return self._last + (self._last - before) * (self._rounds > 1) > _SHARE_TO_END

    def begin_rounds(self, folds: int) -> None:
        """Notes how long a search took to prepare its folds, as the final run will for its rows."""
        self._last = self._now()
        self._setup, self._began = _FINAL_COST * (self._last - self._began) / folds, self._last

    def note_round(self, boosters: int) -> None:
        self._last = self._now()
        self._rounds += 1
        self._steps += boosters
        self._step = (self._last - self._began) / self._steps

    def has_time_to_blend(self, boosters: int, members: int) -> bool:
        return self._rounds_in_reach(boosters, members) >= _LEAST_ROUNDS_TO_BLEND

    def search_rate(self, boosters: int, members: int, usual: float) -> float:
        """Lengthens a search's steps if it has time for few; 0 ends it, to leave time to train."""
        if (rounds := self._rounds_in_reach(boosters, members)) <= self._rounds:
            return 0.0
        return max(usual, min(_DISTANCE / rounds, MOST_RATE))

    def _rounds_in_reach(self, boosters: int, members: int) -> float:
        """Counts the rounds that a search can have, if the final run is to have as many."""
        if not self._step:
            return math.inf
        final_round = _FINAL_COST * self._step * members
        spare = _SHARE_TO_PLAN - self._last - self._setup - self._rounds * final_round
        return self._rounds + spare / (self._step * boosters + final_round)

    def affordable_rounds(self, wanted: int, members: int) -> int:
        """Cuts the final run's rounds to those that there is time for."""
        if not self._step:
            return wanted
        left = _SHARE_TO_PLAN - self._now() - self._setup
        return max(min(wanted, math.floor(left / (_FINAL_COST * self._step * members))), 1)
