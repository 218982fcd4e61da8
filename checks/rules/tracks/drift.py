"""Does a held object stay with the hand that holds it?

Lengths are in radii of the hand. The distance from the fingertips to the object's centre does not
change when an object turns in the hand or swings from it, so that is what is watched.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from checks.findings import Finding, NotAssessed, Outcome
from checks.measurements import Measurements
from checks.rules.tracks.path import Path, paths, untracked
from checks.rules.tracks.sightings import (
    cameras_of,
    is_wrist_relative,
    known_points,
    velocity,
    viewpoint_of,
)
from checks.series import Floats, Mask
from episodes.formats.geometry import nearest
from rubrics.thresholds import default

REACH, AS_NEAR = 3.0, 2.0
MOVING, SPEED_OVER_S = 0.8, 0.2
SMOOTHED_S = 0.1
# Shares of the distance that is flagged: where a slide begins, and how far the object must
# itself travel meanwhile, since one that was put down stays where it is.
SLIP, TRAVEL = 0.3, 0.4
# What is dropped or thrown leaves the hand faster than this, a second.
FALLING = 8.0
OPENED, SHUT = 0.35, 0.2
VEER = 0.2


@dataclass(frozen=True)
class Grip:
    """A hand beside an object, at each of the object's rows."""

    hand: Path
    distance: Floats
    opening: Floats
    """From the thumb to the next two fingers."""
    speed: Floats
    object_speed: Floats
    centre: Floats
    carries: Mask
    """The object is within reach, and moves as the hand does."""


def track_drift(
    episode: Measurements, *, threshold: float = default("track_drift")
) -> Iterator[Outcome]:
    tracks = paths(episode)
    objects = [path for path in tracks if path.layout.kind == "object"]
    declared = [
        trace
        for log in episode.logs
        for trace in log.traces + log.absent
        if trace.track and trace.track.kind == "object"
    ]
    if not declared:
        why = "The episode has no object track."
        yield NotAssessed(check="track_drift", why=why, applies=False)
        return
    yield from untracked("track_drift", episode)
    for thing in objects:
        if grips := [grip for hand in tracks if (grip := _grip(hand, thing, episode))]:
            yield from _drifts(thing, grips, threshold)
        else:
            why = f"No hand with fingers is tracked in the same fixed space as {thing.name}."
            yield NotAssessed(check="track_drift", why=why, applies=False)


def _steady(path: Path, episode: Measurements) -> tuple[object, Floats] | None:
    """The points in a space that does not move with a camera, and what tells that space apart."""
    points, units = known_points(path), path.layout.units
    if units == "world":
        return (units, points.shape[2]), points
    if len(cameras := cameras_of(path, episode)) != 1:
        return None
    times = np.array(path.log.times_s)
    world = viewpoint_of(cameras[0], episode).in_world(times, points) if units == "camera" else None
    if world is not None:
        return ("world", 3), world
    space = units, points.shape[2], cameras[0].name
    return (space, points) if cameras[0].mount == "fixed" else None


def _grip(hand: Path, thing: Path, episode: Measurements) -> Grip | None:
    if not (skeleton := hand.skeleton) or not hand.size or is_wrist_relative(hand):
        return None
    ours, theirs = _steady(hand, episode), _steady(thing, episode)
    if ours is None or theirs is None or ours[0] != theirs[0]:
        return None
    times, clock = np.array(thing.log.times_s), np.array(hand.log.times_s)
    rows = nearest(clock, times)
    tips = ours[1][:, skeleton.tips[:3]][rows] / hand.size
    tips[np.abs(clock[rows] - times) > hand.log.period_s] = np.nan
    points = theirs[1][:, thing.tracked] / hand.size
    # A reading that is repeated while the hand moves on is a gap, and no drift.
    tips[hand.repeats[rows] & (hand.repeats.mean() < 0.5)] = np.nan
    reach = round(SMOOTHED_S / 2 / max(thing.log.period_s, 1e-3) - 0.01)
    fingers, centre = (_smoothed(each.mean(axis=1), reach) for each in (tips, points))
    moves, follows = (velocity(each, times, SPEED_OVER_S) for each in (fingers, centre))
    near = _length(points - fingers[:, None]).min(axis=1) <= REACH
    pace = _length(follows)
    return Grip(
        hand=hand,
        distance=_length(centre - fingers),
        opening=_length(tips[:, 1:] - tips[:, :1]).mean(axis=1),
        speed=_length(moves),
        object_speed=pace,
        centre=centre,
        carries=near & (pace >= MOVING) & (_length(follows - moves) <= pace / 2),
    )


