"""Where did the tracker lose its hand or object?"""

from collections.abc import Iterator

import numpy as np

from checks.findings import Finding, Level, Outcome
from checks.measurements import Measurements
from checks.rules.tracks.path import Path, distance, paths, untracked
from checks.series import Span, runs

SHORTEST_GAP_S = 0.1
SHORTEST_HOLD_S = 0.15
# A slow tracker on a fast clock repeats every reading, so a hold must outlast its usual ones.
HOLD_RATIO = 3
LEAP = 3
STEPS_AROUND = 3


def track_gap(episode: Measurements) -> Iterator[Outcome]:
    yield from untracked("track_gap", episode)
    for path in paths(episode):
        yield from _losses(path)
        yield from _holds(path)


def _losses(path: Path) -> Iterator[Finding]:
    missing = path.missing[:, path.tracked]
    share = missing.mean(axis=1)
    for span in runs(share > 0):
        mostly = share[slice(*span)].max() >= 0.5
        sure = mostly and path.seconds(span) >= SHORTEST_GAP_S - 1e-3
        lost = int(missing[slice(*span)].any(axis=0).sum())
        extent = "" if lost == missing.shape[1] else f" {lost} of {missing.shape[1]} points"
        filled = np.isfinite(path.points[slice(*span)]).all()
        seen = f"has only a fill value for{extent or ' its position'}"
        yield _gap(
            path,
            "flag" if sure else "note",
            span,
            seen if filled else f"lacks{extent or ' a position'}",
        )


def _holds(path: Path) -> Iterator[Finding]:
    spans = runs(path.repeats)
    if not spans:
        return
    lives = np.diff(np.flatnonzero(~path.repeats))
    usual = np.median(lives) if len(lives) > 1 else 1
    for start, stop in spans:
        span = start - 1, stop
        if path.seconds(span) < SHORTEST_HOLD_S or stop - start < HOLD_RATIO * usual:
            continue
        # An object may lie exactly still, and so may a point that is rounded to whole pixels.
        alive = path.layout.kind == "hand" and path.points.shape[1] > 1
        if alive or _leaps(path, stop):
            yield _gap(path, "flag", (start, stop), "repeats one reading exactly")


def _leaps(path: Path, row: int) -> bool:
    """Whether the reading at this row catches up with a motion that went on unseen."""
    place = int(np.searchsorted(path.rows, row))
    around = path.sound[max(place - 1, 0) : place + 1 + STEPS_AROUND]
    steps = distance(around[1:], around[:-1])
    if place == 0 or len(steps) <= STEPS_AROUND:
        return False
    return bool(steps[0] >= LEAP * steps[1:].max() and steps[0] >= path.size / LEAP)


def _gap(path: Path, level: Level, span: Span, seen: str) -> Finding:
    return path.finding(
        span,
        check="track_gap",
        level=level,
        message=f"For {path.seconds(span):.2f} s the track {seen}.",
        expected="A fresh position in every row.",
        remedy="Track the stretch again, or mask it. Interpolate only across a few frames.",
        value=path.seconds(span),
    )
