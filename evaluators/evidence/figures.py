"""Tracks drawn over a frame, as the experts' player draws them, and what a model is told."""

from collections.abc import Sequence

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from evaluators.evidence.cache import digest
from judgments.tracks import Figure

LEFT, OTHER, OBJECT, EDGE = (90, 180, 255), (140, 255, 90), (255, 122, 217), (0, 0, 0)
# Lines are a pixel wide for so many of the frame's longer side.
PIXELS_A_WIDTH = 450
# In lines' widths.
DASH, JOINT, RING = 4, 1.5, 2.5
LETTERS_ACROSS, SMALLEST_LETTER = 36, 11
Point = tuple[float, float]

EXPLANATION = (
    "A tracker's estimates are drawn over this episode's frames. They are not part of the scene or "
    "of the recording. The left hand is a blue skeleton with dashed lines, marked L. The right "
    "hand is a green one with solid lines, marked R. An object is pink squares, with its name. "
    "Hollow joints and thin lines mean that the tracker's confidence is low. A skeleton should lie "
    "on its hand and move with it, though some offset is usual, and more near the camera. Where a "
    "hand has no skeleton, the tracker gave none. Judge what was done from the scene, not from the "
    "drawing."
)


def key_of(figures: Sequence[Figure]) -> str:
    """A digest of all that `draw` would show."""
    return digest(
        [(f.label, f.kind, f.bones, f.points.tolist(), f.doubted.tolist()) for f in figures]
    )


def draw(frame: Image.Image, figures: Sequence[Figure]) -> Image.Image:
    """A copy of the frame, with each figure at the first of its times."""
    frame = frame.convert("RGB")
    for figure in figures:
        _draw(ImageDraw.Draw(frame), frame.size, figure)
    return frame


def _draw(pen: ImageDraw.ImageDraw, size: tuple[int, int], figure: Figure) -> None:
    is_object, is_left = figure.kind == "object", figure.side == "left"
    colour = OBJECT if is_object else LEFT if is_left else OTHER
    width, doubted = max(round(max(size) / PIXELS_A_WIDTH), 1), figure.doubted[0]
    # Pillow numbers a pixel by its centre.
    placed = enumerate((figure.points[0] * size - 0.5).tolist())
    points = {number: (x, y) for number, (x, y) in placed if np.isfinite(x)}
    for a, b in figure.bones:
        if a in points and b in points:
            for piece in _dashes(points[a], points[b], DASH * width if is_left else np.inf):
                if doubted[a] or doubted[b]:
                    pen.line(piece, colour, 1)
                else:
                    pen.line(piece, EDGE, width + 2)
                    pen.line(piece, colour, width)
    shape = pen.rectangle if is_object else pen.ellipse
    for number, (x, y) in points.items():
        radius = width * (RING if doubted[number] or is_object else JOINT)
        fill = None if doubted[number] else colour
        shape((x - radius, y - radius, x + radius, y + radius), fill, colour)
    inside = [n for n, (x, y) in points.items() if 0 <= x < size[0] and 0 <= y < size[1]]
    if inside:
        x, y = points[figure.anchor if figure.anchor in inside else inside[0]]
        letter = max(max(size) // LETTERS_ACROSS, SMALLEST_LETTER)
        corner = min(x + 0.4 * letter, size[0] - letter), min(y, size[1] - 1.3 * letter)
        font = ImageFont.load_default(letter)
        pen.text(corner, figure.label, colour, font, stroke_width=width, stroke_fill=EDGE)


def _dashes(start: Point, end: Point, dash: float) -> list[list[Point]]:
    """An odd number of equal steps, of which every other is drawn, so both ends have a dash."""
    steps = 2 * round(float(np.hypot(end[0] - start[0], end[1] - start[1])) / dash / 2) + 1
    stops = [(x, y) for x, y in np.linspace(start, end, steps + 1).tolist()]
    return [stops[step : step + 2] for step in range(0, steps, 2)]
