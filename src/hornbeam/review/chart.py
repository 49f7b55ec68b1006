"""Small charts as inline SVG, so that the report needs no plotting library and its text is text."""

from typing import Any

import numpy as np

from hornbeam.inspection.palette import BLUE, GREY
from hornbeam.review.markup import text
from hornbeam.review.scales import Scale

_WIDTH, _HEIGHT, _TOP, _RIGHT, _BOTTOM, _LETTER = 306, 216, 8, 292, 178, 6.2


class Chart:
    """A chart to draw on. Its title and the words on its scales are plain text."""

    def __init__(self, title: str, x: Scale, y: Scale) -> None:
        self._title, self._x, self._y = title, x, y
        widest = max((len(label) for _, label in y.ticks), default=0)
        self._left = max(_LETTER * widest + 8 + 16 * bool(y.title), 36)
        self._marks: list[str] = []

    def line(self, x: Any, y: Any, colour: str = BLUE) -> "Chart":
        return self._path(f"M{'L'.join(self._points(x, y))}", colour, 'stroke-width="1.8"')

    def guide(self, x: Any, y: Any) -> "Chart":
        """Draws a dashed line to compare with, such as that of a constant guess."""
        return self._path(f"M{'L'.join(self._points(x, y))}", GREY, 'stroke-dasharray="4 4"')

    def dots(self, x: Any, y: Any, colour: str = BLUE, is_cloud: bool = False) -> "Chart":
        style = 'stroke-width="3" opacity="0.35"' if is_cloud else 'stroke-width="6"'
        return self._path("".join(f"M{point}h0" for point in self._points(x, y)), colour, style)

    def dotted_line(self, x: Any, y: Any, colour: str = BLUE) -> "Chart":
        return self.line(x, y, colour).dots(x, y, colour)

    def histogram(self, edges: Any, heights: Any) -> "Chart":
        outline = self._points(np.repeat(edges, 2), np.r_[0, np.repeat(heights, 2), 0])
        self._marks.append(f'<path d="M{"L".join(outline)}" fill="{BLUE}" opacity="0.6"/>')
        return self

    def html(self) -> str:
        body = "".join([*self._x_axis(), *self._y_axis(), *self._marks])
        label = f'role="img" aria-label="{text(self._title)}"'
        svg = f'<svg viewBox="0 0 {_WIDTH} {_HEIGHT}" {label}>{body}</svg>'
        return f"<figure><figcaption>{text(self._title, 76)}</figcaption>{svg}</figure>"

    def _path(self, steps: str, colour: str, style: str) -> "Chart":
        ends = 'stroke-linecap="round" stroke-linejoin="round"'
        if len(steps) > 1:
            self._marks.append(f'<path d="{steps}" fill="none" stroke="{colour}" {ends} {style}/>')
        return self

    def _across(self, x: Any) -> Any:
        return self._left + (_RIGHT - self._left) * self._x.share(np.asarray(x, np.float64))

    def _down(self, y: Any) -> Any:
        return _BOTTOM - (_BOTTOM - _TOP) * self._y.share(np.asarray(y, np.float64))

    def _points(self, x: Any, y: Any) -> list[str]:
        """Lists the points, without those that lie on the pixel before, as a long curve's do."""
        points = np.column_stack([self._across(x), self._down(y)])
        points = points[~np.isnan(points).any(axis=1)]
        has_moved = np.diff(np.round(points), axis=0, prepend=-1).any(axis=1)
        return [f"{a:.1f} {b:.1f}" for a, b in points[has_moved].tolist()]

    def _x_axis(self) -> list[str]:
        parts = [f'<path d="M{self._left:.1f} {_BOTTOM}H{_RIGHT}" stroke="#aab2ba"/>']
        for value, label in self._x.ticks:
            x = self._across(value)
            parts.append(f'<path d="M{x:.1f} {_BOTTOM}v4" stroke="#aab2ba"/>')
            parts.append(_words(min(x, _WIDTH - _LETTER * len(label) / 2), _BOTTOM + 16, label))
        return [*parts, _words((self._left + _RIGHT) / 2, _BOTTOM + 32, self._x.title, most=30)]

    def _y_axis(self) -> list[str]:
        title = _words(-(_TOP + _BOTTOM) / 2, 10, self._y.title, most=30)
        parts = [f'<g transform="rotate(-90)">{title}</g>']
        for value, label in self._y.ticks:
            y = self._down(value)
            parts.append(f'<path d="M{self._left:.1f} {y:.1f}H{_RIGHT}" stroke="#eceff2"/>')
            parts.append(_words(self._left - 5, y + 3.5, label, "end"))
        return parts


def _words(x: float, y: float, words: str, anchor: str = "middle", most: int = 40) -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}">{text(words, most)}</text>'
