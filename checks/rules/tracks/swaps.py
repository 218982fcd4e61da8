"""Does each track stay with its own hand?"""

from collections.abc import Iterator
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from checks.findings import Finding, Outcome
from checks.measurements import Measurements
from checks.rules.tracks.handedness import wrong_hands
from checks.rules.tracks.path import Path, centred, distance, paths, untracked
from checks.series import Floats, Span

Rows = NDArray[np.intp]

BETTER_FIT = 2
UNUSUAL_STEP = 3
# Out of sight for longer than this, hands may really have crossed or turned over.
LONGEST_UNSEEN_S = 0.5
# The share of its radius by which a mirror image must fit better. A flat hand has no handedness.
MIRROR_GAIN = 0.1


def track_swap(episode: Measurements) -> Iterator[Outcome]:
    yield from untracked("track_swap", episode)
    tracks = paths(episode)
    yield from wrong_hands(episode, tracks)
    exchanged: set[tuple[int, int]] = set()
    for one, other in combinations(tracks, 2):
        rows, theirs = _exchanges(one, other)
        exchanged |= {(id(one), row) for row in rows} | {(id(other), row) for row in theirs}
        if one.name == other.name:
            seen = "The left and right hands change places"
        else:
            seen = f"The track changes places with {other.name}"
        yield from _findings(one, rows.tolist(), seen)
    for path in tracks:
        rows_left = [row for row in _flips(path).tolist() if (id(path), row) not in exchanged]
        yield from _findings(path, rows_left, "The hand turns into its mirror image")


def swap_rows(path: Path, tracks: list[Path]) -> set[int]:
    """The rows at which this path passes from one hand to the other."""
    found = [_flips(path), *(_exchanges(path, other)[0] for other in tracks if other is not path)]
    return set(np.concatenate(found).tolist())


def _exchanges(one: Path, other: Path) -> tuple[Rows, Rows]:
    """The rows, of each, at which both tracks carry on from where the other was."""
    none = np.zeros(0, np.intp)
    alike = one.layout == other.layout and one.points.shape[1:] == other.points.shape[1:]
    if not alike or min(len(one.rows), len(other.rows)) < 2:
        return none, none
    times, their_times = (np.array(path.log.times_s)[path.rows] for path in (one, other))
    nearest = np.searchsorted((their_times[1:] + their_times[:-1]) / 2, times)
    together = np.abs(their_times[nearest] - times) <= one.log.period_s / 2 + 1e-3
    rows, theirs, shared = one.rows[together], other.rows[nearest[together]], one.tracked
    shared = shared & other.tracked
    if len(rows) < 2 or not shared.any():
        return none, none
    a, b = one.points[rows][:, shared], other.points[theirs][:, shared]
    own = distance(a[1:], a[:-1]) + distance(b[1:], b[:-1])
    crossed = distance(a[1:], b[:-1]) + distance(b[1:], a[:-1])
    swapped = (own > BETTER_FIT * crossed) & (own > UNUSUAL_STEP * np.median(own))
    swapped &= np.diff(times[together]) <= LONGEST_UNSEEN_S
    return rows[1:][swapped], theirs[1:][swapped]


def _flips(path: Path) -> Rows:
    """The rows that a reflection of the row before fits far better than any rotation does."""
    if path.layout.kind != "hand" or not path.has_shape or not path.size:
        return np.zeros(0, np.intp)
    turned, mirrored = _misfits(centred(path.sound) / path.size)
    flipped = (turned > BETTER_FIT * mirrored) & (turned - mirrored > MIRROR_GAIN)
    if path.layout.dimensions == 2:
        # Seen in a picture, a hand that turns over becomes its mirror image too, but slowly.
        flipped &= np.diff(path.rows) == 1
        flipped &= turned > UNUSUAL_STEP * MIRROR_GAIN
    return path.rows[1:][flipped]


def _misfits(shapes: Floats) -> tuple[Floats, Floats]:
    """What is left between neighbouring shapes after the best rotation, and the best reflection.

    This is the Kabsch solution, which needs only the singular values of their covariance.
    """
    covariance = shapes[1:].transpose(0, 2, 1) @ shapes[:-1]
    singular = np.linalg.svd(covariance, compute_uv=False)
    spread = (shapes**2).sum(axis=(1, 2))
    rest = spread[1:] + spread[:-1] - 2 * singular[:, :-1].sum(axis=1)
    last = 2 * singular[:, -1] * np.sign(np.linalg.det(covariance))
    turned, mirrored = np.sqrt(np.maximum([rest - last, rest + last], 0) / shapes.shape[1])
    return turned, mirrored


def _findings(path: Path, rows: list[int], seen: str) -> Iterator[Finding]:
    """A stretch runs from one change to the next. The first row is taken to be labelled rightly."""
    stops = [*rows[1::2], path.log.count]
    for start, stop in zip(rows[::2], stops, strict=False):
        span: Span = start - 1, stop
        seconds = path.seconds((start, stop))
        extent = "from here on" if stop == path.log.count else f"for {seconds:.2f} s"
        yield path.finding(
            span,
            check="track_swap",
            level="flag",
            message=f"{seen} {extent}.",
            expected="A track that stays with one hand or object.",
            remedy="See in the video which side of the change is right, and relabel the other.",
            value=seconds,
        )
