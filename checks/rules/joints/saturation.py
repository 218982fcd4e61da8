"""Is a signal cut off at the end of its range?"""

from collections.abc import Iterator

import numpy as np

from checks.channels import Channel, by_trace, channels
from checks.commands import Command, commands
from checks.findings import Outcome
from checks.grippers import hands
from checks.measurements import Measurements
from checks.rules.joints.holds import Hold, holds
from checks.rules.joints.wording import Sighting, findings, unassessed

SHORTEST_S = 0.5
NOTED_S = 0.2
# Shares of the channel's scale.
SMALLEST_RANGE = 0.1
OVERSHOOT = 0.1
FEWEST_LEVELS = 10


def saturation(episode: Measurements) -> Iterator[Outcome]:
    # Fully open and fully closed are where a gripper belongs.
    fingers = [finger for hand in hands(episode) for finger in hand]
    joints = [each for each in channels(episode) if not each.is_gripper and each not in fingers]
    yield from unassessed("saturation", episode, needs="state or action", found=bool(joints))
    yield from findings(
        "saturation",
        (
            sighting
            for kin in by_trace(joints)
            for channel in kin
            for sighting in _clipped(channel, kin, commands(episode).get(channel))
        ),
        expected="A signal that stays inside its range.",
        remedy="Widen the limit or lower the gain, and keep the task within the robot's reach.",
    )


def _clipped(channel: Channel, kin: list[Channel], command: Command | None) -> Iterator[Sighting]:
    if channel.range < SMALLEST_RANGE * channel.scale or channel.is_stepwise:
        return
    # A channel that runs from 0 to 1 is a finger or a gripper, whatever its name.
    if channel.values.min() >= 0 and channel.values.max() == 1:
        return
    # Zero is where a velocity rests.
    flats = [hold for hold in holds(channel, NOTED_S) if hold.at_extreme and hold.value]
    if not flats or len(np.unique(channel.values)) < FEWEST_LEVELS:
        return
    for limit in sorted({hold.value for hold in flats}):
        alike = [hold for hold in flats if hold.value == limit and not _paused(hold, kin)]
        clips = [hold for hold in alike if _is_clip(hold, kin, command)]
        seconds = sum(hold.seconds for hold in alike)
        end = "highest" if limit == channel.values.max() else "lowest"
        for hold in alike if clips else []:
            seen = f"is cut off at its {end} value, {limit:.4g}, for {hold.seconds:.1f} s"
            sure = seconds >= SHORTEST_S - 1e-3
            yield Sighting(channel, hold.rows, hold.seconds, seen, "flag" if sure else "note")


def _paused(hold: Hold, kin: list[Channel]) -> bool:
    """When every channel holds, the robot or its log has stopped."""
    others = [each for each in kin if each is not hold.channel]
    return bool(others) and not any(c.sizes[hold.start : hold.stop - 1].any() for c in others)


def _is_clip(hold: Hold, kin: list[Channel], command: Command | None) -> bool:
    channel = hold.channel
    corners = hold.is_corner(hold.before) + hold.is_corner(hold.after)
    # A measured position that leaps off its limit, or never leaves it, was frozen.
    frozen = hold.leap >= SMALLEST_RANGE * channel.scale or hold.stop == len(channel.values)
    if frozen and channel.is_state and not channel.is_rate:
        return False
    abrupt = hold.is_abrupt(hold.before) or hold.is_abrupt(hold.after)
    if corners == 2 or (abrupt and hold.is_unnatural(kin)):
        return True
    if not command or not hold.start:
        return False
    outwards = 1 if hold.value == channel.values.max() else -1
    asked = outwards * command.target[hold.start : hold.stop]
    return bool(asked.max() - asked[0] >= OVERSHOOT * channel.scale)
