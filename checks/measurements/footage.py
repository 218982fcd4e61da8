import numpy as np
from pydantic import Field

from checks.measurements.arrays import Array
from checks.measurements.stream import Stream
from episodes.formats.episode import Mount, Side


class Footage(Stream):
    """A camera. Each list has a value a frame, from a small grey copy, in levels of 0 to 255."""

    is_depth: bool = False
    mount: Mount | None = None
    side: Side | None = None
    codec: str | None = None
    declared_codec: str | None = None
    width: int = 0
    height: int = 0
    start_error_s: float = Field(default=0, description="First frame's time, less the declared")
    darkest: list[int] = []
    brightest: list[int] = []
    change: list[float] = Field(default=[], description="Mean difference from the frame before")
    peak_change: list[int] = Field(default=[], description="The largest such difference")
    region_change: Array = Field(
        default=np.zeros((0, 12), np.float32),
        description="Frames x 12: `change` in a grid 4 wide and 3 high, row by row",
    )
    brightness: float = 0
    first_to_last: float = Field(default=0, description="Mean difference of those two frames")
