"""Does each joint's reading keep up with the joint?"""

from collections.abc import Iterator

import numpy as np

from checks.channels import Channel, by_trace, channels, positions
from checks.commands import Command, commands
from checks.findings import Outcome
from checks.grippers import FINGERS, hands
from checks.measurements import Measurements
from checks.rules.joints.holds import CREEP, Hold, holds
from checks.rules.joints.stops import PAST_A_STOP, end_of, is_known_stop, play, pull, travel
from checks.rules.joints.stuck import stuck_spells
from checks.rules.joints.view import sees_movement
from checks.rules.joints.wording import Sighting, findings, unassessed
from rubrics.thresholds import default

SHORTEST_ALONE_S = 1.0
REPEATS = 0.08
# Shares of the joint's scale. Backlash lets a sound servo ignore a small command.
TRAVEL = 0.12
TRAVEL_IF_STEPWISE = 0.4
TRAVEL_IF_UNNATURAL = 0.01
WITH_A_CORNER = 0.4
TREMOR = 0.002
TRAVEL_DESPITE_TREMOR = 0.25
# Shares of the command's travel, and of the reading's leap.
FOLLOWED = 0.04
OWED = 0.15
FEWEST_JOINTS = 3


def joint_frozen(
    episode: Measurements, threshold: float = default("joint_frozen")
) -> Iterator[Outcome]:
    fingers = [finger for hand in hands(episode) for finger in hand]
    joints = [each for each in positions(episode) if each not in fingers]
    yield from unassessed("joint_frozen", episode, needs="measured joints", found=bool(joints))
    sightings = list(_lone_fingers(episode))
    for kin in by_trace(joints):
        for joint in kin:
            sightings += _freezes(joint, kin, commands(episode).get(joint), threshold)
        sightings += _stopped_log(episode, kin, threshold)
    yield from findings(
        "joint_frozen",
        sightings,
        expected="A reading that follows the joint.",
        remedy="Check the encoder, its bus and its driver. Trim the stretch or drop the episode.",
    )


def _freezes(
    joint: Channel, kin: list[Channel], command: Command | None, shortest_s: float
) -> Iterator[Sighting]:
    if not joint.scale:
        return
    for hold in holds(joint, shortest_s):
        if not _rests(hold, kin, command) and (evidence := _evidence(hold, kin, command)):
            yield _sighting(hold, evidence, sure=not _may_rest(hold, kin, command))
    if not command:
        return
    needed = max(TRAVEL_DESPITE_TREMOR * joint.scale, play(joint, kin))
    for hold in holds(joint, shortest_s, tolerance=TREMOR * joint.scale):
        asked, moved = travel(hold, command), np.ptp(joint.values[hold.start : hold.stop])
        if asked >= needed and 0 < moved <= FOLLOWED * asked and not _rests(hold, kin, command):
            evidence = "but for noise, while its command moves"
            yield _sighting(hold, evidence, sure=not _may_rest(hold, kin, command))


def _evidence(hold: Hold, kin: list[Channel], command: Command | None) -> str | None:
    """What shows that the joint moved, or should have, while its reading held."""
    joint = hold.channel
    leap, asked = hold.leap / joint.scale, travel(hold, command) / joint.scale if command else 0
    if command and asked < max(TRAVEL_IF_UNNATURAL, OWED * leap):
        # It was told to stay, and if it leaps, it does so with its command.
        return None
    needed = TRAVEL_IF_STEPWISE if joint.is_stepwise else TRAVEL
    told = asked >= needed and asked * joint.scale >= play(joint, kin)
    if told or (command and hold.is_abrupt(hold.before) and hold.is_unnatural(kin)):
        return "while its command moves"
    if leap >= TRAVEL_IF_UNNATURAL and hold.is_unnatural(kin):
        return "and then leaps to catch up"
    if leap >= needed * WITH_A_CORNER and hold.is_corner(hold.before):
        return "in mid-movement, and then leaps to catch up"
    if hold.seconds >= SHORTEST_ALONE_S and _alone(hold, kin) and hold.is_unnatural(kin):
        return "though its reading is otherwise never still"
    if not command and _dies(hold) and hold.is_unnatural(kin):
        return "from mid-movement to the end"
    return None


def _rests(hold: Hold, kin: list[Channel], command: Command | None) -> bool:
    """Whether it lies at a stop: it moves off as a body would, or is back where it lay before."""
    joint = hold.channel
    if not end_of(hold):
        return False
    if hold.stop < len(joint.values):
        return joint.is_stepwise or not hold.leap
    called = command and pull(hold, command) >= max(TRAVEL * joint.scale, play(joint, kin))
    return is_known_stop(hold) and not called


def _may_rest(hold: Hold, kin: list[Channel], command: Command | None) -> bool:
    """Whether a stop that the episode shows nowhere else would explain it as well."""
    joint = hold.channel
    if not command or hold.stop < len(joint.values) or not end_of(hold) or is_known_stop(hold):
        return False
    return travel(hold, command) < PAST_A_STOP * joint.scale and not hold.is_unnatural(kin)


def _alone(hold: Hold, kin: list[Channel]) -> bool:
    """Whether a joint that was under way, and whose noise never lets it repeat, stops by itself."""
    joint = hold.channel
    elsewhere = np.delete(joint.steps, np.s_[hold.start : hold.stop - 1])
    return bool(
        joint.moves
        and np.mean(elsewhere == 0) <= REPEATS
        and hold.before.max(initial=0) >= CREEP * joint.fast_step
        and any(each.sizes[hold.start : hold.stop - 1].any() for each in kin)
    )


def _dies(hold: Hold) -> bool:
    last = hold.stop == len(hold.channel.values)
    return last and hold.is_corner(hold.before) and not is_known_stop(hold)


def _stopped_log(
    episode: Measurements, kin: list[Channel], shortest_s: float
) -> Iterator[Sighting]:
    """Every joint holds at once, so only the picture can tell that the robot did not."""
    if len(kin) < FEWEST_JOINTS:
        return
    lead = max(kin, key=lambda each: each.range)
    for hold in holds(lead, shortest_s):
        if any(each.sizes[hold.start : hold.stop - 1].any() for each in kin):
            continue
        alike = [Hold(each, *hold.rows) for each in kin]
        if lead.range:
            abrupt = any(each.leap >= TRAVEL * lead.scale or _dies(each) for each in alike)
            suspect = abrupt or hold.is_unnatural(kin)
        else:
            # One arm of two may rest throughout.
            suspect = not any(c.moves and not c.is_gripper for c in positions(episode))
        if suspect and sees_movement(episode, *lead.log.interval(hold.rows)):
            yield from (_sighting(each, "while the picture moves") for each in alike)
        elif suspect and not lead.range and any(each.moves for each in channels(episode)):
            yield from (_sighting(each, "while the commands move") for each in alike)


def _lone_fingers(episode: Measurements) -> Iterator[Sighting]:
    """One finger that holds in a hand that moves is a frozen joint too."""
    for hand in hands(episode):
        if len(hand) >= FINGERS:
            spells = [spell for finger in hand for spell in stuck_spells(finger, episode)]
            for spell in spells:
                if any(np.ptp(f.values[slice(*spell.rows)]) > TRAVEL * f.scale for f in hand):
                    yield spell


def _sighting(hold: Hold, evidence: str, *, sure: bool = True) -> Sighting:
    seen = f"holds one value for {hold.seconds:.1f} s {evidence}"
    return Sighting(hold.channel, hold.rows, hold.seconds, seen, "flag" if sure else "note")
