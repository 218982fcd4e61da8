"""Is each hand the one that it is named for? Thumb and fingers bend towards the palm's side."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from checks.findings import Finding
from checks.measurements import Measurements
from checks.rules.tracks.anatomy import leftness, why_unmeasurable
from checks.rules.tracks.path import Path
from episodes.formats.geometry import POSE_WIDTHS, matrices

# In palms. A flat hand has no handedness.
CLEAR = 0.15
FEWEST_CLEAR, AGREEING = 0.25, 0.9


def wrong_hands(episode: Measurements, tracks: list[Path]) -> Iterator[Finding]:
    verdicts = [(path, _is_wrong(path)) for path in tracks]
    wrong = [path for path, is_wrong in verdicts if is_wrong]
    if not wrong:
        return
    sides = {path.side: path for path in wrong}
    in_place = _are_in_place(episode, sides["left"], sides["right"]) if len(sides) == 2 else None
    if in_place:
        yield _throughout(
            wrong[0],
            level="note",
            message="Both hands are on their own sides, but each has the other's shape: "
            "the coordinates are mirrored.",
            remedy="Negate one axis of the tracks and poses if your training code needs "
            "right-handed coordinates. Do not exchange the hands.",
        )
        return
    if in_place is False:
        seen = "Left and right are exchanged throughout: each hand has the other's shape and side."
    elif len(sides) == 2:
        seen = "Each hand has the other's shape: they are exchanged, or an axis is mirrored."
    else:
        other = "left" if wrong[0].side == "right" else "right"
        seen = f"The {wrong[0].side} hand has the shape of a {other} hand throughout"
        is_alone = not any(is_wrong is False for _, is_wrong in verdicts)
        seen += ": it is misnamed, or an axis is mirrored." if is_alone else "."
    remedy = "See in the video which hand the track follows, and rename it or mend its axes."
    for path in wrong[:1] if len(sides) == 2 else wrong:
        yield _throughout(path, level="flag", message=seen, remedy=remedy)


def _throughout(path: Path, **fields: Any) -> Finding:
    expected = "A left hand in the left track and a right hand in the right."
    seconds = path.seconds((0, path.log.count))
    return path.finding(None, check="track_swap", expected=expected, value=seconds, **fields)


def _is_wrong(path: Path) -> bool | None:
    """None if its shape does not tell, or not the same all along."""
    if not path.side or not path.skeleton or why_unmeasurable(path):
        return None
    score = np.mean(leftness(path, path.skeleton), axis=0)
    clear = score[np.abs(score) >= CLEAR]
    if len(clear) < FEWEST_CLEAR * len(score):
        return None
    wrong = float(((clear > 0) != (path.side == "left")).mean())
    return wrong > 0.5 if max(wrong, 1 - wrong) >= AGREEING else None


def _are_in_place(episode: Measurements, left: Path, right: Path) -> bool | None:
    """Whether the wearer has the left track on the left. A camera that faces them cannot tell."""
    wrists = [_in_camera(episode, path) for path in (left, right)]
    if wrists[0] is None or wrists[1] is None:
        return None
    (left_x, left_reach), (right_x, right_reach) = wrists[0], wrists[1]
    return left_x < right_x if left_reach + right_reach > 0 else None


def _in_camera(episode: Measurements, path: Path) -> tuple[float, float] | None:
    """How far to the right the hand usually is, and how far it points away from the camera."""
    points = path.sound
    if path.layout.units == "world":
        poses = [
            (log, trace)
            for log in episode.logs
            for trace in log.traces
            if trace.role == "pose" and path.layout.camera in (None, trace.of)
            if len(trace.values) and trace.values.shape[1] in POSE_WIDTHS
        ]
        if len(poses) != 1:
            return None
        [(log, trace)] = poses
        nearest = np.searchsorted(log.times_s[:-1], np.array(path.log.times_s)[path.rows])
        pose = matrices(trace.values[nearest].astype(np.float64))
        points = (points - pose[:, None, :, 3]) @ pose[:, :, :3]
    points = points[np.isfinite(points).all(axis=(1, 2))]
    if not len(points) or not (skeleton := path.skeleton):
        return None
    wrist, knuckle = points[:, skeleton.wrist], points[:, skeleton.knuckles[2]]
    reach = np.abs(knuckle[:, 2]) - np.abs(wrist[:, 2])
    return float(np.median(wrist[:, 0])), float(np.median(reach))
