"""A hand or object track as points through time, and the rows in which it is lost."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from checks.findings import Finding, NotAssessed
from checks.latest import cache_latest
from checks.measurements import Logbook, Measurements, Trace
from checks.rules.coverage import unseen
from checks.series import Floats, Mask, Span
from episodes.formats.episode import Role, Side, Track
from episodes.formats.geometry import fits, points_of
from episodes.formats.roles.names import side_of
from episodes.formats.skeletons import Skeleton, skeleton_of
from rubrics.check_ids import CheckId

FILL_VALUES = (0, -1)
PER_CENT_FROM = 10
# Fewer points than this have no shape whose size could serve as a yardstick.
FEWEST_FOR_SHAPE = 5
# Noise is measured between rows this far apart, since a faster tracker smooths its own.
NOISE_PERIOD_S = 1 / 30
# At a lower rate, real movement changes course between rows and passes for noise.
FULL_RATE_HZ = 25


@dataclass(frozen=True)
class Path:
    name: str
    log: Logbook
    layout: Track
    side: Side | None
    points: Floats
    """Rows by points by dimensions, as recorded."""
    confidence: Floats | None = None
    """Rows by points, or by one for all, from 0 to 1."""

    @cached_property
    def missing(self) -> Mask:
        """Rows by points: not a number, or a fill value where there is usually a position."""
        missing: Mask = (~np.isfinite(self.points)).sum(axis=2) > 0
        for fill in FILL_VALUES:
            filled = (self.points == fill).all(axis=2)
            blank = filled.all(axis=1, keepdims=True)
            # The wrist of a wrist-relative hand is at zero in every row.
            origin = (filled | missing).all(axis=0)
            missing |= blank | (filled & ~origin)
        return missing

    @cached_property
    def repeats(self) -> Mask:
        """The rows that equal the one before to the last digit."""
        same = (self.points[1:] == self.points[:-1]) | self.missing[1:, :, None]
        repeats: Mask = np.append(False, same.all(axis=(1, 2))) & ~self.missing.all(axis=1)
        return repeats

    @cached_property
    def rows(self) -> NDArray[np.intp]:
        """The rows that hold a fresh reading of every point that the tracker usually has."""
        return np.flatnonzero(~self.missing[:, self.tracked].any(axis=1) & ~self.repeats)

    @cached_property
    def tracked(self) -> Mask:
        seen = (~self.missing).sum(axis=0)
        tracked: Mask = seen >= seen.max() / 2
        return tracked

    @cached_property
    def sound(self) -> Floats:
        """The tracked points at each of `rows`."""
        return self.points[self.rows][:, self.tracked]

    @property
    def skeleton(self) -> Skeleton | None:
        return skeleton_of(self.layout, self.points.shape[1])

    @property
    def has_shape(self) -> bool:
        return bool(self.tracked.sum() >= FEWEST_FOR_SHAPE)

    @cached_property
    def size(self) -> float:
        """A length to judge others by: the radius of its shape, or else a third of its travel."""
        if not len(self.rows):
            return 0
        if self.has_shape:
            return float(np.median(np.sqrt((centred(self.sound) ** 2).sum(axis=2).mean(axis=1))))
        low, high = np.percentile(self.sound.mean(axis=1), [5, 95], axis=0)
        return float(np.linalg.norm(high - low)) / 3

    @cached_property
    def palm(self) -> float:
        """The length from the wrist to the middle knuckle; 0 if that is not known."""
        if not (skeleton := self.skeleton):
            return 0
        ends = [skeleton.wrist, skeleton.knuckles[2]]
        known = self.points[:, ends][~self.missing[:, ends].any(axis=1)]
        return float(np.median(lengths(known[:, 1] - known[:, 0]))) if len(known) else 0

    @cached_property
    def is_anchored(self) -> bool:
        """Whether it is relative to one of its points, and so says nothing of where it goes."""
        return len(self.rows) > 1 and bool((np.ptp(self.sound, axis=0) == 0).all(axis=1).any())

    @property
    def stride(self) -> int:
        return max(self.rows_in(NOISE_PERIOD_S), 1)

    @cached_property
    def coarseness(self) -> float:
        """How many times too slowly fresh readings come to follow a finger; 1 at best."""
        apart = float(np.median(np.diff(self.rows))) if len(self.rows) > 1 else 1
        return max(apart * self.log.period_s * FULL_RATE_HZ, 1)

    def rows_in(self, seconds: float) -> int:
        return round(seconds / (self.log.period_s or 1))

    def finding(self, span: Span | None, *, value: float, **fields: Any) -> Finding:
        return Finding.at(self.log, span, stream=self.name, value=round(value, 3), **fields)

    def seconds(self, span: Span) -> float:
        start_s, end_s = self.log.interval(span)
        return end_s - start_s


def centred(points: Floats) -> Floats:
    offsets: Floats = points - points.mean(axis=1, keepdims=True)
    return offsets


def lengths(vectors: Floats) -> Floats:
    length: Floats = np.sqrt(np.einsum("...i,...i", vectors, vectors))
    return length


def differences(points: Floats, order: int, stride: int = 1) -> Floats:
    for _ in range(order):
        points = points[stride:] - points[:-stride]
    return points


def distance(one: Floats, other: Floats) -> Floats:
    """For each row, the mean distance between corresponding points."""
    mean: Floats = lengths(one - other).mean(axis=-1)
    return mean


@cache_latest
def paths(episode: Measurements) -> list[Path]:
    return [
        path
        for log in episode.logs
        for trace in log.traces
        if trace.role == "track" and trace.values.size and _fits(trace)
        for path in _hands(log, trace, _confidence(episode, log, trace))
    ]


def untracked(check: CheckId, episode: Measurements, role: Role = "track") -> Iterator[NotAssessed]:
    """Why the check cannot see every signal with this role, if it cannot."""
    logs = [log for log in episode.logs if any(t.role == role for t in log.traces + log.absent)]
    yield from unseen(check, logs, kind=role.replace("_", " "))
    for log in logs:
        for trace in log.absent:
            if trace.role == role and not log.failure:
                yield NotAssessed(check=check, why=f"{trace.name} is absent.", applies=True)
        for trace in log.traces:
            if trace.role == role == "track" and not _fits(trace):
                why = f"The {trace.values.shape[1]} channels of {trace.name} are not whole points."
                yield NotAssessed(check=check, why=why, applies=True)


def _fits(trace: Trace) -> bool:
    return fits(trace.track or Track(), trace.values.shape[1])


def _confidence(episode: Measurements, log: Logbook, track: Trace) -> Floats | None:
    """On the track's rows. Where the tracker gave none, it is taken to be the usual."""
    for source in episode.logs:
        for trace in source.traces:
            if trace.role == "confidence" and trace.of == track.name:
                if not (known := np.isfinite(trace.values)).any():
                    continue
                scores = np.where(known, trace.values, np.median(trace.values[known]))
                times = np.array(source.times_s)
                nearest = np.searchsorted((times[1:] + times[:-1]) / 2, log.times_s)
                full = 100 if scores.max() > PER_CENT_FROM else 1
                return scores[slice(None) if source is log else nearest].astype(np.float64) / full
    return None


def _hands(log: Logbook, trace: Trace, scores: Floats | None) -> Iterator[Path]:
    """The trace whole, or as two paths if its channels name both sides."""
    layout = trace.track or Track()
    points = points_of(layout, trace.values)
    sides = [side_of(name) for name in trace.names[:: layout.dimensions]]
    if layout.kind == "hand" and set(sides) == {"left", "right"}:
        for side in dict.fromkeys(sides):
            own = [s == side for s in sides]
            theirs = (
                scores[:, own] if scores is not None and scores.shape[1] == len(own) else scores
            )
            yield Path(trace.name, log, layout, side, points[:, own], theirs)
    else:
        yield Path(trace.name, log, layout, trace.side or side_of(trace.name), points, scores)
