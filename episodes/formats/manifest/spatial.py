"""Tracks, confidences and poses: whether their numbers fit, and converting their conventions.

Numbers that do not fit what a manifest says of them may be sound, so they count as not read.
"""

from collections.abc import Sequence

import numpy as np

from episodes.formats.episode import Column, Convention, Track
from episodes.formats.errors import NotRead, Unreadable
from episodes.formats.geometry import POSE_WIDTHS, matrices
from episodes.formats.parquet import Floats
from episodes.formats.skeletons import SKELETONS

# OpenGL's camera looks along -z with y up, and ours along z with y down.
FROM_OPENGL = np.array([1.0, -1, -1])
LAST_ROW = (0, 0, 0, 1)
# Wide enough for numbers that were saved with two decimals.
SLACK = 0.05


def converted(column: Column, values: Floats, names: Sequence[str]) -> Floats:
    """The signal in Keepset's conventions. Raises if it cannot be what the column says."""
    said = column.convention or Convention()
    if column.role == "pose" or (column.track and column.track.is_pose):
        return _poses(values, said, names, of_camera=column.role == "pose")
    if column.track:
        _ensure_points(column.track, values.shape[1])
        if said.axes == "opengl":
            return np.asarray(values * np.tile(FROM_OPENGL, values.shape[1] // 3), np.float64)
    if column.role == "confidence" and (values[np.isfinite(values)] > 1 + SLACK).any():
        raise NotRead("It has confidences above 1. They must run from 0 to 1.")
    return values


def ensure_one_a_point(confidences: int, track: Track, channels: int) -> None:
    points = 1 if track.is_pose else channels // track.dimensions
    if confidences not in (1, points):
        raise NotRead(
            f"It has {confidences} confidences a row, but its track has {points} "
            f"point{'s' * (points != 1)}. Give one for each point, or one for all."
        )


def _ensure_points(track: Track, width: int) -> None:
    points, rest = divmod(width, track.dimensions)
    counts = [one.count for one in SKELETONS[track.skeleton]] if track.skeleton else []
    if counts and (rest or points not in counts):
        found = f"{width} numbers" if rest else f"{points} points"
        raise NotRead(
            f"It has {found} a row, but the skeleton {track.skeleton} has "
            f"{' or '.join(map(str, counts))} points of {track.dimensions} numbers. "
            "Correct its skeleton, dimensions or columns."
        )
    if rest:
        raise Unreadable(
            f"Its {width} numbers a row are not points of {track.dimensions} dimensions."
        )


def _poses(values: Floats, said: Convention, names: Sequence[str], *, of_camera: bool) -> Floats:
    """As they are if they need no converting, and else as matrices of 4 × 4."""
    rows, width = values, values.shape[1]
    if width not in POSE_WIDTHS:
        raise NotRead(
            f"It has {width} numbers a row, but a pose has 16 (4 × 4), 12 (3 × 4) or 7 "
            "(a position and a quaternion)."
        )
    if width == 7:
        named = "wxyz" if len(names) == 7 and names[3].lower().endswith("w") else "xyzw"
        if (said.quaternion or named) == "wxyz":
            rows = values[:, [0, 1, 2, 4, 5, 6, 3]]
    elif width == 16 and not _usually(values[:, 12:], LAST_ROW):
        # ARKit, OpenGL and Unity store a matrix column by column.
        rows = values.reshape(-1, 4, 4).transpose(0, 2, 1).reshape(-1, 16)
    _ensure_rigid(rows)
    if rows is values and said.axes == "opencv" and said.transform == "camera_to_world":
        return values
    poses = matrices(rows)
    turns, places = poses[..., :3], poses[..., 3:]
    if said.transform == "world_to_camera":
        turns = turns.transpose(0, 2, 1)
        places = -turns @ places
    if said.axes == "opengl" and of_camera:
        turns = turns * FROM_OPENGL
    poses = np.concatenate([turns, places], axis=2)
    if said.axes == "opengl" and not of_camera:
        poses = poses * FROM_OPENGL[:, None]
    whole = np.hstack([poses.reshape(-1, 12), np.tile(LAST_ROW, (len(poses), 1))])
    return np.where(values.any(axis=1, keepdims=True), whole, 0)


def _ensure_rigid(rows: Floats) -> None:
    # Trackers fill the rows that they lost with zeros or with NaN.
    rows = rows[np.isfinite(rows).all(axis=1) & rows.any(axis=1)]
    if rows.shape[1] == 7:
        if not _usually(np.linalg.norm(rows[:, 3:], axis=1, keepdims=True), (1,)):
            raise NotRead("The last four numbers of its rows are not a quaternion of length 1.")
        return
    turns = matrices(rows)[..., :3]
    if not _usually((turns @ turns.transpose(0, 2, 1)).reshape(-1, 9), np.eye(3).ravel().tolist()):
        raise NotRead("Its matrices are not poses: their first three columns are no rotation.")


def _usually(rows: Floats, expected: Sequence[float]) -> bool:
    """Whether at least half of the rows that hold anything are near to what is expected."""
    rows = rows[np.isfinite(rows).all(axis=1) & rows.any(axis=1)]
    return bool(2 * (abs(rows - expected) < SLACK).all(axis=1).sum() >= len(rows))
