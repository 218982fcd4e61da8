"""Do an episode's last seconds belong to the next attempt?"""

from collections.abc import Iterator

import numpy as np

from checks.findings import Outcome
from checks.measurements import Footage, Logbook, Measurements
from checks.rules.cameras import MOVING, NOISY_LEVELS, freezes, robot_speed
from checks.rules.pictures.light import UNRELATED, relit
from checks.rules.pictures.moves import slips
from checks.rules.views import Fault, blank, frames_in, largest_beside, seconds, views
from checks.series import Floats

RUN_ON = Fault(
    "runs_into_next",
    expected="One attempt, without a cut.",
    remedy="Trim the episode at the cut, and check where the next one starts.",
)

LONGEST_TAIL_S = 10.0
FEWEST_FRAMES = 8
LEAST_CUT, PLAIN_CUT = 0.004, 0.008
STANDS_OUT, AT_REST = 3.0, 15.0
RESTING_S = 0.4
MOST_CUTS = 3
NEARER = 0.6
LEAP = 4.0
SAME_MOMENT_S = 0.35


def runs_into_next(episode: Measurements) -> Iterator[Outcome]:
    yield from RUN_ON.unseen(episode)
    found = []
    for camera in views(episode):
        for cut, sign in resets(episode, camera):
            tail_s = seconds(camera, (cut, camera.count))
            message = f"{tail_s:.1f} s before the end, the picture {sign}."
            found.append(RUN_ON.found(camera, (cut, camera.count), "flag", message, tail_s))
    if found:
        yield max(found, key=lambda finding: finding.value or 0)


def resets(episode: Measurements, camera: Footage) -> Iterator[tuple[int, str]]:
    """Each cut to a new attempt, with its sign.

    Lost frames, a lamp and a falling thing all change a picture at once, so a cut is not enough.
    """
    for cut in _cuts(camera):
        time_s = camera.times_s[cut]
        leaps = any(_leaps(log, time_s) for log in episode.logs)
        if not leaps and (relit(camera, cut) or _catches_up(episode, camera, cut)):
            continue
        if _returns(camera, cut):
            yield cut, "cuts back to how the episode began"
        elif any(_gap(log, time_s) for log in episode.logs):
            continue
        elif leaps:
            yield cut, "cuts, and the robot's state leaps with it"
        elif camera.unlike_last[cut] >= UNRELATED and not _slips(camera, cut):
            yield cut, "cuts to another scene"
        elif _is_rearranged(episode, camera, cut) and not _slips(camera, cut):
            yield cut, "is rearranged in an instant, while the robot rests"


def _cuts(camera: Footage) -> list[int]:
    """Late frames that differ from the one before far more than any nearby frame does."""
    if camera.count < FEWEST_FRAMES:
        return []
    unlike = camera.unlike_last
    cut = (unlike >= LEAST_CUT) & (unlike >= STANDS_OUT * _nearby(camera))
    blanks = blank(camera)
    cut &= ~(blanks | np.roll(blanks, 1))
    # Some recordings advance in leaps throughout, as when they pause for a policy to think.
    leaps = np.sort(unlike[cut])
    if len(leaps) > MOST_CUTS:
        cut &= unlike >= STANDS_OUT * leaps[-MOST_CUTS - 1]
    times_s = np.array(camera.times_s)
    cut &= times_s >= max(times_s[-1] - LONGEST_TAIL_S, times_s[-1] / 2)
    return [int(frame) for frame in np.flatnonzero(cut) if frame]


def _nearby(camera: Footage) -> Floats:
    return largest_beside(camera.unlike_last, frames_in(camera, 0.3, fewest=3))


def _catches_up(episode: Measurements, camera: Footage, cut: int) -> bool:
    """Whether the picture had stalled while the robot went on, so that it had to leap."""
    lead, speed = slice(max(cut - 3, 0), cut), robot_speed(episode, camera)
    stalled = max(camera.peak_change[lead]) <= NOISY_LEVELS
    if stalled and speed is not None and speed[lead].min() >= MOVING:
        return bool(camera.unlike_first[cut] > camera.unlike_first[cut - 1] * NEARER)
    return any(abs(stop - cut) <= 1 for (_, stop), _ in freezes(episode, camera))


def _is_rearranged(episode: Measurements, camera: Footage, cut: int) -> bool:
    """Whether things change places between two frames, with nothing in motion to move them."""
    speed, reach = robot_speed(episode, camera), frames_in(camera, RESTING_S)
    if speed is None or speed[max(cut - reach, 0) : cut + 1].max() >= MOVING:
        return False
    return bool(camera.unlike_last[cut] >= max(PLAIN_CUT, AT_REST * _nearby(camera)[cut]))


def _returns(camera: Footage, cut: int) -> bool:
    before, after = camera.unlike_first[cut - 1 : cut + 1]
    return bool(after <= NEARER * before and before - after >= camera.unlike_last[cut] / 3)


def _slips(camera: Footage, cut: int) -> bool:
    return any(start <= cut < stop and slid for (start, stop), slid in slips(camera) or [])


def _gap(log: Logbook, time_s: float) -> bool:
    stamps = log.stamps()
    steps = np.diff(log.times_s if stamps is None else stamps)
    near = np.abs(np.array(log.times_s[1:]) - time_s) <= SAME_MOMENT_S
    return bool(near.any() and (steps[near] > 2.5 * log.period_s).any())


def _leaps(log: Logbook, time_s: float) -> bool:
    near = np.abs(np.array(log.times_s[1:]) - time_s) <= SAME_MOMENT_S
    for trace in log.traces:
        if trace.role == "state" and near.any() and len(trace.values) == log.count:
            steps = np.nan_to_num(np.abs(np.diff(trace.values.astype(float), axis=0)), posinf=0)
            usual = np.percentile(steps, 95, axis=0)
            leaping = (steps[near] > LEAP * usual) & (usual > 0)
            if leaping.sum(1).max() >= 2:
                return True
    return False
