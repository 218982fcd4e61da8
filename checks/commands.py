"""Finds what commands each measured channel, and where that command would take it."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from checks.channels import Channel, by_trace, positions
from checks.following import Line, regress
from checks.gripper_likeness import correlations
from checks.latest import cache_latest
from checks.measurements import Measurements
from checks.pairing import Pair, actions, links, stem
from checks.series import Floats

FOLLOWS_POSITION = 0.85
FOLLOWS_RATE = 0.6
LAG_S = 0.1
UNITS_SLACK = 0.25


@dataclass(frozen=True)
class Command:
    source: Channel
    target: Floats
    """On the measured channel's clock and in its units. From a velocity, only changes count."""
    absolute: bool


@cache_latest
def commands(episode: Measurements) -> dict[Channel, Command]:
    """Each measured channel's command, where an action is seen to drive it."""
    measured = positions(episode)
    found: dict[Channel, Command] = {}
    for state in by_trace(measured):
        own = (link for link in links(episode) if link.pairs[0].joint in state)
        arms = ([pair for pair in link.pairs if not pair.grips] for link in own)
        if fits := [fit for arm in arms for fit in _fits(arm)]:
            found |= max(fits, key=lambda fit: fit[0])[1]
    return found | {pair.joint: _grip(*pair) for pair in _gripper_pairs(measured, actions(episode))}


def _fits(pairs: list[Pair]) -> Iterator[tuple[float, dict[Channel, Command]]]:
    """The actions read as positions, or else as velocities, if the joints follow them so."""
    active = [
        pair for pair in pairs if pair.joint.moves and pair.joint.range >= pair.joint.scale / 4
    ]
    for absolute, needed in ((True, FOLLOWS_POSITION), (False, FOLLOWS_RATE)):
        lines = [line for pair in active if (line := _line(*pair, absolute=absolute)).fit]
        if not lines:
            continue
        # The joints share one gain, so that a joint which never moves still has one.
        signed = [(np.copysign(line.fit, line.gain), line.gain) for line in lines]
        agreement, gain = np.median(signed, axis=0).tolist()
        if agreement >= needed:
            yield (
                agreement + absolute,
                {
                    joint: Command(action, _target(joint, action, gain, absolute), absolute)
                    for joint, action in pairs
                },
            )
            return


def _line(joint: Channel, action: Channel, *, absolute: bool) -> Line:
    """How the joint follows, leaving out the rows where the reading holds or catches up."""
    lag = min(joint.rows(LAG_S), len(joint.values) - 2)
    changes = joint.sizes > 0
    live = (changes & np.roll(changes, 1))[lag - 1 :]
    cause = action.on(joint.times)[:-lag][live]
    effect = (joint.values[lag:] if absolute else joint.steps[lag - 1 :])[live]
    return regress(cause, effect.astype(np.float64))


def _target(joint: Channel, action: Channel, gain: float, absolute: bool) -> Floats:
    asked = gain * action.on(joint.times)
    return asked if absolute else np.cumsum(asked)


def _gripper_pairs(measured: list[Channel], actions: list[Channel]) -> Iterator[Pair]:
    asked = [each for each in actions if each.is_gripper and not each.is_rate]
    for state in by_trace(measured):
        grippers = [each for each in state if each.is_gripper]
        if not any(each.is_gripper for each in measured):
            # A gripper that never moves does not behave as one, but its command does.
            width = len(state[0].trace.names)
            twins = [each for each in asked if len(each.trace.names) == width]
            pairs = (Pair(s, a) for s in state for a in twins if s.index == a.index)
            yield from (pair for pair in pairs if _may_obey(*pair))
        for place, gripper in enumerate(grippers):
            near = [a for a in asked if None in (a.side, gripper.side) or a.side == gripper.side]
            same = [a for a in near if stem(a) == stem(gripper) and not a.name.isdigit()]
            if len(same) == 1 or len(near) == 1:
                yield Pair(gripper, (same or near)[0])
            elif alike := [group for group in by_trace(near) if len(group) == len(grippers)]:
                yield Pair(gripper, alike[0][place])


def _may_obey(reading: Channel, action: Channel) -> bool:
    """Seven joints beside a pose and a gripper's command share only their number."""
    alike = correlations(reading.values[None], action.on(reading.times)[None]).item()
    return not reading.moves or abs(alike) >= FOLLOWS_POSITION


def _grip(gripper: Channel, action: Channel) -> Command:
    """`absolute` tells whether both have the same units, so that a stall can be seen."""
    asked, read = action.on(gripper.times), gripper.values
    opposed = (asked - asked.mean()) @ (read - read.mean()) < 0
    slack = UNITS_SLACK * action.range
    within = asked.min() - slack <= read.min() and read.max() <= asked.max() + slack
    meets = np.abs(asked - read).min() <= slack / 2 and gripper.range >= slack / 2
    if within and meets and not opposed:
        return Command(action, asked, absolute=True)
    share = (asked - asked.min()) / (action.range or 1)
    if not gripper.moves and gripper.range < slack / 2:
        return Command(action, read[0] + asked - asked[0], absolute=False)
    return Command(action, read.min() + gripper.range * (1 - share if opposed else share), False)
