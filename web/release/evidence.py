"""Each stream's evidence at a release's finished levels, in the units of its SVG."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil, exp, log

from batches.clocks import share_at
from records.release_bound import Reading, Stream

LEFT, RIGHT, TOP, BOTTOM = 40, 332, 8, 116
# The chart runs from this much evidence to this many times the line.
FLOOR, HEADROOM = 0.2, 5
# Evidence beyond this is only said to be so, since it can outgrow a float.
MOST_SHOWN = 1e6


@dataclass(frozen=True)
class Point:
    # Of the panel's decisions, the share that the level reaches.
    share: float
    evidence: float
    x: float
    y: float

    @property
    def shown(self) -> str:
        if self.evidence >= MOST_SHOWN:
            return "over a million"
        # Rounded down, so that what is short of its line never seems to have reached it.
        digits = 0 if self.evidence >= 100 else 1
        return f"{int(self.evidence * 10**digits) / 10**digits:,.{digits}f}"


@dataclass(frozen=True)
class Chart:
    # As it stood at the last finished level.
    stream: Stream
    passes: bool
    points: list[Point]
    line_y: float
    # Where evidence starts, before any level.
    start_y: float
    x_ticks: list[tuple[float, float]]
    # Where the level that experts are working on lies, if there is one.
    working_x: float | None

    @property
    def line(self) -> float:
        return 1 / self.stream.risk

    @property
    def is_exhausted(self) -> bool:
        """Whether it passes only because no decision of its side is left on the panel's word."""
        return self.passes and self.points[-1].evidence < self.line


def charts_of(readings: Sequence[Reading], level: float) -> list[Chart]:
    """A chart for each stream. `level` is the release's, which may not be finished."""
    levels = [reading.level for reading in readings]
    by_stream = zip(*(reading.streams for reading in readings), strict=True)
    return [_chart(list(zip(levels, steps, strict=True)), level) for steps in by_stream]


def _chart(steps: Sequence[tuple[float, Stream]], level: float) -> Chart:
    finished, last = steps[-1]
    widest = max(ceil(10 * share_at(level)), 1) / 10
    highest = HEADROOM / last.risk

    def x(share: float) -> float:
        return round(LEFT + (RIGHT - LEFT) * share / widest, 1)

    def y(evidence: float) -> float:
        height = log(min(max(evidence, FLOOR), highest) / FLOOR) / log(highest / FLOOR)
        return round(BOTTOM - (BOTTOM - TOP) * height, 1)

    def point(at: float, stream: Stream) -> Point:
        evidence = exp(min(stream.log_evidence(at), log(10 * MOST_SHOWN)))
        return Point(share_at(at), evidence, x(share_at(at)), y(evidence))

    return Chart(
        stream=last,
        passes=last.passes(finished),
        points=[point(*step) for step in steps],
        line_y=y(1 / last.risk),
        start_y=y(1),
        x_ticks=[(share, x(share)) for share in (0, widest / 2, widest)],
        working_x=x(share_at(level)) if level > finished else None,
    )
