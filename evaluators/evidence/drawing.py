"""Stills put together as one JPEG. Words go above a frame, never over it."""

import re
from collections.abc import Sequence
from functools import lru_cache
from io import BytesIO

from PIL import Image, ImageDraw, ImageFont

from evaluators.evidence import stills
from evaluators.evidence.layout import Layout, Size

QUALITY = 85
BACKGROUND, ABSENT = (0, 0, 0), (128, 128, 128)
STAMP, WORDS = (255, 235, 90), (255, 255, 255)
MARGIN = 3
LONGEST_NAME = 80


def draw(
    layout: Layout,
    stamps: Sequence[str],
    names: Sequence[tuple[int, str]],
    jpegs: Sequence[Sequence[bytes | None]],
) -> bytes:
    """`names` has each view's number and name. `jpegs` goes by moment, then by view."""
    canvas, height = Image.new("RGB", layout.size, BACKGROUND), layout.heading
    for tiles, stamp, views in zip(layout.tiles, stamps, jpegs, strict=True):
        time = _lettering(stamp, height)
        for tile, (number, name), jpeg in zip(tiles, names, views, strict=True):
            frame = stills.decode(jpeg, tile.size) if jpeg else _absent(tile.size, height)
            canvas.paste(frame, (tile.left, tile.top))
            canvas.paste(STAMP, (tile.left + MARGIN, tile.top - height), time)
            title = _title(number, name, height, tile.room - time.width - 4 * MARGIN)
            canvas.paste(WORDS, (tile.left + time.width + 3 * MARGIN, tile.top - height), title)
    picture = BytesIO()
    canvas.save(picture, "JPEG", quality=QUALITY)
    return picture.getvalue()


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
