"""Draws an attempt as the side camera would see it."""

from collections.abc import Iterator

import numpy as np
from PIL import Image, ImageDraw

from keepset.demo.physics import (
    BIN_HEIGHT,
    BIN_WALL,
    BIN_WIDTH,
    HAND,
    SHOULDER,
    TABLE_Y,
    WIDEST_GRIP,
    Attempt,
    Floats,
    elbow_and_wrist,
)

WIDTH, HEIGHT = 320, 240
# Pillow draws hard edges, so a picture is drawn larger and then shrunk.
OVERSAMPLING = 2
# Nothing is drawn further than this from a joint or from the block's centre.
REACH = 23

BLOCKS = {"red": "#dc4437", "green": "#2e9e5b", "blue": "#2f6fdd", "purple": "#8e4fd0"}
WALLS = ("#e9eef3", "#f1ede4", "#e6efe9", "#eeeaf2")
TABLES = ("#c9a67b", "#b9926a", "#a9b1b8")
BINS = (("#3d7a85", "#bcd6da"), ("#5c6b80", "#ccd3dd"), ("#8a6d3b", "#e2d5b8"))
LINK, JOINT, CAP = "#f2a03d", "#343c48", "#c5ccd6"


class Canvas:
    """Shapes in the scene's own pixels."""

    def __init__(self, image: Image.Image, left: int = 0, top: int = 0) -> None:
        self.image, self._corner = image, (left, top, left, top)
        self._draw = ImageDraw.Draw(image)

    def box(self, x: float, top: float, width: float, height: float, fill: str) -> None:
        self._draw.rectangle(self._scaled(x - width / 2, top, x + width / 2, top + height), fill)

    def disc(self, centre: Floats, radius: float, fill: str) -> None:
        x, y = centre.tolist()
        self._draw.ellipse(self._scaled(x - radius, y - radius, x + radius, y + radius), fill)

    def bar(self, start: Floats, end: Floats, width: int, fill: str) -> None:
        self._draw.line(self._scaled(*start.tolist(), *end.tolist()), fill, width * OVERSAMPLING)

    def _scaled(self, *edges: float) -> list[float]:
        return [OVERSAMPLING * (a - b) for a, b in zip(edges, self._corner, strict=True)]


def film(attempt: Attempt, colour: str, rng: np.random.Generator) -> Iterator[Image.Image]:
    backdrop, size = _backdrop(attempt.bin_x, rng), attempt.block_size
    still = backdrop.reduce(OVERSAMPLING)
    for pose, (x, y) in zip(attempt.pose, attempt.block, strict=True):
        # Only the part of the picture that holds the arm and the block is drawn again.
        elbow, wrist = elbow_and_wrist(pose)
        points = np.array([SHOULDER, elbow, wrist, wrist + np.array([0, HAND - REACH]), (x, y)])
        left, top = (points.min(0) - REACH).astype(int).tolist()
        right, bottom = (points.max(0) + REACH).astype(int).tolist()
        part = backdrop.crop(
            (left * OVERSAMPLING, top * OVERSAMPLING, right * OVERSAMPLING, bottom * OVERSAMPLING)
        )
        canvas = Canvas(part, left, top)
        canvas.box(x, y - size / 2, size, size, BLOCKS[colour])
        _draw_arm(canvas, pose)
        frame = still.copy()
        frame.paste(part.reduce(OVERSAMPLING), (left, top))
        yield frame


def _backdrop(bin_x: float, rng: np.random.Generator) -> Image.Image:
    wall, table = rng.choice(WALLS), rng.choice(TABLES)
    outside, inside = rng.choice(BINS)
    canvas = Canvas(Image.new("RGB", (WIDTH * OVERSAMPLING, HEIGHT * OVERSAMPLING), wall))
    for y in range(18, TABLE_Y - 10, 24):
        for x in range(16, WIDTH, 24):
            canvas.disc(np.array([x, y]), 1, "#d0d4d8")
    canvas.box(WIDTH / 2, TABLE_Y, WIDTH, HEIGHT - TABLE_Y, "#59616b")
    canvas.box(WIDTH / 2, TABLE_Y, WIDTH, 14, table)
    rim = TABLE_Y - BIN_HEIGHT
    canvas.box(bin_x, rim, BIN_WIDTH, BIN_HEIGHT, outside)
    canvas.box(bin_x, rim, BIN_WIDTH - 2 * BIN_WALL, BIN_HEIGHT - BIN_WALL, inside)
    canvas.box(SHOULDER[0], SHOULDER[1], 18, TABLE_Y - SHOULDER[1], "#6b7583")
    canvas.box(SHOULDER[0], TABLE_Y - 8, 44, 8, JOINT)
    return canvas.image


def _draw_arm(canvas: Canvas, pose: Floats) -> None:
    elbow, wrist = elbow_and_wrist(pose)
    (x, y), grip = wrist, pose[-1] * WIDEST_GRIP
    canvas.bar(SHOULDER, elbow, 14, LINK)
    canvas.bar(elbow, wrist, 11, LINK)
    canvas.box(x, y, 8, 12, JOINT)
    canvas.box(x, y + 11, WIDEST_GRIP + 8, 6, JOINT)
    for side in (-1, 1):
        canvas.box(x + side * (grip / 2 + 2), y + 16, 4, HAND - 16, JOINT)
    for centre, radius in (SHOULDER, 12), (elbow, 10), (wrist, 8):
        canvas.disc(centre, radius, JOINT)
        canvas.disc(centre, radius / 2.5, CAP)
