"""Lining tracks up with a picture, which changes most under the points that are moving."""

from dataclasses import dataclass

import numpy as np

from checks.measurements import Footage
from checks.rules.tracks.sightings import Sighting, known_points
from checks.series import Floats
from episodes.formats.geometry import nearest

STEP_S = 1 / 15
OFFSETS_S = np.arange(-22, 23) * STEP_S
MOST_POINTS = 5
LONGEST_STEP = 0.1
# A match over less of the recording than this, or over a few frames, is easily chance.
LEAST_OVERLAP, FEWEST_FRAMES = 0.4, 15


@dataclass(frozen=True)
class Match:
    correlations: Floats
    """Of the points' speed with the change under them, at each of `OFFSETS_S`.

    Each is scaled down as the overlap shrinks, since chance finds more in fewer frames.
    """

    @property
    def best(self) -> int:
        return int(self.correlations.argmax())

    @property
    def correlation(self) -> float:
        return float(self.correlations[self.best])

    @property
    def in_step(self) -> float:
        return float(self.correlations[len(OFFSETS_S) // 2])

    @property
    def rival(self) -> float:
        """The best correlation off the slopes of the peak. Repeated motion has several peaks."""
        rivals = [0.0]
        for side in (self.correlations[self.best :], self.correlations[self.best :: -1]):
            climbs = side > np.minimum.accumulate(side) + 0.02
            rivals.append(side[climbs].max(initial=side[-1]))
        return float(max(rivals))

    @property
    def offset_s(self) -> float:
        """How far the picture runs behind the tracks, by a parabola through the peak."""
        before, peak, after = np.pad(self.correlations, 1, "edge")[self.best : self.best + 3]
        shift = (after - before) / (2 * (2 * peak - before - after) or 1)
        return round(float(OFFSETS_S[self.best] + shift * STEP_S), 3)


def match(camera: Footage, seen: list[Sighting]) -> Match:
    """The better of two fits: with the camera's pose on the tracks' clock, or on the picture's."""
    # The first frame has none before it to differ from.
    times = np.array(camera.times_s[:: camera.map_stride][1:])
    if len(times) < FEWEST_FRAMES:
        return Match(np.zeros(len(OFFSETS_S)))
    # What changes in every frame is an edge, and what changes everywhere is the head turning.
    change = np.sqrt(camera.change_maps[1:], dtype=np.float32)
    change -= change.mean(axis=0)
    change -= change.mean(axis=(1, 2), keepdims=True)
    sums = np.sum([_sums(one, times, change) for one in seen], axis=0)
    count, x, y, xx, yy, xy, frames = np.moveaxis(sums, 1, 0)
    spread = np.sqrt(np.maximum((count * xx - x * x) * (count * yy - y * y), 0))
    enough = (frames >= len(seen) * LEAST_OVERLAP * len(times)) & (count >= FEWEST_FRAMES)
    fits = np.divide(count * xy - x * y, spread, np.zeros_like(xy), where=enough & (spread > 0))
    fits *= np.sqrt(frames / (frames.max() or 1))
    return Match(fits[fits.max(axis=1).argmax()])


def _sums(seen: Sighting, times: Floats, change: Floats) -> Floats:
    """For each of the two fits, the sums that a correlation needs at each offset."""
    path, clock = seen.path, np.array(seen.path.log.times_s)
    tracked = np.flatnonzero(path.tracked)
    points = known_points(path)[:, tracked[::-1][:: -(-len(tracked) // MOST_POINTS)]]
    earlier = np.minimum(nearest(clock, clock - seen.camera.period_s), np.arange(len(clock)) - 1)
    placed = seen.place(clock, points)
    with np.errstate(invalid="ignore"):
        steps = placed - seen.place(clock, points[earlier.clip(0)])
    # A point that comes near the lens, outside the picture, has no bound on its speed.
    speeds = np.sqrt(np.linalg.norm(steps, axis=2).clip(max=LONGEST_STEP), dtype=np.float32)
    placed = placed.astype(np.float32)

    wanted = times[:, None] - OFFSETS_S
    rows = nearest(clock, wanted)
    covered = (np.abs(clock[rows] - wanted) <= path.log.period_s) & (rows > 0)
    speed = np.where(covered[..., None], speeds[rows], np.nan)
    fits = [_moments(placed[rows], speed, change)]
    if path.layout.units == "world":
        alone = seen.place(times, points[rows].reshape(len(times), -1, 3))
        fits.append(_moments(alone.reshape(*speed.shape, 2), speed, change))
    return np.array([np.vstack([fit, covered.sum(axis=0)]) for fit in (fits[0], fits[-1])])


def _moments(placed: Floats, speed: Floats, change: Floats) -> Floats:
    """`placed` and `speed` are frames by offsets by points.

    A point outside the picture counts as lying on no change. Were it left out, a shift that leaves
    a few points in view could fit them by chance.
    """
    frames, height, width = change.shape
    across, down = placed[..., 0], placed[..., 1]
    known = np.isfinite(speed)
    inside = (across >= 0) & (across < 1) & (down >= 0) & (down < 1) & known
    column = np.where(inside, across * width, 0).astype(np.intp)
    row = np.where(inside, down * height, 0).astype(np.intp)
    x = change.take((np.arange(frames)[:, None, None] * height + row) * width + column) * inside
    y = np.where(known, speed, 0)
    terms = (known, x, y, x * x, y * y, x * y)
    return np.array([term.sum(axis=0).sum(axis=1, dtype=np.float64) for term in terms])
