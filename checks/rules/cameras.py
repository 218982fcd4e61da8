"""Does each camera show a live view?"""

from collections.abc import Iterator

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from checks.findings import Finding, Level, NotAssessed, Outcome
from checks.measurements import Footage, Measurements
from checks.rules.coverage import unseen
from checks.series import Floats, Span, runs

BLACK_LEVEL = 24
WHITE_LEVEL = 240
FLAT_LEVELS = 12
SHORTEST_BLANK_S = 0.5

# Once compressed, a repeated picture differs by a few levels, and by more at the odd keyframe.
STILL_LEVELS = 3
FLICKER_LEVELS = 20
STILL_SHARE = 0.75
SHORTEST_FREEZE_S = 1.0
NOTED_STILL_S = 3.0
MOVING = 0.04
"""The speed, in ranges a second, from which the robot counts as moving."""
LEAP = 2.0
AROUND_S = 0.5
EDGE_FRAMES = 3


def camera_black(
    episode: Measurements, *, shortest_s: float = SHORTEST_BLANK_S
) -> Iterator[Outcome]:
    cameras = _colour_cameras(episode)
    yield from unseen("camera_black", cameras, kind="colour camera")
    for camera in cameras:
        for start, stop in runs(_blank(camera)):
            start_s, end_s = camera.interval((start, stop))
            look = _look(camera, (start, stop))
            throughout = stop - start == camera.count
            # A wrist camera close to a plain table is featureless for a while, and sound.
            sure = throughout or (look != "featureless" and end_s - start_s >= shortest_s - 1e-3)
            yield Finding(
                check="camera_black",
                level="flag" if sure else "note",
                stream=camera.name,
                start_s=None if throughout else start_s,
                end_s=None if throughout else end_s,
                message=f"The picture is {look} for {end_s - start_s:.2f} s.",
                expected="A view of the scene.",
                remedy="Check the lens, cable and exposure. Trim the stretch or drop the episode.",
                file=camera.file,
            )


def _blank(camera: Footage) -> NDArray[np.bool_]:
    darkest, brightest = camera.levels[:, 0], camera.levels[:, -1]
    blank: NDArray[np.bool_] = (
        (brightest <= BLACK_LEVEL) | (darkest >= WHITE_LEVEL) | (brightest - darkest <= FLAT_LEVELS)
    )
    return blank


def _look(camera: Footage, span: Span) -> str:
    if np.median(camera.levels[slice(*span), -1]) <= BLACK_LEVEL:
        return "black"
    return "white" if np.median(camera.levels[slice(*span), 0]) >= WHITE_LEVEL else "featureless"


def camera_frozen(
    episode: Measurements, *, shortest_s: float = SHORTEST_FREEZE_S
) -> Iterator[Outcome]:
    cameras = _colour_cameras(episode)
    yield from unseen("camera_frozen", cameras and [*cameras, *episode.logs], kind="colour camera")
    if cameras and not any(log.speed or log.failure for log in episode.logs):
        why = "No joint log says when the view should change, so a still picture is only noted."
        yield NotAssessed(check="camera_frozen", why=why, applies=False)
    for camera in cameras:
        if camera.count > 1:
            yield from _freezes(camera, _robot_speed(episode, camera), shortest_s)


def _freezes(camera: Footage, speed: Floats | None, shortest_s: float) -> Iterator[Finding]:
    period_s = camera.period_s
    level: Level
    for start, stop in runs(_still(camera) & ~_blank(camera)):
        start_s, end_s = camera.interval((start, stop))
        throughout = stop - start == camera.count
        message = f"The picture does not change for {end_s - start_s:.1f} s"
        if speed is None:
            if end_s - start_s < NOTED_STILL_S:
                continue
            level = "note"
        else:
            if ((speed[start:stop] >= MOVING).sum() + 1) * period_s < shortest_s - 1e-3:
                continue
            level = "flag" if throughout or _breaks_off(camera, (start, stop)) else "note"
            message += ", while the robot moves"
        yield Finding(
            check="camera_frozen",
            level=level,
            stream=camera.name,
            start_s=None if throughout else start_s,
            end_s=None if throughout else end_s,
            message=f"{message}.",
            expected="A picture that changes as the scene does.",
            remedy="Check the camera's cable and driver. Trim the stretch or drop the episode.",
            file=camera.file,
        )


def _still(camera: Footage) -> NDArray[np.bool_]:
    """The frames that repeat the one before, and the flickers in the midst of such frames."""
    peaks, around = np.array(camera.peak_change), _frames_around(camera)
    repeats, flickers = peaks <= STILL_LEVELS, peaks <= FLICKER_LEVELS
    share = sliding_window_view(np.pad(repeats, around, mode="reflect"), 2 * around + 1).mean(1)
    still: NDArray[np.bool_] = repeats | (flickers & (share >= STILL_SHARE))
    return still


def _frames_around(camera: Footage) -> int:
    return min(max(round(AROUND_S / (camera.period_s or 1)), EDGE_FRAMES), camera.count)


def _breaks_off(camera: Footage, span: Span) -> bool:
    """Whether stillness has the edges of a freeze, rather than of motion that is out of view.

    A live picture slows to rest and gathers pace again. A frozen one leaps to catch up, or, if it
    never does, was cut off in full motion.
    """
    start, stop = span
    change, around = np.array(camera.change), _frames_around(camera)
    live = change[np.array(camera.peak_change) > STILL_LEVELS]
    usual = np.median(live) if len(live) else np.inf
    # A codec takes a few frames to settle on a repeated picture, which blurs the edges.
    onset = change[max(start - EDGE_FRAMES, 0) : start].max(initial=0)
    cut_off = onset >= usual / 2 and onset >= np.median(change[max(start - around, 0) : start])
    if stop == camera.count:
        return bool(cut_off)
    thaw = stop + int(change[stop : stop + around].argmax())
    after = change[thaw + 1 : thaw + 1 + around]
    leaps = change[thaw] >= LEAP * after.max(initial=0)
    return bool(change[thaw] >= usual and (leaps or (cut_off and onset >= usual)))


def _robot_speed(episode: Measurements, camera: Footage) -> Floats | None:
    """How fast the robot moves at each frame, if any log says."""
    speeds = [
        np.array(log.speed)
        if episode.fps and log.count == camera.count
        else np.interp(camera.times_s, log.times_s, log.speed, right=0)
        for log in episode.logs
        if log.speed
    ]
    return np.max(speeds, axis=0) if speeds else None


def _colour_cameras(episode: Measurements) -> list[Footage]:
    return [camera for camera in episode.cameras if not camera.is_depth]
