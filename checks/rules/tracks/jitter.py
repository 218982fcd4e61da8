"""Does a track move as a hand can? A real motion may be quick, but it does not double back."""

from collections.abc import Iterator

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from checks.findings import Finding, Outcome
from checks.measurements import Measurements
from checks.rules.tracks.losses import losses
from checks.rules.tracks.path import Path, distance, paths, untracked
from checks.rules.tracks.shake import steady_shakes
from checks.rules.tracks.swaps import swap_rows
from checks.rules.views import joined
from checks.series import Floats, Mask, Span, runs

FEWEST_ROWS = 10
# Each fault must stand out from the track's own noise, and be visible beside the hand's size.
SPIKE_NOISE, SPIKE_SIZE = 12, 0.2
LONE_POINT_SIZE, LONE_SHAKE_SIZE = 0.7, 0.3
LONGEST_SPIKE_S = 0.14
SHAKE_NOISE, SHAKE_SIZE, SHAKE_ROWS = 4, 0.06, 5
JUMP_STEPS, JUMP_SIZE, JUMP_NEIGHBOURS = 3, 0.4, 3
JOINED_S = 0.25


def track_jitter(episode: Measurements) -> Iterator[Outcome]:
    yield from untracked("track_jitter", episode)
    tracks = paths(episode)
    for path in tracks:
        if len(path.rows) >= FEWEST_ROWS and path.size:
            steady = np.zeros(len(path.rows), np.bool_)
            for span, deviation in steady_shakes(path):
                steady[slice(*span)] = True
                yield _steady(path, span, deviation)
            ends = {
                row
                for loss in losses(path, episode)
                if not (loss.is_partial or loss.is_guess)
                for row in loss.span
            }
            yield from _jitter(path, swap_rows(path, tracks) | ends, steady)


def _steady(path: Path, span: Span, deviation: float) -> Finding:
    rows = int(path.rows[span[0]]), int(path.rows[span[1] - 1]) + 1
    is_whole = span == (0, len(path.rows))
    extent = "throughout" if is_whole else f"for {path.seconds(rows):.2f} s"
    return path.finding(
        None if is_whole else rows,
        check="track_jitter",
        level="flag",
        message=f"The track shakes steadily {extent}, by about {deviation:.2g} along each axis, "
        f"which is {deviation / path.size:.0%} of the hand's radius.",
        expected="Noise of under 2% of the hand's radius.",
        remedy="Track it again with a steadier tracker, or filter the track.",
        value=deviation,
    )


def _jitter(path: Path, breaks: set[int], steady: Mask) -> Iterator[Finding]:
    points = path.sound / (scale := path.size * path.coarseness**0.75)
    # The leap out of a gap, or to the other hand, is another check's finding.
    near = np.diff(path.rows) <= 2 * np.median(np.diff(path.rows))
    near &= ~np.isin(path.rows[1:], list(breaks))
    steps = np.diff(points, axis=0) * near[:, None, None]
    recoil = _recoil(steps)
    shake = _shake(recoil, path.has_shape)
    leaps = np.append(0, distance(steps, np.zeros(1)))
    rough = shake | _spikes(recoil) | _jumps(leaps)
    for rows in range(2, int(LONGEST_SPIKE_S / (path.log.period_s or 1)) + 1):
        rough |= _spikes(_recoil(steps, rows), size=2 * SPIKE_SIZE)
    reach = np.append(0, np.linalg.norm(steps, axis=2).max(axis=1)) * scale
    for start, stop in joined(runs(rough & ~steady), path.rows_in(JOINED_S)):
        span = int(path.rows[max(start - 1, 0)]), int(path.rows[stop - 1]) + 1
        furthest = float(reach[start:stop].max())
        seen = f"shakes for {path.seconds(span):.2f} s" if shake[start:stop].any() else "leaps"
        yield path.finding(
            span,
            check="track_jitter",
            level="flag",
            message=f"The track {seen}, by up to {furthest:.3g} from one row to the next.",
            expected=f"A continuous motion; its usual step is {np.median(reach):.2g}.",
            remedy="Track the stretch again, or replace it by interpolation if it is brief.",
            value=furthest,
        )


def _recoil(steps: Floats, rows: int = 1) -> Floats:
    """Rows by points: how far each point goes into a row, only to come back so many rows later."""
    there, back = steps[:-rows], steps[rows:]
    longer = np.maximum((there**2).sum(axis=2), (back**2).sum(axis=2)) ** 0.5
    recoil = np.zeros((len(steps) + 1, steps.shape[1]))
    recoil[1 : len(there) + 1] = np.maximum(-(there * back).sum(axis=2), 0) / (longer + 1e-12)
    return recoil


def _spikes(recoil: Floats, size: float = SPIKE_SIZE) -> Mask:
    whole, worst = recoil.mean(axis=1), recoil.max(axis=1)
    spikes: Mask = (whole >= max(size, SPIKE_NOISE * np.median(whole))) | (
        worst >= max(LONE_POINT_SIZE, SPIKE_NOISE * np.median(worst))
    )
    return spikes


def _shake(recoil: Floats, has_shape: bool) -> Mask:
    """The rows amid others in which the whole track, or some point of it, mostly recoils too."""
    shake = np.zeros(len(recoil), np.bool_)
    for series, size in ((recoil.mean(axis=1), SHAKE_SIZE), (recoil.max(axis=1), LONE_SHAKE_SIZE)):
        level = np.median(sliding_window_view(np.pad(series, SHAKE_ROWS // 2), SHAKE_ROWS), axis=1)
        unusual = max(size, SHAKE_NOISE * np.percentile(level, 25))
        # Only a shape gives a measure that holds however noisy the rest of the track is.
        shake |= level >= (min(unusual, 2 * size) if has_shape else unusual)
    return shake


def _jumps(leaps: Floats) -> Mask:
    """Steps with no run-up and no run-out. One neighbour is spared, in case it is the way back."""
    around = sliding_window_view(np.pad(leaps, 2), 5)[:, [0, 1, 3, 4]]
    unusual = max(JUMP_SIZE, JUMP_STEPS * np.percentile(leaps, 95))
    jumps: Mask = (leaps >= unusual) & (leaps >= JUMP_NEIGHBOURS * np.sort(around)[:, -2])
    return jumps
