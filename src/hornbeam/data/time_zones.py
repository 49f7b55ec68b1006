"""The time zone of a column, and its clock changes, which a model carries in place of its name."""

import math
from collections.abc import Iterable
from datetime import UTC, datetime, timedelta, tzinfo
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple, TypeAlias
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

# A zone's name or offset as Arrow writes them, a zone that has no name, or None for UTC.
TimeZone: TypeAlias = str | tzinfo | None

_EPOCH, _DAY = datetime(1970, 1, 1, tzinfo=UTC), 86_400
# From a year on, how many days lie between two looks at a zone's clock. No zone changed it before
# 1844. From 2100 on only yearly rules remain, and the core repeats the 400 years that follow.
_DAYS_BETWEEN_LOOKS = ((1840, 30), (1900, 3), (2100, 60), (2501, 0))


class Clock(NamedTuple):
    """A zone's seconds ahead of UTC: before its first change, and then from each change on."""

    changes: tuple[int, ...]
    offsets: tuple[int, ...]


def time_zone_of(zone: tzinfo | None) -> TimeZone:
    """Names a zone if it can. pytz has an object for each offset, and knows none after 2037."""
    return getattr(zone, "key", None) or getattr(zone, "zone", None) or zone


def common_time_zone(zones: Iterable[TimeZone]) -> TimeZone:
    """Gives the zone that all have. A column with several is read in UTC."""
    first, *others = [*zones] or [None]
    return first if all(each == first for each in others) else None


def clock_of(zone: TimeZone) -> Clock:
    """Lists a zone's clock changes. Raises ValueError for a name that is not known here."""
    if zone is None or zone == "UTC":
        return Clock((), (0,))
    return _named_clock(zone) if isinstance(zone, str) else _watch(zone)


@lru_cache(maxsize=16)
def _named_clock(name: str) -> Clock:
    if name.startswith(("+", "-")):
        return clock_of(datetime.strptime(name, "%z").tzinfo)
    try:
        return _watch(ZoneInfo(name))
    except ZoneInfoNotFoundError:
        raise ValueError(f"the time zone {name!r} is not known here; install tzdata") from None


def _watch(zone: tzinfo) -> Clock:
    """Finds the changes by bisection, since a zone tells only its offset at a given time."""
    if (fixed := zone.utcoffset(None)) is not None:
        return Clock((), (math.floor(fixed.total_seconds()),))

    def offset_at(second: int) -> int:
        offset = (_EPOCH + timedelta(seconds=second)).astimezone(zone).utcoffset()
        return math.floor(offset.total_seconds()) if offset else 0

    looks = [
        second
        for (year, days), (end, _) in pairwise(_DAYS_BETWEEN_LOOKS)
        for second in range(_start_of(year), _start_of(end), days * _DAY)
    ]
    changes, offsets = [], [offset_at(looks[0])]
    for before, look in pairwise(looks):
        while offset_at(look) != offsets[-1]:
            after = look
            while after - before > 1:
                middle = (before + after) // 2
                is_unchanged = offset_at(middle) == offsets[-1]
                before, after = (middle, after) if is_unchanged else (before, middle)
            changes.append(before := after)
            offsets.append(offset_at(after))
    return Clock(tuple(changes), tuple(offsets))


def _start_of(year: int) -> int:
    return (datetime(year, 1, 1, tzinfo=UTC) - _EPOCH).days * _DAY
