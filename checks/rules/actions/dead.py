"""Does an action hold one value while its joint plainly moves?"""

import re
from collections.abc import Iterator

import numpy as np

from checks.channels import Channel, by_trace
from checks.findings import Finding, Level, Outcome
from checks.following import FOLLOWS, Following, following, line, regress
from checks.grippers import is_worked
from checks.latest import cache_latest
from checks.measurements import Measurements
from checks.pairing import (
    PLAIN,
    Link,
    Pair,
    actions,
    links,
    opposite,
    working,
)
from checks.rules.actions.coverage import cannot_run
from checks.rules.actions.spells import REST_S, Spell, pace
from checks.rules.actions.trailing import delays
from checks.rules.joints.holds import Hold, holds
from checks.rules.joints.wording import Sighting, findings
from checks.series import Mask, runs

SHORTEST_S = 1.0
SHORTEST_UNPAIRED_S = 2.0
PLAIN_IN_A_GRIPPER = 0.4
UNDRIVEN = re.compile(r"passive|mimic|caster|unactuated")
CREEP = 0.08
MIMICS = 0.9999
# Shares of the action's scale.
NO_SPEED = 0.02
SAME_UNITS = 0.1


def action_dead(episode: Measurements) -> Iterator[Outcome]:
    yield from cannot_run("action_dead", episode)
    yield from dead_spells(episode)


@cache_latest
def dead_spells(episode: Measurements) -> list[Finding]:
    sightings = [each for link in links(episode) for each in _of_link(link, episode)]
    if not any(each.level == "flag" for each in sightings):
        sightings = list(_all_at_once(episode)) or sightings
    return list(
        findings(
            "action_dead",
            sightings,
            expected="An action that accounts for the joint's movement.",
            remedy="Check that every command is recorded. Trim the stretch or drop the episode.",
        )
    )


def _of_link(link: Link, episode: Measurements) -> Iterator[Sighting]:
    suspects = {pair: list(_suspects(pair, episode)) for pair in link.pairs}
    if not any(suspects.values()):
        return
    live = {pair: _outside(pair, spells + _blanks(pair)) for pair, spells in suspects.items()}
    # A steady velocity holds while its joint moves, and is the best evidence of that reading.
    told = {
        p: _outside(p, [s for s in spells if not s.hold.value]) for p, spells in suspects.items()
    }
    followed = following(link, {"position": live, "rate": told})
    for pair, spells in suspects.items():
        for spell in spells:
            if pair.grips:
                unasked = _unasked_grip(spell, pair, live[pair]) / PLAIN_IN_A_GRIPPER
            else:
                unasked = 0 if _creeps(spell, link) else _unasked(spell, pair, followed) / PLAIN
            level = unasked >= pair.joint.scale and _level(pair, link, followed, episode)
            if level:
                yield _sighting(spell.hold, "its joint moves", level)


def _suspects(pair: Pair, episode: Measurements) -> Iterator[Spell]:
    joint, action = pair
    # An action that is late holds while its joint moves off, which is the lateness over again.
    if joint in working(episode) and not (action.range and delays(episode)):
        for hold in holds(action, SHORTEST_S):
            # Unwrapping can flatten a channel that leaps between two values.
            is_flat = not np.ptp(action.trace.values[hold.start : hold.stop, action.index])
            spell = Spell(hold, joint)
            if is_flat and spell.travel >= PLAIN * joint.scale and not spell.presses:
                yield spell


def _blanks(pair: Pair) -> list[Spell]:
    """Runs of zeros, which may be a filling. A gripper is often told to go to zero."""
    zeros = [] if pair.grips else holds(pair.action, SHORTEST_S)
    return [Spell(hold, pair.joint) for hold in zeros if not hold.value]


def _outside(pair: Pair, spells: list[Spell]) -> Mask:
    live = np.full(len(pair.joint.times), bool(pair.action.range))
    for spell in spells:
        live[spell.rows] = False
    return live


def _creeps(spell: Spell, link: Link) -> bool:
    """Sag is far slower than what the joints beside it do on command."""
    arm = (pair.joint for pair in link.pairs if not pair.grips)
    return spell.pace < CREEP * max(pace(each.values, each.rows(REST_S)) for each in arm)


def _unasked(spell: Spell, pair: Pair, followed: Following | None) -> float:
    hold = spell.hold
    if followed and followed.reading == "rate":
        return spell.travel if abs(hold.value) <= NO_SPEED * hold.channel.scale else spell.reversal
    own = followed.lines.get(pair) if followed else None
    target = own.gain * hold.value + own.offset if own else hold.value
    if spell.settles_on(target) or spell.settles_on(hold.value):
        return 0.0
    if hold.value and hold.at_extreme and len(hold.after) and not hold.leap:
        return 0.0  # It moves off its limit smoothly, so it was clipped, which is `saturation`.
    if not followed:
        return max(spell.reversal, spell.after_rest if spell.is_whole else 0)
    # Zeros amid a command that otherwise flows are a filling, wherever the joint happens to go.
    filled = not hold.value and all(edge[1:].all() for edge in (hold.before, hold.after))
    resumes = filled and len(hold.after) > 0
    if resumes or ((spell.is_whole or filled) and not spell.nears(target)):
        return spell.travel
    if own and abs(target - hold.value) <= pair.joint.scale:
        # A slow follower bends the fitted line, so the value is also taken as it stands.
        return min(spell.away_from(target), spell.away_from(hold.value))
    same_units = all(abs(each.gain - 1) <= PLAIN for each in followed.lines.values())
    return spell.away_from(target) if own or same_units else spell.reversal


