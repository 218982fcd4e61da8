from typing import Any

import numpy as np
from pydantic import Field

from checks.measurements.arrays import Array
from checks.measurements.stream import Stream
from episodes.formats.episode import Intrinsics, Mount, Side


def _series(description: str, *shape: int) -> Any:
    return Field(default_factory=lambda: np.zeros((0, *shape), np.float32), description=description)


class Footage(Stream):
    """A camera. Each series has a value a frame, in grey levels of 0 to 255 unless it says."""

    is_depth: bool = False
    mount: Mount | None = None
    side: Side | None = None
    intrinsics: Intrinsics | None = None
    codec: str | None = None
    declared_codec: str | None = None
    width: int = 0
    height: int = 0
    turns: int = Field(default=0, description="Quarter turns anticlockwise that set it upright")
    start_error_s: float = Field(default=0, description="First frame's time, less the declared")
    brightness: float = 0
    first_to_last: float = Field(default=0, description="Mean difference of those two frames")

    change: list[float] = Field(default=[], description="Mean difference from the frame before")
    peak_change: list[int] = Field(default=[], description="The largest such difference")
    region_change: Array = _series("`change` in a grid 4 wide and 3 high, row by row", 12)
    region_light: Array = _series("Brightness in the same grid", 12)
    unlike_last: Array = _series("1 less the correlation with the frame before")
    unlike_first: Array = _series("1 less the correlation with the first frame")
    stray: Array = _series(
        "How far its worst part lies outside the frames 1, and 3, to each side", 2
    )

    levels: Array = _series("The 1st, 25th, 50th, 75th and 99th percentiles of brightness", 5)
    clipped: Array = _series("The share of the picture that is pure white")
    edge_width: Array = _series("How gradual its edges are, in thousandths of the longer side")
    seam: Array = _series("The strongest straight break across it that its neighbours lack")

    stills: Array = _series("Thumbnails at even times, as uint8", 24, 32)
    still_frames: list[int] = Field(default=[], description="The frame that each still shows")
    warmth: Array = _series("Red less blue in each region of each still", 12)

    change_maps: Array = _series(
        "`change` in a fine grid at evenly spaced frames, as uint8, if a track can be placed on it",
        24,
        32,
    )
    map_stride: int = Field(default=1, description="Map i is of frame i times this")
