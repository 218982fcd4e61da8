"""Where each view of each moment lies in a picture, and how large."""

import math
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

from evaluators.evidence.jpegs import ROW
from evaluators.evidence.pictures import Detail

Size = tuple[int, int]
# Across and down. A heading already parts a view from the one above.
VIEW_GAP, MOMENT_GAP = (2, 0), (8, 8)
WIDE_VIEW = 480
# Room for a stamp.
NARROWEST = 64
SMALLEST_VIEW = 16
LOW_VIEW_SIDES = (160, 320)


@dataclass(frozen=True)
class Limit:
    side: int
    pixels: int


# Anthropic shrinks what is above the high limit, and OpenAI a low picture to 512 by 512.
LOW, HIGH = Limit(768, 512 * 512), Limit(1568, 1_150_000)
# Anthropic refuses more than this, in a request with many pictures.
UTMOST = Limit(2000, 2000 * 2000)


@dataclass(frozen=True)
class Tile:
    """A frame's place. Its heading lies just above, and may be as wide as `room`."""

    left: int
    top: int
    size: Size
    room: int


@dataclass(frozen=True)
class Layout:
    size: Size
    heading: int
    # By moment, then by view.
    tiles: tuple[tuple[Tile, ...], ...]


@dataclass(frozen=True)
class _Grid:
    sizes: tuple[Size, ...]
    moments: int
    views_across: int
    moments_across: int

    @property
    def cell(self) -> Size:
        widths, heights = zip(*self.sizes, strict=True)
        return max(NARROWEST, *widths), max(heights) + self.heading

    @property
    def heading(self) -> int:
        return ROW * (2 if max(width for width, _ in self.sizes) >= WIDE_VIEW else 1)

    @property
    def block(self) -> Size:
        return _extent(self.cell, len(self.sizes), self.views_across, VIEW_GAP)

    @property
    def size(self) -> Size:
        return _extent(self.block, self.moments, self.moments_across, MOMENT_GAP)

    def fits(self, limit: Limit) -> bool:
        size = self.size
        return max(size) <= limit.side and math.prod(size) <= limit.pixels

    def merit(self) -> tuple[int, int, float]:
        """Large views first, then no empty cells, then a shape near to a screen's."""
        width, height = self.size
        largest = max(map(max, self.sizes))
        return largest, len(self.sizes) % -self.views_across, -abs(math.log(width / height / 1.5))

    def tiles(self, moment: int) -> Iterator[Tile]:
        left, top = _corner(self.block, moment, self.moments_across, MOMENT_GAP)
        cell, heading = self.cell, self.heading
        for view, size in enumerate(self.sizes):
            x, y = _corner(cell, view, self.views_across, VIEW_GAP)
            yield Tile(left + x, top + y + heading, size, cell[0])


def within(size: Size, side: int) -> Size:
    """Shrunk until neither side is longer, and never enlarged."""
    scale = min(1, side / max(size))
    return max(1, round(size[0] * scale)), max(1, round(size[1] * scale))


@lru_cache(maxsize=256)
def arrange(sizes: tuple[Size, ...], moments: int, detail: Detail) -> Layout:
    """The best layout of these views and moments, both in reading order."""
    side = max(map(max, sizes))
    if detail == "low":
        side = min(side, max(LOW_VIEW_SIDES[0], min(side // 2, LOW_VIEW_SIDES[1])))
    shapes = [
        (views, across)
        for views in range(1, len(sizes) + 1)
        for across in range(1, moments + 1)
        if moments % across == 0
    ]
    for limit in (LOW, HIGH, UTMOST) if detail == "low" else (HIGH, UTMOST):
        if grids := [g for shape in shapes if (g := _largest(sizes, side, moments, shape, limit))]:
            grid = max(grids, key=_Grid.merit)
            tiles = tuple(tuple(grid.tiles(moment)) for moment in range(moments))
            return Layout(grid.size, grid.heading, tiles)
    raise ValueError(f"{len(sizes)} cameras are too many for one picture.")


def _largest(
    sizes: tuple[Size, ...], side: int, moments: int, shape: tuple[int, int], limit: Limit
) -> _Grid | None:
    def at(longest: int) -> _Grid:
        return _Grid(tuple(within(size, longest) for size in sizes), moments, *shape)

    sides = range(min(SMALLEST_VIEW, side), side + 1)
    fitting = bisect_left(sides, True, key=lambda longest: not at(longest).fits(limit))
    return at(sides[fitting - 1]) if fitting else None


def _extent(cell: Size, count: int, across: int, gap: Size) -> Size:
    down = math.ceil(count / across)
    return across * (cell[0] + gap[0]) - gap[0], down * (cell[1] + gap[1]) - gap[1]


def _corner(cell: Size, place: int, across: int, gap: Size) -> Size:
    row, column = divmod(place, across)
    return column * (cell[0] + gap[0]), row * (cell[1] + gap[1])
