"""Sums over rows in the core's fixed point, whose bits do not depend on the order of the rows."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import NamedTuple

from hornbeam import _core
from hornbeam._types import Array, Floats
from hornbeam.team import ALONE, Team

# A metric's arguments are public, and have no place for the team whose rows it is to cover.
METRIC_TEAM: ContextVar[Team] = ContextVar("metric_team", default=ALONE)


class Leaves(NamedTuple):
    """Weighted rows, each in one of some leaves or in none (-1); by default, all in one."""

    weights: Floats | None
    of_row: Array | None = None
    count: int = 1  # type: ignore[assignment]
    threads: int = 1
    team: Team = ALONE

    def sums(self, values: Floats) -> Floats:
        return _core.grouped_sums(values, self)

    def quantiles(self, values: Floats, level: float) -> Floats:
        return _core.grouped_quantiles(values, self, level)


def total(values: Floats, weights: Floats | None = None, team: Team = ALONE) -> float:
    return float(Leaves(weights, team=team).sums(values)[0])


def weighted_mean(values: Floats, weights: Floats | None, team: Team = ALONE) -> float:
    whole = team.count(len(values)) if weights is None else total(weights, None, team)
    return total(values, weights, team) / whole


@contextmanager
def metrics_across(team: Team) -> Iterator[None]:
    token = METRIC_TEAM.set(team)
    try:
        yield
    finally:
        METRIC_TEAM.reset(token)
