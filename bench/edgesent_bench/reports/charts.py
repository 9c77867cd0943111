"""Line, scatter and bar charts, as SVG that also stands alone."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import cycle, product
from typing import NamedTuple
from xml.etree.ElementTree import Element

from edgesent_bench.reports.markup import tag

# Okabe and Ito's, which colour-blind readers can tell apart.
BLUE, ORANGE, GREEN, GREY = "#0072b2", "#d55e00", "#009e73", "#9aa3ad"
_INK, _GRID = "#1c2430", "#e3e7ec"
_WIDTH, _HEIGHT = 460, 310
_LEFT, _RIGHT, _TOP, _BOTTOM = 46, 446, 52, 268
_LETTER_WIDTH, _LINE_HEIGHT = 6.3, 13


class Point(NamedTuple):
    x: float
    y: float
    colour: str
    label: str = ""
    interval: Sequence[float] | None = None


@dataclass(frozen=True)
class _Axis:
    ticks: list[float]
    start: float
    end: float
    is_logarithmic: bool

    @classmethod
    def over(cls, values: Sequence[float], start: float, end: float, log: bool = False) -> "_Axis":
        low, high = min(values), max(values)
        if log:
            round_numbers = [step * 10.0**power for power in range(-3, 10) for step in (1, 3)]
            ticks = [tick for tick in round_numbers if low / 3.4 < tick < high * 3.4]
            return cls(ticks, start, end, True)
        rough = (high - low or 1) / 6
        unit = 10 ** math.floor(math.log10(rough))
        step = next(size * unit for size in (1, 2, 5, 10) if size * unit >= rough)
        first = math.floor(low / step)
        ticks = [n * step for n in range(first, max(math.ceil(high / step), first + 1) + 1)]
        return cls(ticks, start, end, False)

    def __call__(self, value: float) -> float:
        scale = math.log if self.is_logarithmic else float
        low, high = scale(self.ticks[0]), scale(self.ticks[-1])
        return self.start + (self.end - self.start) * (scale(value) - low) / (high - low)


def line_chart(title: str, x_name: str, series: Mapping[str, Sequence[Sequence[float]]]) -> Element:
    """Each name has several lines, all of one colour. A line's first value is at 1."""
    every = [line for lines in series.values() for line in lines]
    x = _Axis.over([1, max(map(len, every))], _LEFT, _RIGHT)
    y = _Axis.over([value for line in every for value in line], _BOTTOM, _TOP)
    colours = dict(zip(series, cycle((BLUE, ORANGE, GREEN))))
    drawn = (
        tag(
            "polyline",
            points=" ".join(f"{x(at):.1f},{y(v):.1f}" for at, v in enumerate(line, start=1)),
            fill="none",
            stroke=colours[name],
            stroke_width=1.6,
        )
        for name, lines in series.items()
        for line in lines
    )
    return _chart(title, _HEIGHT, *_frame(x, y, x_name), *drawn, *_legend(colours))


def scatter_chart(
    title: str, x_name: str, points: Sequence[Point], legend: Mapping[str, str]
) -> Element:
    """The horizontal axis is logarithmic if the points lie far apart."""
    places = [point.x for point in points]
    x = _Axis.over(places, _LEFT, _RIGHT, log=max(places) > 5 * min(places))
    y = _Axis.over([end for p in points for end in p.interval or [p.y]], _BOTTOM, _TOP)
    marks, labels = [], []
    taken = [(x(p.x) - 4, y(p.y) - 4, x(p.x) + 4, y(p.y) + 4) for p in points]
    for point in points:
        left, top = x(point.x), y(point.y)
        if point.interval:
            low, high = map(y, point.interval)
            marks.append(_line(left, low, left, high, point.colour, opacity="0.35"))
        marks.append(tag("circle", cx=left, cy=top, r=4, fill=point.colour))
        if point.label:
            labels += _label(point, left, top, taken)
    return _chart(title, _HEIGHT, *_frame(x, y, x_name), *marks, *labels, *_legend(legend))


