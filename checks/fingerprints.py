"""Recognises a recording that comes twice, even encoded again, resized or slightly trimmed.

Attempts in one scene look alike, so a fingerprint keeps only how the picture changes over time.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray
from pydantic import ConfigDict, Field

from checks.measurements import Measurements
from checks.series import Floats
from episodes.formats.stored import Stored

MOMENTS = 24
LOG_MIXES = 4
BLOCK = 4096
LEAST_VARIATION = 0.4
"""In grey levels. Below this a picture's changes are mostly the codec's."""
LONGEST_TRIM_S, LONGEST_TRIM_SHARE = 1.0, 0.15

# Distances between courses of length 1: encoding again stays well under the first.
SAME_PICTURE, LIKE_PICTURE = 0.06, 0.15
SAME_LOG = 0.02
TRIM_SLACK = 2.0

ORDERINGS = 24
NEIGHBOURS = 4
CANDIDATE = 0.5


class Fingerprint(Stored):
    model_config = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")

    bucket: int = Field(description="The number of frames or rows, which copies nearly share")
    duration_s: float = Field(description="From the first sample to the last")
    picture: bytes = Field(default=b"", description="The course of each region's brightness")
    log: bytes = Field(default=b"", description="The course of a few mixtures of the signals")


def fingerprint(measurements: Measurements) -> Fingerprint | None:
    """What identifies a recording. None if nothing in it changes, or if a stream is lost.

    A broken copy must never be the original for which a sound one is dropped.
    """
    if any(stream.failure for stream in measurements.streams):
        return None
    cameras = [camera for camera in measurements.cameras if camera.count > 2]
    logs = [log for log in measurements.logs if log.count > 2]
    pictures = [_course(camera.region_light) for camera in cameras]
    signals = [
        _course(_mixed(trace.values))
        for log in logs
        for trace in log.traces
        if trace.values.size and trace.role in ("state", "action", "track")
    ]
    picture, log = _packed(pictures, LEAST_VARIATION), _packed(signals, 1e-9)
    if not (picture or log):
        return None
    stream = cameras[0] if cameras else logs[0]
    duration_s = round(stream.times_s[-1] - stream.times_s[0], 4)
    return Fingerprint(bucket=stream.count, duration_s=duration_s, picture=picture, log=log)


def same(a: Fingerprint, b: Fingerprint) -> bool:
    """Whether two are one recording. Pictures decide; logs confirm a loose match, or stand in."""
    short, long = sorted((a, b), key=lambda each: (each.duration_s, each.bucket))
    for part in _alignments(short, long):
        logs = _distance(short.log, long.log, part)
        pictures = _distance(short.picture, long.picture, part)
        logs_agree = logs is not None and logs <= SAME_LOG
        if pictures is None:
            if logs_agree:
                return True
        elif pictures <= (LIKE_PICTURE if logs_agree else SAME_PICTURE):
            return True
    return False


def duplicates(fingerprints: Sequence[Fingerprint | None]) -> dict[int, int]:
    """Each copy's position, with that of the earliest episode which it repeats."""
    known = {at: each for at, each in enumerate(fingerprints) if each is not None}
    earlier: dict[int, int] = {}

    def original(at: int) -> int:
        while at in earlier:
            earlier[at] = earlier.get(earlier[at], earlier[at])
            at = earlier[at]
        return at

    for one, other in _candidates(known):
        first, second = sorted((original(one), original(other)))
        if first != second and same(known[one], known[other]):
            earlier[second] = first
    return {at: original(at) for at in sorted(earlier)}


def _mixed(values: NDArray[np.float32]) -> Floats:
    """Any number of channels as a fixed few. Busy channels count most, so noise counts little."""
    angles = np.outer(np.arange(1, values.shape[1] + 1), np.sqrt([2, 3, 5, 7][:LOG_MIXES]))
    known = np.isfinite(values)
    filled = np.where(known, values, 0).astype(float)
    centred = np.where(known, filled - filled.sum(0) / np.maximum(known.sum(0), 1), 0)
    mixed: Floats = centred @ np.cos(10 * angles)
    return mixed


