"""When each hand grasps and releases."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from checks.channels import Channel
from checks.commands import commands
from checks.findings import Event
from checks.grippers import FINGERS, hands, is_worked
from checks.measurements import Logbook, Measurements, Trace
from checks.motion import bridged
from checks.series import Floats, runs
from episodes.formats.episode import Track

# Shares of a gripper's stroke.
SWING = 0.35
STALL = 0.1
FIRM = 0.75
# Longer than a gripper takes to answer, or its delay would pass for a stall.
SHORTEST_STALL_S = 1.0
SWING_IN_PALMS = 0.4
OPENING = re.compile(r"open|width|aperture|gap|distance")
CLOSING = re.compile(r"clos")


class Layout(NamedTuple):
    thumb: int
    fingertips: list[int]
    palm: tuple[int, int] | None = None


# By the number of points: tips alone, then with a wrist, then MediaPipe, WebXR and OpenXR.
LAYOUTS = {
    2: Layout(0, [1]),
    5: Layout(0, [1, 2]),
    6: Layout(1, [2, 3]),
    21: Layout(4, [8, 12], (0, 9)),
    25: Layout(4, [9, 14], (0, 11)),
    26: Layout(5, [10, 15], (1, 12)),
}


def events(measurements: Measurements, offset_s: float = 0) -> list[Event]:
    """The grasps and releases. `offset_s` is how far the picture runs behind the log."""
    found = [
        event for hand in hands(measurements) for event in _of_hand(hand, measurements, offset_s)
    ]
    for log in measurements.logs:
        for trace in log.traces:
            found += _of_track(log, trace)
    return sorted(found, key=lambda event: event.time_s)


def _of_hand(hand: list[Channel], episode: Measurements, offset_s: float) -> Iterator[Event]:
    if not (worked := [each for each in hand if is_worked(each, episode)]):
        return
    lead = max(worked, key=lambda each: each.range)
    # Opposed jaws move in opposite directions.
    signs = np.sign([(each.values - each.values.mean()) @ lead.values for each in worked])
    stroke = signs @ np.array([each.values for each in worked])
    stroke = (stroke - stroke.min()) / (np.ptp(stroke) or 1)
    pressure = signs @ np.array([_pressure(each, episode) for each in worked])
    closure = stroke if _closing_direction(lead, stroke, pressure) > 0 else 1 - stroke
    for row, closes in _purposeful(closure, pressure, fingered=len(hand) >= FINGERS):
        yield Event(
            kind="grasp" if closes else "release",
            time_s=round(max(float(lead.times[row]) + offset_s, 0), 4),
            stream=lead.trace.name,
            side=lead.side if all(each.side == lead.side for each in hand) else None,
        )


def _purposeful(closure: Floats, pressure: Floats, *, fingered: bool) -> Iterator[tuple[int, bool]]:
    """Leaves out a hand that opens only to get ready, and fingers that only relax half way."""
    swings = list(_swings(closure, SWING))
    rows = [*(row for row, _ in swings), len(closure)]
    holding = bool(pressure[: rows[0]].any())
    for (row, closes), until in zip(swings, rows[1:], strict=True):
        grips = not fingered or closure[row:until].max() >= FIRM or pressure[row:until].any()
        if grips if closes else holding:
            yield row, closes
        holding = bool(closes and grips)


def _pressure(gripper: Channel, episode: Measurements) -> Floats:
    """By how much the command passes the reading, wherever an object has stalled the gripper."""
    pressure = np.zeros(len(gripper.values))
    command = commands(episode).get(gripper)
    if command and command.absolute and command.source.range:
        error = (command.target - gripper.values) / command.source.range
        for direction in (1, -1):
            for start, stop in runs(direction * error >= STALL):
                late = slice((start + stop) // 2, stop)
                creep = np.ptp(gripper.values[late]) / command.source.range
                held = creep < np.abs(error[late]).mean() / 2
                if held and stop - start >= gripper.rows(SHORTEST_STALL_S):
                    pressure[start:stop] = error[start:stop]
    return pressure


def _closing_direction(lead: Channel, stroke: Floats, pressure: Floats) -> float:
    """Objects only resist closing. Failing that, the name may say; and most hands start open."""
    if total := pressure.sum():
        return float(np.sign(total))
    label = f"{lead.trace.name} {lead.name}".lower()
    if bool(OPENING.search(label)) != bool(CLOSING.search(label)):
        return 1 if CLOSING.search(label) else -1
    return 1 if stroke[0] < 0.5 else -1


def _of_track(log: Logbook, trace: Trace) -> Iterator[Event]:
    if trace.role != "track" or not trace.values.size:
        return
    track = trace.track or Track()
    count, spare = divmod(trace.values.shape[1], track.dimensions)
    if track.kind != "hand" or spare or not (layout := LAYOUTS.get(count)):
        return
    points = trace.values.astype(np.float64).reshape(-1, count, track.dimensions)
    gap = np.linalg.norm(points[:, layout.fingertips] - points[:, [layout.thumb]], axis=2).mean(1)
    # Some trackers write zeros for a hand that they have lost.
    gap[gap == 0] = np.nan
    if np.isnan(gap).all():
        return
    palm = np.nanpercentile(gap, 95)
    if layout.palm:
        lengths = np.linalg.norm(points[:, layout.palm[0]] - points[:, layout.palm[1]], axis=1)
        palm = np.median(lengths[lengths > 0]) if (lengths > 0).any() else palm
    steady = np.median(sliding_window_view(np.pad(bridged(gap), 2, mode="edge"), 5), axis=1)
    for row, closes in _swings(-steady / palm, SWING_IN_PALMS):
        yield Event(
            kind="grasp" if closes else "release",
            time_s=max(log.times_s[row], 0),
            stream=trace.name,
            side=trace.side,
        )


def _swings(closure: Floats, least: float) -> Iterator[tuple[int, bool]]:
    """The row half way through each rise or fall of at least `least`, and whether it rises."""
    for start, stop in pairwise(_turning_points(closure.tolist(), least)):
        rises = bool(closure[stop] > closure[start])
        past = (closure[start : stop + 1] > (closure[start] + closure[stop]) / 2) == rises
        yield start + int(past.argmax()), rises


def _turning_points(values: list[float], least: float) -> list[int]:
    turns: list[int] = []
    low = high = direction = 0
    for row, value in enumerate(values):
        low = row if value < values[low] else low
        high = row if value > values[high] else high
        if direction <= 0 and value - values[low] >= least:
            turns.append(low)
            high, direction = row, 1
        elif direction >= 0 and values[high] - value >= least:
            turns.append(high)
            low, direction = row, -1
    return [*turns, high if direction > 0 else low]
