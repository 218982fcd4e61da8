"""When a tracked hand grasps and releases, from how its fingers open and close as it travels."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Literal, NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from checks.findings import Event
from checks.measurements import Measurements
from checks.motion import bridged
from checks.rules.tracks.losses import losses, lost_rows
from checks.rules.tracks.path import Path, lengths, paths
from checks.series import Floats, Mask, Span
from checks.strokes import turning_points

# Lengths are in palms, from the wrist to the middle knuckle.
SWING, FULL_SWING = 0.2, 0.6
SHUT, WIDE = 0.5, 0.9
TRAVELS_A_SECOND = 2.5
SMOOTHED_S = 0.07
HELD_S, HELD_WIDE_S = 0.25, 0.5
# Where the thumb, and the fingers that oppose it, are among tips alone or a wrist and tips.
TIPS_ALONE = {2: [0, 1], 5: [0, 1, 2], 6: [1, 2, 3]}


class Change(NamedTuple):
    kind: Literal["grasp", "release"]
    row: int
    span: Span
    """The rows in which it is under way."""


class Swing(NamedTuple):
    """One opening or closing, with the row at which each quarter of it is done."""

    early: int
    middle: int
    late: int
    end: int
    before: float
    after: float

    def as_a(self, kind: Literal["grasp", "release"]) -> Change:
        return Change(kind, self.middle, (self.early, self.late + 1))


def track_events(episode: Measurements) -> Iterator[Event]:
    tracks = paths(episode)
    for path in tracks:
        if _tips(path):
            for change in changes(path, lost_rows(path, losses(path, episode))):
                time_s = max(path.log.times_s[change.row], 0)
                yield Event(kind=change.kind, time_s=time_s, stream=path.name, side=path.side)


def changes(path: Path, lost: Mask) -> list[Change]:
    """Lost rows are bridged, so a hand that is open before them and closed after grasps there."""
    if not (tips := _tips(path)):
        return []
    unknown = lost | path.missing[:, tips].any(axis=1)
    if unknown.all():
        return []
    points = np.where(unknown[:, None, None], np.nan, path.points[:, tips])
    opening = bridged(lengths(points[:, 1:] - points[:, :1]).mean(axis=1))
    if not (palm := path.palm or float(np.percentile(opening, 95))):
        return []
    half = max(path.rows_in(SMOOTHED_S), 1)
    windows = sliding_window_view(np.pad(opening, half, mode="edge"), 2 * half + 1)
    place = np.column_stack([bridged(axis) for axis in points.mean(axis=1).T])
    place = np.pad(place, ((half, half), (0, 0)), mode="edge")
    travel = lengths(place[2 * half :] - place[: -2 * half]) / palm
    travels = travel > TRAVELS_A_SECOND * 2 * half * path.log.period_s
    # The hand may well have stopped while it was unseen.
    travels &= ~unknown
    swings = list(_swings(np.median(windows, axis=1) / palm))
    return list(_contacts(path, swings, travels & (not path.is_anchored)))


def _tips(path: Path) -> list[int] | None:
    if path.layout.kind != "hand":
        return None
    return path.skeleton.tips[:3] if path.skeleton else TIPS_ALONE.get(path.points.shape[1])


def _swings(opening: Floats) -> Iterator[Swing]:
    turns = turning_points(opening.tolist(), SWING)
    for start, stop in pairwise(turns):
        done = (opening[start : stop + 1] - opening[start]) / (opening[stop] - opening[start])
        middle = int((done > 0.5).argmax())
        early = int(np.flatnonzero(done[:middle] < 0.25)[-1]) + 1
        late = int((done > 0.75).argmax())
        yield Swing(
            start + early, start + middle, start + late, stop, opening[start], opening[stop]
        )


def _release(path: Path, swing: Swing, travels: Mask) -> Change:
    """A grip that loosens on the way lets go where the hand stops, if it is still opening there."""
    stops = np.flatnonzero(~travels[swing.middle : swing.end + 1])
    if swing.after < swing.before or not len(stops) or stops[0] < path.rows_in(HELD_S):
        return swing.as_a("release")
    row = swing.middle + int(stops[0])
    return Change("release", row, (row, swing.end + 1))


def _contacts(path: Path, swings: list[Swing], travels: Mask) -> Iterator[Change]:
    """Fingers also open to get ready and close to relax, but they do so on the way."""
    holding = False
    for place, swing in enumerate(swings):
        following = swings[place + 1] if place + 1 < len(swings) else None
        on_the_way = travels[swing.middle]
        if holding:
            holding = False
            yield _release(path, swing, travels)
        elif swing.after < swing.before:
            until = following.middle if following else len(travels)
            is_held = until - swing.middle >= path.rows_in(HELD_S)
            if is_held and (swing.before - swing.after >= FULL_SWING or not on_the_way):
                holding = True
                yield swing.as_a("grasp")
        elif not on_the_way:
            if place == 0 and swing.before < min(SHUT, swing.after - 2 * SWING):
                yield swing.as_a("release")
        elif swing.after >= WIDE and following and travels[following.middle]:
            # Around a wide object the fingers hardly close. They keep their shape until it is left.
            stays = np.flatnonzero(~travels[swing.middle : following.early]) + swing.middle
            if len(stays) >= max(path.rows_in(HELD_WIDE_S), 1):
                holding, row = True, int(stays[0])
                yield Change("grasp", row, (min(swing.late, row), row + 1))
