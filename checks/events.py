"""When each hand grasps and releases."""

import re
from collections.abc import Iterator

import numpy as np

from checks.channels import Channel
from checks.commands import commands
from checks.findings import Event
from checks.grippers import FINGERS, hands, is_worked
from checks.measurements import Measurements
from checks.rules.tracks.grasps import track_events
from checks.series import Floats, runs
from checks.strokes import SAME_LEVEL, of_fingers, of_jaws, pauses

# A share of a gripper's stroke.
STALL = 0.1
# Longer than a gripper takes to answer, or its delay would pass for a stall.
SHORTEST_STALL_S = 1.0
OPENING = re.compile(r"open|width|aperture|gap|distance")
CLOSING = re.compile(r"clos")


def events(measurements: Measurements, offset_s: float = 0) -> list[Event]:
    """The grasps and releases. `offset_s` is how far the picture runs behind the log."""
    found = [
        event for hand in hands(measurements) for event in _of_hand(hand, measurements, offset_s)
    ]
    found += track_events(measurements)
    return sorted(found, key=lambda event: event.time_s)


def _of_hand(hand: list[Channel], episode: Measurements, offset_s: float) -> Iterator[Event]:
    if not any(each.range for each in hand):
        # A reading that never changes may be dead, and then only the command tells.
        hand = [commands(episode)[each].source for each in hand if each in commands(episode)]
    if not (worked := [each for each in hand if is_worked(each, episode)]):
        return
    lead = max(worked, key=lambda each: each.range)
    # Opposed jaws move in opposite directions.
    signs = np.sign([(each.values - each.values.mean()) @ lead.values for each in worked])
    stroke = signs @ np.array([each.values for each in worked])
    stroke = (stroke - stroke.min()) / (np.ptp(stroke) or 1)
    pressure = signs @ np.array([_pressure(each, episode) for each in worked])
    direction = _closing_direction(lead, stroke, pressure)
    closure = stroke if direction > 0 else 1 - stroke
    if len(hand) >= FINGERS:
        changes = of_fingers(closure, pressure)
    else:
        changes = of_jaws(closure, np.maximum(direction * pressure, 0), lead.period_s)
    for row, closes in changes:
        yield Event(
            kind="grasp" if closes else "release",
            time_s=round(max(float(lead.times[row]) + offset_s, 0), 4),
            stream=lead.trace.name,
            side=lead.side if all(each.side == lead.side for each in hand) else None,
        )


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
    # A leader may also press its follower against either stop, most often the one it starts at.
    between = np.abs(stroke - 0.5) < 0.5 - SAME_LEVEL
    for telling in (between, np.abs(stroke - stroke[0]) > SAME_LEVEL, True):
        if total := (pressure * telling).sum():
            return float(np.sign(total))
    label = f"{lead.trace.name} {lead.name}".lower()
    if bool(OPENING.search(label)) != bool(CLOSING.search(label)):
        return 1 if CLOSING.search(label) else -1
    away = 1 if stroke[0] < 0.5 else -1
    return -away if _starts_shut(np.abs(stroke - stroke[0]), lead.period_s) else away


def _starts_shut(distance: Floats, period_s: float) -> bool:
    """It leaves its first level twice, briefly, and between them something keeps it from there."""
    visits = runs(distance > 0.75 * distance.max())
    if len(visits) != 2 or distance[-1] > SAME_LEVEL:
        return False
    carrying = distance[visits[0][1] : visits[1][0]]
    longest = max((stop - start for start, stop in pauses(carrying, period_s)), default=0)
    return bool(carrying.min() > SAME_LEVEL and all(longest > b - a for a, b in visits))