def _course(series: ArrayLike) -> Floats:
    """A series at a few even moments, smooth enough to be interpolated, less its mean."""
    rows = np.asarray(series)
    known, first = np.linspace(0, 1, len(rows)), rows[0].astype(float)
    course: Floats = np.zeros((MOMENTS, rows.shape[1]))
    total = np.zeros((MOMENTS, 1))
    # A block at a time, so that a long recording needs no more memory than a short one.
    for block in (slice(at, at + BLOCK) for at in range(0, len(rows), BLOCK)):
        weights = _bell(np.linspace(0, 1, MOMENTS), known[block], len(rows))
        course += weights @ (rows[block] - first)
        total += weights.sum(1, keepdims=True)
    course /= total
    centred: Floats = course - course.mean(0)
    return centred


def _bell(at: Floats, known: Floats, count: int) -> Floats:
    width = max(1 / MOMENTS, 1 / count)
    return np.exp(-0.5 * np.square((at[:, None] - known) / width))


def _packed(courses: list[Floats], least: float) -> bytes:
    """Streams are summed, so that neither their names nor their order matter."""
    total = np.sum(courses, axis=0)
    if not courses or total.std() < least:
        return b""
    return bytes((total * 127 / np.abs(total).max()).round().astype(np.int8))


def _unpacked(course: bytes) -> Floats:
    return np.frombuffer(course, np.int8).reshape(MOMENTS, -1).astype(float)


def _alignments(short: Fingerprint, long: Fingerprint) -> list[tuple[float, float]]:
    """The parts of the longer, as shares of it, that the shorter might be."""
    if short.bucket == long.bucket or long.duration_s <= 0:
        return [(0, 1)]
    trim = 1 - short.duration_s / long.duration_s
    if trim > LONGEST_TRIM_SHARE or long.duration_s - short.duration_s > LONGEST_TRIM_S:
        return []
    return [(lead * trim, 1 - (1 - lead) * trim) for lead in (0, 0.5, 1)]


def _distance(short: bytes, long: bytes, part: tuple[float, float]) -> float | None:
    if not short or not long:
        return None
    moments, wanted = np.linspace(0, 1, MOMENTS), np.linspace(*part, MOMENTS)
    aligned = np.stack([np.interp(wanted, moments, line) for line in _unpacked(long).T], axis=1)
    # The ends of a trimmed course were smoothed over other samples.
    inner = slice(None) if part == (0, 1) else slice(1, -1)
    a, b = (course[inner] - course[inner].mean(0) for course in (_unpacked(short), aligned))
    apart = np.linalg.norm(a / (np.linalg.norm(a) or 1) - b / (np.linalg.norm(b) or 1))
    return float(apart if part == (0, 1) else apart / TRIM_SLACK)


def _candidates(known: dict[int, Fingerprint]) -> Iterator[tuple[int, int]]:
    for kind in ("picture", "log"):
        alike = defaultdict(list)
        for at, each in known.items():
            if course := getattr(each, kind):
                alike[course].append(at)
        firsts = [places[0] for places in alike.values()]
        for places in alike.values():
            yield from ((places[0], at) for at in places[1:])
        if len(firsts) > 1:
            courses = np.frombuffer(b"".join(alike), np.int8).reshape(len(firsts), -1)
            yield from ((firsts[a], firsts[b]) for a, b in _near_pairs(courses))


def _near_pairs(courses: NDArray[np.int8]) -> set[tuple[int, int]]:
    """Rows that sort side by side by their sides of random planes, and are close.

    Each row is tried against a fixed number of others, however alike they all are, and keeps the
    nearest earlier one.
    """
    points = courses.astype(np.float32)
    points /= np.linalg.norm(points, axis=1, keepdims=True)
    random = np.random.default_rng(0)
    nearest = np.zeros((2, len(points)), np.intp)
    likeness = np.full(len(points), 1 - CANDIDATE**2 / 2, np.float32)
    for _ in range(ORDERINGS):
        heights = points @ random.standard_normal((points.shape[1], 64), np.float32)
        keys = np.packbits(heights > heights.mean(0), axis=1).view(">u8").ravel()
        order = np.argsort(keys, kind="stable")
        ranked = points[order]
        for gap in range(1, min(NEIGHBOURS + 1, len(points))):
            dots = np.einsum("nc,nc->n", ranked[gap:], ranked[:-gap])
            pairs = np.sort([order[gap:], order[:-gap]], axis=0)
            closer = np.flatnonzero(dots > likeness[pairs[1]])
            # A row may occur twice, and the last write wins.
            closer = closer[np.argsort(dots[closer])]
            nearest[:, pairs[1, closer]] = pairs[:, closer]
            likeness[pairs[1, closer]] = dots[closer]
    return {(a, b) for a, b in nearest.T.tolist() if a != b}
