"""Stretches that were made up, and look like readings. A real reading has noise of its own."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from checks.rules.tracks.path import Path, differences, distance, lengths
from checks.rules.tracks.swaps import swap_rows
from checks.rules.views import joined
from checks.series import Floats, Mask, Span, runs

SHORTEST_S = 0.25
FEWEST_ROWS = 12
# The fourth difference of a cubic is zero. That of a real hand is over a tenth of its step.
ORDER = 4
SMOOTH_SHARE_OF_STEP = 0.02
ROUNDING_GAIN = 7
CONTRAST = 4
SAME_SHARE, SAME_SIZE_SHARE = 0.02, 0.005
NEIGHBOURS_IN_ORDER = 8
CUT_SIZE, CUT_CONTRAST = 0.2, 5
LONGEST_SPLICE_S = 3


def curves(path: Path) -> Iterator[tuple[Span, str]]:
    """Where the track moves with none of the noise that it has elsewhere, and along what."""
    points, stride = path.sound, path.stride
    if len(points) < FEWEST_ROWS * stride:
        return
    reach = ORDER * stride
    residue = differences(points, ORDER, stride)
    rough = np.median(lengths(residue), axis=1)
    step = np.median(lengths(points[reach:] - points[:-reach]), axis=1) / ORDER
    floor = ROUNDING_GAIN * _rounding(points)
    smooth = rough <= np.maximum(floor, SMOOTH_SHARE_OF_STEP * step)
    if not smooth.any() or not _has_noise(residue, ~smooth, stride):
        return
    noise = np.median(rough[~smooth])
    for start, stop in runs(smooth):
        # The first and last of the rows that lie on the curve are the readings that it joins.
        span = int(path.rows[start]) + 1, int(path.rows[stop + reach - 1])
        if stop - start < 2 or (stop + reach - start) * path.log.period_s < SHORTEST_S:
            continue
        # Rounding hides the noise of a hand that rests.
        moves = np.median(step[start:stop]) > floor / ROUNDING_GAIN
        if moves and noise >= CONTRAST * np.median(rough[start:stop]):
            bend = np.median(lengths(differences(points[start : stop + reach], 2, stride)))
            yield span, "straight lines" if bend <= floor else "a smooth curve"


def copies(path: Path) -> Iterator[Span]:
    """Where the track repeats another stretch to the noise, even if shifted or reversed."""
    if len(path.rows) < FEWEST_ROWS or not path.has_shape:
        return
    residue = differences(path.sound, ORDER)
    marks = residue.reshape(len(residue), -1)
    sizes = lengths(marks)
    telling = np.median(lengths(residue), axis=1) > ROUNDING_GAIN * _rounding(path.sound)
    twins = np.full(len(marks), -1)
    order = np.flatnonzero(telling)[np.argsort(sizes[telling])]
    for apart in range(1, NEIGHBOURS_IN_ORDER + 1):
        one, other = order[:-apart], order[apart:]
        alike = sizes[other] - sizes[one] < SAME_SIZE_SHARE * sizes[one]
        one, other = one[alike], other[alike]
        same = lengths(marks[one] - marks[other]) < SAME_SHARE * sizes[one]
        same &= np.abs(one - other) > ORDER
        twins[one[same]], twins[other[same]] = other[same], one[same]
    if (twins < 0).all() or not _has_noise(residue, telling, 1):
        return

    def seams(start: int, stop: int) -> float:
        return float(sizes[max(start - ORDER, 0) : start].sum() + sizes[stop : stop + ORDER].sum())

    for start, stop in joined(runs(twins >= 0), ORDER):
        theirs = twins[start:stop][twins[start:stop] >= 0]
        span = int(path.rows[start]), int(path.rows[stop + ORDER - 1]) + 1
        # The original runs on smoothly at both ends.
        is_copy = seams(start, stop) >= seams(theirs.min(), theirs.max() + 1)
        if is_copy and len(theirs) > ORDER and path.seconds(span) >= SHORTEST_S:
            yield span


def splices(path: Path, tracks: list[Path]) -> Iterator[Span]:
    """Where the track breaks off, runs on from somewhere else, and soon breaks off again."""
    if len(path.rows) < FEWEST_ROWS or not path.has_shape:
        return
    steps = np.diff(path.sound, axis=0)
    changes = distance(steps[1:], steps[:-1])
    # A break is one step that is unlike both of its neighbours, amid steps that are alike.
    windows = sliding_window_view(np.pad(changes, 4), 8)
    odd, around = windows[:, 3:5].min(axis=1), windows[:, [0, 1, 2, 5, 6, 7]].max(axis=1)
    breaks = (odd >= CUT_SIZE * path.size * path.coarseness**2) & (odd >= CUT_CONTRAST * around)
    rows = path.rows[1:][breaks & (np.diff(path.rows) == 1)].tolist()
    swaps = swap_rows(path, tracks) if len(rows) > 1 else set()
    used = -1
    for span in pairwise(row for row in rows if row not in swaps):
        if span[0] != used and SHORTEST_S <= path.seconds(span) <= LONGEST_SPLICE_S:
            used = span[1]
            yield span


def _has_noise(residue: Floats, rough: Mask, stride: int) -> bool:
    """Noise lasts and keeps changing sign, unlike the corners and curves of a simulated track."""
    turns = (residue[stride:] * residue[:-stride]).sum(axis=(1, 2)) < 0
    return any(
        stop - start > 2 * ORDER * stride and turns[start:stop].mean() > 0.5
        for start, stop in runs(rough[:-stride])
    )


def _rounding(points: Floats) -> float:
    """The step between the numbers that the track can hold: a decimal place, or a float's."""
    sample = points[:: max(len(points) // 200, 1)]
    finest = float(np.spacing(np.float32(np.abs(sample).max())))
    for places in range(7):
        step = 10.0**-places
        if step > 8 * finest and np.abs(sample - sample.round(places)).max() <= finest:
            return step
    return finest
