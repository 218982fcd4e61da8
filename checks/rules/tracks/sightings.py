"""The cameras in whose pictures a track can be placed."""

from dataclasses import dataclass

import numpy as np

from checks.measurements import Footage, Measurements
from checks.rules.tracks.path import Path
from checks.series import Floats
from episodes.formats.geometry import Viewpoint, cameras_for, is_pose_of, turned


@dataclass(frozen=True)
class Sighting:
    path: Path
    camera: Footage
    viewpoint: Viewpoint

    def place(self, times: Floats, points: Floats) -> Floats:
        """Where points of the track lie in the stored picture at these times, from 0 to 1."""
        placed = self.viewpoint.in_picture(self.path.layout, times, points)
        assert placed is not None
        return turned(placed, -self.viewpoint.turns)


def sightings(path: Path, episode: Measurements) -> list[Sighting]:
    if is_projected(path) and is_wrist_relative(path):
        return []
    found = [
        Sighting(path, camera, viewpoint_of(camera, episode))
        for camera in cameras_of(path, episode)
        if camera.width
    ]
    first = np.array(path.log.times_s[:1]), path.points[:1]
    return [one for one in found if one.viewpoint.in_picture(path.layout, *first) is not None]


def cameras_of(path: Path, episode: Measurements) -> list[Footage]:
    names = cameras_for(path.layout, [camera.name for camera in episode.cameras])
    return [camera for camera in episode.cameras if camera.name in names]


def viewpoint_of(camera: Footage, episode: Measurements) -> Viewpoint:
    size, names = (camera.width, camera.height), [one.name for one in episode.cameras]
    for log in episode.logs:
        for trace in log.traces:
            if trace.role == "pose" and is_pose_of(camera.name, trace.of, names):
                times = np.array(log.times_s)
                return Viewpoint(size, camera.intrinsics, times, trace.values, camera.turns)
    return Viewpoint(size, camera.intrinsics, turns=camera.turns)


def is_projected(path: Path) -> bool:
    return path.layout.units in ("world", "camera")


def is_wrist_relative(path: Path) -> bool:
    """A hand with a point that never leaves the origin has a shape, and no place."""
    at_origin = (np.nan_to_num(path.points) == 0).all(axis=(0, 2))
    return path.layout.kind == "hand" and bool((at_origin & ~path.missing.all(axis=0)).any())


def known_points(path: Path) -> Floats:
    """The track's points, with NaN in place of fill values."""
    return np.where(path.missing[:, :, None], np.nan, path.points)


def velocity(points: Floats, times: Floats, over_s: float) -> Floats:
    """Of each row, measured over so long that a tracker's noise counts for little."""
    rows = np.arange(len(times))
    before = np.minimum(np.searchsorted(times, times - over_s / 2), rows - 1).clip(0)
    after = np.maximum(np.searchsorted(times, times + over_s / 2), rows + 1).clip(0, rows[-1])
    seconds = np.maximum(times[after] - times[before], over_s / 2)
    moved: Floats = ((points[after] - points[before]).T / seconds).T
    return moved
