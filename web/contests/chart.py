"""Where the marks of the automation chart go, in the units of its SVG."""

from collections.abc import Sequence
from dataclasses import dataclass

from contests.statistics.frontier import Estimate

LEFT, RIGHT, TOP, BOTTOM = 40, 480, 20, 200


@dataclass(frozen=True)
class Mark:
    estimate: Estimate
    x: float
    expected_y: float
    face_y: float


@dataclass(frozen=True)
class Chart:
    marks: list[Mark]
    chosen: Mark
    x_ticks: list[tuple[float, float]]
    y_ticks: list[tuple[float, float]]


def chart_of(estimates: Sequence[Estimate], ceiling: float) -> Chart | None:
    if not estimates:
        return None
    widest = estimates[-1].ceiling

    def x(value: float) -> float:
        return round(LEFT + (RIGHT - LEFT) * value / widest, 1)

    def y(value: float) -> float:
        return round(BOTTOM - (BOTTOM - TOP) * value, 1)

    marks = [Mark(one, x(one.ceiling), y(one.expected), y(one.at_face_value)) for one in estimates]
    quarters = [n / 4 for n in range(5)]
    return Chart(
        marks,
        chosen=next(mark for mark in marks if mark.estimate.ceiling == ceiling),
        x_ticks=[(part * widest, x(part * widest)) for part in quarters],
        y_ticks=[(part, y(part)) for part in quarters],
    )
