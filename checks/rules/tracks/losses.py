"""The stretches in which a track holds no real reading, however they were filled."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from checks.latest import cache_latest
from checks.measurements import Measurements
from checks.rules.tracks.fills import copies, curves, splices
from checks.rules.tracks.path import Path, distance, paths
from checks.rules.views import joined
from checks.series import Mask, Span, runs

SHORTEST_HOLD_S = 0.15
# A slow tracker on a fast clock repeats every reading, so a hold must outlast its usual ones.
HOLD_RATIO = 3
LEAP = 3
STEPS_AROUND = 3
# Fingers that an object hides score low in a sound track, so the best point speaks for the hand.
LOW_CONFIDENCE = 0.4
SHARE_OF_USUAL_CONFIDENCE = 0.35
JOINED_S = 0.1


class Loss(NamedTuple):
    span: Span
    seen: str
    is_partial: bool = False
    """Most of the points are still there."""
    is_guess: bool = False
    """The tracker did give positions, but doubted them."""


def losses(path: Path, episode: Measurements) -> list[Loss]:
    """In order of time. Of two that tell of the same rows, the more certain is kept."""
    return _by_path(episode)[id(path)]


@cache_latest
def _by_path(episode: Measurements) -> dict[int, list[Loss]]:
    tracks = paths(episode)
    return {id(path): _losses(path, tracks) for path in tracks}


def _losses(path: Path, tracks: list[Path]) -> list[Loss]:
    candidates = [
        *_absences(path),
        *_holds(path),
        *(Loss(span, f"is filled in with {shape}") for span, shape in curves(path)),
        *(Loss(span, "is a copy of another stretch") for span in copies(path)),
        *(Loss(span, "is spliced in, with a break at each end") for span in splices(path, tracks)),
        *_doubts(path),
    ]
    told, kept = np.zeros(len(path.points), np.bool_), []
    for loss in candidates:
        if told[slice(*loss.span)].mean() < 0.5:
            kept.append(loss)
            told[slice(*loss.span)] |= not loss.is_partial
    return sorted(kept)


def lost_rows(path: Path, found: list[Loss]) -> Mask:
    lost = np.zeros(len(path.points), np.bool_)
    for loss in found:
        lost[slice(*loss.span)] |= not loss.is_partial
    return lost


def _absences(path: Path) -> Iterator[Loss]:
    missing = path.missing[:, path.tracked]
    share = missing.mean(axis=1)
    for span in runs(share > 0):
        lost = int(missing[slice(*span)].any(axis=0).sum())
        extent = " its position" if lost == missing.shape[1] else ""
        extent = extent or f" {lost} of {missing.shape[1]} points"
        filled = np.isfinite(path.points[slice(*span)]).all()
        seen = f"has only a fill value for{extent}" if filled else f"lacks{extent}"
        yield Loss(span, seen, is_partial=bool(share[slice(*span)].max() < 0.5))


def _holds(path: Path) -> Iterator[Loss]:
    spans = runs(path.repeats)
    if not spans:
        return
    lives = np.diff(np.flatnonzero(~path.repeats))
    usual = np.median(lives) if len(lives) > 1 else 1
    for start, stop in spans:
        if stop - start < HOLD_RATIO * usual or path.seconds((start - 1, stop)) < SHORTEST_HOLD_S:
            continue
        # An object may lie exactly still, and so may a point that is rounded to whole pixels.
        alive = path.layout.kind == "hand" and path.points.shape[1] > 1
        if alive or _leaps(path, stop):
            yield Loss((start, stop), "repeats one reading exactly")


def _leaps(path: Path, row: int) -> bool:
    """Whether the reading at this row catches up with a motion that went on unseen."""
    place = int(np.searchsorted(path.rows, row))
    around = path.sound[max(place - 1, 0) : place + 1 + STEPS_AROUND]
    steps = distance(around[1:], around[:-1])
    if place == 0 or len(steps) <= STEPS_AROUND:
        return False
    return bool(steps[0] >= LEAP * steps[1:].max() and steps[0] >= path.size / LEAP)


def _doubts(path: Path) -> Iterator[Loss]:
    if (scores := path.confidence) is None:
        return
    mean = scores.mean(axis=1)
    low = scores.max(axis=1) < LOW_CONFIDENCE
    low |= mean < SHARE_OF_USUAL_CONFIDENCE * np.percentile(mean, 90)
    for span in joined(runs(low), path.rows_in(JOINED_S)):
        seen = f"has a confidence of only {np.median(mean[slice(*span)]):.2f}"
        yield Loss(span, seen, is_guess=True)
