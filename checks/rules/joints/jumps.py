"""Does the log leap where the robot did not?"""

from collections.abc import Iterator

import numpy as np

from checks.channels import Channel, by_trace, positions
from checks.commands import Command, commands
from checks.findings import Outcome
from checks.grippers import hands
from checks.measurements import Logbook, Measurements
from checks.pairing import links
from checks.rules.joints.view import sees_leap
from checks.rules.joints.wording import Sighting, findings, unassessed
from checks.rules.joints.wraps import wrapped_commands
from checks.rules.views import views
from checks.series import Floats
from rubrics.thresholds import default

TIMES_THE_USUAL = 5.0
TIMES_THE_USUAL_IF_ISOLATED = 2.0
TIMES_ITS_NEIGHBOURS = 3.0
ISOLATED = 10.0
FEWEST_TICKS = 8
# A share of the channel's scale.
SMALLEST_IN_A_GRIPPER = 0.35
AROUND_S = 0.25
FEWEST_AROUND = 3


def state_jump(
    episode: Measurements, threshold: float = default("state_jump")
) -> Iterator[Outcome]:
    measured = positions(episode)
    yield from unassessed("state_jump", episode, needs="measured state", found=bool(measured))
    fingers = [finger for hand in hands(episode) for finger in hand]
    sightings = []
    for kin in by_trace(measured):
        lateness = _lateness(kin[0].log)
        tick = min(each.resolution for each in kin)
        for channel in kin:
            for step in _leaps(channel, lateness, tick, threshold):
                command = commands(episode).get(channel)
                is_leap = channel not in fingers or _strays(channel, step, command)
                if is_leap and not _is_asked(channel, step, episode):
                    sightings.append(_sighting(episode, channel, step))
    yield from findings(
        "state_jump",
        sightings,
        expected="Readings that change no faster than the robot can move.",
        remedy="Check the encoder and its zero. Interpolate over a spike; drop a lasting shift.",
    )
    yield from wrapped_commands(episode)


def _lateness(log: Logbook) -> Floats:
    """How many usual periods each step took: a robot goes further while the recorder is late."""
    stamps = log.stamps()
    steps = np.diff(log.times_s if stamps is None else stamps)
    forward = steps[steps > 0]
    return np.fmax(steps / np.median(forward), 1) if len(forward) else np.ones(len(steps))


def _leaps(channel: Channel, lateness: Floats, tick: float, smallest: float) -> Iterator[int]:
    sizes = channel.sizes / lateness
    large = np.flatnonzero(sizes >= max(smallest * channel.scale, FEWEST_TICKS * tick))
    if not len(large) or channel.is_switch:
        return
    usual = np.percentile(sizes[sizes > 0] if channel.is_stepwise else sizes, 95, method="lower")
    times = TIMES_THE_USUAL if channel.is_stepwise else TIMES_THE_USUAL_IF_ISOLATED
    large = large[sizes[large] >= times * usual]
    reach = max(channel.rows(AROUND_S), FEWEST_AROUND)
    for step in large.tolist():
        around = np.sort(sizes[max(step - reach, 0) : step + reach + 1])
        # The two largest may be the leap itself and its return.
        neighbour = around[-3]
        needed = TIMES_ITS_NEIGHBOURS if sizes[step] >= TIMES_THE_USUAL * usual else ISOLATED
        if sizes[step] >= needed * neighbour:
            yield step


def _is_asked(joint: Channel, step: int, episode: Measurements) -> bool:
    """Whether its action has just stepped the same way, and much further than it then leaps."""
    for link in links(episode):
        for action in (pair.action for pair in link.pairs if pair.joint is joint):
            asked = action.on(joint.times)[max(step - joint.rows(AROUND_S), 0) : step + 1]
            sudden = (np.diff(asked) / joint.steps[step]).max(initial=0)
            if sudden >= TIMES_ITS_NEIGHBOURS and sudden * joint.sizes[step] >= action.range / 2:
                return True
    return False


def _strays(gripper: Channel, step: int, command: Command | None) -> bool:
    """A gripper may snap towards its command, but not away from it."""
    if not command:
        return False
    lately = command.target[max(step - gripper.rows(1), 0) : step + 2 + gripper.rows(AROUND_S)]
    before, after = (np.abs(lately - value).min() for value in gripper.values[step : step + 2])
    return bool(after - before >= SMALLEST_IN_A_GRIPPER * max(gripper.scale, np.ptp(lately)))


def _sighting(episode: Measurements, channel: Channel, step: int) -> Sighting:
    size = float(channel.sizes[step])
    seen = f"leaps by {size:.3g} in one step"
    rows, share = (step, step + 2), size / channel.scale
    if step == 0:
        return Sighting(channel, rows, share, f"{seen}, from a first row that is stale", "note")
    if step == len(channel.sizes) - 1:
        # Nothing follows to tell a leap from the start of a brisk movement.
        return Sighting(channel, rows, share, f"{seen}, into the last row", "note")
    if sees_leap(episode, float(channel.times[step + 1])):
        return Sighting(channel, rows, share, f"{seen}, and the picture leaps too", "note")
    filmed = bool(views(episode, fewest=2))
    return Sighting(channel, rows, share, seen + ", and no picture does" * filmed)