def _drifts(thing: Path, grips: list[Grip], threshold: float) -> Iterator[Finding]:
    times, reported = np.array(thing.log.times_s), np.zeros(thing.log.count, np.bool_)
    for grip in grips:
        parting = velocity(grip.distance, times, SMOOTHED_S / 2)
        others = [other for other in grips if other is not grip]
        for start, slip, far in _partings(grip, threshold):
            usual = np.nanmedian(grip.opening[start : slip + 1])
            opened = grip.opening > usual + OPENED
            soon = int(np.searchsorted(times, times[far] + SMOOTHED_S)) + 1
            if (
                reported[far]
                or np.isnan(grip.distance[slip:far]).any()
                or opened[slip : far + 1].any()
                or (parting[slip:soon] > FALLING).any()
                or _travel(grip.centre[slip : far + 1]) < TRAVEL * threshold
                or any(_takes(other, grip, slice(slip, far + 1), threshold) for other in others)
            ):
                continue
            slid = grip.distance - np.nanmin(grip.distance[start:far])
            left = (grip.object_speed < MOVING) & (grip.speed >= MOVING)
            stop = far + 1 + _first((opened | left | ~(slid > SLIP * threshold))[far + 1 :])
            reported[slip:stop], most = True, float(slid[slip:stop].max())
            # A hand at its widest may hold something large, or have pushed something that rolls.
            is_shut = usual <= np.nanpercentile(grip.opening, 95) - SHUT
            yield thing.finding(
                (slip, stop),
                check="track_drift",
                level="flag" if is_shut or _veers(grip.centre[start : far + 1]) else "note",
                message=f"The object slides away from {grip.hand.name} by {most:.1f} times the "
                "hand's radius, though the fingers do not open.",
                expected="A held object that stays with the hand.",
                remedy="Track the object again from the grasp, or mask the stretch.",
                value=most,
            )


def _partings(grip: Grip, threshold: float) -> Iterator[tuple[int, int, int]]:
    """For each carry, the rows at which it starts, the object begins to leave, and it has left."""
    far = 0
    for start in np.flatnonzero(grip.carries).tolist():
        if start < far:
            continue
        slid = grip.distance[start:] - np.fmin.accumulate(grip.distance[start:])
        if (gone := _first(slid >= threshold)) == len(slid):
            return
        held = np.flatnonzero(slid[:gone] <= SLIP * threshold)
        far = start + gone
        if len(held):
            yield start, start + int(held[-1]), far


def _takes(other: Grip, grip: Grip, rows: slice, threshold: float) -> bool:
    """Whether another hand keeps hold of the object, or may do so unseen."""
    distance = other.distance[rows]
    is_further = distance[0] > grip.distance[rows][0] + AS_NEAR
    is_idle = other.speed[rows].mean() < grip.object_speed[rows].mean() / 2
    return not (is_further or is_idle or distance[-1] - distance[0] > TRAVEL * threshold)


def _veers(centre: Floats) -> bool:
    """Whether it leaves a straight line, as something that rolls or slides by itself does not."""
    known = centre[np.isfinite(centre).all(axis=1)]
    offsets = known - known[0]
    ahead = offsets[-1] / (np.linalg.norm(offsets[-1]) or 1)
    return bool(_length(offsets - np.outer(offsets @ ahead, ahead)).max() >= VEER)


def _travel(centre: Floats) -> float:
    """How far it goes after the first third, in which one that is put down may still settle."""
    late = centre[len(centre) // 3 :]
    return float(_length(late - late[0]).max())


def _first(mask: Mask) -> int:
    return int(mask.argmax()) if mask.any() else len(mask)


def _length(vectors: Floats) -> Floats:
    length: Floats = np.linalg.norm(vectors, axis=-1)
    return length


def _smoothed(points: Floats, reach: int) -> Floats:
    rows = np.arange(len(points))[:, None] + np.arange(-reach, reach + 1)
    mean: Floats = points.take(rows, axis=0, mode="clip").mean(axis=1)
    return mean
