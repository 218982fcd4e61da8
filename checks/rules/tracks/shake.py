"""Shake that goes on and on. It is the track's own noise, so the hand's size must judge it."""

import math
from collections.abc import Iterator

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from checks.rules.tracks.path import Path, differences, lengths
from checks.rules.views import joined
from checks.series import Floats, Span

WINDOW_S = 3
FEWEST_ROWS = 8
# The deviation along each axis, as a share of the hand's radius: about 1.2 mm.
SHAKE_SIZE = 0.021
# Fingertips are noisier than the rest of a sound hand.
WORST_POINTS, WORST_FACTOR = 5, 2
# The quieter rows speak for a window, since a real movement pauses and shake does not.
QUIET_PERCENTILE = 30
# That percentile of the length of a vector of unit normal deviates, by its dimensions.
QUIET_LENGTH = {2: 0.845, 3: 1.193}
ORDER = 3
# Some trackers let bones waver as the fingers move.
BONE_FACTOR = 1.5


def steady_shakes(path: Path) -> Iterator[tuple[Span, float]]:
    """Runs of `path.rows` that shake steadily, each with the deviation in the track's units."""
    if path.layout.kind != "hand" or not path.has_shape:
        return
    stride = path.stride
    if len(path.rows) < FEWEST_ROWS + ORDER * stride:
        return
    period_s = float(np.median(np.diff(path.rows))) * path.log.period_s
    window = max(round(WINDOW_S / (period_s or 1)), 2 * FEWEST_ROWS)
    gain = math.sqrt(math.comb(2 * ORDER, ORDER)) * QUIET_LENGTH[path.layout.dimensions]
    noise = lengths(differences(path.sound, ORDER, stride)) / gain
    window = min(window, len(noise))
    starts = np.unique(
        np.append(np.arange(0, len(noise) - window, window // 4), len(noise) - window)
    )
    levels = np.sort(_quiet(noise, starts, window), axis=1)
    level = np.maximum(
        np.median(levels, axis=1), levels[:, -WORST_POINTS:].mean(axis=1) / WORST_FACTOR
    )
    level /= path.coarseness**1.5
    if path.skeleton and path.tracked.all() and path.layout.units in ("world", "camera"):
        level = np.maximum(level, _in_bones(path, starts, window))
    shaking = level >= SHAKE_SIZE * path.size
    spans = [(start, start + window + ORDER * stride) for start in starts[shaking].tolist()]
    for start, stop in joined(spans, 0):
        within = shaking & (starts >= start) & (starts < stop)
        yield (start, stop), float(np.median(levels[within, -WORST_POINTS:]))


def _in_bones(path: Path, starts: NDArray[np.intp], window: int) -> Floats:
    """The deviation that the bones' lengths show. No movement changes those, at any rate."""
    inner, outer = np.array(path.skeleton.bones if path.skeleton else []).T
    changes = np.abs(np.diff(lengths(path.sound[:, outer] - path.sound[:, inner]), axis=0))
    # Two ends in two rows, and the same percentile of one deviate's size.
    level: Floats = np.median(_quiet(changes, starts, window), axis=1) / (2 * 0.385)
    return level / BONE_FACTOR


def _quiet(noise: Floats, starts: NDArray[np.intp], window: int) -> Floats:
    """Windows by points."""
    windows = sliding_window_view(noise, window, axis=0)[starts]
    quiet: Floats = np.percentile(windows, QUIET_PERCENTILE, axis=2)
    return quiet