def bar_chart(title: str, parts: Sequence[str], bars: Mapping[str, Sequence[int]]) -> Element:
    """Each bar is the sum of its parts."""
    scale = (_RIGHT - 14) / max(map(sum, bars.values()))
    colours = dict(zip(parts, (BLUE, GREY), strict=True))
    drawn = []
    for row, (name, values) in enumerate(bars.items()):
        left, top = 14.0, _TOP + 12 + 46 * row
        drawn.append(_text(left, top, f"{name}: {' + '.join(f'{v:,}' for v in values)}"))
        for value, colour in zip(values, colours.values(), strict=True):
            drawn.append(
                tag("rect", x=left, y=top + 6, width=value * scale, height=18, fill=colour)
            )
            left += value * scale
    return _chart(title, _TOP + 46 * len(bars) + 8, *drawn, *_legend(colours))


def _chart(title: str, height: int, *children: Element) -> Element:
    return tag(
        "svg",
        tag("title", title),
        tag("rect", width=_WIDTH, height=height, fill="#fff"),
        _text(14, 18, title, font_weight="bold", font_size=13),
        *children,
        xmlns="http://www.w3.org/2000/svg",
        viewBox=f"0 0 {_WIDTH} {height}",
        role="img",
        font_family="system-ui, sans-serif",
        font_size=11.5,
    )


def _frame(x: _Axis, y: _Axis, x_name: str) -> Iterator[Element]:
    for tick in y.ticks:
        yield _line(_LEFT, y(tick), _RIGHT, y(tick), _GRID)
        yield _text(_LEFT - 6, y(tick) + 4, f"{tick:g}", text_anchor="end")
    for tick in x.ticks:
        yield _line(x(tick), _TOP, x(tick), _BOTTOM, _GRID)
        shown = f"{tick / 1000:g}k" if tick >= 1000 else f"{tick:g}"
        yield _text(x(tick), _BOTTOM + 16, shown, text_anchor="middle")
    yield _text((_LEFT + _RIGHT) / 2, _BOTTOM + 34, x_name, text_anchor="middle")


def _legend(colours: Mapping[str, str]) -> Iterator[Element]:
    left = 14.0
    for name, colour in colours.items():
        yield tag("circle", cx=left + 4, cy=33, r=4, fill=colour)
        yield _text(left + 12, 37, name)
        left += 26 + _LETTER_WIDTH * len(name)


def _label(
    point: Point, x: float, y: float, taken: list[tuple[float, float, float, float]]
) -> list[Element]:
    """At the nearest place that covers no point and no other label."""
    width = _LETTER_WIDTH * len(point.label)
    for lines, is_right in product((0, -1, 1, -2, 2, -3, 3, -4, 4), (True, False)):
        left, middle = x + 9 if is_right else x - 9 - width, y + lines * _LINE_HEIGHT
        box = left, middle - 6, left + width, middle + 6
        is_inside = left >= _LEFT and box[2] <= _WIDTH and _TOP - 4 < middle < _BOTTOM - 4
        if is_inside and not any(
            box[0] < o[2] and o[0] < box[2] and box[1] < o[3] and o[1] < box[3] for o in taken
        ):
            break
    taken.append(box)
    near, anchor = (x + 9, "start") if is_right else (x - 9, "end")
    leader = [_line(x, y, near, middle, point.colour)] if lines else []
    return [*leader, _text(near, middle + 4, point.label, text_anchor=anchor)]


def _line(x1: float, y1: float, x2: float, y2: float, colour: str, **style: object) -> Element:
    return tag("line", x1=x1, y1=y1, x2=x2, y2=y2, stroke=colour, **style)


def _text(x: float, y: float, text: str, **style: object) -> Element:
    return tag("text", text, x=x, y=y, fill=_INK, **style)
