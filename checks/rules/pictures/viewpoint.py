"""Does a camera keep its point of view? Told from its thumbnails, tile by tile."""

import numpy as np
from numpy.typing import NDArray

from checks.latest import cache_latest
from checks.measurements import Footage
from checks.series import Floats, Mask

TILE = 4
LEAST_TEXTURE = 4.0
"""The spread of grey levels from which a tile shows enough to be recognised."""
SAME_TILE = 0.95
FEWEST_TILES = 6
UPSET_SHARE = 0.7
CHANCE_SHARE = 0.05
STEADY_SHARE = 0.75
CALM_RANK = 30
SWAY = 0.008
"""1 less the correlation of a tile with itself a still later."""


class Tiles:
    """Each still as a grid of patterns, which a change of light leaves as they are."""

    def __init__(self, stills: NDArray[np.uint8]) -> None:
        count, height, width = stills.shape
        grid = stills.reshape(count, height // TILE, TILE, width // TILE, TILE).swapaxes(2, 3)
        cells = grid.reshape(count, -1, TILE * TILE).astype(np.float32)
        cells -= cells.mean(2, keepdims=True)
        spread = np.sqrt(np.square(cells).mean(2))
        self.patterns = cells / (spread[..., None] * TILE + 1e-3)
        self.textured = spread >= LEAST_TEXTURE

    def same(self, a: int | slice, b: int | slice) -> Mask:
        same: Mask = (self.patterns[a] * self.patterns[b]).sum(-1) >= SAME_TILE
        return same

    def keeps_anything(self, a: int, b: int) -> bool:
        """Whether some part is still in place, even one as faint as the grain of a table."""
        return bool(self.same(a, b).mean() > CHANCE_SHARE)

    def upset(self, lag: int = 1, share: float = UPSET_SHARE) -> Mask:
        """For each still, whether this share of what it shows is elsewhere `lag` stills later."""
        now, later = slice(-lag), slice(lag, None)
        textured = self.textured[now] | self.textured[later]
        moved = (textured & ~self.same(now, later)).sum(1)
        upset: Mask = (moved >= share * textured.sum(1)) & (moved >= FEWEST_TILES)
        return upset


@cache_latest
def is_steady(camera: Footage) -> bool:
    """Whether the background stays put for most of the time, whatever the camera is called."""
    if camera.mount == "wrist" or len(camera.stills) < 2:
        return False
    return bool(1 - Tiles(camera.stills).upset().mean() >= STEADY_SHARE)


def sways(camera: Footage) -> bool:
    """Whether even the calmest parts of the view never quite rest, as on a head or in a hand."""
    tiles = Tiles(camera.stills)
    unlike = 1 - (tiles.patterns[1:] * tiles.patterns[:-1]).sum(-1)
    pairs = zip(unlike, tiles.textured[1:], strict=True)
    calm = [np.percentile(each[textured], CALM_RANK) for each, textured in pairs if textured.any()]
    return bool(calm and np.median(calm) >= SWAY)


def shift(before: Floats, after: Floats) -> tuple[float, float]:
    """How far a view slid, as a share of its width, and how well sliding explains it, to 1."""
    height, width = before.shape
    taper = np.outer(np.hanning(height), np.hanning(width)) ** 0.5
    a, b = (np.fft.rfft2((still - still.mean()) * taper) for still in (before, after))
    cross = b * a.conj()
    match = np.fft.fftshift(np.fft.irfft2(cross / (np.abs(cross) + 1e-6), before.shape))
    y, x = np.unravel_index(match.argmax(), match.shape)
    near = np.roll(match, (1 - int(y), 1 - int(x)), (0, 1))[:3, :3].clip(0)
    weight = near.sum() + 1e-6
    down = y - height // 2 + near.sum(1) @ [-1, 0, 1] / weight
    across = x - width // 2 + near.sum(0) @ [-1, 0, 1] / weight
    return float(np.hypot(down, across) / width), float(np.sqrt(np.square(near).sum()))
