"""Which times of an episode are shown, and where a long one is split."""

import math
from collections.abc import Callable, Sequence

from judgments.view import SeenEvent

# Hundredths of a second, as in a stamp. Frames are chosen by the stamp, never by a finer time.
Tick = int
TICKS_PER_S = 100
ROBOT_STEP, EGOCENTRIC_STEP, CLIP_STEP = 100, 50, 25
SHEET_MOMENTS = 16
FAR_APART = 300
# A cut this near to a grasp or a release would part it from its approach or its result.
EVENT_MARGIN = 100


def tick_of(time_s: float) -> Tick:
    if not math.isfinite(time_s):
        raise ValueError(f"{time_s} is not a time.")
    return round(time_s * TICKS_PER_S)


def seconds(tick: Tick) -> float:
    return tick / TICKS_PER_S


def stamp(tick: Tick) -> str:
    return f"{seconds(tick):.2f} s"


def grid(start: Tick, end: Tick, step: Tick) -> range:
    """Even ticks, counted from the episode's start, so that overlapping stretches share stills."""
    return range(math.ceil(start / step) * step, end, step)


def spread(first: Tick, last: Tick) -> list[Tick]:
    """A sheet's moments. Those far apart move to whole seconds, which the timeline needs anyway."""
    apart = (last - first) / (SHEET_MOMENTS - 1)
    unit = ROBOT_STEP if apart >= FAR_APART else 1
    inner = (round((first + apart * n) / unit) * unit for n in range(1, SHEET_MOMENTS - 1))
    return [first, *inner, last]


def busy(events: Sequence[SeenEvent], end: Tick) -> list[range]:
    """When a gripper holds something, is about to, or has just let go."""
    spans, holding = [], dict[tuple[str, str | None], Tick]()
    for event in sorted(events, key=lambda event: event.time_s):
        gripper, tick = (event.stream, event.side), tick_of(event.time_s)
        if event.kind == "grasp":
            holding.setdefault(gripper, tick)
        else:
            spans.append(range(holding.pop(gripper, tick) - EVENT_MARGIN, tick + EVENT_MARGIN))
    return spans + [range(tick - EVENT_MARGIN, end) for tick in holding.values()]


def cuts(
    ticks: Sequence[Tick], most: int, cost: Callable[[Tick], tuple[bool, float]]
) -> list[Tick]:
    """The cheapest ticks to begin a new part at. A part has from half of `most` ticks to all."""
    found, start, fewest = [], 0, (most + 1) // 2
    while len(ticks) - start > most:
        allowed = range(start + fewest, min(start + most, len(ticks) - fewest) + 1)
        start = min(reversed(allowed), key=lambda place: cost(ticks[place]))
        found.append(ticks[start])
    return found
