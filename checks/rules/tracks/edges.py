"""Does the work stay inside the picture?"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from checks.findings import Finding, NotAssessed, Outcome
from checks.measurements import Measurements
from checks.motion import moves
from checks.rules.tracks.path import Path, paths, untracked
from checks.rules.tracks.sightings import (
    cameras_of,
    is_projected,
    known_points,
    sightings,
    velocity,
    viewpoint_of,
)
from checks.series import Floats, Mask, Span, runs
from episodes.formats.geometry import nearest

MARGIN = 0.005
# The shares of its points from which a track is noted and is out of view. Projected points land
# only near the hand, so more of them must be outside.
SHARES, PROJECTED_SHARES = (0, 0.25), (0.25, 0.5)
SHORTEST_S = 0.15
# In radii of the hand a second.
RESTING_SPEED, SPEED_OVER_S = 0.7, 0.25
# A hand takes up to this long between the picture's edge and where it rests, and fidgets there.
TRAVEL_S, FIDGET_SHARE = 1.0, 0.2
SHORTEST_REST_S, REST_SHARE = 1.0, 1 / 3
MOSTLY = 0.5


@dataclass(frozen=True)
class Framing:
    path: Path
    outside: Mask
    """Rows by points."""
    known: Mask

    @cached_property
    def times(self) -> Floats:
        return np.array(self.path.log.times_s)

    @cached_property
    def share(self) -> Floats:
        share: Floats = (self.outside & self.known).sum(1) / np.maximum(self.known.sum(1), 1)
        return share

    @property
    def limits(self) -> tuple[float, float]:
        return PROJECTED_SHARES if is_projected(self.path) else SHARES

    @property
    def away(self) -> Mask:
        return self.share >= self.limits[1]

    def in_view(self, times: Floats) -> Mask:
        seen: Mask = (self.known.any(axis=1) & ~self.away)[nearest(self.times, times)]
        return seen


def out_of_frame(episode: Measurements) -> Iterator[Outcome]:
    yield from untracked("out_of_frame", episode)
    framings = []
    for path in paths(episode):
        if framing := _framing(path, episode):
            framings.append(framing)
        elif is_projected(path):
            why = f"{path.name} cannot be placed in a picture."
            unread = any(c.intrinsics and not c.width for c in cameras_of(path, episode))
            yield NotAssessed(check="out_of_frame", why=why, applies=unread)
        else:
            why = f"The size of the picture that {path.name} refers to is unknown."
            yield NotAssessed(check="out_of_frame", why=why, applies=True)
    hands = [one for one in framings if one.path.layout.kind == "hand"]
    for framing in framings:
        yield from _excursions(framing, hands)


def _framing(path: Path, episode: Measurements) -> Framing | None:
    """A point is outside if no camera sees it."""
    points = known_points(path)
    if is_projected(path) and (skeleton := path.skeleton):
        # A head camera cuts off the wrist in much sound work.
        points = points[:, [point for finger in skeleton.fingers for point in finger[-4:]]]
    if path.layout.units == "normalised":
        return Framing(path, _outside(points[..., :2], MARGIN), ~path.missing)
    if path.layout.units == "pixels":
        # A track that names none of several cameras can be framed if they are of one size.
        cameras = cameras_of(path, episode) if path.layout.camera else episode.cameras
        sizes = {viewpoint_of(one, episode).upright_size for one in cameras if one.width}
        if len(sizes) != 1:
            return None
        size = np.array(sizes.pop())
        # A tracker that clips its output leaves points in the last pixel, which the margin covers.
        outside = _outside(points[..., :2] / size, np.maximum(MARGIN, 1 / size))
        return Framing(path, outside, ~path.missing)
    if not (seen := sightings(path, episode)):
        return None
    placed = np.array([one.place(np.array(path.log.times_s), points) for one in seen])
    unseen = np.logical_and.reduce(_outside(placed, 0))
    return Framing(path, unseen, ~np.isnan(placed).any(axis=(0, 3)))


def _outside(placed: Floats, margin: Floats | float) -> Mask:
    beyond = np.abs(placed - 0.5) >= 0.5 - margin
    return beyond[..., 0] | beyond[..., 1]


def _excursions(framing: Framing, hands: list[Framing]) -> Iterator[Finding]:
    path, kind = framing.path, framing.path.layout.kind
    absences = [span for span in runs(framing.away) if path.seconds(span) >= SHORTEST_S]
    costly = _costly(framing, absences, hands) if absences else []
    for span in runs(framing.share > framing.limits[0]):
        if path.seconds(span) < SHORTEST_S:
            continue
        sure, absent = (any(span[0] <= a < span[1] for a, _ in each) for each in (costly, absences))
        share = float(framing.share[slice(*span)].max())
        excuse = " It is at rest, arriving or leaving." if absent and not sure else ""
        yield path.finding(
            span,
            check="out_of_frame",
            level="flag" if sure else "note",
            message=f"For {path.seconds(span):.2f} s, up to {share:.0%} of the {kind} is at or "
            f"past the picture's edge.{excuse}",
            expected=f"The whole {kind} in view.",
            remedy="Mask or trim the stretch, and aim the camera at the workspace.",
            value=share,
        )


def _costly(framing: Framing, absences: list[Span], hands: list[Framing]) -> list[Span]:
    """The absences that hide work: all but a rest, the first arrival and the last departure."""
    path, busy = framing.path, _busy(framing, hands)
    first, last = np.flatnonzero(framing.known.any(axis=1))[[0, -1]]
    empty = np.ones(len(busy), np.bool_)
    for hand in hands:
        empty &= ~hand.in_view(framing.times)

    def hides_work(start: int, stop: int) -> bool:
        length_s = path.seconds((start, stop))
        busy_s, empty_s = (length_s * rows[start:stop].mean() for rows in (busy, empty))
        crossings = int(start > first) + int(stop <= last)
        if busy_s > crossings * TRAVEL_S + FIDGET_SHARE * length_s:
            return True
        if crossings < 2:
            return bool(empty[start:stop].sum() > MOSTLY * len(empty))
        rests = length_s - busy_s >= max(SHORTEST_REST_S, REST_SHARE * length_s)
        return bool(empty_s >= SHORTEST_S or not rests)

    return [span for span in absences if hides_work(*span)]


def _busy(framing: Framing, hands: list[Framing]) -> Mask:
    path = framing.path
    if not len(path.rows) or not any(moves(axis) for axis in path.sound[:, -1].T):
        return np.zeros(path.log.count, np.bool_)
    alike = [one.path for one in hands if one.path.layout.units == path.layout.units]
    size = next((one.size for one in (path, *alike) if one.has_shape), path.size)
    moved = velocity(known_points(path)[:, path.tracked], framing.times, SPEED_OVER_S)
    busy: Mask = np.linalg.norm(moved, axis=2).mean(axis=1) > RESTING_SPEED * size
    return busy
