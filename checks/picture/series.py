"""The arithmetic of the meter, on a block of consecutive frames.

Each function gives a value for every frame, and treats the block's ends as the video's.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from checks.picture.sampling import Pixels

PERCENTILES = np.array([1, 25, 50, 75, 99])
WHITE = 248
EDGE_REACH = 1 / 32
"""The widest edge that is told apart, as a share of the longer side."""
SEAM_REACH = 3
STRAY_REACH = 3
"""Damage is looked for between frames up to this far to either side."""

Values = NDArray[np.float32]
Series = dict[str, NDArray[Any]]


def light(small: Pixels) -> Series:
    cells = np.sort(small[:, ::2, ::2].reshape(len(small), -1), kind="stable")
    return {
        "levels": cells[:, PERCENTILES * cells.shape[1] // 100],
        "clipped": (cells >= WHITE).mean(1, np.float32),
        "region_light": pooled(small, 3, 4).reshape(-1, 12),
    }


def motion(small: Pixels, first: Pixels) -> Series:
    change = _distance(small, _shifted(small, -1))
    regions = pooled(change, 3, 4).reshape(-1, 12)
    shapes = _shapes(small)
    return {
        "change": regions.mean(1),
        "peak_change": change.max((1, 2)),
        "region_change": regions,
        "unlike_last": _unlike(shapes, _shifted(shapes, -1)),
        "unlike_first": _unlike(shapes, _shapes(first[None])),
        "stray": np.stack([_stray(small, reach) for reach in (1, STRAY_REACH)], axis=1),
    }


def change_maps(small: Pixels) -> Pixels:
    """The mean change in each square of four pixels."""
    change = _distance(small, _shifted(small, -1)).astype(np.uint16)
    pairs = change[:, ::2] + change[:, 1::2]
    means: Pixels = ((pairs[..., ::2] + pairs[..., 1::2] + 2) // 4).astype(np.uint8)
    return means


def detail(rows: Pixels, columns: Pixels) -> Series:
    longest = max(rows.shape[1], columns.shape[1])
    reach = max(round(longest * EDGE_REACH), 2)
    widths, seams = [], []
    for lines in (rows, columns):
        # numpy reduces quickly only over an outer axis with much inside it.
        along = np.ascontiguousarray(lines.transpose(1, 0, 2))
        steps = _distance(along[1:], along[:-1])
        span = min(reach, len(along) - 1)
        rises = _distance(along[span:], along[:-span])
        widths.append(_strength(rises) / _strength(steps))
        seams.append(_seam(steps))
    # Motion smears the edges of one direction, and a lens those of both.
    return {"edge_width": np.minimum(*widths) * 1000 / longest, "seam": np.maximum(*seams)}


def warmth(colours: Pixels) -> Values:
    red, blue = (pooled(colours[..., channel], 3, 4).reshape(-1, 12) for channel in (0, 2))
    return red - blue


def pooled(frames: Pixels, down: int, across: int) -> Values:
    """The mean of each cell in a grid."""
    count, height, width = frames.shape
    bands = frames.reshape(count, down, -1, width).sum(2, np.uint16).astype(np.float32)
    weights = np.full(width // across, down * across / (height * width), np.float32)
    means: Values = np.einsum("fdac,c->fda", bands.reshape(count, down, across, -1), weights)
    return means


def _distance(a: Pixels, b: Pixels) -> Pixels:
    distance: Pixels = np.maximum(a, b) - np.minimum(a, b)
    return distance


def _shifted(frames: NDArray[Any], by: int) -> NDArray[Any]:
    return frames.take(np.arange(len(frames)) + by, axis=0, mode="clip")


def _shapes(small: Pixels) -> Values:
    """Each picture without its brightness and contrast, as a vector of length 1, or 0 if flat."""
    cells = small.reshape(len(small), -1).astype(np.float32)
    cells -= cells.mean(1, keepdims=True)
    cells /= np.sqrt(np.einsum("fc,fc->f", cells, cells))[:, None] + 1e-3
    return cells


def _unlike(a: Values, b: Values) -> Values:
    apart = a - b
    halved: Values = np.einsum("fc,fc->f", apart, apart) / 2
    return halved


def _stray(small: Pixels, reach: int) -> Values:
    """A thing in motion passes from one neighbour's shade to the other's. Damage lies outside."""
    before, after = _shifted(small, -reach), _shifted(small, reach)
    between = np.minimum(np.maximum(small, np.minimum(before, after)), np.maximum(before, after))
    worst: Values = pooled(_distance(small, between), 6, 2).max((1, 2))
    return worst


def _strength(differences: Pixels) -> Values:
    """The size of the largest difference in each line, with most weight on the strong lines."""
    strength: Values = np.sqrt(np.square(differences.max(0), dtype=np.float32).mean(1) + 1)
    return strength


def _seam(steps: Pixels) -> Values:
    """A step shared by the lines at one place, but not beside it, nor in neighbouring frames."""
    # Roots favour a step in every line over a large one in a few.
    shared = np.square(np.einsum("pfl->pf", np.sqrt(steps, dtype=np.float32)) / steps.shape[2])
    beside = np.maximum(_shifted(shared, -SEAM_REACH), _shifted(shared, SEAM_REACH)).T
    shared = shared.T
    lasting = np.maximum(_shifted(shared, -1), _shifted(shared, 1))
    seam: Values = (shared - np.maximum(beside, lasting)).max(1, initial=0)
    return seam
