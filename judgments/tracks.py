"""An episode's tracks as figures to draw, on a camera's picture or in an inset."""

from contextlib import closing
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from episodes.formats import Episode
from episodes.formats.episode import Side, Track
from episodes.formats.frames import read_frames
from episodes.formats.geometry import Viewpoint, cameras_for, fits, is_pose_of, points_of
from episodes.formats.parquet import Floats
from episodes.formats.signals import Signal, read_signals
from episodes.formats.skeletons import skeleton_of

LOW_CONFIDENCE = 0.5
# A row this many of its track's periods from a frame is another frame's.
REACH_PERIODS, LEAST_REACH_S = 0.75, 0.01
# In pictures' widths from its centre. A point beside the lens projects almost infinitely far.
FARTHEST = 3
INSET_MARGIN = 0.05


@dataclass(frozen=True)
class Figure:
    """One track at several times."""

    name: str
    kind: str
    side: Side | None
    bones: list[tuple[int, int]]
    anchor: int
    """The point that carries the label."""
    points: Floats
    """Times by points by 2, from 0 to 1 inside the upright picture. NaN is not drawn."""
    doubted: NDArray[np.bool_]
    """Times by points: where the tracker's confidence is low."""

    @property
    def label(self) -> str:
        return self.side[0].upper() if self.kind == "hand" and self.side else self.name


class _Rows:
    """A signal's rows in order of time."""

    def __init__(self, signal: Signal) -> None:
        order = np.argsort(signal.times, kind="stable")[: np.isfinite(signal.times).sum()]
        self.times, self.values = signal.times[order], signal.values[order]
        period_s = float(np.median(np.diff(self.times))) if len(order) > 1 else 0
        self.reach_s = max(REACH_PERIODS * period_s, LEAST_REACH_S)
        self._halfway = (self.times[1:] + self.times[:-1]) / 2

    def at(self, times: Floats) -> Floats:
        """The nearest row to each time, or NaN where the signal has none."""
        nearest = np.searchsorted(self._halfway, times)
        near = np.abs(self.times[nearest] - times) <= self.reach_s
        return np.where(near[:, None], self.values[nearest], np.nan)

    def around(self, times: Floats) -> tuple[Floats, Floats]:
        """The times and rows that span these times, with one more at each end."""
        first, last = np.searchsorted(self._halfway, [times.min(), times.max()])
        rows = slice(max(first - 1, 0), last + 2)
        return self.times[rows], self.values[rows]


@dataclass(frozen=True)
class _Tracked:
    name: str
    track: Track
    side: Side | None
    rows: _Rows
    confidence: _Rows | None

    def points_at(self, times: Floats) -> Floats:
        return points_of(self.track, self.rows.at(times))

    def figure(self, times: Floats, points: Floats) -> Figure:
        count = points.shape[1]
        skeleton = skeleton_of(self.track, count)
        doubted = np.zeros((len(times), count), bool)
        if self.confidence and self.confidence.values.shape[1] in (1, count):
            doubted |= self.confidence.at(times) < LOW_CONFIDENCE
        near = np.abs(points - 0.5).max(axis=2) <= FARTHEST
        return Figure(
            name=self.name,
            kind=self.track.kind,
            side=self.side,
            bones=skeleton.bones if skeleton else [],
            anchor=skeleton.wrist if skeleton else 0,
            points=np.where(near[..., None], points, np.nan),
            doubted=doubted & near,
        )

    @cached_property
    def extent(self) -> tuple[list[int], Floats, float]:
        """The two axes along which it moves most, its middle on them, and its greatest span."""
        points = points_of(self.track, self.rows.values)
        known = points[np.isfinite(points).all(axis=2)]
        if not len(known):
            return [0, 1], np.zeros(2), 1
        low, high = known.min(axis=0), known.max(axis=0)
        axes = sorted(np.argsort(low - high, kind="stable")[:2].tolist())
        return axes, ((low + high) / 2)[axes], float((high - low).max()) or 1


class Tracks:
    """Reads the tracks once. Each question then costs only the times that it asks about."""

    def __init__(self, episode: Episode) -> None:
        self._episode = episode
        self._cameras = [camera.name for camera in episode.cameras]
        self._pictures: dict[int, tuple[tuple[int, int], int]] = {}
        has_tracks = any(column.track for log in episode.logs for column in log.columns)
        read = read_signals(episode) if has_tracks else {}
        signals = {n: s for n, s in read.items() if s.values.size and np.isfinite(s.times).any()}
        confidences = {s.of: _Rows(s) for s in signals.values() if s.role == "confidence"}
        self._poses = {s.of: _Rows(s) for s in signals.values() if s.role == "pose"}
        self._tracks = {
            name: _Tracked(name, one.track, one.side, _Rows(one), confidences.get(name))
            for name, one in signals.items()
            if one.role == "track" and one.track and fits(one.track, one.values.shape[1])
        }

    @property
    def names(self) -> list[str]:
        return list(self._tracks)

    def on_camera(self, number: int, times: Floats) -> list[Figure]:
        """The tracks that can be placed on this camera, at its frames of these times.

        It raises what `read_frames` does, since the picture's size and rotation are needed.
        """
        camera, figures = self._episode.cameras[number], []
        for one in self._tracks.values():
            is_own = camera.name in cameras_for(one.track, self._cameras)
            if not is_own and one.track.units != "world":
                continue
            if (points := self._placed(one, number, times)) is not None:
                figures.append(one.figure(times, points))
        return figures

    def inset(self, name: str, start_s: float, end_s: float) -> tuple[Floats, Figure]:
        """A track in a square, seen along the axis on which it moves least, and its times."""
        one = self._tracks[name]
        # Where no row follows one, a time with no points takes it off the screen.
        rows, reach_s = one.rows.times, one.rows.reach_s
        lapses = rows[np.diff(rows, append=np.inf) > 3 * reach_s] + 1.5 * reach_s
        times = np.sort(np.concatenate([rows, lapses]))
        first, last = np.searchsorted(times, [start_s, end_s], side="right")
        times = times[first - 1 : last] if first else np.append(start_s, times[:last])
        axes, middle, span = one.extent
        points = (one.points_at(times)[..., axes] - middle) / span * (1 - 2 * INSET_MARGIN)
        return times, one.figure(times, points + 0.5)

    def _placed(self, one: _Tracked, number: int, times: Floats) -> Floats | None:
        camera = self._episode.cameras[number]
        flat = one.track.units in ("pixels", "normalised")
        if not flat and camera.intrinsics is None:
            return None
        stored, turns = self._picture(number)
        poses = (v for of, v in self._poses.items() if is_pose_of(camera.name, of, self._cameras))
        pose = next(poses, None)
        clock, rows = pose.around(times) if pose else (None, None)
        viewpoint = Viewpoint(stored, camera.intrinsics, clock, rows, turns)
        return viewpoint.in_picture(one.track, times, one.points_at(times))

    def _picture(self, number: int) -> tuple[tuple[int, int], int]:
        """Its size as stored, and the quarter turns anticlockwise that set it upright."""
        if number not in self._pictures:
            with closing(read_frames(self._episode, self._episode.cameras[number])) as frames:
                first = next(frames).picture
                self._pictures[number] = (first.width, first.height), round(first.rotation / 90) % 4
        return self._pictures[number]
