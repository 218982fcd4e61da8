"""Is a signal cut off at the end of its range?"""

from collections.abc import Iterator

import numpy as np

from checks.channels import Channel, by_trace, channels
from checks.commands import commands
from checks.findings import Outcome
from checks.grippers import hands
from checks.measurements import Measurements
from checks.rules.joints.holds import Hold, holds
from checks.rules.joints.stops import PAST_A_STOP, is_home, is_parked, play
from checks.rules.joints.wording import Sighting, findings, unassessed
from checks.series import Floats

SHORTEST_S = 0.5
NOTED_S = 0.2
# Shares of the channel's scale.
SMALLEST_RANGE = 0.1
OVERSHOOT = 0.1
STILL = 0.01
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
            for sighting in _clipped(channel, kin, episode)
        ),
        expected="A signal that stays inside its range.",
        remedy="Widen the limit or lower the gain, and keep the task within the robot's reach.",
    )


def _clipped(channel: Channel, kin: list[Channel], episode: Measurements) -> Iterator[Sighting]:
    if channel.range < SMALLEST_RANGE * channel.scale or channel.is_stepwise:
        return
    # A channel that runs from 0 to 1 is a finger or a gripper, whatever its name.
    if channel.values.min() >= 0 and channel.values.max() == 1:
        return
    # Zero is where a velocity rests.
    flats = [hold for hold in holds(channel, NOTED_S) if hold.at_extreme and hold.value]
    if not flats or len(np.unique(channel.values)) < FEWEST_LEVELS:
        return
    partner, placed = _partner(channel, episode), _is_position(channel, episode)
    flats = [hold for hold in flats if not (placed and is_parked(hold, kin))]
    for limit in sorted({hold.value for hold in flats}):
        alike = [hold for hold in flats if hold.value == limit and not _paused(hold, kin)]
        clips = [hold for hold in alike if _is_clip(hold, kin, partner, placed and is_home(hold))]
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


def _is_position(channel: Channel, episode: Measurements) -> bool:
    drives = [each.absolute for each in commands(episode).values() if each.source is channel]
    return all(drives) if drives else not channel.is_rate


def _partner(channel: Channel, episode: Measurements) -> Floats | None:
    """A joint's command, or the joint of a position command, in this channel's units."""
    for joint, command in commands(episode).items():
        if joint is channel:
            return command.target
        if command.source is channel and command.absolute and (span := np.ptp(command.target)):
            return joint.on(channel.times) * float(channel.range / span)
    return None


def _is_clip(hold: Hold, kin: list[Channel], partner: Floats | None, home: bool) -> bool:
    """Whether something shows that the signal would have gone on, and did not come to rest."""
    channel = hold.channel
    measured = channel.is_state and not channel.is_rate
    # A position that leaps off its limit was frozen, or was sent a step.
    if (measured or partner is not None) and hold.leap >= SMALLEST_RANGE * channel.scale:
        return False
    abrupt = hold.is_abrupt(hold.before) or hold.is_abrupt(hold.after)
    exact = hold.is_unnatural(kin)
    clamped = abrupt and exact
    cut = not home and _is_cut(hold) and not _stops_dead(kin)
    if partner is None:
        return clamped or cut
    outwards = 1 if hold.value == channel.values.max() else -1
    further = outwards * partner[hold.start : hold.stop]
    # A follower is still on its way when its command halts.
    beyond = further.max() - (further[0] if measured else max(further[0], further[-1]))
    # A fine sensor still trembles against a real stop, so an exact one has been clamped.
    share = PAST_A_STOP if home and not exact else OVERSHOOT
    needed = max(share * channel.scale, play(channel, kin))
    pressed = beyond >= needed or (clamped and beyond >= STILL * channel.scale)
    return bool(pressed or (cut and not measured))


def _is_cut(hold: Hold) -> bool:
    return hold.is_corner(hold.before) and hold.is_corner(hold.after)


def _stops_dead(kin: list[Channel]) -> bool:
    """Whether these channels halt and start at full speed anywhere, as a script's commands do."""
    halts = (hold for each in kin for hold in holds(each, NOTED_S))
    return any(hold.value and not hold.at_extreme and _is_cut(hold) for hold in halts)
