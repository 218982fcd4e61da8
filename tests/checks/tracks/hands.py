"""A simulated hand, and the findings on tracks made from it."""

import numpy as np

from checks.findings import Finding
from checks.measurements import Logbook, Measurements, Trace
from checks.rules.tracks import FAMILY
from episodes.formats.episode import Track

FPS = 30


def hand(centre=0.5, rows=300):
    """Rows by 21 points by 3: a cloud of radius 0.05 that wanders, with a tracker's noise."""
    rng = np.random.default_rng(0)
    wander = 0.1 * np.sin(np.arange(rows)[:, None, None] / [25, 31, 47])
    return centre + wander + rng.normal(0, 0.03, (21, 3)) + rng.normal(0, 0.0005, (rows, 21, 3))


def logged(values, name="hand", role="track", **fields):
    rows = values.reshape(len(values), -1).astype("f4")
    trace = Trace(name=name, role=role, values=rows, **fields)
    return Logbook(name=name, times_s=(np.arange(len(rows)) / FPS).tolist(), traces=[trace])


def tracked(*tracks, cameras=(), **layout):
    logs = [
        logged(points, f"hand {place}", track=Track(dimensions=points.shape[2], **layout))
        for place, points in enumerate(tracks)
    ]
    return Measurements(logs=logs, cameras=list(cameras))


def outcomes(episode):
    return [outcome for check in FAMILY.checks.values() for outcome in check(episode)]


def found(episode, level="flag"):
    """Each finding of every track check, with its first row and the row after its last."""
    return [
        (each.check, round(each.start_s * FPS), round(each.end_s * FPS))
        for each in outcomes(episode)
        if isinstance(each, Finding) and each.level == level
    ]


def blocked(episode):
    return {each.check for each in outcomes(episode) if getattr(each, "applies", False)}
