"""The axes of the report's charts: their ranges and their ticks."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from hornbeam._types import Array, Floats


@dataclass(frozen=True)
class Scale:
    """An axis: its ends, its ticks with their plain-text labels, and its title."""

    low: float
    high: float
    ticks: Sequence[tuple[float, str]]
    title: str = ""

    def share(self, values: Floats) -> Floats:
        """Places values from 0 to 1, and any that are outside at an end."""
        return np.asarray(np.clip((values - self.low) / (self.high - self.low), 0, 1))


def _ends(values: Array) -> tuple[float, float]:
    finite = values[np.isfinite(values)]
    low, high = (float(finite.min()), float(finite.max())) if len(finite) else (0.0, 1.0)
    # A range that is lost in rounding has no room for ticks.
    room = (high - low) / 25 if high - low > abs(high) * 1e-12 else abs(high) / 10 or 1.0
    return low - room, high + room


def of_numbers(values: Array, title: str, most: int = 6, *, are_whole: bool = False) -> Scale:
    """Makes a scale that holds the values, with up to about `most` round ticks."""
    low, high = _ends(values)
    least = max((high - low) / most, 1.0 * are_whole)
    unit = 10.0 ** math.floor(math.log10(least))
    step = next(unit * factor for factor in (1, 2, 5, 10, 20) if unit * factor >= least)
    ticks = [step * each for each in range(math.ceil(low / step), math.floor(high / step) + 1)]
    labels = [_tick_label(tick, max(-low, high)) for tick in ticks]
    skip = 2 if sum(map(len, labels)) > 6 * most else 1
    return Scale(low, high, list(zip(ticks, labels, strict=True))[::skip], title)


def _tick_label(tick: float, largest: float) -> str:
    for size, suffix in ((1e9, "bn"), (1e6, "M"), (1e3, "k")):
        if tick and 10 * size <= largest < 1e4 * size:
            return f"{tick / size:.13g}{suffix}"
    return f"{tick:.13g}"


def of_shares(title: str) -> Scale:
    return Scale(-0.02, 1.02, [(each / 4, f"{25 * each}%") for each in range(5)], title)


def of_times(seconds: Floats) -> Scale:
    """Makes a scale for seconds since 1970, with ticks at whole years, months, days or less."""
    low, high = _ends(seconds)
    ends = np.array([math.floor(low), math.ceil(high)], "datetime64[s]")
    for unit in "YMDms":
        first, last = ends.astype(f"datetime64[{unit}]")
        if (count := int((last - first).astype(np.int64))) > 1:
            break
    times = np.arange(first + 1, last + 1, math.ceil(count / (5 if unit in "YM" else 3)))
    places = times.astype("datetime64[s]").astype(np.int64).tolist()
    days, _, hours = zip(*(str(time).partition("T") for time in times), strict=True)
    labels = [hour or day for day, hour in zip(days, hours, strict=True)]
    title = f"from {days[0]}" if hours[0] else ""
    return Scale(low, high, list(zip(places, labels, strict=True)), title)


def with_place(scale: Scale, label: str) -> tuple[Scale, float]:
    """Makes room past the high end of a scale for one more label, and gives its place."""
    room = (scale.high - scale.low) / 5
    place = scale.high + room
    return Scale(scale.low, place + room / 3, [*scale.ticks, (place, label)], scale.title), place


def of_labels(labels: Sequence[str]) -> Scale:
    """Makes a scale with a place for each label, at 0, 1 and so on from the top."""
    return Scale(len(labels) - 0.5, -0.5, list(enumerate(labels)))
