"""Which channels make up each hand, and whether it was used at all."""

import numpy as np

from checks.channels import Channel, by_trace, channels
from checks.commands import commands
from checks.gripper_likeness import FEWEST_TICKS, SHARE_OF_READING, correlations, is_full_scale
from checks.measurements import Measurements

WIDE = 0.4
SHARE_OF_JOINT = 0.25
SHARE_OF_LARGEST = 0.25
FEWEST_GRADES = 10
SHARE_OF_OTHER_HAND = 0.08
REST_S = 0.5
# Of its range, in each such time.
STEADY = 0.04
TOGETHER = 0.9
FINGERS = 3


def hands(episode: Measurements) -> list[list[Channel]]:
    """The measured channels of each hand, or its commands where nothing measures it."""
    driven = [each for each, command in commands(episode).items() if command.source.is_gripper]
    every = [c for c in channels(episode) if (c.is_gripper or c in driven) and not c.is_rate]
    measured = [each for each in every if each.is_state]
    sides = {each.side for each in measured}
    asked = [c for c in every if not c.is_state and not sides & {c.side, None}]
    return [hand for trace in by_trace(measured + asked) for hand in _split(trace)]


def _split(grippers: list[Channel]) -> list[list[Channel]]:
    """Fingers lie next to each other; a gripper's own two may be called left and right."""
    groups = [[grippers[0]]]
    for each in grippers[1:]:
        last = groups[-1][-1]
        jaws = len(grippers) == 2 and "finger" in each.name.lower()
        if each.index == last.index + 1 and (each.side == last.side or jaws):
            groups[-1].append(each)
        else:
            groups.append([each])
    return [hand for group in groups for hand in _parted(group)]


def _parted(group: list[Channel]) -> list[list[Channel]]:
    """Two neighbours that go their own ways are the grippers of two arms."""
    if len(group) != 2 or group[0].side or "finger" in group[0].name.lower():
        return [group]
    alike = correlations(group[0].values[None], group[1].values[None]).item()
    return [group] if abs(alike) >= TOGETHER else [[each] for each in group]


def is_worked(channel: Channel, episode: Measurements) -> bool:
    """Whether its range is a stroke, and not the tremor of a hand or trigger at rest."""
    kin = [each for each in channels(episode) if each.trace is channel.trace]
    largest = max((each.range for each in kin if each.is_gripper), default=0)
    if not channel.range or channel.range < SHARE_OF_OTHER_HAND * largest:
        return False
    if is_full_scale(channel.values) or _is_partial_stroke(channel, kin):
        return True
    if channel.range < SHARE_OF_LARGEST * largest:
        return False
    joint = max((each.typical_range for each in kin if not each.is_gripper), default=0)
    if joint and channel.range >= SHARE_OF_JOINT * joint:
        return True
    # Flicker turns back at nearly every step, and a stroke does not.
    clean = channel.sizes.sum() <= channel.range * len(channel.values) * channel.period_s
    graded = channel.moves and len(np.unique(channel.values)) >= FEWEST_GRADES
    wide = channel.range >= WIDE * np.abs(channel.values).max()
    return bool(wide and (graded or clean)) and not _is_ticks(channel, kin)


def _is_ticks(channel: Channel, kin: list[Channel]) -> bool:
    """Whether its whole range is a few of the steps in which the joints beside it count."""
    tick = min((each.resolution for each in kin if not each.is_gripper), default=np.inf)
    return tick / 2 < channel.range < FEWEST_TICKS * min(tick, channel.resolution)


def _is_partial_stroke(channel: Channel, kin: list[Channel]) -> bool:
    """A thick thing stops a gripper early, but it is far steadier at both levels than a tremor."""
    if channel.range < SHARE_OF_READING * np.abs(channel.values).max() or _is_ticks(channel, kin):
        return False
    rows = max(channel.rows(REST_S), 2)
    spells = channel.values[: len(channel.values) // rows * rows].reshape(-1, rows)
    levels = spells[np.ptp(spells, axis=1) <= STEADY * channel.range, 0]
    return bool(2 * len(levels) > len(spells) and np.ptp(levels) >= TOGETHER * channel.range)
