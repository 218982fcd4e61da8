"""Why a sound joint may ignore its command: the play in its gears, and the ends of its travel."""

import numpy as np

from checks.channels import Channel
from checks.commands import LAG_S, Command
from checks.rules.joints.holds import FEWEST_TICKS, Hold

# Backlash and dead band together: three and a half degrees on a 12-bit servo.
PLAY_TICKS = 40
# Of the scale. A log with only a few round numbers in it has no ticks to count.
MOST_PLAY = 0.5
# Of the range: a stop gives a little, so a joint never rests on quite the same value twice.
GIVE = 0.03
# Of the scale: how far a leader arm may go past its follower's stop.
PAST_A_STOP = 0.3
RESPONSE_S = 0.25


def play(joint: Channel, kin: list[Channel]) -> float:
    """How far its command may go unanswered. Next to nothing with fine encoders."""
    return min(PLAY_TICKS * min(each.resolution for each in kin), MOST_PLAY * joint.scale)


def travel(hold: Hold, command: Command) -> float:
    """How far the command went, early enough for the joint to have answered."""
    return float(np.ptp(command.target[_answerable(hold)]))


def end_of(hold: Hold) -> int:
    """1 at the top of the channel's range, -1 at the bottom, and otherwise 0."""
    values = hold.channel.values
    above, below = values.max() - hold.value, hold.value - values.min()
    if min(above, below) > _give(hold):
        return 0
    return 1 if above < below else -1


def is_parked(hold: Hold, kin: list[Channel]) -> bool:
    """Whether it has lain there since the episode began, or does until it ends."""
    away = np.abs(hold.channel.values - hold.value) > _give(hold)
    if away[: hold.start].any() and away[hold.stop :].any():
        return False
    # A coarse reading flickers at rest, which breaks one stay into several holds.
    return not hold.start or hold.stop == len(away) or not hold.is_unnatural(kin)


def is_home(hold: Hold) -> bool:
    """Whether the episode begins or ends at this value."""
    return bool(np.abs(hold.channel.values[[0, -1]] - hold.value).min() <= _give(hold))


def is_known_stop(hold: Hold) -> bool:
    """Whether the joint has lain at this end of its range before, and has been away since."""
    if not end_of(hold):
        return False
    there = np.abs(hold.channel.values[: hold.start + 1] - hold.value) <= _give(hold)
    last_away = np.flatnonzero(~there).max(initial=0)
    return bool(there[:last_away].sum() >= hold.channel.rows(RESPONSE_S))


def pull(hold: Hold, command: Command) -> float:
    """How far the command went to the side on which a joint at an end is free to move."""
    joint, offset = hold.channel, hold.value - command.target[hold.start]
    lag = min(joint.rows(LAG_S), len(joint.sizes))
    # A leader and its follower differ by their calibration, which shows while both move.
    if command.absolute and (weights := joint.sizes[lag - 1 :]).any():
        offset = np.average(joint.values[lag:] - command.target[:-lag], weights=weights)
    asked = command.target[_answerable(hold)] + offset
    return max(float((end_of(hold) * (hold.value - asked)).max()), 0)


def _answerable(hold: Hold) -> slice:
    rows = hold.stop - hold.start
    return slice(hold.start, hold.start + max(rows - hold.channel.rows(RESPONSE_S), rows // 3, 2))


def _give(hold: Hold) -> float:
    channel = hold.channel
    tremor = float(np.ptp(channel.values[hold.start : hold.stop]))
    ticks = min(FEWEST_TICKS * channel.resolution, 3 * GIVE * channel.range)
    return max(GIVE * channel.range, ticks, tremor)
