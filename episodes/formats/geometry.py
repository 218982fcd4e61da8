"""Where a track's points lie, in space and in a camera's picture."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from episodes.formats.episode import Intrinsics, Track
from episodes.formats.parquet import Floats

POSE_WIDTHS = (7, 12, 16)
# Further than this from any pose, a head may be facing anywhere. A single pose is a fixed camera.
STALEST_POSE_S = 0.5


def matrices(poses: Floats) -> Floats:
    """Rows of a 4 × 4 or 3 × 4 matrix, or of x y z qx qy qz qw, as matrices of 3 × 4."""
    if poses.shape[1] != 7:
        return poses[:, :12].reshape(-1, 3, 4)
    with np.errstate(invalid="ignore", divide="ignore"):
        x, y, z, w = (poses[:, 3:] / np.linalg.norm(poses[:, 3:], axis=1, keepdims=True)).T
    rows = [
        [1 - 2 * (y * y + z * z), 2 * (x * y - z * w), 2 * (x * z + y * w), poses[:, 0]],
        [2 * (x * y + z * w), 1 - 2 * (x * x + z * z), 2 * (y * z - x * w), poses[:, 1]],
        [2 * (x * z - y * w), 2 * (y * z + x * w), 1 - 2 * (x * x + y * y), poses[:, 2]],
    ]
    return np.array(rows).transpose(2, 0, 1)


def nearest(clock: Floats, times: Floats) -> NDArray[np.intp]:
    """The row of the clock that is closest to each of the times."""
    return np.searchsorted((clock[1:] + clock[:-1]) / 2, times)


def fits(track: Track, channels: int) -> bool:
    """Whether rows of so many channels can be this track."""
    return channels in POSE_WIDTHS if track.is_pose else not channels % track.dimensions


def points_of(track: Track, values: Floats) -> Floats:
    """Rows by points by dimensions. A pose has one point, its origin."""
    values = values.astype(np.float64)
    if track.is_pose:
        return matrices(values)[:, None, :, 3]
    return values.reshape(len(values), -1, track.dimensions)


def cameras_for(track: Track, cameras: Sequence[str]) -> list[str]:
    """Those that a track refers to. One in a camera's own terms must name it among several."""
    if track.camera:
        return [name for name in cameras if name == track.camera]
    return list(cameras) if track.units == "world" or len(cameras) == 1 else []


def is_pose_of(camera: str, of: str | None, cameras: Sequence[str]) -> bool:
    return of == camera or (of is None and len(cameras) == 1)


def turned(placed: Floats, turns: int) -> Floats:
    """Places from 0 to 1 in a picture, after so many quarter turns of it anticlockwise."""
    for _ in range(turns % 4):
        placed = np.stack([placed[..., 1], 1 - placed[..., 0]], axis=-1)
    return placed


@dataclass(frozen=True)
class Viewpoint:
    """What is known of a camera. Its axes are x right, y down and z forward."""

    size: tuple[int, int]
    """Of its picture as stored."""
    intrinsics: Intrinsics | None = None
    times: Floats | None = None
    poses: Floats | None = None
    """A row for each of `times`: the camera in the world, in any form that `matrices` takes."""
    turns: int = 0
    """The quarter turns anticlockwise that set its picture upright."""

    @property
    def upright_size(self) -> tuple[int, int]:
        return self.size[::-1] if self.turns % 2 else self.size

    def in_picture(self, track: Track, times: Floats, points: Floats) -> Floats | None:
        """Rows by points by 2, from 0 to 1 inside the upright picture. None if it has no place.

        A point that is unknown is NaN, and one that lies behind the camera is infinite.
        """
        if track.units in ("pixels", "normalised"):
            return points[..., :2] / (self.upright_size if track.units == "pixels" else 1)
        seen = points if track.units == "camera" else self._from_world(times, points)
        if seen is None or (lens := self.intrinsics) is None or points.shape[2] != 3:
            return None
        depth = seen[..., 2:]
        with np.errstate(invalid="ignore", divide="ignore"):
            pixels = seen[..., :2] / depth * (lens.fx, lens.fy) + (lens.cx, lens.cy)
        # A phone gives intrinsics for its sensor, and a calibration for the video as it plays.
        is_upright = self.turns % 2 and _is_for(lens, self.upright_size)
        size, turns = (self.upright_size, 0) if is_upright else (self.size, self.turns)
        return np.where(depth < 0, np.inf, turned(pixels / (lens.size or size), turns))

    def in_world(self, times: Floats, points: Floats) -> Floats | None:
        """Points that are in the camera's own axes, in the world's. None without its pose."""
        if points.shape[2] != 3 or (pose := self._poses_at(times)) is None:
            return None
        placed: Floats = points @ pose[:, :, :3].transpose(0, 2, 1) + pose[:, None, :, 3]
        return placed

    def _from_world(self, times: Floats, points: Floats) -> Floats | None:
        if points.shape[2] != 3 or (pose := self._poses_at(times)) is None:
            return None
        seen: Floats = (points - pose[:, None, :, 3]) @ pose[:, :, :3]
        return seen

    def _poses_at(self, times: Floats) -> Floats | None:
        if self.times is None or self.poses is None:
            return None
        if not len(self.poses) or self.poses.shape[1] not in POSE_WIDTHS:
            return None
        rows = nearest(self.times, times)
        poses = matrices(self.poses[rows].astype(np.float64))
        if len(self.poses) > 1:
            poses[np.abs(self.times[rows] - times) > STALEST_POSE_S] = np.nan
        return poses


def _is_for(lens: Intrinsics, size: tuple[int, int]) -> bool:
    width, height = lens.size or (lens.cx, lens.cy)
    return size[0] != size[1] and (width > height) == (size[0] > size[1])
