"""The calendar transform: where in its day, week, month and year a time lies."""

from collections.abc import Sequence
from functools import partial
from typing import Self

import numpy as np

from hornbeam import _core
from hornbeam._types import Floats
from hornbeam.data.matrix import FeatureMatrix
from hornbeam.data.time_zones import Clock, clock_of
from hornbeam.data.values import Kind
from hornbeam.transforms.base import FitContext, Fitted, OnnxGraph, Transform

# The file stores their places here.
_PARTS = ("time_of_day", "weekday", "day_of_month", "day_of_year")
# As in the core.
_DAY, _CYCLE_DAYS, _START_OF_2100, _LATEST_TIME = 86_400.0, 146_097.0, 4_102_444_800.0, 2.0**45


class Calendar(Transform):
    """The parts of a column of times, on the clock of the zone that it had in training."""

    kind = "calendar"

    @classmethod
    def of_clock(cls, position: int, parts: Sequence[int], clock: Clock) -> Self:
        return cls.from_arrays(
            shape=np.array([len(parts), len(clock.changes)], np.uint32),
            columns=np.array([position], np.uint32),
            parts=np.array(parts, np.uint8),
            changes=np.array(clock.changes, np.float64),
            offsets=np.array(clock.offsets, np.int32),
        )

    @classmethod
    def fit(cls, context: FitContext) -> Fitted:
        if "calendar" not in context.params["derived_features"]:
            return Fitted()
        calendars = []
        for position, column in sorted(context.schema.listed_columns().items()):
            if column.kind is Kind.DATETIME and position not in context.monotone:
                clock = clock_of(context.schema.time_zones.get(position))
                if parts := cls._varying_parts(context, position, clock):
                    calendars.append(cls.of_clock(position, parts, clock))
        return Fitted(calendars)

    @classmethod
    def _varying_parts(cls, context: FitContext, position: int, clock: Clock) -> list[int]:
        whole = cls.of_clock(0, range(len(_PARTS)), clock).operator
        parts = _core.derive_features([whole], context.features.column(position))
        ranges = FeatureMatrix([parts.T]).ranges(context.targets.comm, context.threads)
        return [part for part, (lowest, highest, _) in enumerate(ranges) if lowest < highest]

    def feature_names(self, inputs: Sequence[str]) -> list[str]:
        return [f"{_PARTS[part]}({inputs[0]})" for part in self.operator.arrays()["parts"]]

    def to_onnx(self, graph: OnnxGraph, columns: str) -> str:
        apply, arrays, given = (
            graph.apply,
            self.operator.arrays(),
            graph.take(columns, self.columns),
        )
        is_known = apply("LessOrEqual", apply("Abs", given), _LATEST_TIME)
        time = apply("Where", is_known, given, 0.0)
        instant = apply("Floor", time)
        offset = _offset_at(graph, instant, arrays["changes"], arrays["offsets"].astype(np.float64))
        days, second = _divide(graph, apply("Add", instant, offset), _DAY)
        parts = [
            apply("Div", apply("Add", second, apply("Sub", time, instant)), 3600.0),
            _divide(graph, apply("Add", days, 3.0), 7.0)[1],
            *_date_of(graph, days),
        ]
        chosen = graph.join([parts[part] for part in arrays["parts"]])
        return apply("Where", is_known, chosen, np.nan)


def _divide(graph: OnnxGraph, whole: str, period: float, most: float = np.inf) -> tuple[str, str]:
    """Adds the nodes for a quotient of at most `most`, and for what remains."""
    count = graph.apply("Floor", graph.apply("Div", whole, period))
    count = count if most == np.inf else graph.apply("Min", count, most)
    return count, graph.apply("Sub", whole, graph.apply("Mul", count, period))


def _offset_at(graph: OnnxGraph, instant: str, changes: Floats, offsets: Floats) -> str:
    """Adds a binary search among the clock changes."""
    apply = graph.apply
    in_cycle = _divide(graph, apply("Sub", instant, _START_OF_2100), _CYCLE_DAYS * _DAY)[1]
    instant = apply("Min", instant, apply("Add", in_cycle, _START_OF_2100))
    levels = len(changes).bit_length()
    starts = np.r_[-np.inf, changes, np.full(2**levels - len(changes) - 1, np.inf)]
    found, table = apply("Mul", graph.cast(instant, np.int64), 0), apply("Identity", starts)
    for level in reversed(range(levels)):
        later = apply("Add", found, 2**level)
        has_begun = apply("LessOrEqual", apply("Gather", table, later), instant)
        found = apply("Where", has_begun, later, found)
    return apply("Gather", offsets, found)


def _date_of(graph: OnnxGraph, days: str) -> tuple[str, str]:
    """Adds the nodes for the days of the month and of the year, as in the core's `date_of`."""
    apply, divide = graph.apply, partial(_divide, graph)
    day = divide(apply("Add", days, 719_468.0), _CYCLE_DAYS)[1]
    century, day = divide(day, 36_524.0, 3.0)
    four_years, day = divide(day, 1461.0)
    year, day = divide(day, 365.0, 3.0)
    is_leap = apply("Or", apply("Greater", four_years, 0.0), apply("Less", century, 1.0))
    is_leap = graph.cast(apply("And", is_leap, apply("Less", year, 1.0)), np.float64)
    in_month = divide(apply("Add", apply("Mul", day, 5.0), 2.0), 153.0)[1]
    shift = apply("Where", apply("Less", day, 306.0), apply("Add", is_leap, 60.0), -305.0)
    return apply("Add", divide(in_month, 5.0)[0], 1.0), apply("Add", day, shift)
