"""Stills put together as one JPEG. Headings go above a frame, never over it."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from PIL import Image, ImageDraw, ImageFont

from evaluators.evidence import figures, jpegs, stills
from evaluators.evidence.layout import Layout, Size, Tile
from judgments.tracks import Figure

QUALITIES = (jpegs.QUALITY, 70, 50, 30)
# Eighty pictures of this size, in base64, still fit in a request of 32 MB.
MOST_BYTES = 280_000
BACKGROUND, ABSENT = (0, 0, 0), (128, 128, 128)
STAMP, WORDS = (255, 235, 90), (255, 255, 255)
MARGIN = 3
LONGEST_NAME = 80


class _View(NamedTuple):
    tile: Tile
    heading: Image.Image
    still: bytes | None
    over: Sequence[Figure]


def draw(
    layout: Layout,
    stamps: Sequence[str],
    names: Sequence[tuple[int, str]],
    frames: Sequence[Sequence[bytes | None]],
    over: Sequence[Sequence[Sequence[Figure]]] = (),
) -> bytes:
    """One JPEG of `frames`, by moment and then view. `names` has each view's number and name.

    `over` has the tracks to draw on each frame, in the same order.
    """
    over = over or [[()] * len(names)] * len(frames)
    height = layout.heading
    views = [
        _View(tile, _heading(stamp, *name, (tile.room, height)), still, drawn)
        for tiles, stamp, moment, tracks in zip(layout.tiles, stamps, frames, over, strict=True)
        for tile, name, still, drawn in zip(tiles, names, moment, tracks, strict=True)
    ]
    if (column := _column(layout, views)) and len(column) <= MOST_BYTES:
        return column
    canvas = Image.new("RGB", layout.size, BACKGROUND)
    for tile, heading, still, drawn in views:
        frame = stills.decode(still, tile.size) if still else _absent(tile.size, height)
        canvas.paste(figures.draw(frame, drawn) if drawn else frame, (tile.left, tile.top))
        canvas.paste(heading, (tile.left, tile.top - height))
    for quality in QUALITIES:
        if len(picture := jpegs.encode(canvas, quality)) <= MOST_BYTES:
            break
    return picture


def _column(layout: Layout, views: Sequence[_View]) -> bytes | None:
    """Views at their own size, one above another, need no second compression."""
    parts, heights = [], []
    for tile, heading, still, drawn in views:
        if not still or drawn or tile.size[0] != layout.size[0]:
            return None
        parts += [jpegs.encode(heading), still]
        heights += [layout.heading, tile.size[1]]
    return jpegs.stacked(parts, heights) if sum(heights) == layout.size[1] else None


@lru_cache(maxsize=256)
def _heading(stamp: str, number: int, name: str, size: Size) -> Image.Image:
    (width, height), heading = size, Image.new("RGB", size, BACKGROUND)
    time = _lettering(stamp, height)
    heading.paste(STAMP, (MARGIN, 0), time)
    title = _title(number, name, height, width - time.width - 4 * MARGIN)
    heading.paste(WORDS, (time.width + 3 * MARGIN, 0), title)
    return heading


def blank(size: Size) -> Image.Image:
    return Image.new("RGB", size, ABSENT)


def _absent(size: Size, height: int) -> Image.Image:
    image, words = blank(size), _lettering("no frame", height)
    image.paste(WORDS, ((size[0] - words.width) // 2, (size[1] - height) // 2), words)
    return image


@lru_cache(maxsize=256)
def _title(number: int, name: str, height: int, room: int) -> Image.Image:
    """A long name loses its beginning, which cameras share: `observation.images.`."""
    name, font = " ".join(name.split())[-LONGEST_NAME:], _font(height)
    parts = [name[part.start() :] for part in re.finditer(r"[^./]+", name)]
    tails = [f"...{name[start:]}" for start in range(1, len(name) - 3)]
    titles = [*(f"[{number}] {short}" for short in (name, *parts, *tails)), f"[{number}]"]
    return _lettering(next((t for t in titles if font.getlength(t) <= room), ""), height)


@lru_cache(maxsize=1024)
def _lettering(text: str, height: int) -> Image.Image:
    font = _font(height)
    mask = Image.new("L", (round(font.getlength(text)) + 1, height))
    ImageDraw.Draw(mask).text((0, height // 2), text, fill=255, font=font, anchor="lm")
    return mask


@lru_cache
def _font(height: int) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    """Pillow's own, so that no machine's fonts change a request."""
    return ImageFont.load_default(round(height * 0.8))
