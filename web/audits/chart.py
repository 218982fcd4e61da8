"""Where the marks of an evidence chart go, in the units of its SVG."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from math import log10

import numpy as np
from numpy.typing import ArrayLike, NDArray

Places = NDArray[np.int64]
LEFT, RIGHT, TOP, BOTTOM = 40, 332, 8, 116
# Evidence below this is drawn at it.
FLOOR = 1e-4
# A line keeps two points, and one mark of misses, for each column of this width.
COLUMN = 4
# A dot and a diamond.
MARKS = {"fresh": "h0", "replay": "m0-3 3 3-3 3-3-3z"}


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

    @property
    def polyline(self) -> str:
        return " ".join(f"{x},{y}" for x, y in self.points)

    @property
    def marks(self) -> str:
        """The path that draws its misses."""
        return "".join(f"M{x} {y}{MARKS[self.source]}" for x, y in self.misses)


@dataclass(frozen=True)
class Chart:
    lines: list[Curve]
    alarm_y: int
    x_ticks: list[tuple[int, int]]
    y_ticks: list[tuple[str, int]]


def chart_of(streams: Mapping[str, Stream], alarm_line: float) -> Chart:
    longest = max([10, *(len(stream.wealth) for stream in streams.values())])
    highest = alarm_line * 10

    def x(numbers: ArrayLike) -> Places:
        across = (RIGHT - LEFT) * np.subtract(numbers, 1) / (longest - 1)
        return np.asarray(np.rint(LEFT + across), int)

    def y(wealth: ArrayLike) -> Places:
        height = np.log10(np.clip(wealth, FLOOR, highest) / FLOOR) / log10(highest / FLOOR)
        return np.asarray(np.rint(BOTTOM - (BOTTOM - TOP) * height), int)

    def line(source: str, stream: Stream) -> Curve:
        points = np.column_stack([x(np.arange(len(stream.wealth)) + 1), y(stream.wealth)])
        misses = points[np.array(stream.missed, bool)]
        thinned = [one for some in _columns(points) for one in _ends(some)]
        return Curve(
            source,
            points=_plain([points[0], *thinned, points[-1]]),
            misses=_plain(some[some[:, 1].argmin()] for some in _columns(misses)),
            drift_x=int(x(stream.drift_start)) if stream.drift_start else None,
        )

    return Chart(
        [line(source, stream) for source, stream in streams.items() if stream.wealth],
        alarm_y=int(y(alarm_line)),
        x_ticks=[(number, int(x(number))) for number in (1, longest // 2, longest)],
        y_ticks=[(f"{wealth:g}", int(y(wealth))) for wealth in (FLOOR, 0.01, 1)],
    )


def _columns(points: Places) -> list[Places]:
    starts = np.flatnonzero(np.diff(points[:, 0] // COLUMN)) + 1
    return np.split(points, starts) if len(points) else []


def _ends(column: Places) -> Places:
    """Its highest and lowest, in their order, so that thinning hides no peak."""
    return column[sorted({int(column[:, 1].argmin()), int(column[:, 1].argmax())})]


def _plain(points: Iterable[Places]) -> list[tuple[int, int]]:
    return [(int(x), int(y)) for x, y in points]
