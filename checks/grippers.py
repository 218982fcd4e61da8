"""Which channels make up each hand, and whether it was used at all."""

import numpy as np

from checks.channels import Channel, by_trace, channels
from checks.commands import commands
from checks.measurements import Measurements

SHARE_OF_READING = 0.4
SHARE_OF_JOINT = 0.25
SHARE_OF_LARGEST = 0.25
FEWEST_GRADES = 10
FULL_SCALES = {-1, 0, 1, 100, 255}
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
    return groups


def is_worked(channel: Channel, episode: Measurements) -> bool:
    """Whether its range is a stroke, and not the tremor of a hand or trigger at rest."""
    kin = [each for each in channels(episode) if each.trace is channel.trace]
    largest = max((each.range for each in kin if each.is_gripper), default=0)
    if not channel.range or channel.range < SHARE_OF_LARGEST * largest:
        return False
    joint = max((each.typical_range for each in kin if not each.is_gripper), default=0)
    levels = set(np.unique(channel.values).tolist())
    if levels <= FULL_SCALES or (joint and channel.range >= SHARE_OF_JOINT * joint):
        return True
    # Flicker turns back at nearly every step, and a stroke does not.
    clean = channel.sizes.sum() <= channel.range * len(channel.values) * channel.period_s
    graded = channel.moves and len(levels) >= FEWEST_GRADES
    wide = channel.range >= SHARE_OF_READING * np.abs(channel.values).max()
    return bool(wide and (graded or clean))
