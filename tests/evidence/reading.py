"""Reads the numbers that `tests.footage.scene` drew back out of a picture's pixels."""

from io import BytesIO
from itertools import product

import numpy as np
from PIL import Image

from evaluators.evidence.layout import arrange
from tests.footage import BIT_PX, BITS, HEIGHT, WIDTH


def numbers_in(picture, sizes=None):
    """The frame numbers in a `Picture` or its JPEG: one flat list, moment after moment.

    A moment has a number for each view, and None for a view that is absent.

    `sizes` has each view's (width, height), if the scene was resized or there are more than four.
    """
    image = Image.open(BytesIO(getattr(picture, "jpeg", picture)))
    rigs = [tuple(sizes)] if sizes else [((WIDTH, HEIGHT),) * count for count in range(1, 5)]
    layouts = (arrange(*how) for how in product(rigs, (1, 16), ("high", "low")))
    layout = next((layout for layout in layouts if layout.size == image.size), None)
    assert layout, f"No tiling of these views is {image.size}: give their `sizes`."
    return [number_in(_cut(image, tile)) for tiles in layout.tiles for tile in tiles]


def number_in(frame):
    """The number of one frame, given as a PIL image of any size. None if it is grey."""
    row = np.asarray(frame.convert("L"), int)[int(frame.height * BIT_PX / 2 / HEIGHT)]
    levels = row[((np.arange(BITS) + 0.5) * frame.width / BITS).astype(int)]
    if (abs(levels - 128) < 24).all():
        return None
    assert (abs(levels - 128) > 64).all(), "This is not a numbered frame, or it is not upright."
    return int((levels > 128) @ (1 << np.arange(BITS)))


def _cut(image, tile):
    return image.crop((tile.left, tile.top, tile.left + tile.size[0], tile.top + tile.size[1]))