def _unasked_grip(spell: Spell, pair: Pair, live: Mask) -> float:
    """A gripper may stall on an object, and close further when the object slips out."""
    joint, action = pair
    if spell.settles_on(spell.hold.value):
        return 0.0
    if spell.is_whole:
        return max(spell.reversal, spell.after_rest)
    own = line(pair, live, "position")
    if own.fit < FOLLOWS["position"]:
        return spell.reversal
    if spell.hold.at_extreme:
        upwards = (spell.hold.value == action.values.max()) == (own.gain > 0)
        return spell.away_from(joint.values.max() if upwards else joint.values.min())
    apart = np.median(np.abs(action.on(joint.times) - joint.values)[live])
    same_units = own.gain > 0 and apart <= SAME_UNITS * action.range
    return spell.away_from(spell.hold.value) if same_units else spell.reversal


def _level(
    pair: Pair, link: Link, followed: Following | None, episode: Measurements
) -> Level | None:
    """How sure it is that this action should drive this joint; None if it is not meant to."""
    joint, action = pair
    both_grip = joint.is_gripper and action.is_gripper
    if not (followed or both_grip or (link.by_name and not link.is_pose)):
        return None
    if joint.is_gripper and not is_worked(joint, episode):
        return None
    if not action.range and (_is_padding(action, link) or _is_undriven(joint, link)):
        return None
    if _has_stand_in(pair, episode):
        return "note"
    if not followed or both_grip or pair in followed.lines or (link.by_name and not link.is_pose):
        return "flag"
    # Only its place pairs it, and the steps of a pose do not move its channels one for one.
    alike = len(joint.trace.names) == len(action.trace.names)
    if followed.reading == "position":
        return "flag" if alike else "note"
    return "note" if alike else None


def _is_padding(action: Channel, link: Link) -> bool:
    """Zeros from here to the end, past the last channel in which the state has anything."""
    if link.by_name or action.is_gripper or action.trace.values[:, action.index :].any():
        return False
    last = max(pair.action.index for pair in link.pairs if pair.joint.range)
    return last < len(action.trace.names) - 1


def _is_undriven(joint: Channel, link: Link) -> bool:
    """Named as passive, or geared to a joint that has a command."""
    driven = (pair.joint for pair in link.pairs if pair.action.range)
    return bool(UNDRIVEN.search(joint.name.lower())) or any(
        regress(other.values, joint.values).fit >= MIMICS for other in driven
    )


def _has_stand_in(pair: Pair, episode: Measurements) -> bool:
    """Whether the whole signal is unused, and another may have driven the joint."""
    own = [each for each in actions(episode) if each.trace is pair.action.trace]
    return not any(each.range for each in own if each.is_gripper == pair.action.is_gripper) and any(
        each.range and each.is_gripper == pair.action.is_gripper and not opposite(each, pair.joint)
        for each in actions(episode)
        if each.trace is not pair.action.trace
    )


def _all_at_once(episode: Measurements) -> Iterator[Sighting]:
    """In whatever space it is commanded, an arm does not go to and fro on no command at all."""
    signals = by_trace([each for each in actions(episode) if not each.is_gripper])
    alive = [kin for kin in signals if any(each.range for each in kin)]
    joints = [each for each in working(episode) if not (each.is_gripper or each.is_rate)]
    if len(alive) > 1:
        return
    for kin in alive or signals:
        values, lead = kin[0].trace.values[:, [each.index for each in kin]], kin[0]
        size = np.abs(values).max(axis=1)
        blank = size == 0 if alive else np.isfinite(size)
        for start, stop in runs(blank):
            if stop - start < lead.rows(SHORTEST_UNPAIRED_S):
                continue
            spells = [Spell(Hold(lead, start, stop), joint) for joint in joints]
            if sum(map(_wanders, spells)) > (len(joints) > 1):
                yield from (_sighting(Hold(c, start, stop), "the robot moves", "flag") for c in kin)


def _wanders(spell: Spell) -> bool:
    least = PLAIN * spell.joint.scale
    if spell.travel < least or spell.settles_on(spell.hold.value):
        return False
    return max(spell.reversal, spell.after_rest) >= least


def _sighting(hold: Hold, evidence: str, level: Level) -> Sighting:
    lasting = f"for {hold.seconds:.1f} s" if hold.channel.range else "throughout"
    seen = f"stays at {hold.value + 0:.4g} {lasting} while {evidence}"
    return Sighting(hold.channel, hold.rows, hold.seconds, seen, level)
