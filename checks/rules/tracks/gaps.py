"""Where did the tracker lose its hand or object, and what did the hand do meanwhile?"""

from collections.abc import Iterator

import numpy as np

from checks.findings import Finding, Outcome
from checks.measurements import Measurements
from checks.rules.tracks.grasps import Change, changes
from checks.rules.tracks.losses import Loss, losses, lost_rows
from checks.rules.tracks.path import Path, distance, paths, untracked

SHORTEST_S = 0.1
# In longer than this, a hand can do something and be back where it was.
LONGEST_AT_REST_S = 0.5
AROUND_S = 0.2
REST_SIZE, GUESSED_REST_SIZE = 0.1, 0.5


def track_gap(episode: Measurements) -> Iterator[Outcome]:
    yield from untracked("track_gap", episode)
    tracks = paths(episode)
    for path in tracks:
        if found := losses(path, episode):
            made = changes(path, lost_rows(path, found))
            yield from (_gap(path, loss, made) for loss in found)


def _gap(path: Path, loss: Loss, made: list[Change]) -> Finding:
    start, stop = loss.span
    seconds = path.seconds(loss.span)
    within = [one.kind for one in made if one.span[0] < stop and start < one.span[1]]
    kinds = list(dict.fromkeys(within))
    remedy = "Track the stretch again, or mask it. Interpolate only across a few frames."
    if kinds:
        sure, meanwhile = True, f"It covers a {' and a '.join(kinds)}."
        remedy = "Track the stretch again, or leave the episode out: contact cannot be filled in."
    elif _rests(path, loss):
        sure = seconds >= LONGEST_AT_REST_S - 1e-3 and not loss.is_guess
        meanwhile = f"The {path.layout.kind} is at rest."
    else:
        sure = seconds >= SHORTEST_S - 1e-3
        is_told = path.skeleton and start > 0 and stop < len(path.points)
        meanwhile = "The fingers show no grasp or release across it." if is_told else ""
    return path.finding(
        loss.span,
        check="track_gap",
        level="flag" if sure and not loss.is_partial else "note",
        message=f"For {seconds:.2f} s the track {loss.seen}. {meanwhile}".strip(),
        expected="A fresh position in every row.",
        remedy=remedy,
        value=seconds,
        covers=min(kinds, default=None),
    )


def _rests(path: Path, loss: Loss) -> bool:
    """Whether it keeps one place and pose on both sides of the gap, and in whatever fills it."""
    start, stop = loss.span
    around = path.rows_in(AROUND_S)
    if path.is_anchored:
        return False
    first, last = np.searchsorted(path.rows, [start - around, stop + around])
    rows, points = path.rows[first:last], path.sound[first:last]
    if not len(rows) or not (loss.is_guess or (rows[0] < start and rows[-1] >= stop)):
        return False
    strays = distance(points, np.median(points, axis=0)).max()
    return bool(strays <= (GUESSED_REST_SIZE if loss.is_guess else REST_SIZE) * path.size)
