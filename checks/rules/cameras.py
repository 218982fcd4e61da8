"""Does each camera show a live view? These are hard gates by default, so doubt makes a note."""

from collections.abc import Iterator

import numpy as np

from checks.findings import Level, NotAssessed, Outcome
from checks.measurements import Footage, Measurements
from checks.rules.coverage import unseen
from checks.rules.views import (
    BLACK_LEVEL,
    WHITE_LEVEL,
    Fault,
    blank,
    frames_in,
    seconds,
    views,
    windows,
)
from checks.series import Floats, Mask, Span, runs
from rubrics.thresholds import default

BLANK = Fault(
    "camera_black",
    expected="A view of the scene.",
    remedy="Check the lens, cable and exposure. Trim the stretch or drop the episode.",
)
FROZEN = Fault(
    "camera_frozen",
    expected="A picture that changes as the scene does.",
    remedy="Check the camera's cable and driver. Trim the stretch or drop the episode.",
)

MURKY_CONTRAST, FULL_CONTRAST = 32, 60
OTHER_SHAPES = 0.12

# Once compressed, a repeated picture differs by a few levels, and by more at the odd keyframe.
STILL_LEVELS = 3
NOISY_LEVELS = 8
FLICKER_LEVELS = 20
DRIFT_LEVELS = 1.0
STILL_SHARE = 0.75
SHORTEST_FREEZE_S = default("camera_frozen")
NOTED_STILL_S = 3.0
MOVING = 0.04
"""The speed, in ranges a second, from which the robot counts as moving."""
LEAP, NOISY_LEAP = 2.0, 2.5
AROUND_S = 0.5
EDGE_FRAMES = 3


def camera_black(
    episode: Measurements, *, threshold: float = default("camera_black")
) -> Iterator[Outcome]:
    yield from BLANK.unseen(episode)
    for camera in views(episode):
        for span in runs(blank(camera) | _covered(camera)):
            look, length_s = _look(camera, span), seconds(camera, span)
            # A wrist camera close to a plain table is featureless for a while, and sound.
            covered = look != "featureless" or _comes_at_once(camera, span)
            sure = span == (0, camera.count) or (covered and length_s >= threshold)
            message = f"The picture is {look} for {length_s:.2f} s."
            yield BLANK.found(camera, span, "flag" if sure else "note", message, length_s)


def _covered(camera: Footage) -> Mask:
    """Murky stretches that hide the scene at once. Too little exposure would keep its shapes."""
    covered = np.zeros(camera.count, bool)
    for start, stop in runs(camera.levels[:, -1] - camera.levels[:, 0] <= MURKY_CONTRAST):
        edges = [frame for frame in (start, stop) if 0 < frame < camera.count]
        if edges and camera.unlike_last[edges].min() >= OTHER_SHAPES:
            covered[start:stop] = _comes_at_once(camera, (start, stop))
    return covered


def _look(camera: Footage, span: Span) -> str:
    darkest, *_, brightest = np.median(camera.levels[slice(*span)], axis=0)
    if brightest <= BLACK_LEVEL:
        return "black"
    return "white" if darkest >= WHITE_LEVEL else "featureless"


def _comes_at_once(camera: Footage, span: Span) -> bool:
    """Whether a full picture lies right beside the stretch, on each side that it has."""
    start, stop = span
    contrast = camera.levels[:, -1] - camera.levels[:, 0]
    sides = contrast[max(start - 1, 0) : start], contrast[stop : stop + 1]
    return bool((np.concatenate(sides) >= FULL_CONTRAST).all())


def camera_frozen(
    episode: Measurements, *, threshold: float = SHORTEST_FREEZE_S
) -> Iterator[Outcome]:
    cameras = views(episode, fewest=0)
    yield from unseen("camera_frozen", cameras and [*cameras, *episode.logs], kind="colour camera")
    if cameras and not any(log.speed or log.failure for log in episode.logs):
        why = "No joint log says when the view should change, so a still picture is only noted."
        yield NotAssessed(check="camera_frozen", why=why, applies=False)
    for camera in cameras:
        context = "" if robot_speed(episode, camera) is None else ", while the robot moves"
        for span, level in freezes(episode, camera, threshold):
            length_s = seconds(camera, span)
            message = f"The picture does not change for {length_s:.1f} s{context}."
            yield FROZEN.found(camera, span, level, message, length_s)


