"""Does a mask keep to its object? An object comes into view, or is covered, over several frames."""

from collections.abc import Iterator

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from checks.findings import Finding, Outcome
from checks.measurements import Logbook, Measurements, Trace
from checks.rules.tracks.path import untracked
from checks.series import Floats

FEWEST_ROWS = 10
FACTOR = 1.3
UNUSUAL_STEP = 5
NEIGHBOURS = 3
# A hand that opens can grow by half in a frame, so such a change must come out of nowhere.
NATURAL_FACTOR, NATURAL_NEIGHBOURS = 1.6, 12
# A sliver of a mask doubles easily, so a change must also count beside the mask's usual area.
SHARE_OF_USUAL = 0.15


def mask_jump(episode: Measurements) -> Iterator[Outcome]:
    yield from untracked("mask_jump", episode, "mask_area")
    for log in episode.logs:
        for trace in log.traces:
            if trace.role == "mask_area":
                for area in trace.values.astype(np.float64).T:
                    yield from _findings(log, trace, area)


def _findings(log: Logbook, trace: Trace, area: Floats) -> Iterator[Finding]:
    rows = np.flatnonzero(np.isfinite(area) & (area >= 0))
    area = area[rows]
    if len(rows) < FEWEST_ROWS or not area.any():
        return
    jumps = [at for at in _jumps(area) if rows[at] - rows[at - 1] <= 2]
    while jumps:
        start = jumps.pop(0)
        before, after = area[start - 1], area[start]
        returns = bool(jumps) and (area[jumps[0]] - area[jumps[0] - 1]) * (after - before) < 0
        last = jumps.pop(0) if returns else start
        ending = ", and later leaps back" if returns else ""
        yield Finding.at(
            log,
            (int(rows[start - 1]), int(rows[last]) + 1),
            check="mask_jump",
            level="flag",
            stream=trace.name,
            message=f"The mask's area leaps from {before:.4g} to {after:.4g} in a frame{ending}.",
            expected="An area that changes gradually.",
            remedy="Segment the stretch again: the mask has lost its object, or taken in another.",
            value=round(float(after / before), 3) if before else None,
        )


def _jumps(area: Floats) -> list[int]:
    steps = np.abs(np.diff(area))
    smaller, larger = np.minimum(area[1:], area[:-1]), np.maximum(area[1:], area[:-1])
    around = sliding_window_view(np.pad(steps, 3), 7)[:, [0, 1, 2, 4, 5, 6]]
    isolation = np.where(larger >= NATURAL_FACTOR * smaller, NEIGHBOURS, NATURAL_NEIGHBOURS)
    sudden = (
        (larger >= FACTOR * smaller)
        & (steps >= SHARE_OF_USUAL * np.median(area[area > 0]))
        & (steps >= UNUSUAL_STEP * np.median(steps))
        & (steps >= isolation * np.sort(around)[:, -2])
    )
    # A mask that flickers has neighbours as large as itself, but it keeps doubling back.
    signed = np.diff(area)
    recoils = np.append(signed[1:] * signed[:-1] < 0, False)
    violent = (larger >= FACTOR**2 * smaller) & (steps >= np.median(area[area > 0]) / 2)
    flickers = violent & np.append(violent[1:], False) & recoils
    return [
        int(at) + 1 for at in np.flatnonzero(sudden | flickers | np.append(False, flickers[:-1]))
    ]
