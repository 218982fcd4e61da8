"""Does a command wrap around the end of its range, and swing the joint the long way?"""

from collections.abc import Iterator

import numpy as np

from checks.angles import TURNS
from checks.channels import Channel, by_trace
from checks.findings import Finding
from checks.following import regress
from checks.latest import cache_latest
from checks.measurements import Measurements
from checks.motion import bridged
from checks.pairing import Pair, actions, links
from checks.rules.joints.wording import Sighting, findings
from checks.series import Floats

NORMALISED = ((-1.0, 1.0), (0.0, 1.0), (-100.0, 100.0), (0.0, 100.0))
AROUND_S = 0.5
SWING_S = 3.0
SAME_LINE = 0.95
# Shares of a turn.
LEAP = 0.85
SLACK = 0.01
NEAR = 0.1
SWING = 0.1


@cache_latest
def wrapped_commands(episode: Measurements) -> list[Finding]:
    leaping = {each for kin in by_trace(actions(episode)) for each in _leaping(kin)}
    pairs = [
        pair
        for link in links(episode)
        for pair in link.pairs
        if pair.action in leaping
        and not (_named_gripper(pair) or pair.action.is_rate or link.is_pose)
    ]
    return list(
        findings(
            "state_jump",
            (sighting for pair in pairs for sighting in _swings(pair)),
            expected="A command that stays on one side of its encoder's zero.",
            remedy="Calibrate the leader again, with its zero out of reach. Drop the episode.",
        )
    )


def _named_gripper(pair: Pair) -> bool:
    """By behaviour alone, a joint that swings from end to end may pass for a gripper."""
    return any(each.index in (each.trace.grippers or ()) for each in pair)


def _leaping(kin: list[Channel]) -> list[Channel]:
    """A wrap crosses nearly all of a channel's range in one step."""
    values = kin[0].trace.values
    largest = np.fmax.reduce(np.abs(np.diff(values, axis=0)))
    crosses = largest > LEAP * (np.fmax.reduce(values) - np.fmin.reduce(values))
    return [each for each in kin if crosses[each.index]]


def _as_recorded(channel: Channel) -> Floats:
    return bridged(channel.trace.values[:, channel.index].astype(np.float64))


def _swings(pair: Pair) -> Iterator[Sighting]:
    joint, action = pair
    asked = _as_recorded(action)
    if not (turn := _turn(asked)):
        return
    steps = np.diff(asked)
    leaps = np.flatnonzero(np.abs(steps) >= LEAP * turn).tolist()
    short = _short_way(steps, turn)
    # The latest reading, since one between two would pass through the middle of a wrap.
    latest = np.maximum(np.searchsorted(joint.times, action.times, "right") - 1, 0)
    read = _in_units_of(asked, _as_recorded(joint)[latest], leaps[0], turn) if leaps else None
    if read is None:
        return
    for step in leaps:
        way, reach = np.sign(steps[step]), action.rows(AROUND_S)
        before, after = short[max(step - reach, 0) : step], short[step + 1 : step + 1 + reach]
        onward = [way * side.sum() < 0 for side in (before, after)]
        # An unnamed gripper also snaps across a range like this, but does not creep on after it.
        flows = all(onward) if pair.grips or turn in (1, 100) else any(onward)
        if not flows or np.abs(np.concatenate([before, after])).max() > NEAR * turn:
            continue
        later = slice(step, step + action.rows(SWING_S))
        gaps = _short_way(read[later] - asked[later], turn)
        swung = way * np.cumsum(_short_way(np.diff(read[later]), turn))
        astray = (swung >= SWING * turn) & (np.abs(gaps[1:]) >= SWING * turn + abs(gaps[0]))
        if abs(read[step] - asked[step]) <= NEAR * turn and astray.any():
            stop = step + 2 + int(np.flatnonzero(astray)[-1])
            seen = (
                f"wraps from {asked[step]:.4g} to {asked[step + 1]:.4g}, "
                "and the joint swings the long way round"
            )
            yield Sighting(action, (step, stop), abs(steps[step]) / np.ptp(asked), seen)


def _turn(asked: Floats) -> float | None:
    """One turn in the command's unit, if it spans one."""
    low, high = asked.min(), asked.max()
    for first, last in NORMALISED:
        turn = last - first
        if (
            first - SLACK * turn <= low
            and high <= last + SLACK * turn
            and high - low >= LEAP * turn
        ):
            return turn
    return next((t for t in TURNS if LEAP * t <= high - low <= t * (1 + SLACK)), None)


def _short_way(differences: Floats, turn: float) -> Floats:
    return (differences + turn / 2) % turn - turn / 2


def _in_units_of(asked: Floats, read: Floats, leap: int, turn: float) -> Floats | None:
    """The reading as the command would put it, going by the rows before the first leap."""
    before = slice(leap + 1)
    if np.median(np.abs(read[before] - asked[before])) <= NEAR * turn:
        return read
    line = regress(read[before], asked[before])
    return line.gain * read + line.offset if line.fit >= SAME_LINE else None