def freezes(
    episode: Measurements, camera: Footage, shortest_s: float = SHORTEST_FREEZE_S
) -> Iterator[tuple[Span, Level]]:
    if camera.count < 2:
        return
    speed, period_s, seen = robot_speed(episode, camera), camera.period_s, ~blank(camera)
    still, fewest = _still(camera, STILL_LEVELS) & seen, frames_in(camera, shortest_s) - 1
    for start, stop in runs(_still(camera, NOISY_LEVELS) & seen):
        # Heavy compression makes a repeat as noisy as a live view, so then only a leap tells.
        noisy = stop - start >= fewest and still[start:stop].mean() < STILL_SHARE
        if noisy and _leaps(camera, stop, NOISY_LEAP) and _cut_off(camera, start):
            still[start:stop] = True
    for span in runs(still):
        if span[1] - span[0] < fewest:
            continue
        if speed is None:
            if seconds(camera, span) >= NOTED_STILL_S or (
                seconds(camera, span) >= shortest_s and _leaps(camera, span[1], LEAP)
            ):
                yield span, "note"
        elif ((speed[slice(*span)] >= MOVING).sum() + 1) * period_s >= shortest_s - 1e-3:
            yield span, "flag" if _breaks_off(camera, span) else "note"


def robot_speed(episode: Measurements, camera: Footage) -> Floats | None:
    """How fast the robot moves at each frame, if any log says."""
    speeds = [
        np.array(log.speed)
        if episode.fps and log.count == camera.count
        else np.interp(camera.times_s, log.times_s, log.speed, right=0)
        for log in episode.logs
        if log.speed
    ]
    return np.max(speeds, axis=0) if speeds else None


def _still(camera: Footage, levels: int) -> Mask:
    """The frames that repeat the one before, and the flickers in the midst of such frames."""
    peaks = np.array(camera.peak_change)
    repeats, flickers = peaks <= levels, peaks <= FLICKER_LEVELS
    share = windows(repeats, _around(camera)).mean(1)
    still: Mask = repeats | (flickers & (share >= STILL_SHARE))
    return still


def _around(camera: Footage) -> int:
    return frames_in(camera, AROUND_S, fewest=EDGE_FRAMES)


def _breaks_off(camera: Footage, span: Span) -> bool:
    """Whether stillness has the edges of a freeze, rather than of motion that is out of view.

    A live picture slows to rest and gathers pace again. A frozen one leaps to catch up, or, if it
    never does, was cut off in full motion.
    """
    start, stop = span
    if stop == camera.count:
        return (start == 0 or _cut_off(camera, start)) and not _drifts(camera, start)
    return _leaps(camera, stop, LEAP) or (_cut_off(camera, start, 1) and _leaps(camera, stop, 0))


def _drifts(camera: Footage, start: int) -> bool:
    """Whether the light wanders from here on, as it does in a live view of a resting scene."""
    settled = camera.region_light[min(start + EDGE_FRAMES, camera.count - 1) :]
    low, high = np.percentile(settled, (10, 90), axis=0)
    return bool((high - low).max() > DRIFT_LEVELS)


def _cut_off(camera: Footage, start: int, pace: float = 0.5) -> bool:
    """Whether the picture was not slowing down, and had this share of its usual pace."""
    lead = camera.change[max(start - _around(camera), 0) : start]
    # A codec takes a few frames to settle on a repeated picture, which blurs the edges.
    onset = max(lead[-EDGE_FRAMES:], default=0)
    return bool(lead and onset >= np.median(lead) and onset >= pace * _usual_change(camera))


def _leaps(camera: Footage, stop: int, factor: float) -> bool:
    """Whether the picture resumes with a change this many times any that follows."""
    around = _around(camera)
    if not (first := camera.change[stop : stop + around]):
        return False
    thaw = stop + int(np.argmax(first))
    after = max(camera.change[thaw + 1 : thaw + 1 + around], default=0)
    return max(first) >= factor * after and max(first) >= _usual_change(camera)


def _usual_change(camera: Footage) -> float:
    live = np.array(camera.change)[np.array(camera.peak_change) > STILL_LEVELS]
    return float(np.median(live)) if len(live) else np.inf
