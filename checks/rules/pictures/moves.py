"""When a mounted camera's view moved for good."""

import numpy as np
from numpy.typing import NDArray

from checks.measurements import Footage
from checks.rules.pictures.viewpoint import FEWEST_TILES, STEADY_SHARE, UPSET_SHARE, Tiles, shift
from checks.rules.views import blank
from checks.series import Mask, Span, runs

SEARCHES = ((1, UPSET_SHARE), (1, 0.6), (3, UPSET_SHARE))
"""Lags in stills, and shares of tiles upset: for a plain slip, a slight one and a slow one."""
SETTLED = 3
LOST_SHARE = 0.6
ANCHORED_SHARE = 0.25
SLIDE_MATCH = 0.4
LEAST_SLIP = 0.006
CLEAR_MOTION = 12


def slips(camera: Footage) -> list[tuple[Span, float | None]] | None:
    """When the view moved for good, and how far if it slid. None for a camera that roams."""
    if camera.mount == "wrist":
        return None
    seen = ~blank(camera)[camera.still_frames]
    stills, frames = camera.stills[seen], np.array(camera.still_frames)[seen]
    if len(stills) <= SETTLED:
        return []
    tiles = Tiles(stills)
    for lag, share in SEARCHES:
        moves = [(start, stop - 1 + lag) for start, stop in runs(tiles.upset(lag, share))]
        if not _rests_between(tiles, moves, lag) or not _watches(camera, frames, moves):
            if (lag, share) == SEARCHES[0]:
                return None
            continue
        found: list[tuple[Span, float | None]] = []
        for before, after in moves:
            if after + 1 < len(stills) and _lost(tiles, before, after):
                distance, match = shift(*(np.median(stills[at], 0) for at in _sides(before, after)))
                span = _narrowed(camera, (int(frames[before]), int(frames[after]) + 1))
                if match >= SLIDE_MATCH and distance >= LEAST_SLIP:
                    found.append((span, distance))
                elif not tiles.keeps_anything(before, after):
                    found.append((span, None))
        if found:
            return found
    return []


def _rests_between(tiles: Tiles, moves: list[Span], lag: int) -> bool:
    """A mounted camera spends most of its time at rest, and is upset seldom."""
    count = len(tiles.patterns)
    moving = sum(after - before for before, after in moves)
    return (
        moving <= max((1 - STEADY_SHARE) * count, 2) + 2 * (lag - 1)
        and len(moves) <= 3 + count // 40
    )


def _watches(camera: Footage, frames: NDArray[np.intp], moves: list[Span]) -> bool:
    """Whether things move in a view that holds. A camera on an arm sees motion only by moving."""
    own = np.zeros(camera.count, bool)
    for before, after in moves:
        own[frames[before] : frames[after] + 1] = True
    regions = np.sort(camera.region_change, axis=1)
    local = (np.array(camera.peak_change) >= CLEAR_MOTION) & (regions[:, -1] >= 4 * regions[:, 3])
    return not moves or (local & ~own).sum() >= max(own.sum() / 2, 0.15 * camera.count)


def _lost(tiles: Tiles, before: int, after: int) -> bool:
    """Whether the background that held before, and holds after, is not the same one."""
    held = [_background(tiles, stills) for stills in _sides(before, after)]
    for background, still in zip(held, (before, after), strict=True):
        if background.sum() < max(FEWEST_TILES, ANCHORED_SHARE * tiles.textured[still].sum()):
            return False
    kept = tiles.same(before, slice(after, None))[:, held[0]].mean(1)
    return bool(kept.max() <= 1 - LOST_SHARE)


def _sides(before: int, after: int) -> tuple[slice, slice]:
    return slice(max(before - SETTLED, 0), before + 1), slice(after, after + SETTLED + 1)


def _background(tiles: Tiles, stills: slice) -> Mask:
    held: Mask = (tiles.same(stills.start, stills) & tiles.textured[stills]).all(0)
    return held


def _narrowed(camera: Footage, span: Span) -> Span:
    """The frames of the span in which the whole picture moves."""
    start, stop = span
    change = np.median(camera.region_change[start + 1 : stop], axis=1)
    moving = np.flatnonzero(change >= change.max() / 4)
    return start + int(moving[0]), start + int(moving[-1]) + 2
