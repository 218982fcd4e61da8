"""Where the marks of an evidence chart go, in the units of its SVG."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby
from math import log10

LEFT, RIGHT, TOP, BOTTOM = 40, 332, 8, 116
# Evidence below this is drawn at it.
FLOOR = 1e-4
# A line keeps two points, and one mark of misses, for each column of this width.
COLUMN = 4


@dataclass(frozen=True)
class Stream:
    """One detector's audits, in order."""

    wealth: Sequence[float]
    missed: Sequence[bool]
    # The number of the audit at which its drift began, if it has raised an alarm.
    drift_start: int | None = None


@dataclass(frozen=True)
class Curve:
    source: str
    points: list[tuple[int, int]]
    misses: list[tuple[int, int]]
    drift_x: int | None


@dataclass(frozen=True)
class Chart:
    lines: list[Curve]
    alarm_y: int
    x_ticks: list[tuple[int, int]]
    y_ticks: list[tuple[str, int]]


def chart_of(streams: Mapping[str, Stream], alarm_line: float) -> Chart:
    longest = max([10, *(len(stream.wealth) for stream in streams.values())])
    highest = alarm_line * 10

    def x(number: int) -> int:
        return round(LEFT + (RIGHT - LEFT) * (number - 1) / (longest - 1))

    def y(wealth: float) -> int:
        height = log10(min(max(wealth, FLOOR), highest) / FLOOR) / log10(highest / FLOOR)
        return round(BOTTOM - (BOTTOM - TOP) * height)

    def line(source: str, stream: Stream) -> Curve:
        points = [(x(number), y(wealth)) for number, wealth in enumerate(stream.wealth, 1)]
        misses = [point for point, missed in zip(points, stream.missed, strict=True) if missed]
        thinned = [one for some in _columns(points) for one in _ends(some)]
        return Curve(
            source,
            points=[points[0], *thinned, points[-1]],
            misses=[min(some, key=_depth) for some in _columns(misses)],
            drift_x=x(stream.drift_start) if stream.drift_start else None,
        )

    return Chart(
        [line(source, stream) for source, stream in streams.items() if stream.wealth],
        alarm_y=y(alarm_line),
        x_ticks=[(number, x(number)) for number in (1, longest // 2, longest)],
        y_ticks=[(f"{wealth:g}", y(wealth)) for wealth in (FLOOR, 0.01, 1)],
    )


def _columns(points: list[tuple[int, int]]) -> list[list[tuple[int, int]]]:
    return [list(some) for _, some in groupby(points, key=lambda point: point[0] // COLUMN)]


def _ends(column: list[tuple[int, int]]) -> list[tuple[int, int]]:
    """Its highest and lowest, in their order, so that thinning hides no peak."""
    return sorted({min(column, key=_depth), max(column, key=_depth)}, key=column.index)


def _depth(point: tuple[int, int]) -> int:
    return point[1]
